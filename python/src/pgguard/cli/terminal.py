"""All that the command prints passes through here, so no text can act on the terminal."""

import re
import sys
import unicodedata
from collections.abc import Collection, Sequence

from pgguard import dumps

# Controls, format characters (the bidi ones among them), surrogates, and line and paragraph separators.
_UNSAFE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# Persian, Indic scripts and emoji are spelled with these.
_JOINERS = "\u200c\u200d"


def escape(text: str) -> str:
    """One line that shows as it is: unsafe characters, and those the terminal lacks, become backslash escapes."""
    if not text.isprintable():
        text = "".join(
            char.encode("unicode_escape").decode()
            if unicodedata.category(char) in _UNSAFE and char not in _JOINERS
            else char
            for char in text
        )
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def say(line: str = "") -> None:
    print(escape(line))


def say_lines(text: str, indent: str = "") -> None:
    for line in re.split(r"\r?\n", text.rstrip("\r\n")):
        say(indent + line.expandtabs(4))


def note(line: str) -> None:
    """A line on standard error."""
    if sys.stderr:
        print(escape(line), file=sys.stderr)


def say_json(value: object) -> None:
    """Pure ASCII, which any terminal shows safely and any parser reads back exactly."""
    print(dumps(value, ascii_only=True))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]], right_aligned: Collection[int] = ()) -> None:
    lines = [[escape(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = []
        for index, cell in enumerate(line):
            padding = " " * (widths[index] - _width(cell))
            cells.append(padding + cell if index in right_aligned else cell + padding)
        print(" | ".join(cells).rstrip(" "))
        if number == 0:
            print("-+-".join("-" * width for width in widths))


def _width(text: str) -> int:
    """Terminal cells: two for a wide character, none for one that combines with the last."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in unicodedata.normalize("NFC", text)
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )
