"""Any sequence of commands gives the state of a straight replay, and so does saving and opening."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from gdtui import Debugger

EDITS = ["alpha 0.0001", "alpha 0.00002", "scale on", "scale off", "set w 3", "set b -2", "set l2 0.1", "set seed 3"]
EDITS += [
    "set optimizer adam",
    "set optimizer momentum",
    "set optimizer gd",
    "set batch-size 200",
    "set batch-size full",
]


@dataclass
class Story:
    """A run as the edits that it holds, with no checkpoint and no going back."""

    edits: list = field(default_factory=list)
    position: int = 0


class Travel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.debugger, self.stories, self.current = Debugger("rent"), [Story()], 0

    @rule(
        line=st.sampled_from(
            [
                "step",
                "step 7",
                "step 1500",
                "back",
                "back 40",
                "goto 0",
                "goto 700",
                "epoch",
                "epoch -2",
                "continue 300",
                "reverse",
                "phase",
                "goto end",
            ]
        )
    )
    def move(self, line):
        self.stories[self.current].position = self.debugger.execute(line).data["step"]

    @rule(line=st.sampled_from(EDITS))
    def edit(self, line):
        story, run = self.stories[self.current], self.debugger.descent.run
        had_future = run.end > story.position
        self.debugger.execute(line)
        if self.debugger.descent.run is run:
            return
        new = Story(
            [*(edit for edit in story.edits if edit[0] <= story.position), (story.position, line)], story.position
        )
        self.current = len(self.stories) if had_future else self.current
        self.stories[self.current : self.current + 1] = [new]

    @rule(choice=st.integers(0, 5))
    def switch(self, choice):
        self.current = choice % len(self.stories)
        self.debugger.execute(f"switch {self.current + 1}")

    @rule(condition=st.sampled_from(["cost > prev_cost", "step % 97 == 0"]))
    def stop(self, condition):
        self.debugger.execute(f"break {condition}")

    @rule()
    def save_and_open(self):
        with tempfile.TemporaryDirectory() as folder:
            self.debugger.execute(f"save {Path(folder, 'work')}")
            self.debugger = Debugger(Path(folder, "work.gdtui"))

    @invariant()
    def matches_a_straight_replay(self):
        story, straight = self.stories[self.current], Debugger("rent")
        for step, line in story.edits:
            if step <= story.position:
                straight.descent.step(step - straight.descent.state.step)
                straight.execute(line)
        assert straight.descent.step(story.position - straight.descent.state.step) == self.debugger.descent.state
        assert len(self.debugger.descent.runs) == len(self.stories)


TestTravel = Travel.TestCase
TestTravel.settings = settings(max_examples=40, stateful_step_count=20)
