"""Takes the code out of a model's reply, or says why it cannot tell which is meant."""

import re
from collections.abc import Collection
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
# For a text or a block that no label calls code.
_CODE_START = re.compile(
    r"[(\s]*(?:(?:SELECT|WITH|VALUES)\b|-- \w|/\*|import \w|from [\w.]+ import|result =)", re.IGNORECASE
)
_PROSE_BREAK = r"`|\*\*|(?<![.:])[.:](?:\s|\Z)|\n\n"
# An explanation names keywords too, but seldom has a FROM after its SELECT with no sign of a sentence between them.
_QUERY_IN_PROSE = re.compile(
    rf"(?:\b(?-i:SELECT)|(?:^|(?<=[:`>(]))[ \t]*select)(?:(?!{_PROSE_BREAK}|\sthe\s|\bselect\b).)*?"
    rf"\sfrom\s+(?!the\s)(?:(?!{_PROSE_BREAK}).)+",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_TAG = re.compile(r"[<\[](/?)([\w:-]+)[>\]]")
_LEADING_TAG = re.compile(r"\s*<([\w:-]+)>")
# Tags that hold an answer, and the token that ends some models' text.
_ANSWER_TAG = re.compile(rf"{_KNOWN}|query|code|script|answer|final|output|result|response|solution|s", re.IGNORECASE)
_STRING_OR_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|--.*""")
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
    """What stays the same when a model quotes code: all but its comments, its spacing and the case of its words."""
    pieces = _STRING_OR_COMMENT.split(code)
    pieces[::2] = ["".join(piece.lower().split()) for piece in pieces[::2]]
    return "".join(filter(None, pieces)).rstrip(";")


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


def _is_in_unknown_tag(text: str, sequel: str) -> bool:
    """Whether the text begins with a tag that it never closes, or the sequel closes one that it did not open."""
    tags = _TAG.findall(sequel)
    names = {name for slash, name in tags if slash} - {name for slash, name in tags if not slash}
    if (first := _LEADING_TAG.match(text)) and f"</{first[1]}>" not in text:
        names.add(first[1])
    return not all(_ANSWER_TAG.fullmatch(word) for name in names for word in re.split("[_:-]", name))


def _has_another_query(prose: str, known: list[str]) -> bool:
    """An explanation quotes parts of a known query. What ends the reply on lines of its own is meant as a whole."""
    gists, queries = list(map(_gist, known)), _QUERY_IN_PROSE.findall(prose.rstrip())
    if queries and prose.rstrip().endswith(f"\n{queries[-1]}") and _gist(queries[-1]) not in gists:
        return True
    pieces = {_gist(piece) for query in queries for piece in re.split(r"\.\.\.|…", query)}
    return not all(any(piece in gist for gist in gists) for piece in pieces)


def _final_block(candidates: list[_Block], failed: str) -> _Block:
    if not candidates:
        raise UnclearReply("the reply holds reasoning, but no answer in a code block")
    if _CALLED_FINAL.search(candidates[-1].lead_in):
        return candidates[-1]
    # A repair of Python may change only what the gist leaves out. Code that is merely sent again will fail again.
    failed_gist = _gist(failed)
    fresh = (
        [block for block in candidates if _gist(block.code) != failed_gist]
        or [block for block in candidates if block.code != failed]
        or candidates
    )
    if len({_gist(block.code) for block in fresh}) > 1 and not _CALLED_FINAL.search(fresh[-1].lead_in):
        raise UnclearReply("the reply holds several code blocks, and does not say which is the answer")
    return fresh[-1]


def final_code(reply: str, labels: Collection[str] = _LANGUAGES, failed: str = "") -> str:
    """The reply's one block of code, or else all that follows its reasoning. Raises UnclearReply.

    `labels` name the language that was asked for. `failed` is the code of the last attempt, which a repair may quote.
    """
    reply = reply.removeprefix("\ufeff")
    if (text := after_reasoning(reply, _CODE_START.match)) is None:
        raise UnclearReply("the reply holds reasoning, but no answer after it")
    if "\n" not in text.strip() and (inline := _INLINE.fullmatch(text.strip())):
        return inline[2].strip()
    # In bare code, a fence can only be inside a string.
    if _BARE_CODE.match(text) or not (blocks := _blocks(text)):
        return text
    block = _final_block(_candidates(blocks, labels), failed)
    sequel = "\n".join(line for each in blocks[blocks.index(block) :] for line in each.sequel)
    if _is_in_unknown_tag(text, sequel) or _has_another_query(sequel, [block.code, failed]):
        raise UnclearReply("the text around the reply's code block suggests that it is only a draft")
    return block.code


def unfence(text: str, labels: Collection[str] = _LANGUAGES) -> str:
    """For a text that should be code already. If it is unclear it stays whole, and so fails as a syntax error."""
    text = text.removeprefix("\ufeff")
    # In code with nothing round it, what looks like a tag may be in a string or a comment.
    if _BARE_CODE.match(text) or not (text.lstrip().startswith(("<", "`")) or _blocks(text)):
        return text
    try:
        return final_code(text, labels)
    except UnclearReply:
        return text
