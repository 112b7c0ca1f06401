"""What a word of a shell script becomes, as far as its text tells."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass

from tree_sitter import Node

from pgguard.code.paths import UNKNOWN
from pgguard.code.shell_syntax import Script

_MOST_ALTERNATIVES = _MOST_PARTS = 32
_BRACES = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Word:
    """`text` has its quotes removed, and UNKNOWN for the parts that only the run can tell."""

    text: str
    line: int
    is_split: bool = False
    has_expansion: bool = False
    has_pattern: bool = False

    @property
    def is_static(self) -> bool:
        return not (self.has_expansion or self.has_pattern or UNKNOWN in self.text)

    def alternatives(self) -> list[str]:
        """The texts after brace expansion."""
        texts, done = [self.text], list[str]()
        for _ in range(_MOST_ALTERNATIVES):
            if not texts:
                break
            text = texts.pop()
            if self.has_pattern and (found := _BRACES.search(text)):
                options = found[1].split(",") if "," in found[1] else [UNKNOWN]
                texts += [text[: found.start()] + each + text[found.end() :] for each in options[:_MOST_ALTERNATIVES]]
            else:
                done.append(text)
        return done


def read_word(nodes: list[Node], variables: Mapping[str, str], script: Script) -> Word:
    """The one word that adjacent nodes make."""
    texts, has_expansion, is_split, bare = [], False, False, ""
    pending = [(node, False) for node in reversed(nodes)]
    while pending:
        node, is_quoted = pending.pop()
        kind = node.type
        if kind in ("command_name", "concatenation"):
            pending += [(child, False) for child in reversed(node.children)]
        elif kind == "string":
            pending += [(child, True) for child in reversed(node.children[1:-1])]
        elif kind == "raw_string":
            texts.append(script.source(node)[1:-1])
        elif kind == "ansi_c_string":
            texts.append(_ansi_c(script.source(node)[2:-1]))
        elif kind == "expansion":
            has_expansion, is_split = True, is_split or not is_quoted
            value = variables.get(script.source(node)[2:-1], UNKNOWN)
            is_usable = (is_quoted or not re.search(r"\s", value)) and len(texts) < _MOST_PARTS
            texts.append(value if is_usable else UNKNOWN)
            bare += "" if is_quoted else texts[-1]
        elif node.child_count:
            texts.append(UNKNOWN)
        elif is_quoted:
            texts.append(script.source(node).replace("\\$", "$"))
        else:
            texts.append(script.source(node))
            bare += texts[-1]
    has_pattern = any(each in bare for each in "*?") or any(a in bare and b in bare for a, b in ("[]", "{,"))
    return Word("".join(texts), script.line(nodes[0]), is_split, has_expansion, has_pattern)


def read_words(nodes: list[Node], variables: Mapping[str, str], script: Script) -> list[Word]:
    """The grammar ends a word at some quotes and brackets, where bash does not."""
    groups: list[list[Node]] = []
    for node in nodes:
        if groups and groups[-1][-1].end_byte == node.start_byte:
            groups[-1].append(node)
        else:
            groups.append([node])
    return [read_word(group, variables, script) for group in groups]


def _ansi_c(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[0][1] in "xuU" and len(escape[0]) > 2:
            return chr(min(int(escape[0][2:], 16), 0xD7FF))
        return codecs.decode(escape[0], "unicode_escape")

    return re.sub(
        r"""\\([0-3]?[0-7]{1,2}|x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|[abfnrtv\\'"])""", character, text
    )
