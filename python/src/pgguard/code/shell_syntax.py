"""Parses bash with tree-sitter, and makes up for where its grammar and bash differ."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pgguard.code.findings import shortened
from pgguard.code.shell_words import line_of, source_of

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass
class Unparsable(Exception):
    line: int
    message: str
    fix: str


def parse(code: str) -> "tuple[bytes, list[Node]]":
    """The script as parsed, and all its nodes in the order of the text."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    script = code.encode() + b"\n"
    nodes, pending = [], [Parser(Language(tree_sitter_bash.language())).parse(script).root_node]
    while pending:
        nodes.append(node := pending.pop())
        if node.is_error or node.is_missing:
            raise Unparsable(line_of(node), f"syntax error near {shortened(source_of(node))}", "correct this line")
        pending += reversed(node.children)
    return script, nodes


def hidden_substitutions(nodes: "list[Node]", script: bytes) -> Iterator[tuple[int, str]]:
    for node in nodes:
        if node.type in ("word", "regex") and re.search(r"(?<!\\)(`|\$\()", source_of(node)):
            yield line_of(node), source_of(node)
