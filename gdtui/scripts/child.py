"""One child process that runs a script, as the debugger sees it."""

import os
import queue
import signal
import subprocess
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO

from gdtui.engine.interrupt import CheckCancel
from gdtui.errors import InputError, quote
from gdtui.scripts.recorder.channel import Message, receive, send

GLANCE = 0.15  # seconds that a report may take before Esc costs the child its life
START = """
import importlib.util as util, sys
if sys.version_info < (3, 9): sys.exit(39)
del sys.path[0]
sys.dont_write_bytecode, folder = False, sys.argv[1]
spec = util.spec_from_file_location("_gdtui_recorder", folder + "/__init__.py", submodule_search_locations=[folder])
sys.modules[spec.name] = util.module_from_spec(spec)
from _gdtui_recorder.main import main
sys.dont_write_bytecode = True
main()
"""


class Lost(InputError):
    """The child has crashed, or was given up on."""


def _listen(pipe: IO[bytes], messages: "queue.SimpleQueue[Message | None]") -> None:
    with pipe:
        while message := receive(pipe):
            messages.put(message)
    messages.put(None)


def _end(process: "subprocess.Popen[bytes]", lifeline: int, owner: int) -> None:
    if os.getpid() != owner:  # a forked copy of the debugger
        return
    with suppress(OSError):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)  # with whatever the script has started
        else:
            process.kill()
    process.wait()
    os.close(lifeline)
    with suppress(OSError):
        assert process.stdin
        process.stdin.close()


class Child:
    def __init__(self, python: str, job: Message, patience: float) -> None:
        self._name, self._patience = os.path.basename(job["files"][0]), patience
        self.place = ""  # the line that it was last seen on
        self._messages: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        theirs, ours = os.pipe()
        shared = [theirs] if os.name == "posix" else []
        try:
            self._process = subprocess.Popen(
                [python, "-c", START, str(Path(__file__).with_name("recorder"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={"PYTHONHASHSEED": "0", **os.environ},  # so that sets have the same order in every run
                pass_fds=shared,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            os.close(ours)
            raise InputError(f"cannot start the Python {quote(python)}: {getattr(error, 'strerror', error)}") from None
        finally:
            os.close(theirs)
        self.close = weakref.finalize(self, _end, self._process, ours, os.getpid())
        threading.Thread(target=_listen, args=(self._process.stdout, self._messages), daemon=True).start()
        self.tell(job | {"lifeline": theirs})

    @property
    def is_open(self) -> bool:
        return self.close.alive and self._process.poll() is None

    def tell(self, message: Message) -> None:
        assert self._process.stdin
        with suppress(OSError):  # `hear` says why it has gone
            send(self._process.stdin, message)

    def hear(self, check_cancel: CheckCancel) -> Message:
        """The next report. The wait ends when the script takes no step for too long."""
        started = since = time.monotonic()
        step = None
        try:
            while time.monotonic() - since < self._patience:
                if time.monotonic() - started > GLANCE:
                    check_cancel()
                try:
                    message = self._messages.get(timeout=0.02)
                except queue.Empty:
                    continue
                if message is None:
                    raise Lost(self._why_it_ended())
                if "alive" not in message:
                    if "exits" in message:
                        self.close()
                    return message
                self.place = message.get("place") or self.place
                if message.get("step") != step:
                    step, since = message.get("step"), time.monotonic()
            where = f"it was at {self.place}" if self.place else "one call was holding it"
            raise Lost(
                f"{self._name} took no step of a descent in {self._patience:g} s; {where}. --wait gives it longer"
            )
        except BaseException:
            self.close()
            raise

    def _why_it_ended(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        status = self._process.returncode or 0
        if status == 39:
            return "a script needs Python 3.9 or later; name one with --python"
        how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended abruptly, with status {status}"
        return f"the Python that runs {self._name} {how}" + (f", after {self.place}" if self.place else "")
