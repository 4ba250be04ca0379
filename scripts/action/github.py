"""What a step can tell GitHub Actions: outputs, annotations, the summary and a comment."""

from __future__ import annotations

import itertools
import json
import os
import urllib.parse
import urllib.request
from typing import Any

LONGEST_COMMENT = 60_000  # GitHub takes 65,536 characters
PAGE_SIZE = 100


def append_to(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text + "\n")


def annotate(level: str, title: str, message: str) -> None:
    def escape(text: str, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in text)

    in_message = "%\r\n"
    print(f"::{level} title={escape(title, in_message + ':,')}::{escape(message, in_message)}")


def request(token: str, method: str, path: str, content: object = None) -> Any:
    asked = urllib.request.Request(
        f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}",
        method=method,
        data=None if content is None else json.dumps(content).encode(),
        headers={
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
        },
    )
    with urllib.request.urlopen(asked, timeout=30) as answer:
        return json.load(answer)


def find_comment(token: str, pull_request: int, marker: str) -> int | None:
    for page in itertools.count(1):
        path = f"issues/{pull_request}/comments?per_page={PAGE_SIZE}&page={page}"
        comments = request(token, "GET", path)
        for comment in comments:
            if (comment.get("body") or "").startswith(marker):
                return int(comment["id"])
        if len(comments) < PAGE_SIZE:
            break
    return None


def keep_comment(token: str, pull_request: int, name: str, text: str) -> None:
    """Writes the comment of this name, or replaces the one that an earlier run wrote."""
    marker = f"<!-- segsum:{urllib.parse.quote(name, safe='')} -->\n"
    if len(text) > LONGEST_COMMENT:
        text = text[:LONGEST_COMMENT].rpartition("\n")[0] + "\n\nThe job's summary has the rest."
    earlier = find_comment(token, pull_request, marker)
    if earlier is None:
        request(token, "POST", f"issues/{pull_request}/comments", {"body": marker + text})
    else:
        request(token, "PATCH", f"issues/comments/{earlier}", {"body": marker + text})
