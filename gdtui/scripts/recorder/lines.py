"""What can be seen at a line of the script: its variables, and the values of the user's expressions."""

from __future__ import annotations

import ast
import sys
from functools import cache
from itertools import islice
from types import CodeType, FrameType, ModuleType
from typing import Any

from .program import Program
from .stand_ins import StandIn
from .values import is_broken, plain, summary

MOST_LINES = 2000  # of one pass; after that, only the loop's own statements are followed


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, "<expression>", "eval", dont_inherit=True)


def read(text: str, frame: FrameType) -> Any:
    return eval(_compiled(text), frame.f_globals, frame.f_locals)


def evaluate(text: str, frames: list[FrameType], own: dict[str, Any]) -> Any:
    """In the last of the frames, which also sees the variables of the others. A failure gives {"error": why}."""
    names = dict(frames[0].f_globals)
    for frame in frames:
        names.update(frame.f_locals)
    try:
        value = eval(_compiled(text), {**names, **own})
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key!r}: {summary(item)[1]}" for key, item in islice(value.items(), 20)) + "}"
        return plain(value)
    except BaseException as error:  # such as that of exit()
        return {"error": f"{type(error).__name__}: {error}"[:200]}


def _is_dotted(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_dotted(node.value))


@cache
def _names_on(program: Program, path: str, line: int) -> list[str]:
    """Those of the whole statement, if it goes on over several lines, but not of a block below it."""
    nodes = [node for node in program.nodes if program.source_of[node].path == path and isinstance(node, ast.stmt)]
    holding = [node for node in nodes if node.lineno <= line <= (node.end_lineno or 0)]
    parts = [part for part in ast.iter_child_nodes(holding[-1]) if not isinstance(part, ast.stmt)] if holding else []
    names = []
    for node in (node for part in parts for node in ast.walk(part) if _is_dotted(node)):
        parent = program.parent[node]
        is_owner = isinstance(parent, ast.Attribute) and getattr(node, "id", "") == "self"
        is_detail = isinstance(node, ast.Attribute) and node.attr in ("T", "shape", "size", "values")
        if not (is_owner or is_detail or (isinstance(parent, ast.Call) and parent.func is node)):
            names.append((node.lineno, node.col_offset, ast.unparse(node)))  # type: ignore[attr-defined]
    return list(dict.fromkeys(name for _, _, name in sorted(names)))[:12]


def _values_on(program: Program, frame: FrameType, line: int) -> dict[str, Any]:
    values = {}
    for name in _names_on(program, frame.f_code.co_filename, line):
        try:
            value = read(name, frame)
        except Exception:
            continue
        if not (callable(value) or isinstance(value, (ModuleType, StandIn))):
            values[name] = value
    return values


def seen_at(program: Program, frame: FrameType, line: int) -> dict[str, Any]:
    variables = [[name, *summary(value)] for name, value in _values_on(program, frame, line).items()]
    return {"file": frame.f_code.co_filename, "line": line, "variables": variables}


class Trace:
    """The lines that one pass runs, in the loop's frame and in the user's functions below it."""

    def __init__(
        self, program: Program, loop: Any, frame: FrameType, expressions: list[str], own: dict[str, Any]
    ) -> None:
        self._program, self._frame, self._expressions, self._own = program, frame, expressions, own
        self._statements = {statement.lineno for statement in loop.body}
        self._within = range(loop.lineno, loop.end_lineno + 1)
        self._running: dict[FrameType, tuple[int, set[str]]] = {}  # each frame's line, and what was broken before it
        self.lines: list[dict[str, Any]] = []
        self.rest: int | None = None  # the line at which the step itself is shown
        self.first_broken: int | None = None  # the line that first makes NaN or infinity
        self._raised: object = None
        self.raising: int | None = None  # the line that raised the latest exception
        frame.f_trace = self._event
        sys.settrace(self._event)

    def stop(self, has_raised: bool) -> dict[str, Any]:
        """A pass that an exception has cut short rests on the line that raised it."""
        sys.settrace(None)
        self._frame.f_trace = None
        self._finish_line(self._frame)
        if has_raised and self.raising is not None:
            self.rest = self.raising
            del self.lines[self.raising + 1 :]
        return {"lines": self.lines, "rest": self.rest or 0, "first_broken": self.first_broken}

    def _broken(self, frame: FrameType, line: int) -> set[str]:
        return {name for name, value in _values_on(self._program, frame, line).items() if is_broken(value)}

    def _finish_line(self, frame: FrameType, returned: object = None) -> None:
        if frame in self._running and self.first_broken is None:
            k, before = self._running[frame]
            if is_broken(returned) or self._broken(frame, self.lines[k]["line"]) - before:
                self.first_broken = k
                self.lines[k]["already_broken"] = sorted(before)

    def _event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename not in self._program.sources or frame.f_code.co_name.endswith(("comp>", "expr>")):
            return None
        line, is_loops = frame.f_lineno, frame is self._frame
        if len(self.lines) >= MOST_LINES and not (is_loops and line in self._statements):
            return self._event if is_loops else None
        is_repeat = frame in self._running and self.lines[self._running[frame][0]]["line"] == line
        if event == "exception" and frame in self._running and argument[1] is not self._raised:
            self._raised, self.raising = argument[1], self._running[frame][0]
        elif event == "return":
            self._finish_line(frame, argument)
        elif event == "line" and not is_repeat and not (is_loops and line not in self._within):
            self._finish_line(frame)
            self._running[frame] = len(self.lines), self._broken(frame, line)
            values = [evaluate(text, [self._frame, frame], self._own) for text in self._expressions]
            self.lines.append({**seen_at(self._program, frame, line), "values": values})
        return self._event
