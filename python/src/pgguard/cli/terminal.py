"""All that the command prints passes through here, so no text can act on the terminal."""

import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

from pgguard import dumps
from pgguard.escapes import escape_controls
from pgguard.values import as_ascii

# A table that is printed as it comes takes its widths from its first rows.
_SAMPLE_ROWS = 500
_SAMPLE_CHARACTERS = 1_000_000
# A longer cell pushes its own row to the right, rather than have every other row padded to match.
_MAX_WIDTH = 60


def escape(text: str) -> str:
    """One line that shows as it is: unsafe characters, and those the terminal lacks, become backslash escapes."""
    text = escape_controls(text)
    if text.isascii():
        return text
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


def say_encoded_json(encoded: bytes) -> None:
    """The same, for JSON that is already written, on one line and in UTF-8."""
    text = encoded.decode()
    print(text if text.isascii() and "\x7f" not in text else as_ascii(text))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]], right_aligned: Collection[int] = ()) -> None:
    _say_rows(header, rows, _column_widths([header, *rows]), right_aligned)


def say_streamed_table(header: Sequence[str], rows: Iterator[Sequence[str]], right_aligned: Collection[int]) -> None:
    """For more rows than memory holds."""
    sample, size = [], 0
    for row in rows:
        sample.append(row)
        size += sum(map(len, row))
        if len(sample) == _SAMPLE_ROWS or size > _SAMPLE_CHARACTERS:
            break
    _say_rows(header, chain(sample, rows), _column_widths([header, *sample]), right_aligned)


def _column_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [min(_MAX_WIDTH, max(_width(escape(cell)) for cell in column)) for column in zip(*rows, strict=True)]


def _say_rows(
    header: Sequence[str], rows: Iterable[Sequence[str]], widths: Sequence[int], right_aligned: Collection[int]
) -> None:
    signs = ["" if index in right_aligned else "-" for index in range(len(widths))]
    plain_format = " | ".join(f"%{sign}{width}s" for sign, width in zip(signs, widths, strict=True))

    def line_of(row: Sequence[str]) -> str:
        # Most rows need neither escapes nor measuring, and are much quicker without.
        if (line := plain_format % tuple(row)).isascii() and line.isprintable():
            return line
        cells = []
        for index, cell in enumerate(map(escape, row)):
            padding = " " * (widths[index] - _width(cell))
            cells.append(padding + cell if index in right_aligned else cell + padding)
        return " | ".join(cells)

    print(line_of(header).rstrip(" "))
    print("-+-".join("-" * width for width in widths))
    for row in rows:
        print(line_of(row).rstrip(" "))


def _width(text: str) -> int:
    """Terminal cells: two for a wide character, none for one that combines with the last."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in unicodedata.normalize("NFC", text)
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )
