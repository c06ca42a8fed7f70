"""Small changes to the syntax tree that let us steer and watch a function without changing its arithmetic."""

import ast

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


def lift_settings(function: ast.FunctionDef) -> None:
    """Turn a local `learning_rate = 0.01` or `epochs = 1000` into a parameter with that default."""
    taken = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    for index, statement in enumerate(function.body):
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=ast.Constant(int() | float() as value)) if (
                name not in taken and (means(name, "alpha") or (means(name, "steps") and value > 1))
            ):
                taken.add(name)
                _add_parameter(function, name, statement.value)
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
