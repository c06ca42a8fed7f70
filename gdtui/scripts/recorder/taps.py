"""How a script is rewritten so that a Recorder hears of one descent's steps, rate, gradient and cost."""

from __future__ import annotations

import ast
from typing import Any

from .instrument import Rewriter, as_read, call, code
from .probe import Plan
from .program import Program, number, own_nodes


def tapped(program: Program, plan: Plan, edits: bool, trials: bool) -> Rewriter:
    """With `edits` the parameters can be replaced, and with `trials` a pass can be tried at other points."""
    rewriter, key = Rewriter(), plan["loop"]
    loop, values = program.nodes[key], ", ".join(plan["paths"])
    rewriter.before[key].append(code("HOOKS.enter()", loop))
    rewriter.on_exhaustion[key].append(code("HOOKS.exhausted = True", loop))
    rewriter.on_leaving[key].append(code("HOOKS.leave()", loop))
    rewriter.on_leaving[plan["outermost"]].append(code("HOOKS.done()", program.nodes[plan["outermost"]]))
    rewriter.before[plan["update"]].append(code("if HOOKS.looking: HOOKS.ready()", program.nodes[plan["update"]]))
    for total, old in dict(plan["sums"]).items():
        node = program.nodes[total]
        if isinstance(node, ast.AugAssign):
            rewriter.before[total].append(code("HOOKS.moved = True", node))
            if trials:
                rewriter.only_unless[total] = "HOOKS.frozen"
        elif trials:
            rewriter.wraps[old].append(call("HOOKS.holds(VALUE)"))
            rewriter.wraps[total].append(call("HOOKS.moves_unless_frozen(VALUE)"))
        else:
            rewriter.wraps[total].append(call("HOOKS.moves(VALUE)"))
    for rate in {rate for ranked in plan["rates"] for rate in ranked}:
        rewriter.wraps[rate].append(call(f"HOOKS.rate({rate}, VALUE)"))
    for gradient in set(plan["gradients"]):
        rewriter.wraps[gradient].append(call("HOOKS.gradient(VALUE)"))
    for k, cost in enumerate(plan["costs"]):
        node, tap = program.nodes[cost["node"]], f"HOOKS.cost({k}, {cost['offset']}, VALUE)"
        if cost["after"] is None:
            rewriter.wraps[cost["node"]].append(call(tap))
        else:
            assert isinstance(node, ast.expr)
            rewriter.after[cost["after"]].append(code(tap, node, VALUE=as_read(node)))
    begin = code(f"if HOOKS.on and HOOKS.begin({values}): pass", loop)
    if edits or trials:
        begin.body = _replacing(program, plan)
    if trials:
        begin.body.append(_trial_loop(program, plan, rewriter))
    rewriter.each_pass[key].append(begin)
    return rewriter


def _replacing(program: Program, plan: Plan) -> list[ast.stmt]:
    loop, statements = program.nodes[plan["loop"]], []
    function = program.function_of(loop)
    for k, path in enumerate(plan["paths"]):
        is_foreign = function and path.isidentifier() and path not in program.local_names(function)
        target = f"globals()[{path!r}]" if is_foreign else path
        # An item of a tuple cannot be assigned, but an array in one is changed in place.
        statements.append(code(f"try: {target} = HOOKS.replaced({k}, {path})\nexcept TypeError: pass", loop))
    return statements


def _trial_loop(program: Program, plan: Plan, rewriter: Rewriter) -> ast.stmt:
    """A copy of the pass, to be run once for each point, from the same variables."""
    loop: Any = program.nodes[plan["loop"]]
    body, forced = list(loop.body), set()
    for cost in plan["costs"]:
        around = list(program.ancestors(program.nodes[cost["node"]]))
        forced |= {number(node) for node in around if isinstance(node, ast.If)}
        if cost["between_loops"] and program.function_of(around[0]) is program.function_of(loop):
            body += _statements_behind(program, loop, around)
    stored = {node.id for node in own_nodes(loop) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    once = code("for _gdtui_once in (0,): pass", loop)
    once.body = [_Trial(forced).visit(part) for statement in body for part in rewriter.rewritten(statement)]
    attempt = code("try: pass\nexcept Exception: pass", loop)
    attempt.body = [once]
    trials = code(f"for _gdtui_kept in HOOKS.trials({sorted(stored)}): pass", loop)
    restoring = [code(f"if {name!r} in _gdtui_kept: {name} = _gdtui_kept[{name!r}]", loop) for name in sorted(stored)]
    trials.body = [*restoring, *_replacing(program, plan), attempt]
    return trials  # type: ignore[no-any-return]


def _statements_behind(program: Program, loop: ast.stmt, around: list[ast.AST]) -> list[ast.stmt]:
    """For a cost that is worked out between epochs: its statement, and the assignments just before that."""
    siblings = getattr(program.parent[loop], "body", [])
    last = next((k for k, statement in enumerate(siblings) if statement in around), -1)
    first = siblings.index(loop) + 1 if loop in siblings and siblings.index(loop) < last else 0
    return [*(each for each in siblings[first : max(last, 0)] if isinstance(each, ast.Assign)), *siblings[last:][:1]][
        : last + 1
    ]


class _Trial(ast.NodeTransformer):
    """The cost is worked out even if the script does so only now and then, and nothing leaves the function."""

    def __init__(self, forced: set[int]) -> None:
        self._forced = forced

    def visit_If(self, node: ast.If) -> ast.AST:
        if number(node) in self._forced and not node.orelse:
            node.test = ast.copy_location(ast.BoolOp(ast.Or(), [node.test, ast.Constant(True)]), node.test)
        return self.generic_visit(node)

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return code("raise StopIteration", node)  # type: ignore[no-any-return]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node
