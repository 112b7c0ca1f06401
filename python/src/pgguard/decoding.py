"""Text from a file or a pipe, however an editor or a shell saved it."""

import codecs
import re

from pgguard.errors import PgGuardError

# A NUL or half a surrogate pair. A str may hold them, but neither PostgreSQL nor a parser takes them.
NOT_TEXT = re.compile("[\0\ud800-\udfff]")

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def decode(data: bytes, source: str) -> str:
    """Read UTF-8, UTF-16, UTF-32 with a mark, or Windows-1252. Lines end in a bare line feed."""
    data, encoding = _detect(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        raise PgGuardError(
            f"{source}, line {line}: byte 0x{data[error.start]:02x} is not valid {encoding}; save the text as UTF-8"
        ) from None
    return re.sub(r"\r\n?", "\n", text)


def _detect(data: bytes) -> tuple[bytes, str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data[len(mark) :], encoding
    # SQL and JSON start with ASCII, which in UTF-16 is half zeros.
    if re.match(rb"([^\0]\0){2}", data):
        return data, "utf-16-le"
    if re.match(rb"(\0[^\0]){2}", data):
        return data, "utf-16-be"
    return data, utf8_or_cp1252(data)


def utf8_or_cp1252(data: bytes) -> str:
    """One well-formed sequence means UTF-8, if damaged: Windows-1252 would silently garble the rest."""
    return "utf-8" if data.isascii() or not data.decode("utf-8", "ignore").isascii() else "cp1252"
