"""Takes the code out of a model's reply."""

import re
from textwrap import dedent

_LANGUAGES = {"sql", "postgres", "postgresql", "pgsql", "psql", "python", "py", "python3", "sh", "bash", "shell"}
_KNOWN = "|".join(sorted(_LANGUAGES))
_INLINE = re.compile(rf"(`{{1,4}})(?:(?:{_KNOWN})\s)?([^`]+)\1", re.IGNORECASE)
_REASONING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)

# Tried in this order: a fence that ends its line but for attributes, and one with code after it.
_OPENINGS = [
    re.compile(r"(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)(?:[ \t]+\w+=\S+)*(?P<code>)"),
    re.compile(rf"(?P<fence>`{{3,}})(?P<language>{_KNOWN})[ \t]+(?P<code>.+)", re.IGNORECASE),
    re.compile(r"(?P<fence>`{3,})(?P<language>)(?P<code>(?:SELECT|WITH) .+)", re.IGNORECASE),
]


def _opening(line: str) -> re.Match[str] | None:
    start = max(line.find("```"), line.find("~~~"))
    matches = (pattern.fullmatch(line, start) for pattern in _OPENINGS)
    return next(filter(None, matches), None) if start >= 0 else None


def _blocks(text: str) -> list[tuple[str, str]]:
    """The language and the text of each fenced block. The last may be left open."""
    blocks: list[tuple[str, list[str]]] = []
    fence = ""
    for line in text.split("\n"):
        if not fence:
            if not (opening := _opening(line.strip())):
                continue
            fence, line = opening["fence"], opening["code"]
            blocks.append((opening["language"].lower(), []))
            if fence in line:
                line = line[: line.index(fence)] + fence
        if line.lstrip().startswith(fence):
            line, fence = "", ""
        elif line.rstrip().endswith(fence):
            line, fence = line.rstrip().rstrip(fence[0]), ""
        blocks[-1][1].append(line)
    return [(language, code) for language, lines in blocks if (code := "\n".join(lines).strip("\r\n"))]


def unfence(text: str) -> str:
    """The first block of code, or else the whole text. A model's reasoning and sample output are passed over."""
    text = _REASONING.sub("", text.removeprefix("\ufeff"))
    if "\n" not in text.strip() and (inline := _INLINE.fullmatch(text.strip())):
        return inline[2].strip()
    # In bare code, a fence can only be inside a string. Prose would start with "Select" or "With".
    if text.split(maxsplit=1)[:1] in (["SELECT"], ["select"], ["WITH"], ["with"]) or not (blocks := _blocks(text)):
        return text
    code = next((code for language, code in blocks if language in _LANGUAGES), blocks[0][1])
    # dedent also empties the blank lines inside a string.
    return (dedent(code) if code[0].isspace() else code).strip()
