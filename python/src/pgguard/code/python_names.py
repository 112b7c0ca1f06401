"""What the names and simple expressions of a Python script stand for, as far as its text tells."""

import ast
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product

from pgguard.code.paths import LONGEST_PATH, UNKNOWN

Position = tuple[int, int]
_START, _END = (0, 0), (2**31, 0)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_PATH_TYPES = {"pathlib.Path", "pathlib.PurePath", "pathlib.PosixPath", "pathlib.PurePosixPath"}
_SAME_TEXT = {"builtins.str", "os.fspath", "os.path.abspath", "os.path.normpath", "os.path.expanduser"}
# These keep the work for one expression constant.
_MOST_VALUES, _MOST_STEPS = 16, 40


@dataclass(frozen=True)
class Text:
    """A string or a path object, in which UNKNOWN stands for the parts that only the run can tell."""

    text: str
    is_path: bool = False


@dataclass(frozen=True)
class Imported:
    """A module or something in it, by its dotted name. `open` is "builtins.open"."""

    name: str


@dataclass(frozen=True)
class Items:
    """A list, tuple or set that is written out."""

    nodes: Sequence[ast.expr]


Value = Text | Imported | Items
_ANYTHING = Text(UNKNOWN)


@dataclass
class _Binding:
    position: Position
    block_end: Position
    source: ast.expr | Imported | None = None
    iterates: bool = False


@dataclass
class _Scope:
    node: ast.AST
    parent: "_Scope | None" = None
    bindings: dict[str, list[_Binding]] = field(default_factory=dict)
    outer_names: set[str] = field(default_factory=set)


