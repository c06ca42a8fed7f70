"""How a long move is getting on."""

import time

from gdtui.figures import figure

EVERY = 0.15  # seconds between reports


class Speedometer:
    def __init__(self, step: int = 0) -> None:
        self.started, self.due = time.monotonic(), False
        self._first_chunk: float | None = None
        self._step, self._read = step, self.started

    def running(self) -> float:
        """Seconds since the first chunk was done, which leaves out any wait for the compiler."""
        self._first_chunk = self._first_chunk or time.monotonic()
        return time.monotonic() - self._first_chunk

    def check(self, not_before: float = 0.0) -> bool:
        """Whether it is time for a report."""
        self.due = time.monotonic() >= max(self._read + EVERY, not_before)
        return self.due

    def read(self, step: int | None = None) -> str:
        now, moved = time.monotonic(), 0 if step is None else abs(step - self._step)
        speed, self._step, self._read, self.due = moved / (now - self._read), step or 0, now, False
        return f"{figure(float(f'{speed:.2g}'))} steps/s"
