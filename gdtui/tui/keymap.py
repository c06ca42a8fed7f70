"""What each key does. Help, the screen's last line and the docs all come from here."""

from dataclasses import dataclass

SPARE = ("=", "ctrl+c", "ctrl+q")  # these work too, but are not listed


@dataclass(frozen=True)
class Key:
    keys: tuple[str, ...]  # characters, or Textual's names
    command: str  # one that ends in a space is offered on the command line, to be finished
    about: str
    hint: str = ""  # for the last line

    @property
    def shown(self) -> str:
        return " ".join(
            key if len(key) == 1 else key.title().replace("Escape", "Esc") for key in self.keys if key not in SPARE
        )


KEYS = (
    Key(("s", "right"), "step", "one step", "step"),
    Key(("S", "left"), "back", "one step back", "back"),
    Key(("space",), "play", "run and watch, or pause", "run"),
    Key(("r",), "reset", "start again as a new run", "reset"),
    Key(("+", "="), "alpha up", "alpha up, along 1, 2, 5", "alpha"),
    Key(("-",), "alpha down", "alpha down"),
    Key(("z",), "scale", "scaling on or off", "scale"),
    Key(("w",), "why", "why it is slow or explodes", "why"),
    Key(("v",), "view", "next view", "view"),
    Key(("c",), "continue", "full speed to next stop", "continue"),
    Key(("C",), "reverse", "back to last breakpoint"),
    Key(("m",), "setup", "optimizer, cost, model", "setup"),
    Key(("o",), "open", "open data, choose columns", "open"),
    Key(("i",), "phase", "one phase of a step", "inside"),
    Key(("I",), "phase back", "one phase back"),
    Key(("n",), "epoch", "one epoch"),
    Key(("N",), "epoch back", "one epoch back"),
    Key((">",), "pace faster", "faster"),
    Key(("<",), "pace slower", "slower"),
    Key(("a",), "alpha ", "type an alpha"),
    Key(("g",), "goto ", "go to a step"),
    Key(("b",), "break ", "add a breakpoint", "break"),
    Key(("f",), "fix", "apply the best fix"),
    Key(("R",), "runs", "list the runs, and switch"),
    Key(("up",), "choose previous", "previous parameter"),
    Key(("down",), "choose next", "next parameter"),
    Key(("p",), "choose other", "contours' other parameter"),
    Key(("d",), "along", "bowl along the step, or not"),
    Key(("x",), "axes", "linear or log axes"),
    Key(("t",), "theme", "dark or light theme"),
    Key((":",), " ", "the command line", "command"),
    Key(("escape", "ctrl+c"), "stop", "stop a running descent"),
    Key(("ctrl+z",), "", "to the shell; fg returns"),
    Key(("?",), "help", "help", "help"),
    Key(("q", "ctrl+q"), "quit", "quit, keeping the work", "quit"),
)
HISTORY_KEYS = (
    Key(("up",), "scroll -1", "previous row"),
    Key(("down",), "scroll 1", "next row"),
    Key(("pageup",), "scroll -10", "ten rows up"),
    Key(("pagedown",), "scroll 10", "ten rows down"),
    Key(("home",), "scroll -100000", "first row"),
    Key(("end",), "scroll 100000", "last row"),
    Key(("enter",), "goto chosen", "go to that step"),
)
LAYER_KEYS = (
    Key(("enter",), "layer", "open or close the layer"),
    Key(("pageup",), "layer previous", "open the previous layer"),
    Key(("pagedown",), "layer next", "open the next layer"),
)
LESSON_KEYS = (
    Key(("enter", "]"), "next", "next page"),
    Key(("[",), "previous", "previous page"),
    Key(("l",), "page", "back to this page's scene", "scene"),
    Key(("tab",), "solve", "show the model answer"),
    Key(("pageup",), "text -5", "scroll the page up"),
    Key(("pagedown",), "text 5", "scroll the page down"),
    *(Key((digit,), f"answer {digit}", "") for digit in "123456789"),
)


def hints(lesson: bool = False) -> list[tuple[str, str]]:
    keys = (*LESSON_KEYS, *KEYS) if lesson else KEYS
    return [("+/-" if key.keys[0] == "+" else key.keys[0], key.hint) for key in keys if key.hint]
