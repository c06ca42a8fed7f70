"""The status of every step of a script's run. It depends on the steps nearby, which a saved file may leave out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from gdtui.engine.arrays import Flags, Steps
from gdtui.engine.records import Records, joined
from gdtui.engine.state import Status
from gdtui.engine.timelines.timeline import Chunk

BY_CODE: tuple[Status, ...] = ("descending", "diverging", "exploded")


@dataclass(frozen=True, eq=False)
class Statuses:
    """Only the changes are kept. The latest steps are judged later, since each needs some steps after it."""

    judge: Callable[[Records], tuple[Flags, Flags]]  # whether each step is exploded, and whether it is diverging
    looks_back: int  # steps
    looks_ahead: int
    _steps: Steps = field(default_factory=lambda: np.zeros(1, np.int64))
    _codes: Steps = field(default_factory=lambda: np.zeros(1, np.int64))
    _before: tuple[Records, ...] = ()  # what the latest steps look back on
    _latest: Chunk | None = None
    _next: int = 0  # the first step that is not judged yet

    def extended(self, chunk: Chunk) -> "Statuses":
        """With those of these steps that are new."""
        if self._latest is None:
            return replace(self, _latest=chunk)
        last = self._latest.records.last
        if chunk.records.last <= last:
            return self
        chunk = chunk[last + 1 - chunk.records.first :]
        known = joined([*self._before, self._latest.records, chunk.records[: self.looks_ahead]])
        following = max(known.last + 1 - self.looks_ahead, 0)
        steps, codes = self._judged(known, following)
        before = known[(known.steps >= following - self.looks_back) & (known.steps <= last)]
        return replace(self, _steps=steps, _codes=codes, _before=(before,), _latest=chunk, _next=following)

    def latest(self, step: int) -> Chunk:
        """This step if it is among the latest, and otherwise no step."""
        assert self._latest is not None
        place = step - self._latest.records.first
        return self._latest[max(place, 0) : max(place + 1, 0)]

    @property
    def known_turns(self) -> Steps:
        return self._steps[1:]

    def changes(self) -> tuple[Steps, Steps]:
        """The steps at which the status changes, and from each of them on its place in `BY_CODE`."""
        assert self._latest is not None
        known = joined([*self._before, self._latest.records])
        return self._judged(known, known.last + 1)

    def _judged(self, known: Records, until: int) -> tuple[Steps, Steps]:
        exploded, diverging = self.judge(known)
        is_new = slice(self._next - known.first, until - known.first)
        steps, codes = known.steps[is_new], np.where(exploded, 2, diverging)[is_new]
        differs = codes != np.append(self._codes[-1], codes[:-1])
        return np.append(self._steps, steps[differs]), np.append(self._codes, codes[differs])
