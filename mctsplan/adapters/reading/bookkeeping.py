"""Finds the attributes that only keep books, and the clock among them that only truncates."""

import ast
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from mctsplan.adapters.reading.flow import INFO, TRUNCATED, Flow
from mctsplan.adapters.reading.reach import MASK_NAMES, Reach, functions_of, library_names, mentions
from mctsplan.adapters.reading.syntax import names_in, own_attribute, tree_of

_REFLECTION = frozenset({"vars", "__dict__", "__getattr__", "__setattr__", "eval", "exec", "locals"})
_REACHES = {
    (1, ast.GtE): 0,
    (1, ast.Eq): 0,
    (1, ast.Gt): 1,
    (-1, ast.LtE): 0,
    (-1, ast.Eq): 0,
    (-1, ast.Lt): 1,
}


@dataclass(frozen=True)
class Clock:
    """A counter that moves by one at each step and truncates the episode at a limit."""

    name: str
    direction: int
    limit: CodeType
    scope: dict[str, Any]
    slack: int
    """Steps that are still played once the counter stands at the limit."""
    carriers: frozenset[str]
    """The counter and the attributes computed from it."""

    def steps_left(self, owner: Any) -> int | None:
        limit = eval(self.limit, self.scope, {"self": owner})  # arithmetic from the owner's own source
        if limit is None or not math.isfinite(limit):
            return None
        return math.ceil(float(limit - getattr(owner, self.name)) * self.direction) + self.slack


class Methods:
    """The readable methods of one layer that a step can reach, and the names used anywhere else."""

    def __init__(self, layer: Any, reach: Reach) -> None:
        members = [member for cls in type(layer).__mro__ for member in vars(cls).values()]
        own = {function for member in members for function in functions_of(member)}
        self.trees: list[ast.FunctionDef] = []
        self.foreign = {*library_names(type(layer)), *MASK_NAMES}
        self.step: ast.FunctionDef | None = None
        self._scope: dict[str, Any] = {}
        for function in reach.functions:
            if "render" not in function.__name__:
                self._add(function, function in own, layer)
        steps = [tree for tree in self.trees if tree.name == "step"]
        patched = "step" in getattr(layer, "__dict__", ())
        self._readable = len(steps) <= 1 and not patched and reach.names.isdisjoint(_REFLECTION)
        if not self._readable:
            self.step = None

    def _add(self, function: FunctionType, own: bool, layer: Any) -> None:
        tree = tree_of(function.__code__) if own else None
        if tree is None:
            self.foreign |= mentions(function.__code__)
            return
        self.trees.append(tree)
        self.foreign |= {
            node.value
            for call in ast.walk(tree)
            if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("attr")
            for node in call.args
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }
        if function is type(layer).step:
            self.step, self._scope = tree, function.__globals__

    def flow(self, *, attributes: Sequence[str] = (), variables: Sequence[str] = ()) -> Flow:
        return Flow(self.trees, self.foreign, attributes=attributes, variables=variables)

    def bookkeeping(self, candidates: Collection[str], *, info_is_read: bool) -> set[str]:
        """Those of `candidates` that have no effect at all, or none but on an info that nobody reads."""
        if not self._readable:
            return set()
        harmless = () if info_is_read else (INFO,)
        return {name for name in candidates if self.flow(attributes=[name]).confined_to(*harmless)}

    def clock(self, written: Collection[str], *, info_is_read: bool) -> Clock | None:
        """The counter whose one effect is to truncate, if there is one."""
        harmless = (TRUNCATED,) if info_is_read else (TRUNCATED, INFO)
        for statement in self.step.body if self.step else ():
            if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
                break
            if tick := _tick(statement):
                flow = self.flow(attributes=[tick[0]])
                if flow.confined_to(*harmless) and TRUNCATED in flow.results:
                    return self._limited(*tick, statement.lineno, flow, written)
        return None

    def _limited(
        self, name: str, direction: int, line: int, flow: Flow, written: Collection[str]
    ) -> Clock | None:
        assert self.step is not None
        nodes = [node for tree in self.trees for node in ast.walk(tree)]
        stores = [node for node in nodes if own_attribute(node) == name and _is_store(node)]
        tests = [node for node in nodes if isinstance(node, ast.Compare) and f".{name}" in names_in(node)]
        if len(stores) != 1 or len(tests) != 1 or own_attribute(tests[0].left) != name:
            return None
        test, limit = tests[0], tests[0].comparators[0]
        slack = _REACHES.get((direction, type(test.ops[0])))
        calls = any(isinstance(node, ast.Call) for node in ast.walk(limit))
        used = set(names_in(limit)) - {"self"}
        known = all(part.startswith(".") or part in self._scope for part in used)
        fixed = known and not calls and not any(part.lstrip(".") in written for part in used)
        if slack is None or len(test.ops) != 1 or not fixed or _is_qualified(test, self.trees):
            return None
        early = any(node is test for node in ast.walk(self.step)) and test.lineno < line
        code = compile(ast.Expression(limit), "<time limit>", "eval")
        return Clock(name, direction, code, self._scope, slack + early, frozenset(flow.attributes))


def _is_store(node: ast.AST) -> bool:
    return not isinstance(getattr(node, "ctx", None), ast.Load)


def _tick(statement: ast.stmt) -> tuple[str, int] | None:
    """The name and direction in `self.name += 1` and its like."""
    target: ast.expr
    if isinstance(statement, ast.AugAssign):
        target, operator, amount = statement.target, statement.op, statement.value
    elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.BinOp):
        target, operator, amount = statement.targets[0], statement.value.op, statement.value.right
        if own_attribute(statement.value.left) != own_attribute(target):
            return None
    else:
        return None
    name = own_attribute(target)
    if name and isinstance(operator, ast.Add | ast.Sub) and ast.unparse(amount) == "1":
        return name, 1 if isinstance(operator, ast.Add) else -1
    return None


def _is_qualified(test: ast.Compare, trees: Sequence[ast.FunctionDef]) -> bool:
    """Whether the limit holds only under a further condition, other than that the episode goes on."""
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And) and _holds([node], test):
            others = [ast.unparse(part) for part in node.values if not _holds([part], test)]
            if not all(_is_going_on(other) or other.endswith("is not None") for other in others):
                return True
        elif (
            isinstance(node, ast.If) and _holds(node.body, test) and not _is_going_on(ast.unparse(node.test))
        ):
            return True
    return False


def _holds(nodes: Sequence[ast.AST], wanted: ast.AST) -> bool:
    return any(part is wanted for node in nodes for part in ast.walk(node))


def _is_going_on(condition: str) -> bool:
    flag = condition.removeprefix("not ").removeprefix("self.").lstrip("_")
    return condition.startswith("not ") and flag in ("terminated", "done", "term")
