"""Watching the first passes of each likely loop, to see whether it is a descent and what its parameters are.

A place holds a parameter if the numbers that an update starts from are the ones that it held when the pass began.
The loop is a descent's if the same numbers are then updated again, in a later pass.
"""

from __future__ import annotations

import ast
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from .flow import Flow, closure, terms
from .instrument import Rewriter, as_read, call, code
from .places import Place, places, read
from .program import Loop, Program, number
from .roles import Roles
from .updates import Update, feeds_back, inputs, split_off_memory, updates_in
from .values import flat, shape_of

SAMPLED = 20_000  # numbers of each place that are compared
MOST_SEEN = 400_000  # numbers that one update is watched for, in one pass
MOST_PASSES = 12  # with an update in them, before a loop is given up on
MOST_TRIES = 3  # of a loop that is entered again and again
NAN = 1.2345e-300  # stands for NaN, which does not equal itself

Plan = dict[str, Any]


def continues(now: list[float], last: list[float], first: list[float]) -> bool:
    """Whether a loop that is entered again goes on from about where it was, and has not been started anew."""
    if len(now) != len(last) or len(now) != len(first):
        return False
    if repr(now) == repr(last):
        return True
    return math.dist(now, last) < 0.1 * math.dist(last, first)


def _sample(value: Any) -> list[float]:
    return [NAN if number != number else number for number in flat(value, SAMPLED)]


@dataclass
class Suspect:
    loop: Loop
    flow: Flow
    updates: list[Update]
    entries: int = 0
    tries: int = 0
    plan: Plan | None = None  # once it is known to be a descent


@dataclass
class _Evidence:
    """About one place."""

    values: list[list[float]]  # at each boundary between passes
    updates: list[Update]  # that have matched in every pass
    touched: set[int] = field(default_factory=set)
    again: bool = False  # whether some number has been updated twice


class _Probe:
    """One entry into one loop."""

    def __init__(self, program: Program, suspect: Suspect, frame: FrameType) -> None:
        self.program, self.suspect, self.frame, self.passes = program, suspect, frame, 0
        self.seen: dict[int, set[float]] = {}
        self.evidence: dict[Place, _Evidence] = {}
        wanted = set().union(*(update.holders for update in suspect.updates))
        for place in places(program, suspect.loop, frame, wanted):
            updates = [update for update in suspect.updates if place.variable in update.holders]
            self.evidence[place] = _Evidence([_sample(read(place.path, frame))], updates)
        ends = [place.path for place in self.evidence if place.path.endswith("[-1]")]
        self.lengths = {path: len(read(path[:-4], frame)) for path in ends}
        self.outer_loops = _loops_on_stack(program, frame, suspect.loop)

    def note(self, key: int, value: Any) -> None:
        seen = self.seen.setdefault(key, set())
        if len(seen) < MOST_SEEN and type(value) is not str and shape_of(value) is not None:
            seen.update(_sample(value))

    def end_pass(self) -> None:
        if not any(update.key in self.seen for update in self.suspect.updates):
            return
        self.passes += 1
        for place, evidence in list(self.evidence.items()):
            try:
                now = _sample(read(place.path, self.frame))
            except Exception:
                now = []
            if not (now and self._still_fits(evidence, now)):
                del self.evidence[place]
        self.seen = {}

    def _still_fits(self, evidence: _Evidence, now: list[float]) -> bool:
        before = evidence.values[-1]
        changed = set(range(len(before)))
        if len(now) == len(before):
            changed = {k for k in changed if now[k] != before[k] or now[k] == NAN}
        elif len(evidence.values) > 1:  # only the first update may spread a start into a block
            return False
        made = [update for update in evidence.updates if update.key in self.seen]
        moved_from = {before[k] for k in changed} if changed else set(before)
        if changed and not moved_from <= set().union(*(self.seen[update.key] for update in made)):
            return False
        evidence.updates = [each for each in evidence.updates if each not in made or moved_from & self.seen[each.key]]
        evidence.values.append(now)
        evidence.again = evidence.again or bool(changed & evidence.touched)
        evidence.touched |= changed
        return bool(evidence.updates)

    def matched(self) -> dict[Place, _Evidence]:
        """Without counters, aliases, and the ends of lists that do not grow."""
        assigned = {name for event in self.suspect.flow.events for name in event.targets}

        def rank(place: Place) -> tuple[bool, bool]:
            is_passing_alias = (
                place.path != place.root and self.program.variable(place.root, self.suspect.loop) in assigned
            )
            is_read = any(self.suspect.flow.holder(update.old) == place.variable for update in self.suspect.updates)
            return is_passing_alias, not is_read

        kept: dict[Place, _Evidence] = {}
        for place in sorted(self.evidence, key=rank):
            evidence, value = self.evidence[place], read(place.path, self.frame)
            is_counter = (
                type(value) is int and evidence.touched and all(_is_counting(each) for each in evidence.updates)
            )
            is_fixed_end = place.path in self.lengths and self.lengths[place.path] == len(
                read(place.path[:-4], self.frame)
            )
            if not (is_counter or is_fixed_end or any(self._is_alias(place, other) for other in kept)):
                kept[place] = evidence
        return {place: kept[place] for place in self.evidence if place in kept}

    def _is_alias(self, place: Place, other: Place) -> bool:
        ours, theirs = self.evidence[place], self.evidence[other]
        value = read(place.path, self.frame)
        if shape_of(value) != () and value is read(other.path, self.frame):
            return True
        same_story = (
            ours.values == theirs.values and bool(ours.touched) and bool(set(ours.updates) & set(theirs.updates))
        )
        return same_story and (place.variable != other.variable or value is read(other.path, self.frame))


