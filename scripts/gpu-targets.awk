# Holds a CSV from `segsum report` against the GPU speed targets, for scripts/gpu-validate. A workload
# that has no line among the targets is not judged.
# Usage: awk -v kernel=cuda -v peer=cub -f gpu-targets.awk gpu-targets.csv FILE
# Exit status: 0 all are met; 1 one is missed; 2 a figure is missing.

function judge(workload, what, figure, least) {
    printf "%-5s %-19s %7.2f %s (at least %.2f)\n", (figure >= least ? "ok" : "MISS"), workload, figure, what, least
    if (figure < least && status == 0)
        status = 1
}

function has_time(impl, workload) {
    if ((impl, workload) in seconds)
        return 1
    print "FAIL  " impl " has no time for " workload
    status = 2
    return 0
}

BEGIN {
    FS = ","
}

FNR == 1 {
    for (i = 1; i <= NF; i++)
        column[$i] = i
    next
}

FNR == NR {
    workloads[++count] = $1
    least_fractions[$1] = $2 + 0
    least_speed_ups[$1] = $3 + 0
    next
}

$column["kind"] == "bench" && $column["dtype"] == "float32" && $column["seconds"] != "" {
    seconds[$column["impl"], $column["case"]] = $column["seconds"]
    fractions[$column["impl"], $column["case"]] = $column["fraction_of_limit"] + 0
}

END {
    for (i = 1; i <= count; i++) {
        workload = workloads[i]
        if (!has_time(kernel, workload))
            continue
        judge(workload, "of the limit", fractions[kernel, workload], least_fractions[workload])
        if (least_speed_ups[workload] && has_time(peer, workload))
            judge(workload, "times as fast as " peer, seconds[peer, workload] / seconds[kernel, workload],
                  least_speed_ups[workload])
    }
    exit status
}
