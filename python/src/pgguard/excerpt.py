"""Texts that fit a model's context, and say plainly what they leave out."""

import re

from pgguard.outcome import Refusal, Result, Success

MAX_CHARS = 50_000
# What any limit leaves of a text's start and of its end: enough to say what failed, and whether that is final.
_LEAST_KEPT = 100
# A relation with its indented columns, or else a line.
_BOUNDARIES = [re.compile(r"\n(?=\S)"), re.compile(r"\n")]


def outcome_excerpt(outcome: Success | Refusal, max_chars: int) -> str:
    return _first_rows(outcome, max_chars) if isinstance(outcome, Result) else excerpt(outcome.text, max_chars)


def _first_rows(result: Result, max_chars: int) -> str:
    """The result's text, or else its first rows. No row is cut, and the closing lines are never left out."""

    def ending(shown: int) -> list[str]:
        total = len(result.rows)
        left_out = (
            f"This text shows the first {shown} of {total} rows and leaves out {total - shown}, to stay within"
            f" {max_chars} characters. Do not present it as complete: aggregate, filter, or select fewer or shorter"
            " columns."
        )
        return [*result.closing_lines, left_out]

    if len(text := result.text) <= max(max_chars, len("\n".join(ending(0)))):
        return text
    # Either number has at most as many digits as the total.
    room = max_chars - len("\n".join(ending(0))) - len(str(len(result.rows)))
    lines = []
    for line in result.table_lines():
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    return "\n".join([*lines, *ending(len(lines[1:]))])


def excerpt(text: str, max_chars: int, remedy: str = "") -> str:
    """The text, or else its start and its end, where a description has its rules and a refusal its fix."""

    def gap(length: int) -> str:
        return f"\n[{length} of {len(text)} characters are left out here, so this text is not complete.{remedy}]\n"

    longest_gap = len(gap(len(text)))
    room = max(2 * _LEAST_KEPT, max_chars - longest_gap)
    if len(text) <= room + longest_gap:
        return text
    end_room = max(_LEAST_KEPT, room // 4)
    start, end = text[: room - end_room], text[-end_room:]
    # Columns without their relation's name would seem to belong to the one before the gap.
    start = next((start[: found[-1].start()] for each in _BOUNDARIES if (found := list(each.finditer(start)))), start)
    end = next((end[first.end() :] for each in _BOUNDARIES if (first := each.search(end.rstrip()))), end)
    return start + gap(len(text) - len(start) - len(end)) + end
