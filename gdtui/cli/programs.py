"""The programs behind `gdtui`. Each imports what it needs itself, so that none waits for another's libraries."""

import gc
import importlib
import os
import re
import signal
import sys
import threading
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gdtui import __version__
from gdtui.cli.check import check
from gdtui.cli.console import Console
from gdtui.cli.options import ASCII, JSON, LESSON, SETUP, options
from gdtui.debugger.origin import is_script
from gdtui.errors import InputError, quote

if TYPE_CHECKING:
    from gdtui.debugger.debugger import Debugger
    from gdtui.debugger.saved.autosave import Autosave
    from gdtui.lessons.player import Player


def _opened(console: Console, setup: dict[str, Any]) -> "tuple[Debugger, Player | None]":
    from gdtui.debugger.debugger import Debugger

    if name := setup.pop("lesson", None):
        page = setup.pop("page", None)
        if any(setup.values()):
            raise InputError("a lesson sets its own scenes, so it takes no SOURCE or SETUP")
        from gdtui.lessons.lesson import BUILT_IN, read_lesson
        from gdtui.lessons.player import Player

        player = Player(read_lesson(name))
        if name not in BUILT_IN:
            player.rehearse()
        if page:
            player.debugger.execute(f"page {page}")
        return player.debugger, player
    has_script = is_script(setup.get("source") or "")
    if has_script:
        console.progress("Running the script up to its descent; Ctrl-C stops.")
    with nullcontext() if has_script else console.waiting():
        debugger = Debugger(progress=console.loading, arguments=tuple(click.get_current_context().obj), **setup)
    console.progress("")
    return debugger, None


def _keep(autosave: "Autosave", console: Console) -> None:
    for name in ("SIGHUP", "SIGTERM", "SIGINT"):  # a hang-up often comes twice, and must not cut the saving short
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    with suppress(OSError):  # after a hang-up there is nowhere to write
        try:
            path = autosave.close()
        except InputError as error:
            console.error(error)
            return
        if autosave.displaced:
            console.note(f"The state folder cannot be written, so your work is kept in {path}")
        if path and sys.stderr.isatty():
            console.note("Your work is kept: 'gdtui --resume' brings it back.")


def _full_screen(plain: bool, setup: dict[str, Any]) -> int:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        if setup.get("source") != "-":
            _opened(Console(plain), dict(setup))  # a mistake in the options is the more useful thing to hear
        instead = "gdtui lesson NAME --print' or 'gdtui run --lesson NAME" if setup.get("lesson") else "gdtui run"
        raise InputError(f"the screen needs a terminal; without one, use '{instead}'")
    if setup.get("source") == "-":
        raise InputError("the screen needs standard input for its keys; for a pipe, use 'gdtui run -'")
    if is_script(setup.get("source") or ""):  # Textual loads while the script makes its way to its loop
        threading.Thread(target=importlib.import_module, args=("textual.app",), daemon=True).start()
    console, has_page = Console(plain), bool(setup.get("page"))
    debugger, player = _opened(console, setup)
    if player:
        player.remember_progress(resume=not has_page)
    from gdtui.debugger.saved.autosave import Autosave
    from gdtui.tui import DebuggerApp

    autosave = None if player else Autosave(debugger.workspace)

    def keep() -> None:
        if autosave:
            _keep(autosave, console)
        elif player and 1 < player.number < len(player.lesson.pages):
            console.note(f"To go on: gdtui lesson {player.lesson.name}. Add --page 1 to start again.")

    app = DebuggerApp(debugger, plain, player, hang_up=keep)
    sys.setswitchinterval(0.001)  # so that keys get their turn soon while numba or scikit-learn loads
    gc.freeze()
    gc.enable()
    try:
        app.run()
    finally:
        keep()
    return app.return_code or 0


@click.command("gdtui")
@click.version_option(__version__, message="gdtui %(version)s")
@options(*SETUP, ASCII)
def debug(plain: bool, **setup: Any) -> int:
    """Step through gradient descent, forward and back.

    \b
      gdtui [SOURCE]            the full-screen debugger; press ? for the keys
      gdtui train.py [-- ARGS]  step through your own script or notebook (this runs it)
      gdtui run [SOURCE]        the same commands, without the screen
      gdtui screen [SOURCE]     print the screen after some keys
      gdtui check FILE...       name the mistakes in your own scripts (this runs them)
      gdtui lesson [NAME]       a guided lesson

    SOURCE is a table (such as CSV, .xlsx, Parquet or JSON), a saved .gdtui file, or a built-in example:
    rent (the default), rent4, line, far-start, diabetes, cancer, iris, wave, moons, spiral,
    double-well, himmelblau, rosenbrock, saddle or xor.
    """
    return _full_screen(plain, setup)


