"""What a check says about a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    id: str
    message: str


@dataclass(frozen=True)
class Verdict:
    findings: tuple[Finding, ...]
    found: tuple[str, ...] = ()
    """Which functions were found, and how each was called."""
    notes: tuple[str, ...] = ()
    """Conventions, which are not mistakes."""
    cost: str | None = None
    """The engine's cost whose gradient the code computes."""
    alpha: float | None = None
    """The learning rate that the file itself uses."""
    bias: bool = True
    """False for code whose model is W x."""

    @property
    def ok(self) -> bool:
        return not self.findings