def _is_counting(update: Update) -> bool:
    return not any(isinstance(part, ast.BinOp) for term in update.change for part in ast.walk(term))


def _loops_on_stack(program: Program, frame: FrameType, loop: Loop) -> list[Loop]:
    """Those that are running around this one, innermost first."""
    found: list[Loop] = []
    outer: FrameType | None = frame
    while outer:
        line = loop.lineno if outer is frame else outer.f_lineno
        found += reversed(program.loops_around(outer.f_code.co_filename, line))
        outer = outer.f_back
    return [each for each in found if each is not loop]


class Finder:
    """The hooks of a run that looks for descents. `found` is called with the plan of each, and may end the run."""

    def __init__(self, program: Program, line: int | None, lenient: bool, found: Callable[[Plan], None]) -> None:
        self.program, self._found = program, found
        self.doubtful: list[Plan] = []  # loops that ended, or failed, before they could show themselves
        self.suspects = {number(suspect.loop): suspect for suspect in _suspects(program, line, lenient)}
        self._probes: dict[int, _Probe] = {}
        self._ends: dict[int, tuple[list[float], list[float]]] = {}  # of each known descent: its first and last values

    def rewriter(self) -> Rewriter:
        rewriter, watched = Rewriter(), {}
        for key, suspect in self.suspects.items():
            rewriter.before[key].append(code(f"HOOKS.enter({key})", suspect.loop))
            rewriter.each_pass[key].append(code(f"HOOKS.next_pass({key})", suspect.loop))
            rewriter.on_leaving[key].append(code(f"HOOKS.leave({key})", suspect.loop))
            watched.update({update.key: update for update in suspect.updates})
        for key, update in watched.items():
            if isinstance(update.sum, ast.AugAssign) and update.old is update.sum.target:
                watch = code(f"HOOKS.sees({key}, VALUE)", update.sum, VALUE=as_read(update.old))
                rewriter.before[number(update.sum)].append(watch)
            else:
                rewriter.wraps[key].append(call(f"HOOKS.sees({key}, VALUE)"))
        return rewriter

    def sees(self, key: int, value: Any) -> Any:
        for probe in self._probes.values():
            probe.note(key, value)
        return value

    def enter(self, key: int) -> None:
        suspect, frame = self.suspects[key], sys._getframe(1)
        suspect.entries += 1
        if suspect.plan:
            self._entered_again(key, suspect.plan, frame)
        elif suspect.tries < MOST_TRIES:
            suspect.tries += 1
            self._probes[key] = _Probe(self.program, suspect, frame)

    def next_pass(self, key: int) -> None:
        if key in self._probes:
            self._judge(key, self._probes[key])

    def leave(self, key: int) -> None:
        suspect, failed = self.suspects[key], isinstance(sys.exc_info()[1], (Exception, SystemExit))
        if key in self._probes and not sys.exc_info()[1]:
            self._judge(key, self._probes[key])
        probe = self._probes.pop(key, None)
        if (
            probe
            and (matched := probe.matched())
            and (probe.passes < 2 or not any(each.touched for each in matched.values()))
        ):
            self.doubtful.append({**_plan(probe, matched), "failed": failed})
        if suspect.plan and key in self._ends:
            self._ends[key] = self._ends[key][0], _values(suspect.plan, sys._getframe(1))

    def _judge(self, key: int, probe: _Probe) -> None:
        probe.end_pass()
        matched = probe.matched() if any(each.again for each in probe.evidence.values()) else {}
        if any(each.again for each in matched.values()):
            probe.suspect.plan = plan = _plan(probe, matched)
            start = [
                x for path in plan["paths"] for place in matched if place.path == path for x in matched[place].values[0]
            ]
            self._ends[key] = start, start
            for outer in self._probes.values():  # the loops around a descent are its epochs, or a list of trials
                outer.suspect.tries = MOST_TRIES
            self._probes.clear()
            self._found(plan)
        elif probe.passes >= MOST_PASSES or not probe.evidence:
            if (
                probe.evidence
                and not any(each.touched for each in probe.evidence.values())
                and (matched := probe.matched())
            ):
                self.doubtful.append({**_plan(probe, matched), "failed": False})
            del self._probes[key]

    def _entered_again(self, key: int, plan: Plan, frame: FrameType) -> None:
        now, (first, last) = _values(plan, frame), self._ends[key]
        first = first if len(first) == len(now) else [0.0] * len(now)
        if now and not (plan["outermost"] != key and continues(now, last, first)):
            self._ends[key] = now, now
            shapes = [list(shape_of(read(path, frame)) or ()) for path in plan["paths"]]
            shapes = [new or old for new, old in zip(shapes, plan["shapes"])]
            self._found({**plan, "entry": self.suspects[key].entries, "shapes": shapes})


