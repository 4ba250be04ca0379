"""Reads the table of changes in the Markdown of `segsum report --history`."""

import re


def changes(markdown):
    """Each as (workload, where, percent), the latest first."""
    row = r"^\| (\S+) \(.*?\| ((?:stepped|crept) [^|(]*?) +(?:\([^|]*)?\| +\**([+−][\d.]+)%"
    return [
        (workload, where, float(percent.replace("−", "-")))
        for workload, where, percent in re.findall(row, markdown, re.M)
    ]
