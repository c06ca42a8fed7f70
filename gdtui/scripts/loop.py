"""One descent of a script: what all the runs of it share."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gdtui.engine.models.model import Model
from gdtui.engine.parameters import Parameters
from gdtui.engine.problem import Problem
from gdtui.engine.scores import VALIDATION
from gdtui.scripts.script import Plan, Script

if TYPE_CHECKING:
    from gdtui.scripts.timeline import ScriptTimeline


@dataclass(eq=False)
class Loop:
    script: Script
    plan: Plan
    cost: int | None = None  # which of the plan's candidates it is, once that is known
    keeps_output: bool = True  # the script then runs on after its descent, for a moment
    unchanged: "ScriptTimeline" = field(init=False)  # the run as the script has it

    def __post_init__(self) -> None:
        labels = self.plan["labels"]
        shapes = dict(zip(labels, self.plan["shapes"], strict=True))
        wholes = dict(zip(labels, self.plan.get("wholes", ()), strict=False))
        self.model = Model(Parameters.named(shapes, wholes=wholes))
        self.model.is_pytorch = self.plan["library"] == "torch"
        if self.plan.get("scores"):
            self.model.score_name = VALIDATION
        self.problem = Problem(fixed=self.model)

    @property
    def reserved(self) -> set[str]:
        """Names that mean gdtui's own values, whatever the script keeps under them."""
        return {"step", "alpha"} if self.plan["alpha_is_rate"] else {"step"}
