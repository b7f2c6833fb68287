"""The start of a change, as an approval shows it."""

import difflib
import re
from itertools import takewhile

from orihon.session.views import Diff
from orihon.tools.line_ends import with_lf

CONTEXT_LINES = 3
COMPARED_LINES = 3000  # difflib takes quadratic time.
SHOWN_LINES = 300
SHOWN_WIDTH = 500
CLIPPED = "… (the diff goes on)"


def unified_diff(diff: Diff) -> str:
    before, after = with_lf(diff.before).splitlines(), with_lf(diff.after).splitlines()
    start = max(0, _common_lines(before, after) - CONTEXT_LINES)
    before, after = before[start:], after[start:]
    end = max(0, _common_lines(before[::-1], after[::-1]) - 2 * CONTEXT_LINES)
    partial = max(len(before), len(after)) - end > COMPARED_LINES
    compared = (side[: min(len(side) - end, COMPARED_LINES)] for side in (before, after))
    lines = list(difflib.unified_diff(next(compared), next(compared), n=CONTEXT_LINES, lineterm=""))[2:]
    hunks = [at for at, line in enumerate(lines) if line.startswith("@@")]
    for at in hunks:
        lines[at] = re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + start), lines[at])
    if partial and len(hunks) > 1:
        del lines[hunks[-1] :]  # It may show only where the comparison stopped.
    shown = [line if len(line) <= SHOWN_WIDTH else f"{line[:SHOWN_WIDTH]}…" for line in lines[:SHOWN_LINES]]
    return "\n".join([*shown, CLIPPED] if partial or len(lines) > SHOWN_LINES else shown)


def _common_lines(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
