"""Where a CSV text's records and cells begin, which pandas does not tell. It pads a short row without a word."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_threads import in_threads
from pgguard.code.read_options import UnreadableCsv

MAX_COLUMNS = 500
_MAX_SHOWN = 80
_MAX_LISTED = 5
_PART_BYTES = 2**20  # As much as the processor keeps at hand.

Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

_BREAK, _SPACE, _QUOTE = b'\n "'
_QUOTED_CELL = re.compile(r'"((?:[^"]+|"")*+)"?(.*)', re.DOTALL)


def cut(text: str) -> str:
    """Keeps the end too, where a survey's questions differ."""
    return text if len(text) <= _MAX_SHOWN else f"{text[: _MAX_SHOWN - 28]}...{text[-25:]}"


def shown(text: str) -> str:
    """The file's text as one short quoted line."""
    return repr(cut(text))


def listed(items: Any, name: Callable[[Any], object] = str) -> str:
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(str(name(item)) for item in items[:_MAX_LISTED]) + more


class Record(NamedTuple):
    position: int
    line: int
    cells: list[str]
    separator: str

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]

    @property
    def reach(self) -> int:
        return max((at + 1 for at, cell in enumerate(self.cells) if cell.strip()), default=0)

    def __str__(self) -> str:
        return f"line {self.line}: {shown(self.separator.join(self.cells[: self.reach]))}"


