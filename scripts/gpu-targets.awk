# Holds a CSV from `segsum report` against the GPU speed targets, for scripts/gpu-validate.
# Usage: awk -v kernel=cuda -v peer=cub -f gpu-targets.awk FILE
# Exit status: 0 all are met; 1 one is missed; 2 a figure is missing.

function judge(workload, what, figure, least) {
    printf "%-5s %-19s %7.2f %s (at least %.2f)\n", (figure >= least ? "ok" : "MISS"), workload, figure, what, least
    if (figure < least && status == 0)
        status = 1
}

function lack(text) {
    print "FAIL  " text
    status = 2
}

BEGIN {
    FS = ","
    WORKLOAD_COUNT = 22
}

NR == 1 {
    for (i = 1; i <= NF; i++)
        column[$i] = i
    next
}

$column["kind"] == "bench" && $column["seconds"] != "" {
    seconds[$column["impl"], $column["case"]] = $column["seconds"]
    if ($column["impl"] == kernel) {
        workloads[++count] = $column["case"]
        fractions[count] = $column["fraction_of_limit"] + 0
    }
}

END {
    for (i = 1; i <= count; i++) {
        workload = workloads[i]
        if (workload !~ /^unsorted/)
            judge(workload, "of the read limit", fractions[i], workload ~ /^sorted/ ? 0.60 : 0.70)
        if ((peer, workload) in seconds)
            judge(workload, "times as fast as " peer, seconds[peer, workload] / seconds[kernel, workload],
                  workload ~ /^ragged\/(fixed4|uniform8|zipf|giant)$/ ? 5 : 1 / 1.05)
        else if (workload ~ /^ragged/)
            lack(peer " has no time for " workload)
    }
    if (count != WORKLOAD_COUNT)
        lack(kernel " has " count + 0 " times, not " WORKLOAD_COUNT)
    exit status
}
