"""Trying a function in each form until its numbers make sense."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from gdtui.analysis.code.explain import BIAS, WEIGHTS, Account, Track, explain, near
from gdtui.analysis.code.forms import forms
from gdtui.analysis.code.functions import Function
from gdtui.analysis.code.guard import Failure
from gdtui.analysis.code.habits import makes_column
from gdtui.analysis.code.mistakes import ADVICE, UNUSED_BIAS, first_difference, mistakes
from gdtui.analysis.code.probes import Probe, probes
from gdtui.analysis.code.program import Program
from gdtui.analysis.code.results import Reading, numbers, paths, readings
from gdtui.analysis.code.variants import variant
from gdtui.analysis.code.verdict import Finding
from gdtui.analysis.code.watching import Caller, Record

SHAPE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, AssertionError)
UNCALLED = ". It could not be called with data in any of the usual shapes, so its numbers were not judged."


@dataclass(frozen=True)
class Trial:
    caller: Caller
    mistakes: dict[str, str] = field(default_factory=dict)
    accounts: tuple[Account | None, ...] = ()
    reading: Reading | None = None
    tracks: Sequence[Track] = ()
    failure: Failure | None = None
    evidence: str = ""
    note: str = ""
    """How right code departs from plain descent."""

    @property
    def right(self) -> bool:
        return not self.mistakes and not self.failure

    @property
    def timed_out(self) -> bool:
        return bool(self.failure and self.failure.finding.id == "timeout")

    @property
    def account(self) -> Account | None:
        return next(filter(None, self.accounts), None)

    @property
    def cost(self) -> str:
        """The engine's cost that is nearest to the code's convention."""
        if not self.account:
            return "logistic" if self.caller.binary else "half-mse"
        if self.account.cost == "logistic":
            return "logistic"
        return "mse" if near(abs(self.account.scale.factor), 2) else "half-mse"

    @property
    def link(self) -> str:
        """The engine's cost whose slope is prediction minus y."""
        return "logistic" if self.cost == "logistic" else "half-mse"

    @property
    def merit(self) -> tuple[object, ...]:
        if self.failure:
            # An error that no shape of the arguments can cause says most, and then the one that came latest.
            return (-1, self.failure.lines) if issubclass(self.failure.kind, SHAPE_ERRORS) else (0, 0.5)
        named = "mismatch" not in self.mistakes
        fewest = -len(self.mistakes) if self.account else named
        lone = not self.caller.form.bias and self.caller.function.takes("w")  # a theta could not be one number
        return sum(map(bool, self.accounts)), bool(self.accounts), fewest, lone

    @property
    def ignores_bias(self) -> bool:
        """Whether it updates a b that it does not predict with, which a column of ones would cover up."""
        return all(self.accounts) and self.mistakes.get("mismatch") == UNUSED_BIAS

    @property
    def findings(self) -> list[Finding]:
        if self.failure:
            finding = self.failure.finding
            shape = self.failure.lines and issubclass(self.failure.kind, SHAPE_ERRORS) and finding.id == "error"
            return [replace(finding, message=finding.message.rstrip(".") + UNCALLED) if shape else finding]
        function = self.caller.function
        place = f"{function.name} ({self.caller.program.source.where(function.node.lineno)})"
        evidence = self.evidence or first_difference(self.tracks, self.cost)
        return [Finding(id, f"{place}: {advice}.{evidence}") for id, advice in self.mistakes.items()]


Judge = Callable[[Caller, list[Record]], Iterator[Trial]]


def judge_slopes(caller: Caller, records: list[Record]) -> Iterator[Trial]:
    """One trial for each way of reading the result of a gradient or a loop."""
    result = records[0].results[-1]
    shapes = " and ".join(str(len(numbers(result, path))) for path in paths(result) if -1 not in path)
    wrong = f"on {records[0].probe.rows} rows of {records[0].probe.width} features it returns {shapes or 0} numbers"
    yield Trial(caller, {"mismatch": f"{wrong}. Return one for each weight, and one for b"})
    if (caller.form.ones or not caller.form.bias) and _has_idle_bias(records):
        return
    costs = ["logistic"] * caller.binary + ["half-mse"]
    for reading in readings(result, caller.form):
        if (reading.b or not caller.function.takes("b")) and (tracks := caller.tracks(records, reading)):
            w = explain(tracks, WEIGHTS, costs)
            b = explain(tracks, BIAS, costs) if caller.form.bias else w
            if caller.form.ones and any(account and account.formula == "no b" for account in (w, b)):
                continue  # the code has a b of its own, which cancels that of the ones
            if not w and (found := variant(tracks, costs)):
                yield Trial(caller, {}, (found[0], found[0]), reading, tracks, note=found[1])
            text = caller.function.text + " int" * caller.form.whole
            yield Trial(caller, mistakes(tracks, w, b, text), (w, b), reading, tracks)


def _has_idle_bias(records: list[Record]) -> bool:
    """A constant beside theta is a b that never moves, which a column of ones would cover up."""
    results = [record.results[index] for record in records for index in (1, -1)]
    for path in paths(results[0]):
        values = {tuple(numbers(result, path)) for result in results}
        if -1 not in path and len(values) == 1 and len(value := values.pop()) == 1 and value != (records[0].alpha,):
            return True
    return False


def attempt(caller: Caller, own: Probe | None, judge: Judge) -> Trial:
    try:
        records = [caller.record(probe) for probe in probes(caller.form.width, caller.binary, caller.form.bias, own)]
    except Failure as failure:
        return Trial(caller, failure=failure)
    trials = []
    for trial in judge(caller, records):
        if trial.right:
            return trial
        trials.append(trial)
    return max(trials, key=lambda trial: trial.merit)


def search(program: Program, function: Function, own: Probe | None, judge: Judge = judge_slopes) -> Trial:
    """The form in which the function makes most sense."""
    trials: list[Trial] = []
    # Like weights in a column, a small x in a column would hide a table of errors.
    small_x = "x" in function.roles and not makes_column(program.source, function, "X")
    for width in dict.fromkeys([None, 1, 2, 3, 4, own.width if own else 1]):
        for flat in (True, False):
            for form in forms(function, width):
                if small_x and form.x == "matrix" and any("broadcast" in trial.mistakes for trial in trials):
                    continue
                if flat == (form.w in ("flat", "number") and form.container == "arrays"):
                    trials.append(trial := attempt(Caller(program, function, form), own, judge))
                    if trial.right or trial.timed_out or trial.ignores_bias:
                        return trial
            best = max(trials, key=lambda trial: trial.merit)
            # Weights in a column would hide a table of errors, so the file has to show that it uses them.
            if flat and not (function.takes("w") and makes_column(program.source, function, "w")):
                if "broadcast" in best.mistakes:
                    return best
                if not all(best.accounts or [None]) and _always_makes_table(best.caller):
                    table = " On 300 rows it builds 300 by 300 numbers, whether y is flat or a column."
                    return replace(best, mistakes={"broadcast": ADVICE["broadcast"]}, failure=None, evidence=table)
        if best.account:
            break  # it understands this many features, so fewer would only hide a mistake
    return best


def _always_makes_table(caller: Caller) -> bool:
    return caller.makes_table() and replace(caller, form=caller.form.other_y).makes_table()
