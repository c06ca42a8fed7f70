import json
import subprocess
import sys
from unittest.mock import Mock

import pytest

from gdtui import Debugger, __version__
from gdtui.cli.prompt import complete_with_tab


def test_version_and_help(gdtui):
    assert gdtui("--version").stdout == f"gdtui {__version__}\n"
    assert all(part in " ".join(gdtui("--help").stdout.split()) for part in ("gdtui run", "--alpha", "runs your code"))


def test_json_is_one_strict_line_for_each_command(gdtui):
    result = gdtui("run", "--alpha", "1e9", "--json", "-c", "step 99", "-c", "print 1/0", "-c", "why", "-c", "history")
    lines = [json.loads(line, parse_constant=pytest.fail) for line in result.stdout.splitlines()]
    assert (result.returncode, len(lines), lines[0]["status"], lines[1]["value"]) == (0, 4, "exploded", None)


def test_tables_for_people(gdtui, snapshot):
    assert gdtui("run", "line", "-c", "step 2", "-c", "history", "-c", "bowl 0 3 4", "-c", "why").stdout == snapshot


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "use 'gdtui run'"),
        (["run", "--alpah", "1"], "unknown option '--alpah'; did you mean '--alpha'?"),
        (["run", "--alpha", "-1"], "alpha must be a number above 0"),
        (["run", "--alpha"], "requires an argument"),
        (["run", "-y", "narx"], "did you mean 'narx_usd'?"),
        (["run", "-c", "stpe"], "did you mean 'step'?"),
        (["run", "--script", "absent"], "cannot read the script"),
        (["run", "--resume"], "no work to resume"),
        (["run", "rent", "--formula", "w"], "cannot be used with 'rent'"),
        (["screen", "--size", "big"], "such as 80x24"),
        (["lesson", "bwol"], "did you mean 'bowl'?"),
        (["lesson", "bowl"], "--print"),
    ],
)
def test_bad_input_gets_one_line(gdtui, arguments, message):
    result = gdtui(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_a_script_stops_at_a_failed_assert_or_a_mistake(gdtui, tmp_path):
    (tmp_path / "a").write_text("# two steps\n\nstep 2\nassert step == 3\nstep\n")
    (tmp_path / "b").write_text("step\nalpha x\n")
    failed, wrong = gdtui("run", "--json", "--script", "a"), gdtui("run", "--script", "b")
    assert (failed.returncode, len(failed.stdout.splitlines()), "step is 2" in failed.stderr) == (1, 2, True)
    assert (wrong.returncode, "b, line 2: " in wrong.stderr) == (2, True)


def test_commands_from_a_pipe_go_on_after_a_mistake(gdtui):
    result = gdtui("run", "--json", stdin="step 2\nalpha -1\n\n")
    assert ([json.loads(line)["step"] for line in result.stdout.splitlines()], result.returncode) == ([2, 4], 2)


def test_a_table_from_a_pipe(gdtui):
    result = gdtui("run", "-", "--json", "-c", "continue", stdin="x;y\n1;3\n2;5\n?;1\n4;9\n")
    state = json.loads(result.stdout)
    assert (state["w"], state["rows_dropped"], "1 row" in result.stderr) == ([pytest.approx(2)], 1, True)


def test_a_pipe_that_closes_early():
    command = [sys.executable, "-m", "gdtui", "run", "-c", "step 9000", "-c", "history all"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_screen_prints_text_and_a_picture(gdtui, tmp_path):
    result = gdtui("screen", "line", "--keys", "s s", "--size", "90x30", "--svg", "a.svg")
    assert (len(result.stdout.splitlines()), "step 2" in result.stdout) == (30, True)
    assert "Parameters" in (tmp_path / "a.svg").read_text()
    assert gdtui("screen", "--svg", "a.svg").returncode == 0
    (tmp_path / "b.svg").write_text("<svg/>")
    assert (gdtui("screen", "--svg", "b.svg").returncode, (tmp_path / "b.svg").read_text()) == (2, "<svg/>")


def test_lessons_are_listed_and_run_at_the_prompt(gdtui):
    assert "7. beyond" in gdtui("lesson").stdout
    assert "Right. " in gdtui("run", "--lesson", "descent", stdin="next\nanswer 2\n").stdout


@pytest.mark.parametrize(("library", "binding"), [("libedit", "bind ^I rl_complete"), ("GNU", "tab: complete")])
def test_tab_is_bound_in_each_line_editors_own_words(monkeypatch, library, binding):
    readline = Mock(__doc__=f"Importing this module enables command line editing using {library} readline.")
    monkeypatch.setitem(sys.modules, "readline", readline)
    complete_with_tab(Debugger("line"))
    readline.parse_and_bind.assert_called_once_with(binding)
    complete = readline.set_completer.call_args.args[0]
    assert [complete("sw", index) for index in range(3)] == ["sweep", "switch", None]


def test_commands_that_can_be_run_again_leave_nothing_to_resume(gdtui):
    assert gdtui("run", "-c", "step 3").returncode == 0
    assert "no work to resume" in gdtui("run", "--resume").stderr
