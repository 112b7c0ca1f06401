"""The check of a Python script. It gives feedback; the isolation is the guarantee."""

import ast
import sys
import warnings
from collections.abc import Collection

from pgguard.code.findings import Findings, unreadable
from pgguard.code.paths import UNKNOWN, PathJudge
from pgguard.code.policy import CHART_IMPORTS, Policy
from pgguard.code.python_files import FileCalls
from pgguard.code.python_names import Names
from pgguard.outcome import Problem

_NAME_IT = "name the variable itself, or keep the values in a dict"
_BUILTIN_FIXES = {
    "eval": "write the expression as code, or parse the text with float() or json.loads()",
    "exec": "write the statements as code",
    "compile": "write the statements as code; for a pattern, use re.compile",
    "__import__": "use an import statement",
    "__file__": "name an input as /data/NAME and an output as /out/NAME",
    "globals": _NAME_IT,
    "locals": _NAME_IT,
    "vars": _NAME_IT,
    "breakpoint": "remove the call",
}
_IMPORT_HINTS = {
    **dict.fromkeys(["glob", "os", "pathlib", "shutil"], "write paths as plain text, /data/NAME or /out/NAME"),
    **dict.fromkeys(["http", "requests", "socket", "urllib"], "there is no network, so use the inputs"),
    **dict.fromkeys(CHART_IMPORTS, "do without it, or tell the user that it needs pgguard[charts] and --policy charts"),
    **dict.fromkeys(["plotly", "seaborn"], "only matplotlib can draw charts here"),
    "sys": "put the answer in `result`, and raise an exception to fail",
}
# These give text, or do what an operator does.
_HARMLESS_DUNDERS = frozenset(
    f"__{name}__"
    for name in [
        "name",
        "qualname",
        "doc",
        "version",
        "init",
        "post_init",
        "str",
        "repr",
        "len",
        "iter",
        "next",
        "contains",
        "getitem",
        "setitem",
        "enter",
        "exit",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        "hash",
        "add",
        "sub",
        "mul",
        "truediv",
        "and",
        "or",
        "members",
    ]
)
_FRAME_ATTRIBUTES = frozenset(
    ["ag_frame", "cr_frame", "gi_frame", "tb_frame", "f_back", "f_builtins", "f_globals", "f_locals"]
)
# Modules whose names libraries also give to things of their own, as in numpy.select and datetime.time.
_EVERYDAY_NAMES = frozenset(
    [
        "array",
        "calendar",
        "chunk",
        "code",
        "copy",
        "csv",
        "datetime",
        "decimal",
        "enum",
        "html",
        "json",
        "keyword",
        "math",
        "numbers",
        "parser",
        "pprint",
        "queue",
        "random",
        "select",
        "signal",
        "stat",
        "statistics",
        "string",
        "test",
        "time",
        "token",
        "trace",
        "types",
        "typing",
        "uuid",
        "wave",
    ]
)
_BY_NAME = {"builtins.getattr", "builtins.setattr", "builtins.delattr"}
_GETTERS = {"operator.attrgetter", "operator.methodcaller"}


