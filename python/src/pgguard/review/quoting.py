"""Writes names and values into SQL, so that each stays on its line and reads back the same under any settings."""

import re

from pgguard.escapes import blank_unprintable


def literal(text: str) -> str:
    if text.isprintable() and "\\" not in text:
        return "'" + text.replace("'", "''") + "'"
    escaped = "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in text.replace("\\", "\\\\"))
    return "E'" + escaped.replace("'", "''").replace("\\U0000000A", "\\n") + "'"


def with_plain_literals(call: str) -> str:
    """Respells the literals that the server's format('%L') wrote, which keep line breaks and control characters."""
    return re.sub(r"E?'((?:[^']|'')*)'", lambda found: literal(re.sub(r"(['\\])\1", r"\1", found[1])), call)


def identifier(quoted: str) -> str:
    """Takes what the server's quote_ident() gave."""
    if quoted.isprintable():
        return quoted
    return "U&" + "".join(
        char if char.isprintable() else f"\\+{ord(char):06X}" for char in quoted.replace("\\", "\\\\")
    )


def comment(text: str) -> str:
    return "-- " + blank_unprintable(text)


def do_block(lines: list[str]) -> str:
    body = "".join(f"{line}\n" for line in lines)
    tag = "$" + "_" * max((len(run) for run in re.findall(r"\$_*(?=\$)", body)), default=0) + "$"
    return f"DO {tag}\n{body}{tag};"
