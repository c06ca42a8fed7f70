"""A run: a timeline, and where the user is on it."""

from dataclasses import dataclass

from gdtui.engine.problem import Problem
from gdtui.engine.timelines.timeline import Timeline


@dataclass(eq=False)
class Run:
    timeline: Timeline
    position: int = 0
    end: int = 0  # the furthest step visited

    @property
    def problem(self) -> Problem:
        return self.timeline.problem

    def branch(self) -> "Run":
        """A run with the same past, and no future of its own yet."""
        return Run(self.timeline.replayed.without_edits_after(self.position), self.position, self.position)