class Records:
    """`data` is UTF-8 whose every line ends in \\n. In a sheet, a record's line is its row."""

    def __init__(self, data: bytes, separator: str, *, is_sheet: bool = False, is_guessed: bool = False) -> None:
        self.data, self.separator, self.is_sheet, self.separator_is_guessed = data, separator, is_sheet, is_guessed
        self._bytes = np.frombuffer(data, np.uint8)
        self._quotes = self._find_quotes() if _QUOTE in data else np.zeros(0, np.intp)
        self._breaks = self._find(_BREAK)
        inner = self._breaks[:-1]
        self.ends = np.append(inner[np.searchsorted(self._quotes, inner) & 1 == 0], len(data) - 1)
        self.starts = np.append(0, self.ends[:-1] + 1)
        is_counted = is_sheet or len(self.ends) == len(self._breaks)
        self.lines = 1 + (np.arange(len(self.ends)) if is_counted else np.searchsorted(self._breaks, self.starts))
        self._is_separator = self._bytes == ord(separator)
        if len(self._quotes):
            lengths = np.diff(self._quotes, prepend=0, append=len(data))
            self._is_separator &= np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)
        self.widths = 1 + np.concatenate(in_threads(self._count_separators, self.parts(np.arange(len(self.ends)))))

    def __getitem__(self, position: int | np.intp) -> Record:
        return Record(int(position), int(self.lines[position]), self.cells(position), self.separator)

    def cells(self, position: int | np.intp, first: int = 0, count: int = 4 * MAX_COLUMNS) -> list[str]:
        start, end = self.starts[position], self.ends[position]
        stops = np.concatenate([[start - 1], start + self._is_separator[start:end].nonzero()[0], [end]])
        bounds = pairwise(stops[first : first + count + 1].tolist())
        cells = [self.data[before + 1 : stop].decode().lstrip(" ") for before, stop in bounds]
        return [m[1].replace('""', '"') + m[2] if (m := _QUOTED_CELL.match(cell)) else cell for cell in cells]

    def spans_lines(self, among: Mask | slice = slice(None)) -> bool:
        return bool((np.diff(self.lines, append=len(self._breaks) + 1)[among] > 1).any())

    def check_quotes(self) -> None:
        """A stray quote must not swallow the rows below it."""
        opening, closing = self._quotes[::2], self._quotes[1::2]
        runs_on = np.flatnonzero(~np.isin(self._bytes[closing + 1], [*b'\n "', ord(self.separator)]))
        lines = np.searchsorted(self._breaks, [opening[runs_on], closing[runs_on]])
        for start in [*opening[runs_on[lines[0] != lines[1]]][:1], *opening[len(closing) :]]:
            record = self[np.searchsorted(self.ends, start)]
            raise UnreadableCsv(f"{record} has a quote that is not closed; correct the line")

    def matching(self, pattern: bytes, edges: bytes) -> Mask:
        """Which records are wholly this regular expression. Their first two bytes and last are among `edges`."""
        is_edge = np.isin(np.arange(256), list(edges))
        found: Mask = is_edge.take(self._bytes.take(self.starts))
        found[found] = is_edge[self._bytes[self.ends[found] - 1]]
        found[found] = is_edge[self._bytes[np.minimum(self.starts[found] + 1, self.ends[found])]]
        matches = map(re.compile(pattern).fullmatch, repeat(self.data), self.starts[found], self.ends[found])
        found[found] = list(map(bool, matches))
        return found

    def has_spaces_before_cells(self) -> bool:
        return b" " in self.data and (_SPACE in self._bytes[self.starts] or f"{self.separator} ".encode() in self.data)

    def overflowing(self, rows: Positions, width: int) -> Iterator[Record]:
        """Those of the rows that have text beyond `width` cells."""
        long = rows[self.widths[rows] > width]
        for at, stop in zip(long, self._end_of_cells(long, width), strict=True):
            if self.data[stop : self.ends[at]].strip(b' "' + self.separator.encode()):
                yield self[at]

    def rectangle(self, rows: Positions, width: int) -> Bytes:
        """Only these records, each padded or cut to `width` cells."""
        widths, starts, ends = self.widths[rows], self.starts[rows], self.ends[rows]
        if (widths == width).all() and rows[-1] - rows[0] == len(rows) - 1:
            return self._bytes[starts[0] : ends[-1] + 1]
        stops = ends.copy()
        stops[widths > width] = self._end_of_cells(rows[widths > width], width)
        # Each row is a stretch to leave out, its cells, another to leave out, and its line break.
        edges = np.column_stack([starts, stops, ends, ends + 1]).ravel()
        kept = self._bytes[edges[0] : edges[-1]][np.repeat(np.arange(len(edges) - 1) % 2 == 0, np.diff(edges))]
        padding = np.repeat(np.cumsum(stops - starts + 1) - 1, np.maximum(width - widths, 0))
        return np.insert(kept, padding, ord(self.separator)) if len(padding) else kept

    def parts(self, rows: Positions, scale: int = 1) -> list[Positions]:
        """Runs of these records with about a megabyte of text, or `scale` times that."""
        size = self.ends[rows[-1]] - self.starts[rows[0]]
        return np.array_split(rows, min(len(rows), 1 + size // (scale * _PART_BYTES)))

    def _count_separators(self, rows: Positions) -> NDArray[np.int32]:
        starts, ends = self.starts[rows], self.ends[rows]
        marks = self._is_separator[starts[0] : ends[-1] + 1].view(np.uint8)
        # To add in a wider type, numpy first converts the whole text.
        kind = np.uint8 if (ends - starts).max() < 2**8 else np.int32
        counts: NDArray[np.int32] = np.add.reduceat(marks, starts - starts[0], dtype=kind).astype(np.int32)
        return counts

    def _end_of_cells(self, rows: Positions, width: int) -> Positions:
        """The separator after the first `width` cells of each of these records."""
        if not len(rows):
            return rows
        start = int(self.starts[rows[0]])
        places: Positions = start + np.flatnonzero(self._is_separator[start : self.ends[rows[-1]]])
        return places[np.searchsorted(places, self.starts[rows]) + width - 1]

    def _find(self, sign: int) -> Positions:
        starts = range(0, len(self.data), _PART_BYTES)
        return np.concatenate(
            in_threads(lambda at: at + np.flatnonzero(self._bytes[at : at + _PART_BYTES] == sign), starts)
        )

    def _find_quotes(self) -> Positions:
        """Those that open and close cells, in turn. One in the middle of a bare cell is only a character."""
        quotes = self._find(_QUOTE)
        before = quotes - 1
        spaced = np.flatnonzero(self._bytes[before] == _SPACE)
        while len(spaced):
            before[spaced] -= 1
            spaced = spaced[self._bytes[before[spaced]] == _SPACE]
        may_open = np.isin(self._bytes[before], [_BREAK, ord(self.separator)])
        if (may_open | (np.diff(quotes, prepend=-2) == 1))[::2].all():
            return quotes
        found = [-2, -2]
        for place, opens in zip(quotes.tolist(), may_open.tolist(), strict=True):
            if opens or len(found) % 2 or place == found[-1] + 1:
                found.append(place)
        return np.array(found[2:], np.intp)
