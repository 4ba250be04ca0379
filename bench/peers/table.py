"""Prints the result file of scripts/compare-peers as Markdown: a row for each workload."""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

OURS = "openmp"

Row = dict[str, Any]


def median(rows: list[Row], key: str) -> float:
    """Of a workload's repetitions."""
    return float(statistics.median(row[key] for row in rows))


def speed(rows: list[Row]) -> float:
    return median(rows, "bytes_per_second") / 1e9


def speed_cell(rows: list[Row]) -> str:
    if not rows or rows[0].get("status") == "skip":
        return "–"
    return rows[0].get("status") or f"{speed(rows):.{1 if speed(rows) >= 1 else 2}f}"


def workload_cells(by_impl: dict[str, list[Row]], peers: list[str]) -> list[str]:
    timed = {impl: rows for impl, rows in by_impl.items() if "status" not in rows[0]}
    ours = timed.pop(OURS, None)
    limit = fraction = lead = "–"
    if ours:
        limit = f"{median(ours, 'limit_bytes_per_second') / 1e9:.1f}"
        fraction = f"{median(ours, 'fraction_of_limit'):.2f}"
    if ours and timed:
        lead = f"{speed(ours) / max(map(speed, timed.values())):.2f}×"
    speeds = [speed_cell(by_impl.get(impl, [])) for impl in [OURS, *peers]]
    return [limit, speeds[0], fraction, *speeds[1:], lead]


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")


def print_tables(results: dict[str, Any], peers: list[str]) -> None:
    """A table for each dtype and order of size: a workload's shape may miss --sizes a little."""
    tables: dict[tuple[int, str], dict[str, dict[str, list[Row]]]] = defaultdict(dict)
    for row in results["benchmarks"] + results.get("untimed", []):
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
    parser.add_argument("results", type=Path)
    parser.add_argument("--missing", action="append", default=[], metavar="PEER")
    arguments = parser.parse_args()
    results = json.loads(arguments.results.read_text())
    if not any(row["impl"] == OURS for row in results["benchmarks"]):
        parser.exit(2, f"{OURS} timed no workload, so there is nothing to compare\n")
    impls = [impl["impl"] for impl in results["context"]["implementations"]]
    print_tables(results, [impl for impl in impls if impl != OURS])
    print_set_up(results["context"], arguments.missing)


if __name__ == "__main__":
    main()
