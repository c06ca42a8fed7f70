"""What the parts of a file that are not run show about how it calls its functions."""

import ast
import re

from gdtui.analysis.code.functions import Function, defaults
from gdtui.analysis.code.roles import means
from gdtui.analysis.code.source import Source, assignments

COLUMN = re.compile(r", 1[)\]]|\[\[|newaxis|None\]")
WHOLE = re.compile(r"array\([\[\]\d, -]+\)$|dtype=(np\.)?int|astype\((np\.)?int")


def _calls(source: Source, function: Function) -> list[ast.Call]:
    calls = [node for node in ast.walk(source.tree) if isinstance(node, ast.Call)]
    return sorted((call for call in calls if ast.unparse(call.func) == function.name), key=lambda call: -call.lineno)


def _resolved(source: Source, value: ast.expr) -> ast.expr:
    if not isinstance(value, ast.Name):
        return value
    values = [given for name, given in assignments(source.tree) if name == value.id]
    earlier = [given for given in values if given.lineno < value.lineno]
    return _resolved(source, earlier[-1]) if earlier else values[-1] if values else value


def _given(source: Source, function: Function, role: str) -> list[ast.expr]:
    """What the file passes for a role, the last call first, and then its default."""
    names = function.parameters if function.constructor is None else function.constructor
    values: list[tuple[str | None, ast.expr | None]] = []
    for call in _calls(source, function):
        values += [*zip(names, call.args, strict=False), *((keyword.arg, keyword.value) for keyword in call.keywords)]
    for owner in source.tree.body:
        if isinstance(owner, ast.FunctionDef | ast.ClassDef) and owner.name == function.name:
            values += [pair for n in ast.walk(owner) if isinstance(n, ast.FunctionDef) for pair in defaults(n).items()]
    return [_resolved(source, value) for name, value in values if value and function.roles.get(name or "") == role]


def own_alpha(source: Source, loop: Function | None) -> float | None:
    constants = [value for name, value in reversed(assignments(source.tree)) if means(name, "alpha")]
    for value in [*(_given(source, loop, "alpha") if loop else ()), *constants]:
        match value:
            case ast.Constant(int(number) | float(number)) if 0 < number < 1e300:
                return float(number)
    return None


def makes_column(source: Source, function: Function, role: str) -> bool:
    made = [value for name, value in assignments(source.tree) if means(name, role)]
    return any(COLUMN.search(ast.unparse(value)) for value in made + _given(source, function, role))


def passes_whole_weights(source: Source, function: Function) -> bool:
    return any(WHOLE.search(ast.unparse(value)) for value in _given(source, function, "w")[:1])
