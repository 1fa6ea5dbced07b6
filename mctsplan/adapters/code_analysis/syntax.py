"""Syntax trees of functions, and what they seem to write to.

This only saves work. What seems never to be written is taken for a constant, and each search checks that.
"""

import ast
import inspect
import textwrap
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType

from mctsplan.adapters.code_analysis.reach import mentions

_CHANGE_RECEIVER = frozenset(
    {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "fill", "put", "sort"}
    | {"pop", "popleft", "popitem", "remove", "discard", "clear", "reverse", "rotate"}
)
_CHANGE_FIRST_ARGUMENT = frozenset({"shuffle", "copyto", "heappush", "heappop", "putmask", "at"})


@lru_cache(maxsize=1024)
def tree_of(code: CodeType) -> ast.FunctionDef | None:
    """A function's syntax, unless its source is missing."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]
    except (OSError, SyntaxError, IndexError, TypeError):
        return None
    return tree if isinstance(tree, ast.FunctionDef) and tree.name == code.co_name else None


def own_attribute(node: ast.AST) -> str | None:
    """`x` for `self.x`."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self":
        return node.attr
    return None


def names_in(node: ast.AST) -> Iterator[str]:
    """The variables in an expression, and its attributes with a dot in front."""
    for part in ast.walk(node):
        if isinstance(part, ast.Name):
            yield part.id
        elif isinstance(part, ast.Attribute):
            yield f".{part.attr}"


def written_names(functions: Iterable[FunctionType]) -> set[str]:
    """The attributes and globals that these functions may rebind or change, directly or by an alias."""
    writes = _Writes()
    for function in functions:
        if tree := tree_of(function.__code__):
            writes.read(tree)
        else:
            writes.rebound |= mentions(function.__code__)
            writes.changed.add(f"arguments of {function.__name__}")
    return writes.names()


class _Writes:
    """Goes by name alone: a local variable, an attribute and a function of one name are taken as one."""

    def __init__(self) -> None:
        self.rebound: set[str] = set()
        self.changed: set[str] = set()
        self._aliases: list[tuple[set[str], set[str]]] = []
        """A change to any of the first names may be a change to all of the second."""

    def read(self, tree: ast.FunctionDef) -> None:
        parameters = {node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg)}
        self._aliases.append((parameters - {"self"}, {f"arguments of {tree.name}"}))
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                self.changed |= _owners(node.value)
                self.rebound |= {node.attr} if isinstance(node, ast.Attribute) else set()
            elif isinstance(node, ast.Global | ast.Nonlocal):
                self.rebound.update(node.names)
            elif isinstance(node, ast.Call):
                self._read_call(node)
            elif isinstance(node, ast.For | ast.comprehension):
                self._aliases.append(
                    (_bound(node.target), {name.lstrip(".") for name in names_in(node.iter)})
                )
            elif isinstance(node, ast.Assign):
                self._aliases += [(_bound(target), _owners(node.value)) for target in node.targets]
            elif isinstance(node, ast.Return) and node.value is not None:
                self._aliases.append(({tree.name}, _owners(node.value)))

    def _read_call(self, call: ast.Call) -> None:
        callee = ast.unparse(call.func).rpartition(".")[2]
        arguments = [*call.args, *(word.value for word in call.keywords)]
        self._aliases.append(({f"arguments of {callee}"}, set().union(*map(_owners, arguments))))
        if callee in _CHANGE_FIRST_ARGUMENT and call.args:
            self.changed |= _owners(call.args[0])
        elif callee in _CHANGE_RECEIVER and isinstance(call.func, ast.Attribute):
            self.changed |= _owners(call.func.value)
        self.changed.update(*(_owners(word.value) for word in call.keywords if word.arg == "out"))

    def names(self) -> set[str]:
        size = -1
        while size < len(self.changed):
            size = len(self.changed)
            self.changed.update(*(origins for names, origins in self._aliases if names & self.changed))
        return {name for name in self.changed | self.rebound if name.isidentifier()}


def _bound(target: ast.AST) -> set[str]:
    """The names that an assignment to `target` binds."""
    if isinstance(target, ast.Tuple | ast.List):
        return set().union(*map(_bound, target.elts))
    if isinstance(target, ast.Attribute):
        return {target.attr}
    return {target.id} if isinstance(target, ast.Name) else set()


def _owners(node: ast.AST) -> set[str]:
    """`grid` and `cells` for `self.grid.cells[row]`: all that a change to it would change."""
    if isinstance(node, ast.Attribute):
        return _owners(node.value) | {node.attr}
    if isinstance(node, ast.Subscript):
        return _owners(node.value)
    if isinstance(node, ast.Call):
        return set() if getattr(node.func, "attr", None) in ("copy", "astype") else _owners(node.func)
    if isinstance(node, ast.Tuple):
        return set().union(*map(_owners, node.elts))
    if isinstance(node, ast.IfExp):
        return _owners(node.body) | _owners(node.orelse)
    return {node.id} - {"self"} if isinstance(node, ast.Name) else set()


def always_filled(function: FunctionType) -> set[str]:
    """The attributes of `self` to which a method unconditionally gives a value that cannot be `None`."""
    tree = tree_of(function.__code__)
    return {name for name, value in _assignments(tree.body if tree else ()) if not _may_be_none(value)}


def may_empty(function: FunctionType, attribute: str) -> bool:
    """Whether a method may set an attribute of `self` to `None`."""
    tree = tree_of(function.__code__)
    if tree is None:
        return attribute in mentions(function.__code__)
    return any(name == attribute and _may_be_none(value) for name, value in _assignments(ast.walk(tree)))


def _assignments(statements: Iterable[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    for node in statements:
        for target in node.targets if isinstance(node, ast.Assign) else ():
            assert isinstance(node, ast.Assign)
            targets = getattr(target, "elts", [target])
            values = getattr(node.value, "elts", ()) if isinstance(target, ast.Tuple) else ()
            for part, value in zip(targets, values or [node.value] * len(targets), strict=False):
                if name := own_attribute(part):
                    yield name, value


def _may_be_none(value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        return not ast.unparse(value.func).startswith(
            ("np.", "self.np_random.", "int", "float", "min", "max")
        )
    if isinstance(value, ast.Constant):
        return value.value is None
    return not isinstance(value, ast.List | ast.Tuple | ast.Dict | ast.BinOp | ast.UnaryOp | ast.ListComp)
