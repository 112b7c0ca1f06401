"""From a CSV file's bytes to its records: the encoding and the separator."""

import codecs
import re
from collections import Counter

from pgguard.code.csv_records import Records, shown
from pgguard.code.read_options import ReadOptions, UnreadableCsv
from pgguard.decoding import encoding_of, line_of

_SEPARATORS = ",;\t|"
_NO_SEPARATORS = '"\r\n \x000123456789'
_HEAD = 2**17
_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF document",
}
_TEXT_BYTES = bytes([*range(9, 14), *range(27, 256)])
_SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[,;\t|]*$', re.IGNORECASE | re.MULTILINE)
_MARKUP = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*<(?:\?xml|!doctype|html|table)\b', re.IGNORECASE)


def open_records(data: bytes, options: ReadOptions, notes: list[str]) -> tuple[Records, str | None]:
    """And the encoding in which pandas finds the same records in the file itself, if it does."""
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise UnreadableCsv(f"the file is {kind}, not text; save the table as CSV or xlsx")
    data, encoding = _as_utf8(data, options.encoding)
    if encoding == "cp1252" and not options.encoding:
        notes.append("the file is not UTF-8, so it was read as Windows-1252; --encoding changes that")
    # Below the first line a control character is text, such as the mark with which DOS ends a file.
    if control := data[: data.find(b"\n") + 1 or None].translate(None, _TEXT_BYTES)[:1] or b"\0" * (0 in data):
        line = data.count(b"\n", 0, data.index(control)) + 1
        raise UnreadableCsv(
            f"line {line}: {shown(control.decode())} is binary data; save the table as CSV, or give --encoding"
        )
    if _MARKUP.match(data):
        raise UnreadableCsv("the file is JSON, XML or HTML; save the table as CSV")
    has_returns = b"\r" in data
    data = data.replace(b"\r\n", b"\n") if has_returns else data
    has_bare_returns = has_returns and b"\r" in data
    data = data.replace(b"\r", b"\n") if has_bare_returns else data
    data = data if data.endswith(b"\n") else data + b"\n"

    separator = options.separator
    if declared := _SEPARATOR_LINE.match(data):
        # With a space in its place, it is a row to skip.
        separator, data = separator or declared[1].decode("latin-1"), b" " + data[declared.end() :]
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in _NO_SEPARATORS):
        raise UnreadableCsv(f"--separator takes tab or one ASCII sign other than a quote, not {shown(separator)}")
    records = Records(data, separator or _find_separator(data), is_guessed=not separator)
    records.check_quotes()
    # pandas miscounts the rows that it skips if they have line breaks inside, and keeps a CR in a cell.
    is_plain = not has_bare_returns and not (has_returns and records.spans_lines())
    return records, encoding if is_plain else None


def _as_utf8(data: bytes, given: str | None) -> tuple[bytes, str]:
    encoding = given or encoding_of(data)
    if encoding == "utf-8" and data.isascii():
        return data, encoding
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise UnreadableCsv(
            f"line {line_of(error, encoding)}: {error.object[error.start : error.end]!r} is not {encoding} text;"
            " give --encoding, or save the table as CSV in UTF-8"
        ) from None
    except (LookupError, ValueError):
        raise UnreadableCsv(f"--encoding {shown(encoding)} is not a known text encoding") from None
    if text.startswith("\ufeff") and codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    return data if encoding == "utf-8" else text.removeprefix("\ufeff").encode(errors="replace"), encoding


def _find_separator(data: bytes) -> str:
    """The one that splits the most records into the same number of cells."""
    head, scores = data[: data.find(b"\n", _HEAD) + 1 or None], {}
    for separator in filter(lambda each: each.encode() in head, _SEPARATORS):
        records = Records(head, separator)
        sample = [records[at] for at in (records.ends > records.starts).nonzero()[0][:200]]
        widths = Counter(len(record.cells) for record in sample if len(record.cells) > 1)
        if not widths:
            continue
        count, width = max((count, width) for width, count in widths.items())
        first, *rows = [record for record in sample if len(record.cells) == width]
        if len(sample[0].cells) == 1 and count == 1 and len(sample) > 3:
            continue
        splits_numbers = separator == "," and all(
            row.cells[at][-1:].isdigit() and row.cells[at + 1][:1].isdigit() for row in rows for at in range(width - 1)
        )
        scores[separator] = (count, not splits_numbers, width), first
    top = max((score for score, _ in scores.values()), default=None)
    best = [separator for separator, (score, _) in scores.items() if score == top]
    if len(best) > 1:
        raise UnreadableCsv(f"{scores[best[0]][1]} splits as well at {best[0]!r} as at {best[1]!r}; give --separator")
    return best[0] if best else ","
