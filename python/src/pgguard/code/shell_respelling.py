r"""Respells a bash script in the forms that tree-sitter-bash reads as bash does.

The result runs the same commands on the same words, but is only for checking. Given the original, the grammar
(0.25) misses substitutions in here-documents, `${x#$(a)}` and adjacent backquotes, takes the line after a long
pipeline or one that starts with `\` for more arguments, rejects valid forms such as `$((10#$x))` and two
here-documents on a line, and needs quadratic time for a pipeline.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# Stands for a value that only the run can tell.
_SOME_VALUE = "${0}"
_DEEPEST = 40
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"\d{0,9}(?:<<<|<<-?|<>|[<>]&|>>|>\||[<>](?!\())|&>>?|;;&?|;&|&&|\|[|&]?|[;&()\n]")
_PLAIN = re.compile(r"[A-Za-z0-9_/.,:=+*?~%@^!{}\[\]-]+")
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\}|[\d@*#?$!-])", re.ASCII)
_SINGLE_QUOTED = re.compile(r"'[^']*'|\$'(?:[^'\\]|\\.)*'", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_DELIMITER = re.compile(r"""(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"[^"]*")+""")
_QUOTED_TEXT = re.compile(r'(?:[^"$`\\]|\\.)+', re.DOTALL)
_TEST_END = re.compile(r"(?<=[\s)])\]\]")
_ASSIGNS = re.compile(r"\w+\+?=")
_BEFORE_COMMAND = frozenset(["!", "{", "do", "elif", "else", "if", "then", "until", "while"])


@dataclass
class Unparsable(Exception):
    line: int
    message: str
    fix: str


@dataclass
class Piece:
    """Text, and the line that it came from. A here-document's substitutions follow as `later`."""

    text: str
    line: int
    later: "list[Piece] | None" = None


def respell(code: str) -> Iterator[Piece]:
    return _flattened(_Respeller(code, 1, 0).commands())


