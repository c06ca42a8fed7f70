"""Scripts that cannot run, hang or crash. Each gets one message, and leaves nothing behind."""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from gdtui.errors import InputError
from gdtui.scripts.child import Child

ABORT = "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they look at processes and signals")


def descent(before="", inside="pass", after="", steps=1000):
    return (
        f"import os, sys, time\n{before}\nx = 5.0\n"
        f"for i in range({steps}):\n    g = 2 * x\n    {inside}\n    x -= 0.001 * g\n{after}\n"
    )


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = (\n", "line 1: syntax error"),
        ("print 'hello'\n", "Python 2"),
        ("x = 1\n", "no descent was found"),
        (descent("import not_installed"), "line 2 needs the package 'not_installed'.*--python"),
        (descent("input()"), "line 2: it waits for typed input"),
        ("while True:\n try: n = int(input()); break\n except: pass\n", "line 2: it waits for typed input"),
        (descent("sys.exit('no data')"), r"line 2: it calls sys.exit\('no data'\)"),
        (descent(ABORT), r"crashed \(Aborted\)"),
    ],
)
def test_a_script_that_reaches_no_descent(opened, text, message):
    with pytest.raises(InputError, match=message):
        opened(text)


def test_an_endless_loop_before_the_descent(opened):
    with pytest.raises(InputError, match=r"no step of a descent in 1 s.*--wait"):
        opened(descent("while True: pass"), wait=1)


@pytest.mark.parametrize("python", ["no-such-python", shutil.which("true"), shutil.which("echo")])
def test_a_python_that_is_none(gdtui, tmp_path, python):
    (tmp_path / "train.py").write_text(descent())
    done = gdtui("run", "train.py", "--python", python, "-c", "step")
    assert done.returncode == 2
    assert python in done.stderr and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("step", "trouble", "message"),
    [
        (7, "input()", "line 6: it waits for typed input"),
        (7, "sys.exit(3)", "line 6: it calls sys.exit(3)"),
        (7, "os._exit(3)", "ended abruptly, with status 3"),
        (777, ABORT, "crashed (Aborted)"),
        (7, "time.sleep(1000)", "it was at train.py, line 6"),
        (777, "any(False for _ in iter(int, 1))", "it was at train.py, line 6"),
        (201, "sum(range(10**14))", "one call was holding it"),
    ],
)
def test_trouble_in_a_pass_keeps_the_steps_before_it(opened, script, monkeypatch, step, trouble, message):
    losses, lost = [], Child._lost
    monkeypatch.setattr(Child, "_lost", lambda *arguments: losses.append(1) or lost(*arguments))
    debugger = opened(descent(inside=f"if i == {step}: {trouble}"), wait=2)
    stop = script(debugger, "continue")
    assert (stop["stopped"], stop["step"]) == ("exception", step)
    assert message in stop["message"]
    assert script(debugger, "print i")["value"] == step
    assert script(debugger, "back", "phase back", "print i")["value"] == step - 1
    assert len(losses) <= 1  # it is waited for only once


def test_a_crash_between_epochs(opened, script):
    text = "import os\nx = 5.0\nfor e in range(9):\n for i in range(10):\n  x -= 0.01 * x\n if e == 4: os._exit(1)\n"
    stop = script(opened(text), "continue")
    assert (stop["stopped"], stop["step"]) == ("exception", 50)


@pytest.mark.parametrize("after", ["input()", "time.sleep(1000)", "1 / 0"])
def test_what_follows_the_descent_is_no_obstacle(opened, script, after):
    stop = script(opened(descent(after=after)), "continue")
    assert (stop["stopped"], stop["step"]) == ("end", 1000)


def test_a_bare_except_does_not_keep_a_run_going(opened, script):
    debugger = opened("x = 5.0\nwhile True:\n try:\n  for i in range(999):\n   x -= 0.001 * x\n except:\n  pass\n")
    assert script(debugger, "goto 500", "print i", "goto 1", "print i")["value"] == 1


@pytest.mark.parametrize("inside", ["pass", "if i == 300: time.sleep(1000)"])
@pytest.mark.parametrize("command", ["continue", "goto 1000000000"])
def test_a_move_can_be_interrupted(opened, script, inside, command):
    debugger = opened(descent(inside=inside, steps=10**12))
    timer = threading.Timer(0.4, debugger.descent.interrupt.set)
    timer.start()
    stop = script(debugger, command)
    timer.join()
    assert stop["stopped"] == "interrupted" and stop["step"] > 0
    assert script(debugger, "goto 5", "print i")["value"] == 5


def test_an_interruption_does_not_cost_a_slow_script_its_steps(opened, script, monkeypatch):
    debugger = opened(descent(inside="if i == 300: time.sleep(1)"))
    script(debugger, "goto 150")
    monkeypatch.setattr(Child, "__init__", lambda *arguments: pytest.fail("it was started again"))
    timer = threading.Timer(0.2, debugger.descent.interrupt.set)
    timer.start()
    script(debugger, "goto 500")
    timer.join()
    assert script(debugger, "goto 500")["step"] == 500


def test_the_users_files_stay_and_ours_go(gdtui, tmp_path, tmp_path_factory, monkeypatch):
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(temporary))
    files = {"train.py": descent("import beside; open('log', 'w').write('new')", after="os.remove('log')")}
    files |= {"beside.py": "", "log": "old"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert gdtui("run", "train.py", "-c", "continue", "-c", "print i", "-c", "reload").returncode == 0
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
    assert not list(temporary.iterdir())


def test_no_child_outlives_a_debugger_that_is_killed(tmp_path):
    (tmp_path / "train.py").write_text(descent(inside="if i == 300: sum(range(10**14))"))
    command = [sys.executable, "-m", "gdtui", "run", "train.py", "--json", "-c", "print os.getpid()", "-c", "continue"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            time.sleep(0.3)  # for the long call to begin
        finally:
            process.kill()

    def is_running(child):
        try:
            return Path(f"/proc/{child}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    assert len(children) == 2
    eventually(lambda: not any(map(is_running, children)))
