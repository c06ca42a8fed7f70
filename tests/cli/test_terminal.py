"""The installed program in a real pseudo-terminal."""

import json
import os
import re
import signal
import sys
import time

import pexpect
import pyte
import pytest

from gdtui import Debugger
from gdtui.tui import headless
from gdtui.tui.app import DebuggerApp


class Terminal:
    def __init__(self, *arguments, program=(sys.executable, "-m", "gdtui"), **environment):
        environment = os.environ | {"TERM": "xterm-256color"} | environment
        self.process = pexpect.spawn(program[0], [*program[1:], *arguments], dimensions=(24, 80), env=environment)
        self.screen, self.written = pyte.Screen(80, 24), b""
        self.stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def read(self):
        try:
            data = self.process.read_nonblocking(1 << 16, 0.05)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.written += data
        self.stream.feed(re.sub(rb"\x1b\[[<>=]\d*u", b"", data))  # pyte does not know the keyboard protocol
        return True

    def expect(self, text, keys=""):
        self.process.send(keys)
        deadline = time.monotonic() + 60
        while text not in self.text:
            assert self.read() and time.monotonic() < deadline, self.text

    def end(self):
        deadline = time.monotonic() + 60
        while self.read():
            assert time.monotonic() < deadline, self.text
        self.process.close()
        return self.process.exitstatus


@pytest.fixture
def terminal():
    opened = []
    yield lambda *arguments, **environment: opened.append(Terminal(*arguments, **environment)) or opened[-1]
    for each in opened:
        each.process.close(force=True)


def test_step_resize_quit_and_resume(terminal):
    app = terminal()
    app.expect("gdtui lesson")
    for step in (1, 2, 3):
        app.expect(f"step {step}", "s")
    app.expect(headless.text_of(headless.press(DebuggerApp(Debugger()), "sss", (80, 24))))
    app.process.setwinsize(10, 40)
    app.expect("too small")
    app.process.setwinsize(24, 80)
    app.expect("step 12", ":step 9\r")
    app.process.send("q")
    assert app.end() == 0
    assert app.written.rindex(b"\x1b[?1049l") > app.written.rindex(b"\x1b[?1049h")
    terminal("--resume").expect("step 12")


@pytest.mark.parametrize("program", [[], ["run"]])
@pytest.mark.parametrize("ending", ["hang up", "terminate"])
def test_a_dropped_connection_in_a_long_run_loses_nothing(terminal, gdtui, program, ending):
    app = terminal(*program)
    app.expect("MSE")
    app.expect("steps/s", ":" * (not program) + "step 1e12\r")
    if ending == "hang up":
        app.process.ptyproc.fileobj.close()
        os.waitpid(app.process.pid, 0)
        app.process.ptyproc.terminated = True
    else:
        app.process.kill(signal.SIGTERM)
        app.end()
    assert json.loads(gdtui("run", "--resume", "--json", "-c", "state").stdout)["step"] > 1000


@pytest.mark.parametrize("key", ["\x03", "\x1b"])
def test_the_prompt_stops_a_long_run_and_goes_on(terminal, key):
    prompt = terminal("run")
    prompt.expect("(gdtui)")
    prompt.expect("steps/s", "step 1e12\r")
    prompt.expect("Interrupted at step", key)
    prompt.expect("1 + 1 = 2", "print 1 + 1\r")
    prompt.expect("1 + 1 = 2\n(gdtui)")  # the terminal loses a Ctrl-D that comes before readline has taken over
    prompt.process.sendeof()
    assert prompt.end() == 0


def test_a_terminal_without_utf8_gets_ascii(terminal):
    app = terminal(LC_ALL="C")
    app.expect("MSE")
    app.expect("step 1", "s")
    app.expect("one step back", "?")
    assert app.written.isascii()


@pytest.mark.parametrize(
    ("environment", "banned"), [({"NO_COLOR": "1"}, rb"[34][0-8]"), ({"TERM": "xterm", "COLORTERM": ""}, rb"[34]8")]
)
def test_few_or_no_colours(terminal, environment, banned):
    app = terminal(**environment)
    app.expect("MSE")
    app.expect("step 1", "s")
    app.expect("sweep", ":sw")
    assert not re.search(rb"\x1b\[(\d+;)*" + banned + rb"[;m]", app.written)


def test_the_first_frame_needs_no_heavy_library(terminal):
    app = terminal(PYTHONPROFILEIMPORTTIME="1")
    app.expect("Cost bowl")
    imported = set(re.findall(rb"\| +(\w+)\r", app.written))
    assert {b"numpy", b"textual"} <= imported
    assert not {b"sklearn", b"numba", b"pandas", b"pyarrow"} & imported


def resumed_step(gdtui):
    result = gdtui("run", "--resume", "--json", "-c", "state")
    return json.loads(result.stdout)["step"] if result.returncode == 0 else None


@pytest.mark.parametrize(("program", "keys"), [([], "sssssss"), (["run"], "step 7\r"), (["run"], "step 1e12\r")])
def test_work_survives_a_kill(terminal, gdtui, program, keys):
    app = terminal(*program)
    app.expect("MSE")
    app.process.send(keys)
    deadline = time.monotonic() + 60
    while (resumed_step(gdtui) or 0) < 7:
        assert app.read() and time.monotonic() < deadline
    app.process.kill(signal.SIGKILL)
    assert resumed_step(gdtui) >= 7


def test_closing_the_terminal_at_the_prompt_keeps_the_work(terminal, gdtui):
    prompt = terminal("run")
    prompt.expect("(gdtui)")
    prompt.expect("step 7,", "step 7\r")
    prompt.process.ptyproc.fileobj.close()
    status = os.waitstatus_to_exitcode(os.waitpid(prompt.process.pid, 0)[1])
    prompt.process.ptyproc.terminated = True
    assert (status in (0, 128 + signal.SIGHUP), resumed_step(gdtui)) == (True, 7)


def test_without_a_state_folder_it_says_where_the_work_is(terminal, gdtui, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    prompt = terminal("run")
    prompt.expect("(gdtui)")
    prompt.expect("your work is kept in", "step 7\rquit\r")
    assert (prompt.end(), resumed_step(gdtui)) == (0, 7)
    assert os.fsencode(next(tmp_path.glob("gdtui-*/*.gdtui"))) in prompt.written


def test_tab_completes_at_the_prompt(terminal):
    prompt = terminal("run")
    prompt.expect("(gdtui)")
    prompt.expect("(gdtui) continue", "cont\t")


def test_ctrl_z_goes_to_the_shell_and_fg_returns(terminal):
    shell = terminal(program=["sh", "-i"], PS1="ready> ")
    shell.expect("MSE", f"sh -c '{sys.executable} -m gdtui; true'\r")  # under a parent, as with make
    shell.expect("step 1", "s")
    shell.expect("Stopped", "\x1a")
    assert shell.written.rindex(b"\x1b[?1049l") > shell.written.rindex(b"\x1b[?1049h")
    shell.screen.reset()
    shell.expect("step 1", "fg\r")
    shell.expect("step 2", "s")


def test_ctrl_z_with_no_shell_to_go_to_carries_on(terminal):
    app = terminal()
    app.expect("MSE")
    app.process.send("\x1a")
    while app.written.count(b"\x1b[?1049h") < 2:
        assert app.read()
    app.screen.reset()
    app.expect("step 1", "s")
