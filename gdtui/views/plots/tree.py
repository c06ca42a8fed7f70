"""The tree that boosting adds next: a line for each leaf, with the splits that lead to it."""

from collections.abc import Iterator
from typing import Any

from gdtui.debugger.phases import tree_data
from gdtui.debugger.view_registry import view
from gdtui.debugger.workspace import Workspace
from gdtui.figures import figure
from gdtui.views.canvas import Canvas, width_of
from gdtui.views.layout import fitted, shortened
from gdtui.views.scene import Scene
from gdtui.views.theme import Ink

Node = dict[str, Any]
NAME = 5  # columns that a feature's name keeps, before levels are left out
TEST = 13  # columns for the rest of a split


@view("tree", place=2, suits=lambda model: model.boosting)
def draw(canvas: Canvas, scene: Scene) -> None:
    if (tree := tree_data(scene.timeline, scene.step)) is None:
        canvas.box("Next tree").write(1, 0, "The run cannot go on from here.", Ink.DIM)
        return
    inner = canvas.box(f"Next tree, number {scene.step + 1:,}", f"(rows) move by {figure(tree['alpha'])} × their leaf")
    lines = tree_lines(tree["nodes"], inner.width - 2, inner.height)
    spacing = max(min(inner.height // len(lines), 3), 1)
    top = max((inner.height - spacing * (len(lines) - 1) - 1) // 2, 0)
    for k, line in enumerate(lines):
        branches, y = line[: line.rindex(" (") - 7], top + k * spacing
        inner.write(inner.write(1, y, branches), y, line[len(branches) :], Ink.STRONG)
        for between in range(1, spacing if k else 0):
            inner.write(1, y - between, "".join("│" if c in "│└" else " " * width_of(c) for c in branches))


def tree_reply_lines(data: dict[str, Any], workspace: Workspace, width: int) -> list[str]:
    heading = f"Tree {data['step'] + 1:,}: the (rows) of each leaf move by {figure(data['alpha'])} × its value."
    return [heading, *tree_lines(data["nodes"], width, 256)]


def tree_lines(nodes: list[Node], width: int, height: int) -> list[str]:
    """With as many levels as fit."""
    longest = max((width_of(node["feature"]) for node in nodes if node["feature"]), default=0)
    room = width - len(f"-0.0123 ({nodes[0]['rows']:,})")
    levels = min(max(node["depth"] for node in nodes), max(room // (min(longest, NAME) + TEST), 1))
    while levels > 1 and sum(_is_last(node, levels) for node in nodes if node["depth"] <= levels) > height:
        levels -= 1
    nodes = [node for node in nodes if node["depth"] <= levels]
    return _branches(iter(nodes), levels, min(room // max(levels, 1), longest + TEST + 1))


def _is_last(node: Node, levels: int) -> bool:
    return node["feature"] is None or bool(node["depth"] == levels)


def _branches(nodes: Iterator[Node], levels: int, column: int) -> list[str]:
    """The next node with all that hangs from it."""
    node = next(nodes)
    if _is_last(node, levels):
        value = "more…" if node["feature"] else fitted(node["value"], 7, 3)
        return [" " * column * (levels - node["depth"]) + f"{value:>7} ({node['rows']:,})"]
    lines = []
    for corner, sign, below in (("┬", "≤", "│"), ("└", ">", " ")):
        test = f" {sign} {figure(node['threshold'], 3)} "
        label = f"{corner} {shortened(node['feature'], max(column - len(test) - 2, 3))}{test}"
        first, *rest = _branches(nodes, levels, column)
        filler = "─" if first.startswith("┬") else " "
        lines += [label + filler * (column - width_of(label)) + first, *(below.ljust(column) + line for line in rest)]
    return lines
