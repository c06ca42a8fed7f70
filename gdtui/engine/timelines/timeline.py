"""What moves, breakpoints, histories, plots and saving need to know of a run, wherever its steps come from."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gdtui.engine.arrays import Flags, Floats, Steps
from gdtui.engine.interrupt import CheckCancel, never_cancel
from gdtui.engine.listing import Listing
from gdtui.engine.models.model import Model
from gdtui.engine.problem import Problem
from gdtui.engine.records import Records
from gdtui.engine.replay.segment import Segment
from gdtui.engine.scores import VALIDATION, Scores
from gdtui.engine.settings import MAX_STEP
from gdtui.engine.state import Status
from gdtui.engine.timelines.moment import Moment
from gdtui.errors import InputError

if TYPE_CHECKING:
    from gdtui.engine.timelines.replayed import Replayed


@dataclass(eq=False)
class Chunk:
    """Some steps that share a model."""

    model: Model
    records: Records
    alpha: Floats  # at each step; NaN where it is not known
    segment: Segment | None = None  # if our loop took them
    _measured: Records | None = field(default=None, init=False)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: slice) -> "Chunk":
        return Chunk(self.model, self.records[index], self.alpha[index], self.segment)

    @property
    def exact(self) -> bool:
        """Whether the records hold the cost and gradient that are shown, and not those of a batch."""
        return self.segment is None or self.segment.exact

    def epoch_at(self, step: Any) -> Any:
        return self.segment.batches.epoch_at(step) if self.segment else step

    def on_all_rows(self, check_cancel: CheckCancel = never_cancel) -> Records:
        if self._measured is None:
            self._measured = self.segment.on_all_rows(self.records, check_cancel) if self.segment else self.records
        return self._measured

    def val_costs(self, check_cancel: CheckCancel = never_cancel) -> Floats:
        """NaN where there is none."""
        if self.segment:
            return self.segment.val_costs(self.records, check_cancel)
        return self.records.score if self.model.score_name == VALIDATION else np.full(len(self), np.nan)


class Timeline(ABC):
    kind: str  # its name in a saved file
    runs_script = False
    problem: Problem  # runs that share it are compared with each other
    statistics: Mapping[int, list[list[float]]] = {}
    """Where only corners are recorded: each whole block's norm, gradient norm and dead share, at some steps."""

    @property
    @abstractmethod
    def reached(self) -> int:
        """The last step that can be had without a long wait."""

    @abstractmethod
    def model_at(self, step: int) -> Model:
        """An edit, such as scaling, can change it on the way."""

    @abstractmethod
    def chunks(self, first: int, last: int, check_cancel: CheckCancel, size: int = MAX_STEP) -> Iterator[Chunk]:
        """Every step that there is from `first` to `last`, in chunks that grow from `size`."""

    @abstractmethod
    def stretches_back_from(self, last: int, size: int) -> Iterator[tuple[int, int]]:
        """The first and last steps of stretches that are quick to get, from `last` back to 0."""

    @abstractmethod
    def checkpoints(self, last: int) -> Iterator[Chunk]:
        """A bounded selection of the steps up to `last`, with no wait."""

    @abstractmethod
    def to_save(self) -> list[Chunk]:
        """What a saved file needs of the steps. Later moves change nothing in it."""

    @abstractmethod
    def around(self, step: int, before: int = 0, after: int = 0) -> Chunk:
        """A step and its neighbours, as far as they would be under the same settings."""

    @abstractmethod
    def status(self, step: int, here: Records) -> Status:
        """`here` is the step's record on all rows."""

    @abstractmethod
    def may_turn(self, chunk: Chunk, current: Status, check_cancel: CheckCancel) -> Flags:
        """The steps at which the status could turn from `current` to one that stops `continue`."""

    @property
    def story(self) -> str:
        """What sets it apart, if our own loop did not take the steps."""
        return "recorded"

    def ends_at(self, step: int) -> bool:
        """Whether whatever took the steps finished here."""
        return False

    def nearest(self, step: int, upwards: bool) -> int:
        """The step itself or, if it is missing, the next that there is in this direction."""
        return step

    def epoch_start(self, epoch: int) -> int:
        return epoch

    def fault(self, step: int) -> str:
        """Why there is no step after this one, if something failed."""
        return ""

    def cut_short(self, step: int) -> str:
        """What to say if the run went on from here, but its recording does not."""
        return ""

    def listing(self, step: int, lines_run: int = 0) -> Listing | None:
        """If a script took the steps: where it is, `lines_run` lines after this step. It never waits."""
        return None

    def costs_at(self, step: int, thetas: Floats, check_cancel: CheckCancel) -> Floats:
        """The cost at other points than the step's own. A script is run again for this, which can take long."""
        return self.model_at(step).costs(thetas)

    def evaluate(self, text: str, steps: Steps, check_cancel: CheckCancel) -> Floats:
        """A Python expression at these steps, if a script that can be run took them. NaN where it is no number."""
        return np.full(len(steps), np.nan)

    @property
    def scores(self) -> Scores:
        """The validation losses that a script has worked out so far."""
        return Scores()

    def held(self, step: int) -> Chunk | None:
        """Some recorded steps from this one on, if they can be had with no wait."""
        return None

    def measure(self, first: int, last: int, check_cancel: CheckCancel) -> None:
        """Fill in the `statistics` of these steps, if a script can be run again for them."""
        return None

    def segment_at(self, step: int) -> Segment | None:
        """The settings, optimizer and batches behind a step, if our own loop took it."""
        return None

    @property
    def replayed(self) -> "Replayed":
        """For what needs our own loop: an edit, or a trial."""
        raise InputError("this run was recorded, not computed by gdtui, so that cannot be done with it")

    def cost_at(self, step: int, check_cancel: CheckCancel = never_cancel) -> float:
        """NaN before the start."""
        for chunk in self.chunks(max(step, 0), step, check_cancel):
            return float(chunk.on_all_rows(check_cancel).cost[0])
        return math.nan

    def advance(self, last: int, check_cancel: CheckCancel) -> Iterator[int]:
        """On to a step that was not yet reached, telling of the places on the way."""
        return (chunk.records.last for chunk in self.chunks(self.reached + 1, last, check_cancel))

    def fetch(self, step: int, check_cancel: CheckCancel) -> None:
        """Do now what it takes to have a step that was reached before, so that the wait can be ended."""
        return None

    def moment(self, step: int) -> Moment:
        return Moment(self, step).complete()
