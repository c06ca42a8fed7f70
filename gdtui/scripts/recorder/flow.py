"""What one pass of a loop assigns from what, in order, with the user's own functions written out in place.

A variable is `scope:name`, `.attribute`, or `#number` for the value of a call or a sum. Subscripts are ignored.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .program import FUNCTIONS, LOOPS, Function, Program, attribute_variable, number

DEEPEST_CALL = 7
MOST_EVENTS = 6000
GROWING = ("append", "extend", "insert", "add", "update")
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)


@dataclass(frozen=True)
class Context:
    conditions: frozenset[str] = frozenset()  # the variables that the `if`s around it test
    loops: tuple[ast.AST, ...] = ()  # that it is in, below the one that is followed
    calls: tuple[Function, ...] = ()
    top: ast.stmt | None = None  # the statement of the followed body that it belongs to


@dataclass(eq=False)
class Event:
    """A value goes into some variables, or is only looked at: printed, tested or handed to a library."""

    targets: list[str]
    value: ast.expr | ast.AugAssign
    context: Context
    statement: ast.AST
    adds: bool = False  # to what the targets hold, as `append` does
    sources: list[str] = field(default_factory=list)  # in place of the value's own variables


def value_of(node: ast.AST) -> str:
    return f"#{number(node)}"


def is_sum(node: ast.AST) -> bool:
    if isinstance(node, (ast.BinOp, ast.AugAssign)):
        return isinstance(node.op, (ast.Add, ast.Sub))
    return isinstance(node, ast.Call) and callee_name(node) in ("add", "subtract") and len(node.args) == 2


def callee_name(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def terms(node: ast.AST, positive: bool = True) -> Iterator[tuple[ast.expr, bool]]:
    """The parts of a sum, each with whether it is added."""
    if isinstance(node, ast.AugAssign):
        yield node.target, True
        yield from terms(node.value, not isinstance(node.op, ast.Sub))
    elif isinstance(node, ast.BinOp) and is_sum(node):
        yield from terms(node.left, positive)
        yield from terms(node.right, positive != isinstance(node.op, ast.Sub))
    elif isinstance(node, ast.Call) and is_sum(node) and isinstance(node.func, ast.Attribute):
        yield from terms(node.args[0], positive)
        yield from terms(node.args[1], positive != (callee_name(node) == "subtract"))
    elif isinstance(node, ast.expr):
        yield node, positive


def closure(start: Iterable[str], edges: dict[str, set[str]], stop_at: frozenset[str] = frozenset()) -> set[str]:
    """All that can be reached from `start`, without going on from any of `stop_at`."""
    reached, waiting = set(start), list(start)
    while waiting:
        variable = waiting.pop()
        if variable not in stop_at:
            new = edges.get(variable, set()) - reached
            reached |= new
            waiting += new
    return reached


class Flow:
    def __init__(self, program: Program, followed: ast.For | ast.While | ast.Module) -> None:
        self.program = program
        self.events: list[Event] = []
        self.sums: dict[ast.AST, Event] = {}  # each sum that might become a variable's value
        self.inner_loops: set[ast.AST] = set()
        if isinstance(followed, ast.For):
            self._bind(followed.target, followed.iter, Context(), followed)
        elif isinstance(followed, ast.While):
            self._look_at(followed.test, Context(), followed)
        for statement in followed.body:
            self._statement(statement, Context(top=statement))
        self.computed_from: dict[str, set[str]] = {}
        self.decided_by: dict[str, set[str]] = {}  # the same, and the conditions too
        self.copied_from: dict[str, set[str]] = {}  # where a value came from, apart from its container or type
        self.definitions: dict[str, list[Event]] = {}
        for event in self.events:
            self._connect(event)

    # Reading expressions.

    def holder(self, node: ast.AST) -> str | None:
        """The variable that a name, an attribute or an element is stored in."""
        while isinstance(node, (ast.Subscript, ast.Starred)) or (isinstance(node, ast.Attribute) and node.attr == "T"):
            node = node.value
        if isinstance(node, ast.Attribute):
            return attribute_variable(node.attr)
        return self.program.variable(node.id, node) if isinstance(node, ast.Name) else None

    def reads(self, node: ast.AST) -> set[str]:
        if isinstance(node, ast.Name):
            return {self.program.variable(node.id, node)}
        if isinstance(node, ast.Attribute):
            if node.attr in ("shape", "size", "ndim", "dtype"):
                return set()
            return {attribute_variable(node.attr)} | self.reads(node.value)
        found: set[str] = set()
        if isinstance(node, ast.Call):
            if callee_name(node) in ("len", "zeros_like", "ones_like", "shape"):
                return found
            callees, is_sure = self.program.callees(node)
            if callees:
                found.add(value_of(node))
            if is_sure:
                return found
        return found.union(*map(self.reads, ast.iter_child_nodes(node)))

    def origins(self, node: ast.AST, event: Event | None = None) -> set[str]:
        """Where a value may have come from unchanged, or changed only by a sum."""
        if is_sum(node) and not (isinstance(node, ast.Call) and self.program.callees(node)[0]):
            if event:
                self.sums.setdefault(node, event)
            first = next((term for term, positive in terms(node) if positive), None)
            return {value_of(node)} | (self.origins(first) if first is not None and first is not node else set())
        parts: Sequence[ast.AST] = ()
        if isinstance(node, (ast.Name, ast.Attribute, ast.Subscript, ast.Starred)) and (held := self.holder(node)):
            return {held}
        if isinstance(node, ast.Call):
            callees, is_sure = self.program.callees(node)
            if is_sure:
                return {value_of(node)}
            receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
            found = set().union(*(self.origins(part, event) for part in (*receiver, *node.args)))
            return found | {value_of(node)} if callees else found
        if isinstance(node, (ast.Tuple, ast.List)):
            parts = node.elts
        elif isinstance(node, ast.Dict):
            parts = node.values
        elif isinstance(node, (ast.Subscript, ast.Attribute, ast.Starred, ast.DictComp, ast.NamedExpr)):
            parts = [node.value]
        elif isinstance(node, (ast.ListComp, ast.GeneratorExp)):
            parts = [node.elt]
        elif isinstance(node, ast.IfExp):
            parts = [node.body, node.orelse]
        return set().union(*(self.origins(part, event) for part in parts))

    def _connect(self, event: Event) -> None:
        reads = set(event.sources) or self.reads(event.value)
        origins = set(event.sources) or self.origins(event.value, event)
        for target in event.targets:
            self.computed_from.setdefault(target, set()).update(reads)
            self.decided_by.setdefault(target, set()).update(reads | event.context.conditions)
            self.copied_from.setdefault(target, set()).update(origins)
            self.definitions.setdefault(target, []).append(event)

    # Following statements.

    def _statement(self, node: ast.stmt, context: Context) -> None:
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)) or len(self.events) > MOST_EVENTS:
            return
        inner = context
        if isinstance(node, ast.Assign):
            self._calls_in(node.value, context, node)
            for target in node.targets:
                self._assign(target, node.value, context, node)
        elif isinstance(node, ast.AnnAssign) and node.value:
            self._bind(node.target, node.value, context, node)
        elif isinstance(node, ast.AugAssign):
            self._calls_in(node.value, context, node)
            self._assign(node.target, node, context, node)
        elif isinstance(node, ast.Return) and node.value and context.calls:
            self._return(node.value, context, node)
        elif isinstance(node, ast.Expr):
            self._expression_statement(node, context)
        elif isinstance(node, ast.If):
            self._look_at(node.test, context, node)
            inner = Context(context.conditions | self.reads(node.test), context.loops, context.calls, context.top)
        elif isinstance(node, LOOPS):
            self.inner_loops.add(node)
            inner = Context(context.conditions, (*context.loops, node), context.calls, context.top)
            if isinstance(node, ast.For):
                self._bind(node.target, node.iter, inner, node)
            else:
                self._look_at(node.test, inner, node)
        handlers = [statement for handler in getattr(node, "handlers", ()) for statement in handler.body]
        for statement in (*getattr(node, "body", ()), *handlers, *getattr(node, "orelse", ())):
            self._statement(statement, inner)

    def _expression_statement(self, node: ast.Expr, context: Context) -> None:
        call = node.value
        if isinstance(call, (ast.Yield, ast.YieldFrom)) and call.value and context.calls:
            self._return(call.value, context, node)
        elif (
            isinstance(call, ast.Call)
            and isinstance(call.func, ast.Attribute)
            and call.func.attr in GROWING
            and call.args
        ):
            self._calls_in(call, context, node)
            held = self.holder(call.func.value)
            self.events.append(Event([held] if held else [], call.args[-1], context, node, adds=True))
        else:
            self._look_at(call, context, node)

    def _look_at(self, value: ast.expr, context: Context, statement: ast.AST) -> None:
        self._calls_in(value, context, statement)
        self.events.append(Event([], value, context, statement))

    def _return(self, value: ast.expr, context: Context, statement: ast.AST) -> None:
        self._calls_in(value, context, statement)
        self.events.append(Event([f"{number(context.calls[-1])}:return"], value, context, statement))

    def _bind(self, target: ast.expr, value: ast.expr, context: Context, statement: ast.AST) -> None:
        self._calls_in(value, context, statement)
        self._assign(target, value, context, statement)

    def _assign(self, target: ast.expr, value: ast.expr | ast.AugAssign, context: Context, statement: ast.AST) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            parts = self._unpacked(value, len(target.elts))
            for k, each in enumerate(target.elts):
                self._assign(each, parts[k] if parts else value, context, statement)
        elif held := self.holder(target):
            self.events.append(Event([held], value, context, statement))

    def _unpacked(self, value: ast.AST, count: int) -> list[ast.expr]:
        """The expression that goes into each of `count` targets, where that can be told."""
        parts: list[ast.expr] = []
        if isinstance(value, (ast.Tuple, ast.List)):
            parts = value.elts
        elif isinstance(value, ast.Call) and callee_name(value) == "zip":
            parts = value.args
        elif isinstance(value, ast.Call) and callee_name(value) == "enumerate" and value.args:
            parts = [value.func, value.args[0]]
        elif isinstance(value, ast.Call) and len(callees := self.program.callees(value)[0]) == 1:
            returns = [node for node in ast.walk(callees[0]) if isinstance(node, ast.Return) and node.value]
            if len(returns) == 1 and isinstance(returns[0].value, (ast.Tuple, ast.List)):
                parts = returns[0].value.elts
        return parts if len(parts) == count else []

    def _calls_in(self, node: ast.AST, context: Context, statement: ast.AST) -> None:
        if isinstance(node, ast.Lambda):
            return
        if isinstance(node, COMPREHENSIONS):
            context = Context(context.conditions, (*context.loops, node), context.calls, context.top)
            for generator in node.generators:
                self._bind(generator.target, generator.iter, context, statement)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.comprehension):
                self._calls_in(child, context, statement)
        if isinstance(node, ast.NamedExpr):
            self._assign(node.target, node.value, context, statement)
        elif isinstance(node, ast.Call):
            fields = self.program.fields.get(callee_name(node), [])
            named = [(keyword.arg, keyword.value) for keyword in node.keywords if keyword.arg in fields]
            for name, value in (*zip(fields, node.args), *named):
                self.events.append(Event([attribute_variable(str(name))], value, context, node))
            for k, function in enumerate(self.program.callees(node)[0]):
                self._call(node, function, context, statement)
                returned = [f"{number(function)}:return"]
                self.events.append(Event([value_of(node)], node, context, node, adds=k > 0, sources=returned))

    def _call(self, call: ast.Call, function: Function, context: Context, statement: ast.AST) -> None:
        if function in context.calls or len(context.calls) >= DEEPEST_CALL:
            return
        names = self.program.positional_names(function)
        given = [(keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg]
        for k, argument in enumerate(call.args):
            given += [
                (name, argument) for name in (names[k:] if isinstance(argument, ast.Starred) else names[k : k + 1])
            ]
        inner = Context(context.conditions, context.loops, (*context.calls, function), context.top)
        for name, argument in given:
            self.events.append(Event([self.program.variable(name, function)], argument, inner, call))
        if isinstance(function, ast.Lambda):
            self._return(function.body, inner, statement)
        else:
            for inside in function.body:
                self._statement(inside, inner)