@click.command()
@click.option("-c", "--command", "commands", metavar="COMMAND", multiple=True, help="Run this; may be repeated.")
@click.option("--script", metavar="FILE", help="Run the commands in this file, one on each line.")
@options(JSON, *SETUP, ASCII, LESSON)
def run(commands: tuple[str, ...], script: str | None, as_json: bool, plain: bool, **setup: Any) -> int:
    """Run commands without the screen. With none given, read them from a prompt or a pipe.

    \b
      gdtui run my.csv --scale -c continue -c compare
      gdtui run -c help

    SOURCE can be - for a table on standard input. The exit status is 0 for success, 1 for a
    failed assert, and 2 for bad input.
    """
    from gdtui.cli.prompt import Prompt
    from gdtui.debugger.saved.autosave import Autosave

    lines = [("", line) for line in commands]
    if script:
        try:
            text = Path(script).read_text(encoding="utf-8-sig")
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot read the script {quote(script)}: {getattr(error, 'strerror', 'it is not UTF-8')}"
            ) from None
        lines += [(f"{script}, line {k}: ", line) for k, line in enumerate(text.splitlines(), 1) if line.strip()]
    elif not lines and setup["source"] == "-":
        lines = [("", "state")]
    console = Console(plain)
    debugger, player = _opened(console, setup)
    gc.enable()
    autosave = None if player else Autosave(debugger.workspace)
    if not player:
        for note in (*debugger.workspace.origin.notes, *debugger.workspace.warnings):
            console.note(note)
    prompt, typed = Prompt(debugger, console, as_json), not (lines or script) and sys.stdin.isatty()
    if player:  # commands from a file must find the same page every time
        player.remember_progress(resume=typed)
    if typed:
        console.note("Type 'help' for the commands. An empty line repeats the last move.")
    if player or typed:
        prompt.show(player.reply() if player else debugger.execute("state"))
    can_be_repeated = False
    try:
        status = prompt.batch(lines) if lines or script else prompt.converse(typed)
        can_be_repeated = not (typed or prompt.signal)
        return status
    finally:
        if autosave and can_be_repeated:
            autosave.discard()
        elif autosave:
            _keep(autosave, console)


@click.command()
@click.option("--keys", default="", metavar='"s s z"', help="Keys, by character or name. Other words are typed.")
@click.option("--size", default="80x24", metavar="80x24", help="Columns and rows.")
@click.option("--svg", metavar="FILE", help="Also write the screen as a picture.")
@options(*SETUP, ASCII, LESSON)
def screen(keys: str, size: str, svg: str | None, plain: bool, **setup: Any) -> int:
    """Press keys in the real app, without a terminal, and print its screen."""
    from gdtui.debugger import files
    from gdtui.tui import DebuggerApp, headless
    from gdtui.views import picture

    if not (match := re.fullmatch(r"([1-9]\d{0,2})[xX]([1-9]\d{0,2})", size)):
        raise InputError(f"the size must be columns and rows below 1000, such as 80x24, not {quote(size)}")
    console = Console(plain)
    debugger, player = _opened(console, setup)
    gc.enable()
    app = DebuggerApp(debugger, plain, player)
    lines = headless.press(app, keys.split(), (int(match[1]), int(match[2])))
    if svg:
        files.write(
            debugger.workspace, {Path(svg): picture.svg(lines, int(match[1])).encode()}, force=picture.is_ours(svg)
        )
    print(headless.text_of(lines), flush=True)
    return 0


def _lessons() -> list[str]:
    from gdtui.lessons.lesson import BUILT_IN, read_lesson
    from gdtui.lessons.progress import bookmark

    lines, unfinished, has_begun = ["Lessons, best taken in order:", ""], [], False
    for number, each in enumerate(map(read_lesson, BUILT_IN), 1):
        kept = bookmark(each)
        where = f"page {kept.page} of {len(each.pages)}" if kept.page > 1 else ""
        mark = "done" if kept.is_done else where
        has_begun = has_begun or bool(mark)
        lines.append(f"{number:>3}. {each.name:<15} {f'[{mark}] ' if mark else ''}{each.about}")
        if not kept.is_done:
            unfinished.append(each.name)
    if not unfinished:
        return [*lines, "", "You have done them all."]
    return [*lines, "", f"{'Go on' if has_begun else 'Start'} with: gdtui lesson {unfinished[0]}"]


@click.command()
@click.argument("name", required=False)
@click.option("--page", metavar="N", help="Start at this page, and not where you left off.")
@click.option("--print", "printed", is_flag=True, help="Write the whole lesson as text, for a handout.")
@ASCII
def lesson(name: str | None, page: str | None, printed: bool, plain: bool) -> int:
    """Learn gradient descent inside the debugger. NAME is a lesson or a lesson file; without it, list them."""
    from gdtui.lessons.lesson import BUILT_IN

    console = Console(plain)
    if name is None:
        console.out(_lessons())
        return 0
    name = {str(k): each for k, each in enumerate(BUILT_IN, 1)}.get(name, name)
    if not printed:
        return _full_screen(plain, {"lesson": name, "page": page})
    from gdtui.views.lesson_page import handout

    gc.enable()
    player = _opened(console, {"lesson": name})[1]
    assert player is not None
    console.out(handout(player))
    return 0


PROGRAMS = {program.name: program for program in (run, screen, check, lesson)}