class Names:
    def __init__(self, tree: ast.Module) -> None:
        self.nodes: list[ast.AST] = []
        self.star_imports: set[str] = set()
        self._module = _Scope(tree)
        self._scope_of: dict[ast.AST, _Scope] = {}
        self._targets: dict[ast.AST, _Binding] = {}
        self._values: dict[ast.AST, list[Value]] = {}

        scopes = [self._module]
        pending: list[tuple[ast.AST, _Scope, Position]] = [(tree, self._module, _END)]
        while pending:
            node, scope, block_end = pending.pop()
            self.nodes.append(node)
            inner = scope
            if isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
                scopes.append(inner := _Scope(node, scope))
            self._note(node, scope, inner, block_end)
            pending.extend(reversed(list(_children(node, scope, inner, block_end))))
        for scope in scopes:
            for bindings in scope.bindings.values():
                bindings.sort(key=lambda binding: binding.position)

    def is_own(self, name: ast.Name) -> bool:
        return bool(self._reaching(name))

    def imported(self, node: ast.expr) -> list[str]:
        return [value.name for value in self.values(node) if isinstance(value, Imported)]

    def texts(self, node: ast.expr, steps: int = 0) -> list[str]:
        return [value.text if isinstance(value, Text) else UNKNOWN for value in self.values(node, steps)]

    def values(self, node: ast.expr, steps: int = 0) -> list[Value]:
        """Each value that the expression may have; never none."""
        if steps > _MOST_STEPS:
            return [_ANYTHING]
        if node not in self._values:
            self._values[node] = [_ANYTHING]
            values = list(islice(self._evaluate(node, steps + 1), _MOST_VALUES + 1))
            if len(values) > _MOST_VALUES:
                values[-1] = _ANYTHING
            self._values[node] = values or [_ANYTHING]
        return self._values[node]

    def _note(self, node: ast.AST, scope: _Scope, inner: _Scope, block_end: Position) -> None:
        def bind(name: str, binding: _Binding, owner: _Scope = scope) -> None:
            if name in owner.outer_names:
                owner, binding = self._module, _Binding(_START, _START)
            owner.bindings.setdefault(name, []).append(binding)

        match node:
            case ast.Name(ctx=ast.Load()):
                self._scope_of[node] = scope
            case ast.Name(ctx=ast.Store()):
                bind(node.id, self._targets.get(node) or _Binding(_start(node), block_end))
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._assign(target, value, _end(node), block_end)
            case ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
                self._assign(node.target, value, _end(node), block_end)
            case ast.For():
                self._targets[node.target] = _Binding(_end(node.iter), _end(node), node.iter, iterates=True)
            case ast.comprehension():
                self._targets[node.target] = _Binding(_START, _END, node.iter, iterates=True)
            case ast.Import():
                for alias in node.names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    bind(alias.asname or module, _Binding(_end(node), block_end, Imported(module)))
            case ast.ImportFrom():
                for alias in node.names:
                    if alias.name == "*":
                        self.star_imports.add(node.module or "")
                    source = Imported(f"{node.module}.{alias.name}")
                    bind(alias.asname or alias.name, _Binding(_end(node), block_end, source))
            case ast.Global() | ast.Nonlocal():
                scope.outer_names.update(node.names if scope.parent else ())
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                bind(node.name, _Binding(_end(node), block_end))
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                bind(name, _Binding(_start(node), block_end))
        if isinstance(node, _FUNCTIONS):
            given = node.args
            for parameter in filter(
                None, [*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg]
            ):
                bind(parameter.arg, _Binding(_START, _END), inner)

    def _assign(self, target: ast.expr, value: ast.expr, position: Position, block_end: Position) -> None:
        pairs = [(target, value)]
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
            pairs = list(zip(target.elts, value.elts, strict=True))
        for name, source in pairs:
            self._targets[name] = _Binding(position, block_end, source)

    def _reaching(self, name: ast.Name) -> list[_Binding]:
        """The bindings that may be in force where the name is read."""
        own = scope = self._scope_of.get(name)
        runs_later = False
        while scope:
            bindings = scope.bindings.get(name.id)
            if bindings and (scope is own or not isinstance(scope.node, ast.ClassDef)):
                if runs_later:
                    is_settled = len(bindings) == 1 or all(
                        isinstance(b.source, Imported) for b in bindings[:_MOST_VALUES]
                    )
                    return bindings[:_MOST_VALUES] if is_settled else [_Binding(_START, _END)]
                if earlier := _latest(bindings, _start(name)):
                    return earlier
                if isinstance(scope.node, (*_FUNCTIONS, *_COMPREHENSIONS)):
                    return [_Binding(_START, _END)]
            runs_later = runs_later or isinstance(scope.node, _FUNCTIONS)
            scope = scope.parent
        return []

    def _evaluate(self, node: ast.expr, steps: int) -> Iterator[Value]:
        match node:
            case ast.Constant(value=str(text)):
                yield Text(text[:LONGEST_PATH])
            case ast.Constant(value=bytes(data)):
                yield Text(data[:LONGEST_PATH].decode(errors="replace"))
            case ast.List() | ast.Tuple() | ast.Set():
                yield Items(node.elts)
            case ast.Name():
                yield from self._variable(node, steps)
            case ast.Attribute():
                yield from self._attributes(node.value, [node.attr], steps)
            case ast.NamedExpr() | ast.FormattedValue(conversion=-1, format_spec=None):
                yield from self.values(node.value, steps)
            case ast.IfExp():
                yield from self.values(node.body, steps) + self.values(node.orelse, steps)
            case ast.JoinedStr():
                yield from self._combined(node.values, "".join, steps)
            case ast.BinOp(op=ast.Add()):
                yield from self._combined([node.left, node.right], "".join, steps)
            case ast.BinOp(op=ast.Div()):
                yield from self._combined([node.left, node.right], _joined_path, steps, is_path=True)
            case ast.BinOp(op=ast.Mod()):
                yield from (Text(re.sub(r"%.*", UNKNOWN, text)) for text in self.texts(node.left, steps))
            case ast.Call():
                yield from self._returned(node, steps)

    def _variable(self, name: ast.Name, steps: int) -> Iterator[Value]:
        bindings = self._reaching(name)
        if not bindings:
            yield Imported(f"builtins.{name.id}")
        for binding in bindings:
            if not isinstance(binding.source, ast.expr):
                yield binding.source or _ANYTHING
                continue
            for value in self.values(binding.source, steps):
                if not binding.iterates:
                    yield value
                elif isinstance(value, Items):
                    for item in value.nodes:
                        yield from self.values(item, steps)
                else:
                    yield _ANYTHING

    def _attributes(self, owner: ast.expr, names: list[str], steps: int) -> Iterator[Value]:
        for value, name in product(self.values(owner, steps), names):
            yield Imported(f"{value.name}.{name}"[:LONGEST_PATH]) if isinstance(value, Imported) else _ANYTHING

    def _returned(self, call: ast.Call, steps: int) -> Iterator[Value]:
        match self.values(call.func, steps)[0], call.func, call.args:
            case Imported("builtins.getattr"), _, [owner, name, *_]:
                yield from self._attributes(owner, self.texts(name, steps), steps)
            case Imported(function), _, [argument] if function in _SAME_TEXT:
                yield from map(Text, self.texts(argument, steps))
            case Imported(function), _, [_, *_] if function in _PATH_TYPES or function == "os.path.join":
                yield from self._combined(call.args, _joined_path, steps, is_path=function in _PATH_TYPES)
            case _, ast.Attribute(value=template, attr="format"), _:
                yield from (Text(re.sub(r"\{.*", UNKNOWN, text)) for text in self.texts(template, steps))
            case _, ast.Attribute(value=ast.Constant(value=str(glue)), attr="join"), [
                ast.List(parts) | ast.Tuple(parts)
            ]:
                yield from self._combined(parts, glue[:LONGEST_PATH].join, steps)

    def _combined(
        self, parts: Sequence[ast.expr], join: Callable[[Sequence[str]], str], steps: int, *, is_path: bool = False
    ) -> Iterator[Value]:
        if len(parts) <= _MOST_STEPS:
            for texts in product(*(self.texts(part, steps) for part in parts)):
                yield Text(join(texts)[:LONGEST_PATH], is_path)


def _joined_path(parts: Sequence[str]) -> str:
    return posixpath.join(*parts)


def _latest(bindings: list[_Binding], use: Position) -> list[_Binding]:
    """The last binding before the use, and those before it while they lie in a branch that may not have run."""
    count = bisect_right(bindings, use, key=lambda binding: binding.position)
    found = []
    for binding in reversed(bindings[max(0, count - _MOST_VALUES) : count]):
        found.append(binding)
        if use < binding.block_end:
            break
    return found


def _children(
    node: ast.AST, scope: _Scope, inner: _Scope, block_end: Position
) -> Iterator[tuple[ast.AST, _Scope, Position]]:
    """Each child with its scope and the end of its block. Defaults, decorators and bases lie outside a definition."""
    for name, content in ast.iter_fields(node):
        children = content if isinstance(content, list) else [content]
        is_block = children and isinstance(children[-1], ast.stmt) and not isinstance(node, ast.Module | ast.With)
        end = _end(children[-1]) if is_block else block_end
        is_inside = name == "body" or isinstance(node, _COMPREHENSIONS)
        yield from ((child, inner if is_inside else scope, end) for child in children if isinstance(child, ast.AST))


def _start(node: ast.expr | ast.excepthandler | ast.pattern) -> Position:
    return node.lineno, node.col_offset


def _end(node: ast.expr | ast.stmt) -> Position:
    return node.end_lineno or 0, node.end_col_offset or 0
