#!/usr/bin/env bash
# Checks and times every implementation on a cluster's nodes, one shard a task:
#   sbatch --partition=NAME ci/slurm-array.sh
# When the tasks have ended:
#   segsum report results/*.json --html report.html
#SBATCH --job-name=segsum
#SBATCH --array=1-4
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=00:30:00
set -euo pipefail

task=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))
options=(--shard "$task/$SLURM_ARRAY_TASK_COUNT" --label "$SLURM_JOB_PARTITION")
mkdir -p results
segsum check "${options[@]}" --json "results/$SLURM_JOB_PARTITION-check-$task.json"
segsum bench "${options[@]}" --json "results/$SLURM_JOB_PARTITION-bench-$task.json"