def check_python(code: str, policy: Policy, inputs: Collection[str]) -> list[Problem]:
    """Every problem of the script, by line. `inputs` are the names of the files in /data."""
    if problems := unreadable(code, policy):
        return problems
    try:
        with warnings.catch_warnings(action="ignore"):
            code = code.removeprefix("\ufeff")
            tree = ast.parse(code)
            # Only the compiler sees such errors as a return outside a function. Nothing runs.
            compile(code, "<script>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return [_syntax_problem(error)]
    return _PythonCheck(tree, policy, inputs).problems()


def _syntax_problem(error: Exception) -> Problem:
    if not isinstance(error, SyntaxError):
        fix = "split long expressions into several statements"
        return Problem("syntax_error", "the script is nested too deeply", fix, line=1)
    message = error.msg[:1].lower() + error.msg[1:].rstrip(".")
    fix = "correct this line, and send only Python code"
    return Problem("syntax_error", message, fix, line=error.lineno or 1)


def _is_dunder(name: str) -> bool:
    return len(name) > 4 and name.startswith("__") and name.endswith("__")


class _PythonCheck:
    def __init__(self, tree: ast.Module, policy: Policy, inputs: Collection[str]) -> None:
        self._imports = policy.imports
        self._listed = ", ".join(sorted(policy.imports - {"__future__"}))
        self._names = Names(tree)
        self._findings = Findings()
        self._paths = PathJudge(inputs, self._findings)
        self._files = FileCalls(self._names, self._paths)
        self._called = {node.func for node in self._names.nodes if isinstance(node, ast.Call)}
        # `x.__class__.__name__` gives only text.
        self._only_named = {
            node.value for node in self._names.nodes if isinstance(node, ast.Attribute) and node.attr == "__name__"
        }

    def problems(self) -> list[Problem]:
        for node in self._names.nodes:
            match node:
                case ast.Import():
                    for alias in node.names:
                        self._import(alias.name, alias.lineno)
                case ast.ImportFrom():
                    self._import_from(node)
                case ast.Name(ctx=ast.Load()):
                    self._name(node)
                case ast.Attribute() if not (node.attr == "__class__" and node in self._only_named):
                    self._attribute(self._names.imported(node.value), node.attr, node.end_lineno or node.lineno)
                case ast.MatchClass():
                    for name in node.kwd_attrs:
                        self._attribute([], name, node.lineno)
                case ast.Call():
                    self._call(node)
        self._paths.finish()
        return self._findings.in_order()

    def _is_allowed(self, module: str) -> bool:
        return any(module == each or module.startswith(each + ".") for each in self._imports)

    def _import(self, module: str, line: int) -> None:
        if not self._is_allowed(module):
            fix = f"import only {self._listed}" if self._listed else "do without imports"
            if hint := _IMPORT_HINTS.get(module.partition(".")[0]):
                fix = f"{hint}; {fix}"
            self._findings.add("import_not_allowed", line, module, "is not an allowed import", fix)

    def _import_from(self, node: ast.ImportFrom) -> None:
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            if self._is_allowed(module):
                self._attribute([module], alias.name, alias.lineno)
            elif not self._is_allowed(f"{module}.{alias.name}"):
                self._import(module, node.lineno)

    def _name(self, node: ast.Name) -> None:
        name = node.id
        if self._names.is_own(node) or (name == "compile" and "re" in self._names.star_imports):
            return
        if name in _BUILTIN_FIXES or (_is_dunder(name) and name not in ("__name__", "__doc__", "__debug__")):
            self._refuse_name(name, node.lineno)
        elif f"builtins.{name}" in _BY_NAME and node not in self._called:
            fix = f'call it directly with a constant name, as in {name}(x, "name")'
            self._findings.add("name_not_allowed", node.lineno, name, "may not be passed on", fix)
        elif self._names.star_imports and self._is_unlisted_module(name):
            self._import(name, node.lineno)

    def _refuse_name(self, name: str, line: int) -> None:
        fix = _BUILTIN_FIXES.get(name, "use ordinary variables and import statements")
        self._findings.add("name_not_allowed", line, name, "is not allowed", fix)

    def _is_unlisted_module(self, name: str) -> bool:
        return name in sys.stdlib_module_names and name not in _EVERYDAY_NAMES and name not in self._imports

    def _attribute(self, owners: list[str], name: str, line: int) -> None:
        if name in _FRAME_ATTRIBUTES or (_is_dunder(name) and name not in _HARMLESS_DUNDERS):
            fix = {"__class__": "use type(x)", "__dict__": "name the attributes, or use dataclasses.asdict"}.get(
                name, f'use public attributes and functions; for a column, write df["{name[:40]}"]'
            )
            self._findings.add("attribute_not_allowed", line, name, "reaches into the interpreter", fix)
            return
        for owner in owners:
            if owner == "builtins" and name in _BUILTIN_FIXES:
                self._refuse_name(name, line)
            elif self._is_module_within(owner, name):
                complaint = f"is not an allowed import, even through {owner[:80]}"
                self._findings.add("import_not_allowed", line, name, complaint, f"use only {self._listed}")

    def _is_module_within(self, owner: str, name: str) -> bool:
        """Judged by name, as importing the owner to look would be slow and would run its code."""
        is_package_part = (name == "io" and "." not in owner) or owner in ("pandas.io", "pandas.options")
        if is_package_part or not owner.islower() or not self._is_allowed(owner):
            return False
        return self._is_unlisted_module(name.lstrip("_")) and f"{owner}.{name}" not in self._imports

    def _call(self, call: ast.Call) -> None:
        self._files.check(call)
        for function in self._names.imported(call.func):
            if function in _BY_NAME and call.args:
                name = call.args[1] if len(call.args) > 1 else call.args[0]
                self._attribute_by_name(function, self._names.imported(call.args[0]), name)
            elif function in _GETTERS:
                for name in call.args if function.endswith("attrgetter") else call.args[:1]:
                    self._attribute_by_name(function, [], name)

    def _attribute_by_name(self, function: str, owners: list[str], name: ast.expr) -> None:
        for text in self._names.texts(name):
            if UNKNOWN in text:
                fix = "write the attribute out, or use df[name] for a column and df.agg(name) for a statistic"
                complaint = "is given a name that is made at run time"
                self._findings.add("attribute_not_allowed", name.lineno, function.partition(".")[2], complaint, fix)
            else:
                for part in text.split("."):
                    self._attribute(owners, part, name.lineno)