def _flattened(pieces: list[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        yield piece
        if piece.later:
            yield from _flattened(piece.later)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\"'\"'") + "'"


class _Respeller:
    def __init__(self, code: str, first_line: int, depth: int) -> None:
        self._code = code
        self._at = 0
        self._first_line = first_line
        self._line_ends = [found.start() for found in re.finditer("\n", code)]
        self._depth = depth
        self._out: list[Piece] = []
        self._documents: list[tuple[Piece, str, bool]] = []

    def commands(self, opened_on: int | None = None) -> list[Piece]:
        """Up to the end, or up to the `)` that closes the bracket opened on that line."""
        at_command, in_pattern, open_cases, words_to_pattern, previous = True, False, 0, 0, ""
        while self._take(_BLANKS) is not None and self._at < len(self._code):
            self._put(" ")
            if (at_command or previous == "for") and self._skip("(("):
                self._put(": " if at_command else "_ in ")
                self._substitutions_until("))")
                at_command, previous = False, ""
            elif operator := self._take(_OPERATOR):
                if in_pattern and operator in "(|)":
                    self._put(operator)
                    in_pattern = operator != ")"
                elif operator == ")":
                    if opened_on is None:
                        raise Unparsable(self._line(), 'this ")" closes nothing', "remove it, or put it in quotes")
                    self._put(")")
                    return self._out
                else:
                    self._operator(operator)
                    in_pattern = in_pattern or (open_cases > 0 and operator in (";;", ";&", ";;&"))
                at_command = not in_pattern and not set(operator) & set("<>")
            else:
                previous = self._word(at_command)
                if previous == "esac" and (at_command or in_pattern):
                    open_cases, in_pattern = open_cases - 1, False
                elif previous == "case" and at_command:
                    open_cases, words_to_pattern = open_cases + 1, 2
                elif words_to_pattern:
                    words_to_pattern -= 1
                    in_pattern = not words_to_pattern
                at_command = at_command and (previous in _BEFORE_COMMAND or previous == "time")
        if opened_on is not None:
            raise _unclosed(opened_on, ")")
        return self._out

    def _operator(self, operator: str) -> None:
        bare = operator.lstrip("0123456789")
        if bare.startswith("<<"):
            self._take(_BLANKS)
            redirection = self._put("<" + _SOME_VALUE)
            if bare != "<<<":
                if not (delimiter := self._take(_DELIMITER)):
                    raise Unparsable(self._line(), "the here-document has no delimiter", "write <<'EOF'")
                self._documents.append((redirection, delimiter, bare == "<<-"))
            elif self._at < len(self._code) and not _OPERATOR.match(self._code, self._at):
                self._put("''")
                self._word(at_command=False)
        elif bare == "(":
            self._bracket("(")
        else:
            self._put({"|": "&&", "|&": "&&", "<>": ">"}.get(bare, bare))
        if bare == "\n":
            for document in self._documents:
                self._document(*document)
            self._documents = []

    def _bracket(self, opening: str) -> None:
        self._put(opening)
        with self._deeper():
            self.commands(self._line())

    def _document(self, redirection: Piece, delimiter: str, strips_tabs: bool) -> None:
        last_line = re.sub(r"""['"\\]""", "", delimiter)
        start, line, end = self._at, self._line(), len(self._code)
        while self._at < len(self._code):
            line_start, line_end = self._at, self._code.find("\n", self._at)
            self._at = len(self._code) if line_end < 0 else line_end + 1
            text = self._code[line_start : self._at].removesuffix("\n")
            if (text.lstrip("\t") if strips_tabs else text) == last_line:
                end = line_start
                break
        if last_line == delimiter:
            with self._deeper():
                body = _Respeller(self._code[start:end], line, self._depth)
                body._substitutions_until(None, has_quotes=False)
                redirection.later = body._out

    def _word(self, at_command: bool) -> str:
        """Returns the word's source if it is short, to tell keywords by."""
        start, first = self._at, len(self._out)
        while self._at < len(self._code):
            if self._code.startswith(("<(", ">("), self._at):
                self._at += 2
                self._bracket("$(")
            elif self._code[self._at] == "(" and _ASSIGNS.fullmatch(self._code, start, self._at):
                self._at += 1
                self._substitutions_until(")")
            elif self._code[self._at] in " \t\n;&|()<>":
                break
            elif plain := self._take(_PLAIN):
                self._put(plain)
            elif quoted := self._single_quoted():
                self._put(quoted)
            elif self._skip('"') or self._skip('$"'):
                self._double_quoted()
            elif not (self._skip("\\\n") or self._expansion()):
                self._skip("\\")
                self._put(_quoted(self._code[self._at : self._at + 1]))
                self._at += 1

        word = self._code[start : min(self._at, start + 20)]
        if at_command and word in ("[", "[[", "time"):
            self._out[first].text = "" if word == "time" else "test "
            if word == "[[":
                self._substitutions_until("]]")
        elif word[:1] in "{}[]=!" and word not in ("{", "}", "!"):
            self._out[first].text = "''" + self._out[first].text
        return word

    def _single_quoted(self) -> str | None:
        quoted = self._take(_SINGLE_QUOTED)
        if not quoted and self._code.startswith(("'", "$'"), self._at):
            raise _unclosed(self._line(), "'")
        return quoted

    def _double_quoted(self) -> None:
        line = self._put("''").line
        while not self._skip('"'):
            if text := self._take(_QUOTED_TEXT):
                self._put(_quoted(re.sub(r'\\([$`"\\])|\\\n', r"\1", text)), line)
            elif self._code.startswith(("$", "`"), self._at):
                self._put('"')
                if not self._expansion():
                    self._at += 1
                    self._put("\\$")
                self._put('"')
            else:
                raise _unclosed(line, '"')

    def _expansion(self) -> bool:
        if variable := _VARIABLE.match(self._code, self._at):
            self._at = variable.end()
            self._put(f"${{{variable[1] or variable[2] or 0}}}")
        elif self._skip("$(("):
            self._substitutions_until("))")
        elif self._skip("$("):
            self._bracket("$( ")
        elif self._skip("${"):
            if self._code.startswith((" ", "\t", "\n", "|"), self._at):
                raise Unparsable(self._line(), "${ is followed by no name", "write ${name}, or $(command)")
            self._substitutions_until("}")
        elif self._code.startswith("`", self._at):
            line = self._put("$( ").line
            if not (quoted := self._take(_BACKQUOTED)):
                raise _unclosed(line, "`")
            with self._deeper():
                self._out += _Respeller(re.sub(r"\\([$`\\])", r"\1", quoted[1:-1]), line, self._depth).commands()
            self._put(")")
        else:
            return False
        return True

    def _substitutions_until(self, closing: str | None, *, has_quotes: bool = True) -> None:
        """Of text that holds no commands of its own, keeps only the expansions."""
        line, brackets = self._put(_SOME_VALUE).line, 0
        with self._deeper():
            while self._at < len(self._code):
                if closing and not brackets and (self._take(_TEST_END) if closing == "]]" else self._skip(closing)):
                    return
                character = self._code[self._at]
                if has_quotes and self._skip('"'):
                    self._double_quoted()
                elif has_quotes and closing != "}" and self._single_quoted():
                    pass
                elif closing == ")" and character == "#" and self._code[self._at - 1].isspace():
                    self._take(_BLANKS)
                elif closing != "))" and has_quotes and (self._skip("<(") or self._skip(">(")):
                    self._bracket("$( ")
                elif character not in "$`" or not self._expansion():
                    if closing == "))" and character in "()":
                        brackets += 1 if character == "(" else -1
                    self._at += 2 if character == "\\" else 1
        if closing:
            raise _unclosed(line, closing)

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise Unparsable(self._line(), "the script is nested too deeply", "keep partial results in variables")
        yield
        self._depth -= 1

    def _line(self) -> int:
        return self._first_line + bisect_left(self._line_ends, self._at)

    def _put(self, text: str, line: int | None = None) -> Piece:
        self._out.append(piece := Piece(text, line or self._line()))
        return piece

    def _skip(self, text: str) -> bool:
        found = self._code.startswith(text, self._at)
        self._at += len(text) if found else 0
        return found

    def _take(self, pattern: re.Pattern[str]) -> str | None:
        if not (found := pattern.match(self._code, self._at)):
            return None
        self._at = found.end()
        return found[0]


def _unclosed(line: int, closing: str) -> Unparsable:
    return Unparsable(line, f"a closing {closing} is missing", f"add the {closing} for what this line opens")
