"""The one evaluator, for conditions, watches and formulas.

Python's parser reads the text, but nothing of it is run: the tree is rebuilt from the operations
listed here, on floats only. So an expression reaches nothing else, and takes time in proportion
to its length. Values may be arrays, which tests a breakpoint on many steps at once.
"""

import ast
import operator
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np

from gdtui.errors import InputError, quote, unknown

MAX_LENGTH = 500
MAX_DEPTH = 60
CONSTANTS = {"pi": np.pi, "e": np.e, "inf": np.inf}


@dataclass(frozen=True)
class Operation:
    """A function of `u`, or of `u` and `v`, beside its derivative with respect to each."""

    apply: Callable[..., Any]
    slopes: tuple[str, ...]


def _test(holds: Callable[..., Any], arity: int = 2) -> Operation:
    return Operation(lambda *values: np.float64(holds(*values)), ("0",) * arity)


FUNCTIONS = {
    "abs": Operation(abs, ("sign(u)",)),
    "sqrt": Operation(np.sqrt, ("0.5 / sqrt(u)",)),
    "exp": Operation(np.exp, ("exp(u)",)),
    "log": Operation(np.log, ("1 / u",)),
    "log2": Operation(np.log2, ("1 / (u * log(2))",)),
    "log10": Operation(np.log10, ("1 / (u * log(10))",)),
    "sin": Operation(np.sin, ("cos(u)",)),
    "cos": Operation(np.cos, ("-sin(u)",)),
    "tan": Operation(np.tan, ("1 / cos(u)**2",)),
    "atan": Operation(np.arctan, ("1 / (1 + u**2)",)),
    "sinh": Operation(np.sinh, ("cosh(u)",)),
    "cosh": Operation(np.cosh, ("sinh(u)",)),
    "tanh": Operation(np.tanh, ("1 / cosh(u)**2",)),
    "sign": Operation(np.sign, ("0",)),
    "floor": Operation(np.floor, ("0",)),
    "ceil": Operation(np.ceil, ("0",)),
    "round": Operation(np.round, ("0",)),
    "min": Operation(np.minimum, ("u <= v", "u > v")),
    "max": Operation(np.maximum, ("u >= v", "u < v")),
}
_TESTS = {
    "Lt": _test(operator.lt),
    "LtE": _test(operator.le),
    "Gt": _test(operator.gt),
    "GtE": _test(operator.ge),
    "Eq": _test(operator.eq),
    "NotEq": _test(lambda u, v: (u < v) | (u > v)),  # unlike !=, false when a side is undefined
    "And": _test(lambda u, v: holds(u) & holds(v)),
    "Or": _test(lambda u, v: holds(u) | holds(v)),
    "Not": _test(lambda u: u == 0, arity=1),
}
_OPERATIONS = {
    "Add": Operation(operator.add, ("1", "1")),
    "Sub": Operation(operator.sub, ("1", "-1")),
    "Mult": Operation(operator.mul, ("v", "u")),
    "Div": Operation(operator.truediv, ("1 / v", "-u / v / v")),
    "FloorDiv": Operation(operator.floordiv, ("0", "0")),
    "Mod": Operation(operator.mod, ("1", "-(u // v)")),
    "Pow": Operation(operator.pow, ("v * u**(v - (v != 0))", "u**v * log(u)")),
    "USub": Operation(operator.neg, ("-1",)),
    "UAdd": Operation(operator.pos, ("1",)),
    **_TESTS,
    **FUNCTIONS,
}

Node = np.float64 | str | tuple[Any, ...]  # a number, a name, or (operation, *arguments)


def holds(value: Any) -> Any:
    """Whether a value counts as true: zero and the undefined do not."""
    return abs(value) > 0


@dataclass(frozen=True)
class Expression:
    text: str
    tree: Node

    def __call__(self, values: Mapping[str, Any]) -> Any:
        """The value, given NumPy floats or arrays. It is NaN or infinite where the arithmetic has no answer."""
        with np.errstate(all="ignore"):
            return _evaluate(self.tree, values)

    @property
    def names(self) -> set[str]:
        return _names(self.tree)

    @property
    def is_condition(self) -> bool:
        return isinstance(self.tree, tuple) and self.tree[0] in _TESTS

    def derivative(self, name: str) -> "Expression":
        return Expression(f"d({self.text})/d{name}", _derive(self.tree, name))


