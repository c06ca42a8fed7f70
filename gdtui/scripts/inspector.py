"""What was not recorded of a script's run: its lines, expressions and cost elsewhere. A second child finds them."""

import threading
from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.engine.interrupt import CheckCancel
from gdtui.engine.listing import Listing, Variable
from gdtui.errors import InputError
from gdtui.scripts.recorder.channel import Message
from gdtui.scripts.recorder.values import summary
from gdtui.scripts.steps import chunk_of

if TYPE_CHECKING:
    from gdtui.scripts.timeline import ScriptTimeline

NEARBY = 100  # steps on each side at which an expression is worked out too
MOST_VALUES = 1_000_000
PRINTED = 50  # writes that a listing looks back over
_TRIALS = threading.Lock()


class Inspector:
    def __init__(self, timeline: "ScriptTimeline") -> None:
        self._timeline, self._loop = timeline, timeline.loop
        self._traces: dict[int, Message] = {}
        self._values: dict[tuple[str, int], Any] = {}
        self._expressions: list[str] = []  # those asked for lately, which one run works out together

    def _ask(self, role: str, order: Message, check_cancel: CheckCancel, **plan: Any) -> Message:
        job = {"plan": self._loop.plan | plan, "edits": self._timeline.edits, "keeps_output": False}
        report = self._loop.script.ask(role, job, {"expressions": []} | order, check_cancel)
        if "first" in report and report["first"] <= order["first"] <= report["last"] and role == "inspect":
            again = chunk_of(report, self._loop.model, self._loop.plan).records.between(order["first"], order["first"])
            if not np.array_equal(again.theta, self._timeline.around(again.first).records.theta, equal_nan=True):
                raise InputError(
                    f"{self._loop.script.name} gave other numbers when it was run again, so only what was recorded "
                    "can be shown; it may use the time, or random numbers that gdtui cannot seed"
                )
        return report

    def trace(self, step: int, check_cancel: CheckCancel, expressions: Sequence[str] = ()) -> Message:
        """The `lines` of this step's pass, the one at which it is at `rest`, and the `first_broken`."""
        if expressions or step not in self._traces:
            order = {"first": step, "last": step, "lines": True, "expressions": list(expressions)}
            trace = self._ask("inspect", order, check_cancel).get("trace")
            self._traces = dict(list(self._traces.items())[-20:])
            self._traces[step] = trace or {"lines": [], "rest": 0, "first_broken": None}
        return self._traces[step]

    def evaluate(self, text: str, first: int, last: int, check_cancel: CheckCancel) -> list[Any]:
        """A Python expression at each of these steps. Where it fails, its value is {"error": why}."""
        if len(self._values) > MOST_VALUES:
            self._values.clear()
        if text not in self._expressions:
            self._expressions = [*self._expressions[-3:], text]
        missing = [step for step in range(first, last + 1) if (text, step) not in self._values]
        step = max(missing[0] - NEARBY, 0) if len(missing) == 1 else min(missing, default=last + 1)
        while step <= last:
            order = {"first": step, "last": last + NEARBY if first == last else last, "expressions": self._expressions}
            report = self._ask("inspect", order, check_cancel)
            for at, values in report["evaluated"]:
                self._values |= {(each, at): value for each, value in zip(self._expressions, values, strict=True)}
            step = last + 1 if "end" in report else report["last"] + 1
            check_cancel()
        return [
            self._values.get((text, step), {"error": "the step was not reached"}) for step in range(first, last + 1)
        ]

    def value(self, text: str, step: int, lines_run: int, check_cancel: CheckCancel) -> Any:
        if not lines_run:
            return self.evaluate(text, step, step, check_cancel)[0]
        key = f"{lines_run}\n{text}", step
        if key not in self._values:
            trace = self.trace(step, check_cancel, [text])
            for k, line in enumerate(trace["lines"]):
                self._values[f"{k - trace['rest']}\n{text}", step] = line["values"][0]
        return self._values.get(key, {"error": "the line was not reached"})

    def costs_at(self, step: int, thetas: Floats, check_cancel: CheckCancel) -> Floats:
        """Without a cost of the script's own: the one that its moves imply along the points, with 0 at the lowest."""
        loop, timeline = self._loop, self._timeline
        if loop.cost is None and loop.plan["memory"]:
            return np.full(len(thetas), np.nan)
        if step == timeline.end and step and not timeline.failure:
            step -= 1  # no pass begins at the end
        here = timeline.around(step)
        points = np.vstack([here.records.theta, thetas, here.records.theta])
        costs = [] if loop.cost is None else [loop.plan["costs"][loop.cost]]
        with _TRIALS:
            report = self._ask(
                "try", {"first": step, "last": step, "trials": points.tobytes()}, check_cancel, costs=costs
            )
        results = np.frombuffer(report.get("results", b"")).reshape(len(points), -1)
        if not (results.size and np.array_equal(results[0], results[-1])):  # the loop's state could not be put back
            return np.full(len(thetas), np.nan)
        if costs:
            return np.array(results[1:-1, 0])
        with np.errstate(all="ignore"):
            slopes = (thetas - results[1:-1]) / np.nan_to_num(abs(here.alpha[0]), nan=1.0)
            heights = np.append(
                0, np.cumsum(np.einsum("ij,ij->i", (slopes[1:] + slopes[:-1]) / 2, np.diff(thetas, axis=0)))
            )
            return np.asarray(heights - heights.min())

    def listing(self, step: int, lines_run: int) -> Listing:
        timeline, plan = self._timeline, self._loop.plan
        trace = self._traces.get(step, {"lines": [], "rest": 0})
        if 0 <= trace["rest"] + lines_run < len(trace["lines"]) and (lines_run or step not in timeline.seen):
            seen = trace["lines"][trace["rest"] + lines_run]
        else:
            seen = timeline.seen.get(step) or self._seen_in_record(step)
        source = self._loop.script.sources[seen.get("file", plan["file"])]
        raises = timeline.failure and step == timeline.end and not lines_run
        return Listing(
            source.path,
            source.text,
            seen["line"],
            source.where(seen["line"]),
            tuple(Variable(*variable) for variable in seen["variables"]),
            self.printed(timeline.output, step),
            timeline.failure["text"] if timeline.failure and raises else "",
        )

    def _seen_in_record(self, step: int) -> Message:
        plan, chunk = self._loop.plan, self._timeline.held(step)
        blocks = chunk.model.parameters.split(chunk.records.theta[0]) if chunk else {}
        variables = [[name, *summary(value)] for name, value in blocks.items()]
        return {"line": plan["line"] if step == self._timeline.end else plan["update_line"], "variables": variables}

    @staticmethod
    def printed(output: list[tuple[int, str]], step: int) -> tuple[tuple[int, str], ...]:
        end = bisect_right(output, step, key=lambda entry: entry[0])
        by_step: dict[int, str] = {}
        for at, text in output[max(end - PRINTED, 0) : end]:
            by_step[at] = by_step.get(at, "") + text
        lines = [
            (at, line.strip("\r").rpartition("\r")[2]) for at, text in by_step.items() for line in text.split("\n")
        ]
        return tuple((at, line[:500]) for at, line in lines if line.strip())[-PRINTED:]
