"""The check of a bash script. It gives feedback; the isolation is the guarantee."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from tree_sitter import Node

from pgguard.code.findings import Findings, unreadable
from pgguard.code.paths import LONGEST_PATH, UNKNOWN, PathJudge
from pgguard.code.policy import Policy
from pgguard.code.sandbox.mounts import WRITABLE_FOLDERS
from pgguard.code.shell_arguments import sort_arguments
from pgguard.code.shell_respelling import Unparsable
from pgguard.code.shell_syntax import Script
from pgguard.code.shell_words import Word, read_word, read_words
from pgguard.outcome import Problem

_TEXT_BUILTINS = frozenset(
    [
        ":",
        "[",
        "break",
        "continue",
        "declare",
        "echo",
        "exit",
        "export",
        "false",
        "getopts",
        "let",
        "local",
        "mapfile",
        "printf",
        "pwd",
        "read",
        "readarray",
        "readonly",
        "return",
        "set",
        "shift",
        "shopt",
        "test",
        "true",
        "typeset",
        "unset",
        "wait",
    ]
)
_BUILTINS = _TEXT_BUILTINS | {"builtin", "cd", "command"}
_RUNS_TEXT = frozenset([".", "alias", "eval", "exec", "source", "trap"])
_SETS_VARIABLES = frozenset(
    ["declare", "export", "getopts", "local", "mapfile", "read", "readarray", "readonly", "typeset", "unset"]
)
_PROTECTED_VARIABLE = re.compile(r"(PATH|BASH_ENV|BASH_CMDS|BASH_ALIASES|LD_PRELOAD|LD_LIBRARY_PATH|LD_AUDIT)\b")
_BINARY_FOLDERS = ("/bin", "/usr/bin")
_BRANCHES = ("case_statement", "command_substitution", "function_definition", "if_statement", "subshell")
_DEEPEST = 16


def check_shell(code: str, policy: Policy, inputs: Collection[str]) -> list[Problem]:
    """Every problem of the script, by line. `inputs` are the names of the files in /data."""
    if problems := unreadable(code, policy):
        return problems
    if code.partition("\n")[0].endswith("\r"):
        return [Problem("syntax_error", "the script has Windows line endings", "end each line with LF alone", line=1)]
    try:
        script = Script(code)
    except Unparsable as error:
        return [Problem("syntax_error", error.message, error.fix, line=error.line)]
    return _ShellCheck(script, policy, inputs).problems()


class _ShellCheck:
    def __init__(self, script: Script, policy: Policy, inputs: Collection[str]) -> None:
        self._binaries = policy.binaries
        self._findings = Findings()
        self._paths = PathJudge(inputs, self._findings, WRITABLE_FOLDERS)
        self._functions = {script.source(name) for name in _fields(script.nodes, "function_definition", "name")}
        self._variables = {"HOME": "~"}
        self._folder = ""
        self._is_straight = not any(node.type in _BRANCHES for node in script.nodes)
        self._script = script
        self._trailing_words: dict[int, list[Node]] = {}

    def problems(self) -> list[Problem]:
        self._learn_variables(self._script.nodes)
        for node in self._script.nodes:
            self._check_node(node)
        self._paths.finish()
        return self._findings.in_order()

    def _learn_variables(self, nodes: list[Node]) -> None:
        """A variable is known if the script assigns it once and has no other way to set it."""
        targets = [*_fields(nodes, "variable_assignment", "name"), *_fields(nodes, "for_statement", "variable")]
        counts = Counter(
            self._script.source(node) for node in [*targets, *(each for each in nodes if each.type == "word")]
        )
        for node in nodes:
            if node.type == "variable_assignment":
                name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
            elif node.type == "for_statement" and (values := node.children_by_field_name("value")):
                # Of several values, one that would be refused as a path stands for all.
                outside = values if len(values) == 1 else filter(self._leads_outside, values)
                name, value = node.child_by_field_name("variable"), next(iter(outside), None)
            else:
                continue
            if name and value and counts[self._script.source(name)] == 1:
                word = read_word([value], self._variables, self._script)
                text = re.sub(r"[*?[{].*", UNKNOWN, word.text) if word.has_pattern else word.text
                self._variables[self._script.source(name)] = text[:LONGEST_PATH]

    def _leads_outside(self, node: Node) -> bool:
        text = read_word([node], self._variables, self._script).text
        return text.startswith(("/", "..", "~")) and not text.startswith(("/data", "/out"))

    def _check_node(self, node: Node) -> None:
        match node.type:
            case "redirected_statement":
                self._note_trailing_words(node)
            case "command":
                parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
                self._command(self._words(parts + self._trailing_words.pop(node.end_byte, [])))
            case "declaration_command" | "unset_command":
                parts = [each for each in node.named_children if each.type != "variable_assignment"]
                for word in self._words(parts):
                    self._assignment(word.text, word.line)
            case "variable_assignment" | "for_statement":
                if name := node.child_by_field_name("name") or node.child_by_field_name("variable"):
                    self._assignment(self._script.source(name), self._script.line(name))
            case "file_redirect":
                self._redirection(node)

    def _words(self, nodes: list[Node]) -> list[Word]:
        return read_words(nodes, self._variables, self._script)

    def _note_trailing_words(self, statement: Node) -> None:
        """In `cat >out file`, the grammar gives `file` to the redirection."""
        trailing = []
        for redirect in statement.children_by_field_name("redirect"):
            targets = redirect.children_by_field_name("destination")
            while len(targets) > 1 and targets[0].end_byte == targets[1].start_byte:
                del targets[0]
            trailing += targets[1:]
        if body := statement.child_by_field_name("body"):
            self._trailing_words.setdefault(body.end_byte, []).extend(trailing)

    def _redirection(self, node: Node) -> None:
        operator = next((child.type for child in node.children if not child.is_named), "")
        for target in self._words(node.children_by_field_name("destination"))[:1]:
            if not (operator.endswith("&") and re.fullmatch(r"\d*-?", target.text)):
                self._file("write" if ">" in operator else "read", target)

    def _assignment(self, text: str, line: int) -> None:
        if found := _PROTECTED_VARIABLE.match(text):
            complaint = "decides which programs run, and may not be changed"
            self._findings.add(
                "command_not_static", line, found[1], complaint, "remove this, or name the variable in lower case"
            )

    def _command(self, words: list[Word], depth: int = 0) -> None:
        if not words:
            return
        first, *arguments = words
        if not first.is_static or depth > _DEEPEST:
            known = (
                first.text.replace(UNKNOWN, "...") if first.text.strip(UNKNOWN) and not first.has_expansion else None
            )
            complaint = "is not a fixed command name" if known else "a command's name is made at run time"
            self._findings.add("command_not_static", first.line, known, complaint, "write the command's name out")
            return
        folder, name = posixpath.split(first.text)
        name = name if folder in _BINARY_FOLDERS else first.text
        if name in _RUNS_TEXT:
            complaint = "runs commands that cannot be checked"
            self._findings.add(
                "command_not_static", first.line, name, complaint, "write the commands and redirections directly"
            )
        elif name in _TEXT_BUILTINS:
            self._builtin(name, arguments)
        elif name in self._binaries or name in _BUILTINS:
            self._arguments(name, arguments, depth)
        elif depth or name not in self._functions:
            fix = f"use only {', '.join(sorted(self._binaries)) or 'builtins such as echo'}"
            self._findings.add("binary_not_allowed", first.line, name, "is not an allowed command", fix)
            self._paths.write_unknown_files()

    def _builtin(self, name: str, arguments: list[Word]) -> None:
        is_printf_to_variable = name == "printf" and arguments and arguments[0].text == "-v"
        for word in arguments[1:2] if is_printf_to_variable else arguments if name in _SETS_VARIABLES else []:
            self._assignment(word.text, word.line)

    def _arguments(self, name: str, words: list[Word], depth: int) -> None:
        arguments = sort_arguments(name, words)
        for role, word in arguments.files:
            self._file(role, word)
        for word in arguments.assignments:
            self._assignment(word.text, word.line)
        for command in arguments.commands:
            self._command(command, depth + 1)
        if arguments.writes_unknown_files or any(re.search(r">|w ", each.text) for each in arguments.programs):
            self._paths.write_unknown_files()
        if name == "cd":
            self._change_folder(words)

    def _change_folder(self, words: list[Word]) -> None:
        """Followed only if it is the script's first `cd`, and cannot be confined to a part of the script."""
        is_certain = self._is_straight and not self._folder and len(words) == 1 and words[0].text.startswith("/")
        self._folder = words[0].text[:LONGEST_PATH] if is_certain else UNKNOWN

    def _file(self, role: str, word: Word) -> None:
        for path in replace(word, text=word.text[:LONGEST_PATH]).alternatives():
            if self._folder and not path.startswith(("/", "~")):
                path = posixpath.join(self._folder, path)
            if role == "write":
                self._paths.write(path, word.line)
            else:
                self._paths.read(path, word.line, must_exist=role == "read", is_glob=word.has_pattern)


def _fields(nodes: list[Node], kind: str, field: str) -> list[Node]:
    return [child for node in nodes if node.type == kind for child in node.children_by_field_name(field)]