def parse(text: str, names: Collection[str] | None) -> Expression:
    """Read an expression in the given names, or in any, where `w[2]` counts as one name. `^` means `**`."""
    text = text.strip()
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression can have at most {MAX_LENGTH} characters; this one has {len(text):,}")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.replace("^", "**"), mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        assigns = "=" in text and not any(sign in text for sign in ("==", "<=", ">=", "!="))
        hint = "; to compare, write ==" if assigns else ""
        raise InputError(f"cannot read the expression {quote(text)}{hint}") from None
    return Expression(text, _rebuild(tree, names, MAX_DEPTH))


def _rebuild(node: ast.expr, names: Collection[str] | None, depth: int) -> Node:
    if depth == 0:
        raise InputError(f"the expression is nested more than {MAX_DEPTH} deep")

    def build(operation: object, *arguments: ast.expr) -> Node:
        name = operation if isinstance(operation, str) else type(operation).__name__
        if name not in _OPERATIONS:
            raise InputError(f"{quote(ast.unparse(node))} uses an operator that expressions do not have")
        parts = [_rebuild(argument, names, depth - 1) for argument in arguments]
        return (name, *parts) if len(parts) == 1 else reduce(lambda u, v: (name, u, v), parts)

    match node:
        case ast.Constant(value=int() | float() as number):
            return np.float64(number if abs(number) < 1.7e308 else np.inf)
        case ast.Name() | ast.Subscript(value=ast.Name(), slice=ast.Constant(value=int()) | ast.Tuple()):
            name = ast.unparse(node).replace(" ", "")
            if name in CONSTANTS and name not in (names or ()):
                return np.float64(CONSTANTS[name])
            if names is None or name in names:
                return name
            raise unknown("name", name, names)
        case ast.UnaryOp():
            return build(node.op, node.operand)
        case ast.BinOp():
            return build(node.op, node.left, node.right)
        case ast.BoolOp():
            return build(node.op, *node.values)
        case ast.Compare():
            # Each side is built twice in a chain, so nested chains would double at every level.
            sides = [node.left, *node.comparators]
            if any(isinstance(inner, ast.Compare) for side in sides[1:-1] for inner in ast.walk(side)):
                raise InputError("a comparison cannot stand in the middle of another; join them with 'and'")
            links = [build(op, *pair) for op, *pair in zip(node.ops, sides, sides[1:], strict=False)]
            return reduce(lambda u, v: ("And", u, v), links)
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            if name not in FUNCTIONS:
                raise unknown("function", name, FUNCTIONS)
            several = len(FUNCTIONS[name].slopes) == 2
            if not node.args or several != (len(node.args) > 1):
                raise InputError(f"{name}() takes {'two or more values' if several else 'one value'}")
            return build(name, *node.args)
    raise InputError(f"{quote(ast.unparse(node))} is not arithmetic, a comparison or a known function")


def _evaluate(node: Node, values: Mapping[str, Any]) -> Any:
    if isinstance(node, tuple):
        return _OPERATIONS[node[0]].apply(*[_evaluate(argument, values) for argument in node[1:]])
    return values[node] if isinstance(node, str) else node


def _names(node: Node) -> set[str]:
    if isinstance(node, tuple):
        return set().union(*map(_names, node[1:]))
    return {node} if isinstance(node, str) else set()


def _derive(node: Node, name: str) -> Node:
    """The chain rule: the sum, over the arguments, of the outer slope times the inner one."""
    if not isinstance(node, tuple):
        return np.float64(1 if isinstance(node, str) and node == name else 0)
    arguments = dict(zip("uv", node[1:], strict=False))
    terms: list[Node] = []
    for argument, slope in zip(node[1:], _OPERATIONS[node[0]].slopes, strict=True):
        if slope != "0" and name in _names(argument):
            outer, inner = _fill(_slope(slope), arguments), _derive(argument, name)
            if slope == "1":
                terms.append(inner)
            elif isinstance(argument, str):
                terms.append(outer)
            else:
                terms.append(("Mult", outer, inner))
    return reduce(lambda u, v: ("Add", u, v), terms) if terms else np.float64(0)


@cache
def _slope(text: str) -> Node:
    return parse(text, ("u", "v")).tree


def _fill(node: Node, arguments: Mapping[str, Node]) -> Node:
    """Put the arguments into a slope, and work out at once what has no names in it."""
    if not isinstance(node, tuple):
        return arguments[node] if isinstance(node, str) else node
    filled = (node[0], *(_fill(part, arguments) for part in node[1:]))
    return Expression("", filled)({}) if all(isinstance(part, float) for part in filled[1:]) else filled
