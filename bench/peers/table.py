"""Prints result files of scripts/compare-peers as Markdown: a row for each workload.

Of several runs it gives medians."""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

OURS = "openmp"

Row = dict[str, Any]


def median(rows: list[Row], key: str) -> float:
    """Of a workload's runs and repetitions."""
    return float(statistics.median(row[key] for row in rows))


def speed(rows: list[Row]) -> float:
    return median(rows, "bytes_per_second") / 1e9


def untimed_status(rows: list[Row]) -> str:
    """One run without a time is enough: a median must not hide a failure."""
    return next((row["status"] for row in rows if "status" in row), "" if rows else "skip")


def speed_cell(rows: list[Row]) -> str:
    if status := untimed_status(rows):
        return "–" if status == "skip" else status
    return f"{speed(rows):.{1 if speed(rows) >= 1 else 2}f}"


def lead_cell(ours: list[Row], peers: list[list[Row]]) -> str:
    """Speeds are compared only within a run, against that run's fastest peer."""
    leads = []
    for run in {row["run"] for row in ours}:
        own, *others = ([row for row in rows if row["run"] == run] for rows in [ours, *peers])
        if any(others):
            leads.append(speed(own) / max(speed(rows) for rows in others if rows))
    if not leads:
        return "–"
    spread = f" ({min(leads):.2f} to {max(leads):.2f})" if len(leads) > 1 else ""
    return f"{statistics.median(leads):.2f}×{spread}"


def workload_cells(by_impl: dict[str, list[Row]], peers: list[str]) -> list[str]:
    timed = {impl: rows for impl, rows in by_impl.items() if not untimed_status(rows)}
    limit = fraction = lead = "–"
    if ours := timed.pop(OURS, None):
        limit = f"{median(ours, 'limit_bytes_per_second') / 1e9:.1f}"
        fraction = f"{median(ours, 'fraction_of_limit'):.2f}"
        lead = lead_cell(ours, list(timed.values()))
    speeds = [speed_cell(by_impl.get(impl, [])) for impl in [OURS, *peers]]
    return [limit, speeds[0], fraction, *speeds[1:], lead]


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")


def print_tables(rows: list[Row], peers: list[str]) -> None:
    """A table for each dtype and order of size: a workload's shape may miss --sizes a little."""
    tables: dict[tuple[int, str], dict[str, dict[str, list[Row]]]] = defaultdict(dict)
    for row in rows:
        if row.get("run_type") != "aggregate":
            table = tables[(row["size"] * 3 // 2).bit_length() - 1, row["dtype"]]
            table.setdefault(row["case"], {}).setdefault(row["impl"], []).append(row)
    headings = ["workload", "read limit", OURS, "fraction of limit", *peers, "against the fastest"]
    for (exponent, dtype), table in sorted(tables.items()):
        print(f"GB/s on about 2^{exponent} {dtype} elements:\n")
        print_row(headings)
        print("|---|" + "--:|" * (len(headings) - 1))
        for workload, by_impl in table.items():
            print_row([f"`{workload}`", *workload_cells(by_impl, peers)])
        print()


def print_set_up(context: dict[str, Any], missing: list[str]) -> None:
    machine, build = context["machine"], context["build"]
    print(f"{machine['cpu']}, {machine['cpus']} CPUs, {machine['os']}.\n")
    print("| implementation | threads | version |\n|---|--:|---|")
    for impl in context["implementations"]:
        version = impl["driver"]
        if impl["impl"] == OURS:
            version = f"segsum {build['version']} ({build['commit']}), {build['compiler']}"
        version = ", ".join(filter(None, [version, impl["configuration"]]))
        print_row([impl["impl"], str(impl["threads"]), version])
    if missing:
        print(f"\nMissing: {', '.join(missing)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--missing", action="append", default=[], metavar="PEER")
    arguments = parser.parse_args()
    runs = {path: json.loads(path.read_text()) for path in arguments.results}
    context = runs[arguments.results[0]]["context"]
    for path, run in runs.items():
        if not any(row["impl"] == OURS for row in run["benchmarks"]):
            parser.exit(2, f"{OURS} timed no workload, so there is nothing to compare\n")
        for key in "machine", "build", "implementations":
            if run["context"][key] != context[key]:
                parser.exit(2, f"{path} and {arguments.results[0]} differ in '{key}'\n")
    rows = [
        {**row, "run": path}
        for path, run in runs.items()
        for row in run["benchmarks"] + run.get("untimed", [])
    ]
    impls = [impl["impl"] for impl in context["implementations"]]
    print_tables(rows, [impl for impl in impls if impl != OURS])
    print_set_up(context, arguments.missing)


if __name__ == "__main__":
    main()