def _values(plan: Plan, frame: FrameType) -> list[float]:
    try:
        return [x for path in plan["paths"] for x in flat(read(path, frame), SAMPLED)]
    except Exception:
        return []


def _suspects(program: Program, line: int | None, lenient: bool) -> list[Suspect]:
    """Leniently, also loops whose gradient is stale: worked out before the loop, and never again."""
    whole = Flow(program, program.main.tree) if lenient else None
    loops = program.loops
    if line is not None:
        loops = [loop for loop in loops if loop.lineno == line] or program.loops_around(program.main.path, line)
    found = []
    for loop in loops:
        flow = Flow(program, loop)
        updates = updates_in(flow)
        if whole:
            likely = [each for each in updates if not each.scaled and not _is_counting(each)]
            updates = [each for each in likely if each.subtracts or feeds_back(each, whole)]
        else:
            fed_back = [each for each in updates if feeds_back(each, flow)]
            used = set().union(*(inputs(each, flow) for each in fed_back))
            # One that is only used by the others, such as a bias whose gradient happens not to depend on it.
            updates = [each for each in updates if each in fed_back or (each.holders & used and not _is_counting(each))]
        if updates:
            found.append(Suspect(loop, flow, updates))
    inner = set().union(*(suspect.flow.inner_loops for suspect in found)) if whole else set()
    return [suspect for suspect in found if suspect.loop not in inner]


def _plan(probe: _Probe, matched: dict[Place, _Evidence]) -> Plan:
    """All that a run needs to record this descent, as plain data."""
    program, suspect, frame = probe.program, probe.suspect, probe.frame
    flow, loop = suspect.flow, suspect.loop
    by_variable: dict[str, list[Update]] = {}
    for place, evidence in matched.items():
        by_variable[place.variable] = list(dict.fromkeys([*by_variable.get(place.variable, []), *evidence.updates]))
    parameters, memory = split_off_memory(by_variable, flow)
    updates = [each for each in suspect.updates if any(each in by_variable[name] for name in parameters)]
    roles = Roles(flow, frozenset(parameters), updates, [each for name in memory for each in by_variable[name]])
    in_order = sorted(matched, key=lambda place: min(map(suspect.updates.index, matched[place].updates)))
    in_order = in_order if len(by_variable) == len(matched) else list(matched)  # layers stay together
    paths = [place.path for place in in_order if place.variable in parameters]
    paths += [path for path in _forgotten(probe, updates, set(by_variable)) if path not in paths]
    first = min((update.event for update in updates), key=flow.events.index).context.top or loop.body[0]
    outer = probe.outer_loops
    return {
        "loop": number(loop),
        "entry": suspect.entries,
        "outer": number(outer[0]) if outer else None,
        "outermost": number(outer[-1] if outer else loop),
        "file": program.source_of[loop].path,
        "line": loop.lineno,
        "place": program.where(loop),
        "update": number(first),
        "update_line": first.lineno,
        "paths": paths,
        "shapes": [list(shape_of(read(path, frame)) or ()) for path in paths],
        "memory": [place.path for place in matched if place.variable in memory],
        "sums": [[number(update.sum), number(update.old)] for update in updates],
        "rates": roles.rates(),
        "gradients": roles.gradients(),
        "costs": roles.costs(loop, Flow(program, outer[0]) if outer else None),
        "variables": sorted(
            name for name, value in {**frame.f_globals, **frame.f_locals}.items() if not callable(value)
        ),
        "names": sorted({*frame.f_globals, *(node.id for node in program.nodes if isinstance(node, ast.Name))}),
    }


def _forgotten(probe: _Probe, updates: list[Update], carried: set[str]) -> list[str]:
    """A 0 that is added on the way to the gradient was meant to be learned, though nothing updates it."""
    flow = probe.suspect.flow
    used = set().union(*(inputs(update, flow) for update in updates))
    added = set()
    for event in flow.events:
        for node in ast.walk(event.value) if used & set(event.targets) else ():
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
                parts = [term for term, positive in terms(node) if positive]
                if any(
                    isinstance(term, (ast.BinOp, ast.Call)) and closure(flow.reads(term), flow.computed_from) & carried
                    for term in parts
                ):
                    added |= {flow.holder(term) or "" for term in parts if isinstance(term, (ast.Name, ast.Attribute))}
    steady = {name for name in closure(added, flow.copied_from) if name not in flow.definitions} - carried
    found = places(probe.program, probe.suspect.loop, probe.frame, steady)
    return [
        place.path for place in found if "[" not in place.path and not any(flat(read(place.path, probe.frame), SAMPLED))
    ]
