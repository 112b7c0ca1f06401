"""Escapes or blanks the characters that would otherwise act on a terminal, or hide or reorder text."""

import unicodedata

# Controls, format characters (the bidi ones among them), surrogates, and line and paragraph separators.
_UNSAFE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# Persian, Indic scripts and emoji are spelled with these.
_JOINERS = "\u200c\u200d"


def escape_controls(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(
        char.encode("unicode_escape").decode()
        if unicodedata.category(char) in _UNSAFE and char not in _JOINERS
        else char
        for char in text
    )


def blank_unprintable(text: str) -> str:
    """Each character that is not printable becomes a space, so the text stays on one line."""
    return "".join(char if char.isprintable() else " " for char in text)
