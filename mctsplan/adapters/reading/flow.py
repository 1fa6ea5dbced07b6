"""Follows a value through a class's methods, to show that it cannot shape the future.

Playing cannot show that: a reward may depend on the clock only at a goal that no probe reaches.
Whatever this analysis does not understand counts as an effect.
"""

import ast
from collections.abc import Collection, Iterable, Sequence

from mctsplan.adapters.reading.syntax import own_attribute

OBSERVATION, REWARD, TERMINATED, TRUNCATED, INFO = range(5)

_PURE = frozenset(
    {"abs", "bool", "dict", "float", "int", "len", "list", "max", "min", "print", "round", "str", "sum"}
    | {"tuple", "array", "asarray", "copy", "deepcopy", "mean", "float32", "float64", "bool_", "get"}
)
_COLLECTING = frozenset({"append", "appendleft", "extend", "add", "update"})
_CONDITIONAL = (ast.BoolOp, ast.IfExp, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Flow:
    """Where some attributes, or some local variables of `step`, end up."""

    def __init__(
        self,
        methods: Sequence[ast.FunctionDef],
        foreign: Collection[str],
        *,
        attributes: Iterable[str] = (),
        variables: Iterable[str] = (),
    ) -> None:
        self.attributes = set(attributes)
        """The attributes and methods that carry the value."""
        self.results: set[int] = set()
        """The parts of `step`'s result that carry it."""
        self.escapes = False
        """Whether it may have any other effect."""
        self._variables = {("step", name) for name in variables}
        size = -1
        while size < len(self.attributes) + len(self._variables):
            size = len(self.attributes) + len(self._variables)
            for self._method in methods:
                self._block(self._method.body, controlled=False)
        self.escapes |= not self.attributes.isdisjoint(foreign)

    def confined_to(self, *results: int) -> bool:
        return not self.escapes and self.results <= set(results)

    def _carries(self, node: ast.AST) -> bool:
        return any(
            part.attr in self.attributes and isinstance(part.ctx, ast.Load)
            if isinstance(part, ast.Attribute)
            else isinstance(part, ast.Name)
            and isinstance(part.ctx, ast.Load)
            and (self._method.name, part.id) in self._variables
            for part in ast.walk(node)
        )

    def _reads(self, node: ast.AST, controlled: bool) -> bool:
        """Whether an expression's value depends on ours. Handing it to an unknown call is an escape."""
        for part in ast.walk(node):
            if isinstance(part, ast.Call) and _callee(part) not in _PURE:
                receiver = [part.func.value] if isinstance(part.func, ast.Attribute) else []
                self.escapes |= controlled or any(map(self._carries, [*receiver, *part.args, *part.keywords]))
            elif isinstance(part, _CONDITIONAL) and self._carries(part):
                calls = [call for call in ast.walk(part) if isinstance(call, ast.Call)]
                self.escapes |= any(_callee(call) not in _PURE for call in calls)
            elif isinstance(part, ast.NamedExpr | ast.Lambda | ast.Yield):
                self.escapes |= controlled or self._carries(part)
        return controlled or self._carries(node)

    def _block(self, statements: list[ast.stmt], controlled: bool) -> None:
        for statement in statements:
            self._statement(statement, controlled)

    def _statement(self, node: ast.stmt, controlled: bool) -> None:
        if isinstance(node, ast.If | ast.While):
            self._block(node.body + node.orelse, self._reads(node.test, controlled))
        elif isinstance(node, ast.For):
            controlled = self._reads(node.iter, controlled)
            self._assign(node.target, controlled)
            self._block(node.body + node.orelse, controlled)
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                self._assign(target, self._reads(node.value, controlled))
        elif isinstance(node, ast.AugAssign | ast.AnnAssign) and node.value is not None:
            self._assign(node.target, self._reads(node.value, controlled))
        elif isinstance(node, ast.Return) and node.value is not None:
            self._return(node.value, controlled)
        elif isinstance(node, ast.Expr):
            self._expression(node.value, controlled)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            self.escapes |= any((self._method.name, name) in self._variables for name in node.names)
        elif not isinstance(node, ast.Pass | ast.Assert):
            self.escapes |= controlled or self._carries(node)

    def _expression(self, node: ast.expr, controlled: bool) -> None:
        if (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr in _COLLECTING
        ):
            given = [self._reads(part, controlled) for part in (*node.args, *node.keywords)]
            self._change(node.func.value, controlled or any(given))
        else:
            self._reads(node, controlled)

    def _assign(self, target: ast.expr, carried: bool) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for part in target.elts:
                self._assign(part, carried)
        elif isinstance(target, ast.Name):
            if carried:
                self._variables.add((self._method.name, target.id))
        else:
            self._change(target, carried)

    def _change(self, target: ast.expr, carried: bool) -> None:
        """A write into an object. A local one could be an alias of any state, unless it is the info."""
        while isinstance(target, ast.Subscript):
            carried = self._reads(target.slice, False) or carried
            target = target.value
        if name := own_attribute(target):
            if carried:
                self.attributes.add(name)
        elif isinstance(target, ast.Name) and target.id == "info":
            self._assign(target, carried)
        else:
            self.escapes |= carried or self._carries(target)

    def _return(self, value: ast.expr, controlled: bool) -> None:
        if controlled:  # the rest of the method runs, or not, because of our value
            self.escapes = True
        elif self._method.name != "step":
            if self._reads(value, False):
                self.attributes.add(self._method.name)
        elif isinstance(value, ast.Tuple) and len(value.elts) == 5:
            self.results |= {index for index, part in enumerate(value.elts) if self._reads(part, False)}
        elif self._reads(value, False):
            self.escapes = True


def _callee(call: ast.Call) -> str | None:
    if isinstance(call.func, ast.Attribute):
        return None if own_attribute(call.func) else call.func.attr
    return call.func.id if isinstance(call.func, ast.Name) else None
