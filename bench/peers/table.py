"""Prints a result file of scripts/compare-peers as Markdown, with a line for each workload."""

import argparse
import json
import statistics
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

OURS = "openmp"

Row = dict[str, Any]


def median(rows: list[Row], key: str) -> float:
    """Of a result's repetitions."""
    return float(statistics.median(row[key] for row in rows))


def cell(rows: list[Row], key: str, describe: Callable[[float], str]) -> str:
    status = next((row["status"] for row in rows if "status" in row), "skip")
    if status != "skip":  # one repetition is enough: a median must not hide a failure
        return str(status)
    return describe(median(rows, key)) if has_all(rows, key) else "–"


def has_all(rows: list[Row], key: str) -> bool:
    return bool(rows) and all(key in row for row in rows)


def closest_cell(peers: list[list[Row]]) -> str:
    timed = [rows for rows in peers if has_all(rows, "time_ratio")]
    closest = min(timed, key=lambda rows: median(rows, "time_ratio"), default=[])
    if not has_all(closest, "time_ratio_low"):  # too few rounds give no interval
        return "–"
    return f"{median(closest, 'time_ratio_low'):.2f} to {median(closest, 'time_ratio_high'):.2f}"


def workload_cells(by_impl: dict[str, list[Row]], peers: list[str]) -> list[str]:
    """bench takes each ratio within a round, so the machine's drift does not enter it."""
    theirs = [by_impl.get(peer, []) for peer in peers]
    return [
        cell(by_impl.get(OURS, []), "bytes_per_second", lambda speed: f"{speed / 1e9:.1f}"),
        *(cell(rows, "time_ratio", lambda ratio: f"{ratio:.2f}×") for rows in theirs),
        closest_cell(theirs),
    ]


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")


def print_tables(rows: list[Row], peers: list[str]) -> None:
    """A table for each dtype and order of size: a workload's shape may miss --sizes a little."""
    tables: dict[tuple[int, str], dict[str, dict[str, list[Row]]]] = defaultdict(dict)
    for row in rows:
        if row.get("run_type") != "aggregate":
            table = tables[(row["size"] * 3 // 2).bit_length() - 1, row["dtype"]]
            table.setdefault(row["case"], {}).setdefault(row["impl"], []).append(row)
    headings = ["workload", f"{OURS}, GB/s", *peers, "95% interval for the fastest peer"]
    for (exponent, dtype), table in sorted(tables.items()):
        print(f"Each peer's time over {OURS}'s, on about 2^{exponent} {dtype} elements:\n")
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
    context = results["context"]
    peers = [impl["impl"] for impl in context["implementations"] if impl["impl"] != OURS]
    if "incomplete" in context:
        print("INCOMPLETE: the run ended early, so these figures lack some of their rounds.\n")
    print_tables(results["benchmarks"] + results.get("untimed", []), peers)
    print_set_up(context, arguments.missing)


if __name__ == "__main__":
    main()
