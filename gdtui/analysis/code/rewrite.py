"""Small changes to the syntax tree that let us steer and watch a function without changing its arithmetic."""

import ast
import re

from gdtui.analysis.code.roles import means

TICK, BUDGET = "gdtui_tick", "gdtui_steps"


def _statement(text: str, beside: ast.stmt) -> ast.stmt:
    statement = ast.parse(text).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, beside)
    return statement


def _add_parameter(function: ast.FunctionDef, name: str, default: ast.expr) -> None:
    function.args.kwonlyargs.append(ast.copy_location(ast.arg(name), function))
    function.args.kw_defaults.append(ast.copy_location(default, function))


def as_function(statement: ast.stmt) -> ast.stmt:
    """`cost = lambda theta: ...` as a `def`."""
    match statement:
        case ast.Assign(targets=[ast.Name(name)], value=ast.Lambda(parameters, body)):
            return _statement(f"def {name}({ast.unparse(parameters)}): return {ast.unparse(body)}", statement)
    return statement


def joined(first: ast.FunctionDef, second: ast.FunctionDef) -> ast.stmt:
    """One gradient, from a function for dw and a function for db."""
    names = ", ".join(parameter.arg for parameter in first.args.args)
    text = f"def {first.name}_and_{second.name}({names}): return {first.name}({names}), {second.name}({names})"
    return _statement(text, first)


def is_setting(name: str, value: ast.expr) -> bool:
    """Whether this is a constant that we set ourselves, as we would a parameter of that name."""
    if not isinstance(value, ast.Constant) or not isinstance(value.value, int | float):
        return False
    if means(name, "steps") or means(name, "batch"):
        return value.value > 1  # a counter starts at 0 or 1
    return means(name, "alpha") or (means(name, "zero") and value.value != 0)


def lift_settings(function: ast.FunctionDef) -> None:
    """Turn a local `learning_rate = 0.01` or `epochs = 1000` into a parameter with that default."""
    taken = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    for index, statement in enumerate(function.body):
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=value) if name not in taken and is_setting(name, value):
                taken.add(name)
                _add_parameter(function, name, value)
                function.body[index] = _statement("pass", statement)


def limit_steps(function: ast.FunctionDef) -> ast.stmt | None:
    """Give a loop that takes no number of steps a parameter that cuts it short, and return that loop."""
    for loop in function.body:
        match loop:
            case ast.For(iter=ast.Call(args=[ast.Constant(int(count))])) if count < 10:
                continue  # so few rounds are over the parameters
            case ast.While() | ast.For(iter=ast.Call(args=[*_, ast.Constant()])):
                _add_parameter(function, BUDGET, ast.Constant(float("inf")))
                loop.body.insert(0, _statement(f"if ({BUDGET} := {BUDGET} - 1) < 0: break", loop))
                return loop
    return None


def reveal(function: ast.FunctionDef) -> None:
    """Make a loop that returns nothing hand back its variables."""
    function.body.append(_statement("return globals() | locals()", function))


def unround(node: ast.AST, looping: bool = False) -> None:
    """Keep every digit of what is only reported. Rounding that feeds the next step stays."""
    if looping and isinstance(node, ast.Assign | ast.AugAssign):
        return
    if isinstance(node, ast.Call) and re.search(r"\ba?round$", ast.unparse(node.func)):
        for digits in [*node.args[-1:], *(keyword.value for keyword in node.keywords)]:
            if isinstance(digits, ast.Constant) and digits.value:
                digits.value = 15
    for child in ast.iter_child_nodes(node):
        unround(child, looping or isinstance(node, ast.For | ast.While))


def tame(statement: ast.stmt) -> None:
    """Make loops interruptible and random numbers repeatable, and leave out compilers, which would hide both."""
    for node in ast.walk(statement):
        if isinstance(node, ast.While | ast.For):
            node.body.insert(0, _statement(f"{TICK}()", node))
        elif isinstance(node, ast.FunctionDef):
            node.decorator_list = [d for d in node.decorator_list if "jit" not in ast.unparse(d)]
            node.args.args, node.args.posonlyargs = node.args.posonlyargs + node.args.args, []
        elif isinstance(node, ast.Call) and ast.unparse(node).endswith(("default_rng()", "RandomState()")):
            node.args.append(ast.copy_location(ast.Constant(0), node))
