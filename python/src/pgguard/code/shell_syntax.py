"""The syntax tree of a bash script."""

import time
from bisect import bisect_right
from itertools import accumulate

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from pgguard.code.shell_respelling import Unparsable, respell

# The parser's recovery from errors can take quadratic time. A valid script needs a small part of this CPU time.
_SECONDS, _SECONDS_PER_BYTE = 1, 10e-6
_CHUNK = 256
_SYNTAX_FIX = "look for a missing command, file name, fi, done or esac, and quote special characters"


class Script:
    """Raises Unparsable. `nodes` are all those of the respelled `text`, in its order."""

    def __init__(self, code: str) -> None:
        pieces = list(respell(code))
        texts = [piece.text.encode() for piece in pieces]
        self.text = b"".join(texts) + b"\n"
        self._starts = [0, *accumulate(map(len, texts))]
        self._lines = [piece.line for piece in pieces] or [1]

        self.nodes: list[Node] = []
        pending = [self._parse()]
        while pending:
            self.nodes.append(node := pending.pop())
            if node.is_error or node.is_missing or (node.has_error and not node.child_count):
                line = min(self.line(node), code.rstrip().count("\n") + 1)
                raise Unparsable(line, "this is not valid bash", _SYNTAX_FIX)
            pending += reversed(node.children)

    def line(self, node: Node) -> int:
        return self._lines[min(bisect_right(self._starts, node.start_byte), len(self._lines)) - 1]

    def source(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte].decode(errors="replace")

    def _parse(self) -> Node:
        deadline = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * len(self.text)

        def read(offset: int, _point: object) -> bytes:
            # A chunk must not end within a character.
            end = offset + _CHUNK
            while end < len(self.text) and self.text[end] & 0xC0 == 0x80:
                end += 1
            return self.text[offset:end] if time.thread_time() < deadline else b""

        tree = Parser(Language(tree_sitter_bash.language())).parse(read)
        if time.thread_time() >= deadline:
            raise Unparsable(1, "the script is too tangled to parse", "write a shorter and simpler one")
        return tree.root_node
