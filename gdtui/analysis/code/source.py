"""A script or a notebook as one syntax tree. Nothing here runs it."""

import ast
import json
import re
import warnings
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path

from gdtui.errors import InputError, printable, quote

MAGIC = re.compile(r"^([ \t]*)(?:%[%a-z]|![^=]).*", re.MULTILINE)
OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun)")


@dataclass(frozen=True)
class Source:
    path: Path
    chosen: str | None
    """The FUNCTION of FILE:FUNCTION."""
    tree: ast.Module
    cells: tuple[int, ...] = ()
    """For a notebook, the number of lines before each cell."""

    def where(self, line: int) -> str:
        cell = bisect_left(self.cells, line)
        place = f"cell {cell}, line {line - self.cells[cell - 1]}" if cell else f"line {line}"
        return f"{printable(self.path.name)}, {place}"


def read(spec: str) -> Source:
    """`spec` is FILE or FILE:FUNCTION."""
    named = re.fullmatch(r"(.+\.(?:py|ipynb)):([\w.]+)", spec, re.IGNORECASE)
    path, chosen = (Path(named[1]), named[2]) if named else (Path(spec), None)
    if path.suffix.lower() not in (".py", ".ipynb"):
        raise InputError(f"{quote(spec)} is not a .py or .ipynb file")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {quote(path)}: {error.strerror}") from None
    if path.suffix.lower() == ".py":
        return Source(path.resolve(), chosen, ast.Module(_parse(content, printable(path.name)), []))
    body: list[ast.stmt] = []
    before = [0]
    for number, text in enumerate(_cells(content, path), 1):
        try:
            statements = _parse(MAGIC.sub(r"\1pass", text), f"{printable(path.name)}, cell {number}")
            body += [ast.increment_lineno(statement, before[-1]) for statement in statements]
        except InputError:
            if "def " in text:  # other cells are often scraps, or IPython's own syntax
                raise
        before.append(before[-1] + text.count("\n") + 1)
    return Source(path.resolve(), chosen, ast.Module(body, []), tuple(before))


def _cells(content: bytes, path: Path) -> list[str]:
    try:
        texts = ["".join(cell["source"]) * (cell["cell_type"] == "code") for cell in json.loads(content)["cells"]]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{quote(path)} is not a Jupyter notebook") from None
    return ["" if OTHER_LANGUAGE.match(text) else text for text in texts]


def _parse(text: str | bytes, place: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, place, "exec")  # some mistakes, such as a misplaced `return`, get past the parser
            return ast.parse(text).body
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise InputError(f"{place}{line}: syntax error: {printable(str(error.args[0]))}") from None


def top_level(tree: ast.Module) -> list[ast.stmt]:
    """The module's statements, with those under `if __name__ == "__main__"`."""
    return [
        inner
        for node in tree.body
        for inner in (node.body if isinstance(node, ast.If) and "__name__" in reads(node.test) else [node])
    ]


def binds(node: ast.AST) -> set[str]:
    """The names that a statement sets, or whose contents it changes."""
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.alias():
            return {node.asname or node.name.partition(".")[0]}
        case ast.Name(ctx=ast.Store()):
            return {node.id}
        case ast.Subscript(ctx=ast.Store(), value=ast.Name(name)):
            return {name}
    return {name for child in ast.iter_child_nodes(node) for name in binds(child)}


def reads(node: ast.AST) -> set[str]:
    """The global names that a statement or a function needs."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = {name for child in ast.iter_child_nodes(node) for name in reads(child)}
    if not isinstance(node, ast.FunctionDef | ast.Lambda):
        return names
    inside = list(ast.walk(node))
    local = {part.arg for part in inside if isinstance(part, ast.arg)}
    local |= {part.id for part in inside if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    shared = {name for part in inside if isinstance(part, ast.Global) for name in part.names}
    return names - local | shared | reads(node.args)


def assignments(tree: ast.AST) -> list[tuple[str, ast.expr]]:
    """Every `name = value` at any depth, in the order of the file. `a, b = 1, 2` counts as two."""
    pairs: list[tuple[ast.expr, ast.expr]] = []
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Tuple(names)], value=ast.Tuple(values)):
                pairs += zip(names, values, strict=False)
            case ast.Assign():
                pairs += [(target, node.value) for target in node.targets]
            case ast.AnnAssign(value=ast.expr() as value):
                pairs.append((node.target, value))
    named = [(target.id, value) for target, value in pairs if isinstance(target, ast.Name)]
    return sorted(named, key=lambda pair: pair[1].lineno)
