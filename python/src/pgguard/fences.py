"""Takes the code out of a model's reply."""

import re
from textwrap import dedent

_FENCE = re.compile(r"(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)[ \t]*$")
_LANGUAGES = {"sql", "postgres", "postgresql", "pgsql", "psql", "python", "py", "python3", "sh", "bash", "shell"}
_INLINE = re.compile(rf"(`{{1,4}})(?:(?:{'|'.join(_LANGUAGES)})\s)?([^`]+)\1", re.IGNORECASE)


def _blocks(text: str) -> list[tuple[str, str]]:
    """The language and the text of each fenced block. The last may be left open."""
    blocks: list[tuple[str, list[str]]] = []
    fence, prose = "", ""
    for line in text.split("\n"):
        bare = line.strip()
        if fence and bare.endswith(fence):
            blocks[-1][1].append(line.rstrip().rstrip(fence[0]))
            fence = ""
        elif fence:
            blocks[-1][1].append(line)
        elif (start := max(bare.find("```"), bare.find("~~~"))) >= 0 and (opening := _FENCE.match(bare, start)):
            # Bare code with a fence inside one of its strings.
            if not blocks and prose.lstrip().startswith(("SELECT ", "WITH ")):
                return []
            fence = opening["fence"]
            blocks.append((opening["language"].lower(), []))
        elif not prose.strip():
            prose = line
    return [(language, code) for language, lines in blocks if (code := "\n".join(lines).strip("\r\n"))]


def unfence(text: str) -> str:
    """The first block of code, or else the whole text. Blocks of sample output are passed over."""
    text = text.removeprefix("\ufeff")
    if "\n" not in text.strip() and (inline := _INLINE.fullmatch(text.strip())):
        return inline[2].strip()
    blocks = _blocks(text)
    if not blocks:
        return text
    return dedent(next((code for language, code in blocks if language in _LANGUAGES), blocks[0][1])).strip()
