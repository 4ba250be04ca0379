#!/usr/bin/env bash
# Checks and times implementations on a cluster's nodes, one shard a task. With segsum on PATH:
#   sbatch --partition=NAME slurm-array.sh --impl ./mykernel.so --impl openmp
# The options go to both commands; with none, they take every built-in implementation. Give those
# of one command in CHECK_OPTIONS or BENCH_OPTIONS, which are split at spaces:
#   BENCH_OPTIONS='--filter ragged --sizes 1M' sbatch ...
# To run tasks 2 and 3 of 4 again, say how many there were:
#   SHARDS=4 sbatch --array=2,3 ...
# When the tasks have ended:
#   segsum report results/*.json --html report.html
#SBATCH --job-name=segsum
#SBATCH --array=1-4
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail

first=$SLURM_ARRAY_TASK_MIN task=$SLURM_ARRAY_TASK_ID
if [[ -z ${SHARDS-} ]]; then
    SHARDS=$SLURM_ARRAY_TASK_COUNT task=$((task - first + 1))
    if ((first > 1 || SLURM_ARRAY_TASK_MAX - first + 1 != SHARDS)); then
        echo "This array is only a part of one. Set SHARDS to the number of tasks in the whole." >&2
        exit 2
    fi
fi
read -ra check_options <<<"${CHECK_OPTIONS-}"
read -ra bench_options <<<"${BENCH_OPTIONS-}"
options=(--shard "$task/$SHARDS" --label "$SLURM_JOB_PARTITION" "$@")
check=results/$SLURM_JOB_PARTITION-check-$task.json bench=results/$SLURM_JOB_PARTITION-bench-$task.json
mkdir -p results
rm -f "$check" "$bench" # or an earlier job's times would outlive a failed check
segsum check "${options[@]}" "${check_options[@]}" --json "$check"
segsum bench "${options[@]}" "${bench_options[@]}" --json "$bench"
