"""Takes the code out of a model's reply, or says why it cannot tell which is meant."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from textwrap import dedent

from pgguard.reasoning import after_reasoning

# The labels that a fence may have.
SQL = frozenset({"sql", "postgres", "postgresql", "pgsql", "psql"})
PYTHON = frozenset({"python", "py", "python3"})
_LANGUAGES = SQL | PYTHON | {"sh", "bash", "shell"}
_REASONING_LABELS = {"think", "thinking", "thought", "reasoning"}

_KNOWN = "|".join(sorted(_LANGUAGES))
_INLINE = re.compile(rf"(`{{1,4}})(?:(?:{_KNOWN})\s)?([^`]+)\1", re.IGNORECASE)

# Tried in this order: a fence that ends its line but for attributes, and one with code after it.
_OPENINGS = [
    re.compile(r"(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)(?:[ \t]+\w+=\S+)*(?P<code>)"),
    re.compile(rf"(?P<fence>`{{3,}})(?P<language>{_KNOWN})[ \t]+(?P<code>.+)", re.IGNORECASE),
    re.compile(r"(?P<fence>`{3,})(?P<language>)(?P<code>(?:SELECT|WITH) .+)", re.IGNORECASE),
]

# Prose would start with "Select" or "With".
_BARE_CODE = re.compile(r"\s*(?:SELECT|select|WITH|with|--)\s")
# For a block whose label does not say whether it is code or sample output.
_CODE_START = re.compile(
    r"[(\s]*(?:(?:SELECT|WITH|VALUES)\b|-- \w|/\*|import \w|from \w+ import|result =)", re.IGNORECASE
)
_QUERY_IN_PROSE = re.compile(r"(?:^|[:`>(])[ \t]*((?:SELECT|select|WITH)\s+[^`\s][^`\n]*)", re.MULTILINE)
_TAG = re.compile(r"<(/?)([\w:-]+)>")
_CODE_TAGS = _LANGUAGES | {"query", "code", "answer"}
_CALLED_FINAL = re.compile(
    r"(?:^|(?<!not )(?<!n't )\bthe )\W*(?:final|corrected|fixed)(?: (?:sql|query|code|script|answer|version|is))*\W*\Z",
    re.IGNORECASE,
)


class UnclearReply(ValueError):
    """To run any part of the reply would be a guess. The message is for the model."""


@dataclass(eq=False)
class _Block:
    language: str
    lead_in: str  # the last line of prose before it
    lines: list[str] = field(default_factory=list)
    sequel: list[str] = field(default_factory=list)  # the prose from its end to the next block

    @property
    def code(self) -> str:
        code = "\n".join(self.lines).strip("\r\n")
        # dedent also empties the blank lines inside a string.
        return (dedent(code) if code[:1].isspace() else code).strip()


def _opening(line: str) -> re.Match[str] | None:
    start = max(line.find("```"), line.find("~~~"))
    matches = (pattern.fullmatch(line, start) for pattern in _OPENINGS)
    return next(filter(None, matches), None) if start >= 0 else None


def _blocks(text: str) -> list[_Block]:
    """Each fenced block that holds anything. The last may be left open."""
    blocks: list[_Block] = []
    prose: list[str] = []
    fence = ""
    lines = text.split("\n")[::-1]
    while lines:
        line = lines.pop()
        if not fence:
            if not (opening := _opening(line.strip())):
                prose.append(line)
                continue
            prose.append(line.strip()[: opening.start()])
            blocks.append(_Block(opening["language"].lower(), next(filter(str.strip, reversed(prose)), "")))
            fence, line, prose = opening["fence"], opening["code"], blocks[-1].sequel
            if fence in line:
                line, _, rest = line.partition(fence)
                line += fence
                lines.append(rest)
        if line.lstrip().startswith(fence):
            lines.append(line.lstrip().lstrip(fence[0]))
            line, fence = "", ""
        elif line.rstrip().endswith(fence):
            line, fence = line.rstrip().rstrip(fence[0]), ""
        blocks[-1].lines.append(line)
    return [block for block in blocks if block.code]


def _gist(code: str) -> str:
    """What stays the same when a model quotes code."""
    return " ".join(code.split()).rstrip("; ")


def _candidates(blocks: list[_Block], labels: Collection[str]) -> list[_Block]:
    """Leaves out reasoning, sample output and commands in other languages."""
    blocks = [block for block in blocks if block.language not in _REASONING_LABELS]
    code = [
        block
        for block in blocks
        if block.language in labels
        or (block.language not in _LANGUAGES and _CODE_START.match(block.code))
        or (not block.language and _CALLED_FINAL.search(block.lead_in))
    ]
    return code or [block for block in blocks if block.language in _LANGUAGES] or blocks


def _is_taken_back(block: _Block, sequel: str, failed: str) -> bool:
    """Whether what follows shows the block to be a draft: it closes an unknown tag, or has a query of its own."""
    if (tag := _TAG.search(sequel)) and tag[1] and tag[2].lower() not in _CODE_TAGS:
        return True
    # An explanation quotes parts of the query.
    known = f"{_gist(block.code)}\n{_gist(failed)}"
    pieces = (piece for query in _QUERY_IN_PROSE.findall(sequel) for piece in query.split("..."))
    return any(_gist(piece) not in known for piece in pieces)


def _final_block(blocks: list[_Block], labels: Collection[str], failed: str) -> _Block:
    if not (candidates := _candidates(blocks, labels)):
        raise UnclearReply("the reply holds reasoning, but no answer in a code block")
    fresh = [block for block in candidates if _gist(block.code) != _gist(failed)]
    if not fresh:
        if len(blocks) > 1 or blocks[0].lead_in or "".join(blocks[0].sequel).strip():
            raise UnclearReply("the reply's only code block quotes the code that failed")
        return blocks[0]
    last = fresh[-1]
    if len({_gist(block.code) for block in fresh}) > 1 and not _CALLED_FINAL.search(last.lead_in):
        raise UnclearReply("the reply holds several code blocks, and does not say which is the answer")
    sequel = "\n".join(line for block in blocks[blocks.index(last) :] for line in block.sequel)
    if _is_taken_back(last, sequel, failed):
        raise UnclearReply("the reply goes on after its code block, which may be only a draft")
    return last


def final_code(reply: str, labels: Collection[str] = _LANGUAGES, failed: str = "") -> str:
    """The reply's one block of code, or else all that follows its reasoning. Raises UnclearReply.

    `labels` name the language that was asked for. `failed` is the code of the last attempt, which a repair may quote.
    """
    reply = reply.removeprefix("\ufeff")
    if (text := after_reasoning(reply, _BARE_CODE.match)) is None:
        raise UnclearReply("the reply holds reasoning, but no answer after it")
    if "\n" not in text.strip() and (inline := _INLINE.fullmatch(text.strip())):
        return inline[2].strip()
    # In bare code, a fence can only be inside a string.
    if _BARE_CODE.match(text) or not (blocks := _blocks(text)):
        return text
    return _final_block(blocks, labels, failed).code


def unfence(text: str, labels: Collection[str] = _LANGUAGES) -> str:
    """For a text that should be code already. If it is unclear it stays whole, and so fails as a syntax error."""
    if not _BARE_CODE.match(text):
        with suppress(UnclearReply):
            return final_code(text, labels)
    return text
