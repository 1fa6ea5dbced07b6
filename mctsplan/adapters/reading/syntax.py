"""Syntax trees of functions, and what they write to."""

import ast
import inspect
import textwrap
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType

from mctsplan.adapters.reading.reach import mentions

MUTATORS = frozenset(
    {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "fill", "put", "sort"}
    | {"pop", "popleft", "popitem", "remove", "discard", "clear", "reverse", "rotate", "shuffle"}
)


@lru_cache(maxsize=1024)
def tree_of(code: CodeType) -> ast.FunctionDef | None:
    """A function's syntax, unless its source is missing or a decorator may have changed its meaning."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]
    except (OSError, SyntaxError, IndexError, TypeError):
        return None
    if not isinstance(tree, ast.FunctionDef) or tree.name != code.co_name:
        return None
    plain = all(ast.unparse(mark) in ("property", "staticmethod", "override") for mark in tree.decorator_list)
    return tree if plain else None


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
    """The attributes and globals that these functions may rebind or change."""
    written: set[str] = set()
    for function in functions:
        tree = tree_of(function.__code__)
        written |= mentions(function.__code__) if tree is None else _written(tree)
    return written


def _written(tree: ast.FunctionDef) -> set[str]:
    changed: set[str] = set()
    aliases: list[tuple[set[str], set[str]]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            changed.update(_owners(node))
        elif isinstance(node, ast.AugAssign):
            changed.update(_owners(node.target))
        elif isinstance(node, ast.Global):
            changed.update(node.names)
        elif isinstance(node, ast.Call):
            if isinstance(node.func, ast.Attribute) and node.func.attr in MUTATORS:
                changed.update(_owners(node.func.value))
            if ast.unparse(node.func).endswith(("shuffle", "copyto", "heappush", "heappop")) and node.args:
                changed.update(_owners(node.args[0]))
            changed.update(*(_owners(word.value) for word in node.keywords if word.arg == "out"))
        elif isinstance(node, ast.For):
            aliases.append((set(names_in(node.target)), set(names_in(node.iter))))
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                if isinstance(target, ast.Name | ast.Tuple):
                    sources = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
                    aliases.append((set(names_in(target)), set().union(*map(_owners, sources))))
    changed.discard("self")
    for _ in aliases:
        for names, origins in aliases:
            if any(name in changed for name in names if not name.startswith(".")):
                changed |= origins - {"self"}
    return {name.lstrip(".") for name in changed}


def _owners(node: ast.AST) -> list[str]:
    """`self`, `.grid` and `.cells` for `self.grid.cells[row]`: all that a write there would change."""
    if isinstance(node, ast.Attribute):
        return [*_owners(node.value), f".{node.attr}"]
    if isinstance(node, ast.Subscript):
        return _owners(node.value)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr != "copy":
        return _owners(node.func.value)
    return [node.id] if isinstance(node, ast.Name) else []


def always_set(function: FunctionType) -> set[str]:
    """The attributes of `self` that a method assigns unconditionally."""
    tree = tree_of(function.__code__)
    assignments = [node for node in (tree.body if tree else ()) if isinstance(node, ast.Assign)]
    targets = [part for node in assignments for target in node.targets for part in ast.walk(target)]
    return {name for part in targets if (name := own_attribute(part))}
