# Prints the simulator's modelled times beside those of a GPU, for scripts/gpu-validate.
# Usage: awk -f gpu-model.awk MODELLED.csv MEASURED.csv, each from `segsum report`
# Exit status: 1 if the two have no time in common.

BEGIN {
    FS = ","
    printf "      %-15s %-19s %12s %12s %7s\n", "impl", "workload", "measured us", "modelled us", "ratio"
}

FNR == 1 {
    for (i = 1; i <= NF; i++)
        column[$i] = i
    next
}

$column["kind"] == "bench" && $column["seconds"] != "" {
    impl = $column["impl"]
    is_rehearsed = sub(/-sim$/, "", impl)
    key = impl SUBSEP $column["case"] SUBSEP $column["dtype"]
    seconds = $column["seconds"]
    if (FNR == NR)
        modelled[key] = seconds
    else if (key in modelled && ++count)
        printf "      %-15s %-19s %12.1f %12.1f %7.2f%s\n", impl, $column["case"], seconds * 1e6,
               modelled[key] * 1e6, modelled[key] / seconds, is_rehearsed ? "  (both modelled)" : ""
}

END {
    exit count == 0
}
