"""Texts that fit a model's context, and say plainly what they leave out."""

from pgguard.outcome import Refusal, Result, Success

MAX_CHARS = 50_000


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

    if len(text := result.text) <= max_chars:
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

    if len(text) <= max_chars:
        return text
    room = max(0, max_chars - len(gap(len(text))))
    start, end = text[: room - room // 4], text[len(text) - room // 4 :]
    # Where there are lines, keep whole ones.
    start, end = start.rpartition("\n")[0] or start, end.partition("\n")[2] or end
    return start + gap(len(text) - len(start) - len(end)) + end
