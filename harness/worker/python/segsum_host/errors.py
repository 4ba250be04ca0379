"""Puts what goes wrong in a module into words."""

import traceback
from pathlib import Path

# A message has 4096 bytes, and also has to hold what the module printed.
SUMMARY_LENGTH, TRACEBACK_LENGTH = 400, 1600

HOST_FOLDER = str(Path(__file__).parent.parent)


class Refusal(Exception):
    """The module breaks the interface. The text says all; a traceback would add nothing."""


def format_traceback(error: BaseException) -> str:
    """Without the frames that are segsum's, and without its middle if it is long."""
    described = traceback.TracebackException.from_exception(error)
    described.stack[:] = [
        frame for frame in described.stack if not frame.filename.startswith(HOST_FOLDER)
    ]
    if not described.stack and not isinstance(error, SyntaxError):
        return ""
    text = "".join(part[:SUMMARY_LENGTH].rstrip("\n") + "\n" for part in described.format())
    if len(text) > TRACEBACK_LENGTH:
        start, end = text[: TRACEBACK_LENGTH // 2], text[-TRACEBACK_LENGTH // 2 :]
        text = "\n".join([start.rpartition("\n")[0], "  ...", end.partition("\n")[2]])
    return text


def describe_exception(error: BaseException) -> str:
    said = str(traceback.TracebackException.from_exception(error))  # str(error) itself may raise
    summary = f"raised {type(error).__name__}: {said}".splitlines()[0].rstrip(": ")
    return f"{summary[:SUMMARY_LENGTH]}\n{format_traceback(error)}".rstrip()
