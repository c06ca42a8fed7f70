"""`gdtui check`. The work is done in another process, which the user's code may crash or hang without harm."""

import faulthandler
import os
import pickle
import re
import subprocess
import sys

from gdtui.analysis.code.probes import excerpt
from gdtui.analysis.code.program import Program
from gdtui.analysis.code.review import review
from gdtui.analysis.code.source import read
from gdtui.analysis.code.verdict import Finding, Verdict
from gdtui.engine.data import Data
from gdtui.errors import InputError, printable

__all__ = ["Finding", "Verdict", "check"]

LOADING, CHECKING = 30, 7  # seconds, for waits that are in no loop; importing a large package takes long


def check(spec: str, data: Data | None = None) -> Verdict:
    """Check FILE or FILE:FUNCTION on built-in tables, and on an excerpt of `data`."""
    source = read(spec)
    request = pickle.dumps((source, excerpt(data) if data else None, CHECKING))
    child = subprocess.run([sys.executable, "-P", "-m", __name__], input=request, capture_output=True, check=False)
    if child.stdout:
        answer: Verdict | str = pickle.loads(child.stdout)
        if isinstance(answer, str):
            raise InputError(answer)
        return answer
    report = child.stderr.decode(errors="replace")
    line = re.search(rf'{re.escape(source.path.name)}", line (\d+)', report)
    place = source.where(int(line[1])) if line else printable(source.path.name)
    if "Timeout (" in report:
        return Verdict((Finding("timeout", f"{place}: still running after several seconds; see that it can end"),))
    return Verdict((Finding("error", f"{place}: Python stopped with status {child.returncode} while running it"),))


def _serve() -> None:
    source, own, seconds = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # also silences C libraries and child processes
        faulthandler.enable()
        faulthandler.dump_traceback_later(LOADING, exit=True)
        try:
            program = Program(source)
            faulthandler.dump_traceback_later(seconds, exit=True)
            pickle.dump(review(program, own), answer)
        except InputError as error:
            pickle.dump(str(error), answer)


if __name__ == "__main__":
    _serve()
