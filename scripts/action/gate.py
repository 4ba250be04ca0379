"""The action's last step: gates the checkout against its base, and tells the pull request."""

from __future__ import annotations

import html
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path
from typing import Any

import github

NOT_RUN = "not-run"
LINES_OF_A_REFUSAL = 30


class Refusal(Exception):
    """The gate could not be run."""


def git(*arguments: str) -> str:
    """What it prints, or nothing if it fails."""
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace")
    return done.stdout.strip() if done.returncode == 0 else ""


def base_of(event: dict[str, Any]) -> str:
    if "pull_request" in event:
        # The checkout is usually a trial merge, into a base that may be newer than the event's.
        header = git("cat-file", "commit", "HEAD").partition("\n\n")[0].splitlines()
        parents = [line.split()[1] for line in header if line.startswith("parent ")]
        if parents[1:] == [event["pull_request"]["head"]["sha"]]:
            return parents[0]
        return str(event["pull_request"]["base"]["sha"])
    base = event.get("merge_group", {}).get("base_sha") or event.get("before", "")
    if not base.strip("0"):  # the first push of a branch has zeros
        raise Refusal("This event has no commit to compare with: set the action's input `base`.")
    return str(base)


def find_commit(base: str) -> str:
    """Fetches it if need be, since a checkout has only one commit unless it asks for more."""

    def resolve(name: str) -> str:
        return git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    if commit := resolve(base):
        return commit
    depth = ["--depth=1"] if git("rev-parse", "--is-shallow-repository") == "true" else []
    if subprocess.run(["git", "fetch", "--quiet", *depth, "--", "origin", base]).returncode != 0:
        raise Refusal(f"{base} is not in the checkout, and could not be fetched from origin.")
    return resolve("FETCH_HEAD")


def run_shown(command: list[str], allowed: tuple[int, ...]) -> None:
    last_lines: deque[str] = deque(maxlen=LINES_OF_A_REFUSAL)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            last_lines.append(line)
    if process.returncode not in allowed:
        raise Refusal("".join(last_lines).rstrip())


def run_gate(inputs: dict[str, str], event: dict[str, Any], results: Path) -> dict[str, Any]:
    if inputs["inconclusive"] not in ("warn", "fail"):
        raise Refusal(f"The input `inconclusive` is {inputs['inconclusive']!r}, not warn or fail.")
    try:
        options = shlex.split(inputs["options"])
    except ValueError as error:
        raise Refusal(f"The input `options` cannot be read: {error}.") from None
    if inputs["policy"]:
        options += ["--policy", inputs["policy"]]
    gate = str(results / "gate.json")
    command = ["segsum-gate-against", find_commit(inputs["base"] or base_of(event))]
    command += ["--build", inputs["build"] or "true", "--plugin", inputs["plugin"]]
    run_shown([*command, "--json", gate, "--junit", str(results / "gate.xml"), *options], (0, 1, 3))
    pages = ["--markdown", str(results / "summary.md"), "--html", str(results / "report.html")]
    run_shown(["segsum", "report", gate, *pages], (0,))
    return dict(json.loads(Path(gate).read_bytes()))


def describe(row: dict[str, Any], gate: dict[str, Any]) -> str:
    if row.get("ratio") is None:
        return str(row.get("message", row["verdict"]))
    cause = f" {row['message']}" if row.get("message") else ""
    if row.get("stalls"):
        cause += f" Some calls stall: in all it takes {row['total_ratio']:.3f} times as long."
    interval = "too few pairs" if row["low"] is None else f"{row['low']:.3f} to {row['high']:.3f}"
    return (
        f"At {row['size']:,} {row['dtype']} elements it takes {row['ratio']:.3f} times as long as "
        f"the base ({interval}). The margin is {row.get('margin', gate['margin']):g}%.{cause}"
    )


def has_lost_baseline(row: dict[str, Any]) -> bool:
    """Unlike noise, that is never let through."""
    return row["verdict"] == "inconclusive" and "message" in row


def annotate(gate: dict[str, Any], levels: dict[str, str]) -> None:
    """GitHub shows only ten of each level, so the slowest come first."""
    for verdict, level in levels.items():
        rows = [row for row in gate["results"] if row["verdict"] == verdict]
        for row in sorted(rows, key=lambda row: -(row.get("ratio") or 0)):
            github.annotate(level, f"segsum: {verdict} on {row['case']}", describe(row, gate))


def publish(inputs: dict[str, str], event: dict[str, Any], summary: str) -> None:
    if inputs["name"]:
        summary = f"<h2>{html.escape(inputs['name'])}</h2>\n\n{summary}"
    github.append_to("GITHUB_STEP_SUMMARY", summary)
    if "pull_request" not in event or inputs["comment"] != "true":
        return
    try:
        number, name = event["pull_request"]["number"], inputs["name"] or inputs["plugin"]
        github.keep_comment(inputs["token"], number, name, summary)
    except OSError as error:
        github.annotate(
            "notice",
            "segsum: no comment was written",
            f"{error}. It needs the permission `pull-requests: write`, which a pull request from a "
            "fork never has. The job's summary has the same text.",
        )


def main() -> int:
    inputs = json.loads(os.environ.pop("INPUTS"))  # the token is not for the builds to see
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    results = Path(tempfile.mkdtemp(prefix="segsum-results-", dir=os.environ["RUNNER_TEMP"]))
    undecided = "error" if inputs["inconclusive"] == "fail" else "warning"
    levels = {"error": "error", "regression": "error", "inconclusive": undecided}
    try:
        gate = run_gate(inputs, event, results)
    except Refusal as refusal:
        verdict = NOT_RUN
        summary = f"**The gate could not be run.**\n\n<pre>{html.escape(str(refusal))}</pre>\n"
        (results / "summary.md").write_text(summary, encoding="utf-8")
        github.annotate("error", "segsum: the gate could not be run", str(refusal))
    else:
        verdict = gate["verdict"]
        if any(map(has_lost_baseline, gate["results"])):
            levels["inconclusive"] = "error"
        annotate(gate, levels)
    github.append_to("GITHUB_OUTPUT", f"verdict={verdict}\nresults={results}")
    publish(inputs, event, (results / "summary.md").read_text(encoding="utf-8"))
    return 1 if verdict == NOT_RUN or levels.get(verdict) == "error" else 0


if __name__ == "__main__":
    sys.exit(main())
