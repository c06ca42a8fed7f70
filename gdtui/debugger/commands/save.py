"""Commands that write files."""

import os
from pathlib import Path

from gdtui.debugger import files
from gdtui.debugger.commands.inspect import history
from gdtui.debugger.commands.registry import Reply, command, unquoted
from gdtui.debugger.saved import SUFFIX, is_saved
from gdtui.debugger.workspace import Workspace
from gdtui.engine.interrupt import patiently
from gdtui.engine.parameters import LISTED
from gdtui.errors import InputError, printable, quote, unknown


def _destination(text: str) -> tuple[Path, bool]:
    name = unquoted(text.removeprefix("--force ").removesuffix(" --force"))
    path = Path(os.path.expanduser(name))
    if not path.name or name == "--force" or not name.isprintable():
        raise InputError(f"{quote(name)} is not a file's name")
    return path, text.startswith("--force ") or text.endswith(" --force")


@command("Keep", "save FILE [--force]")
def save(workspace: Workspace, text: str) -> Reply:
    """Save the runs, breakpoints and watches as FILE.gdtui, which 'gdtui FILE.gdtui' opens."""
    from gdtui.debugger.saved import writing

    path, force = _destination(text)
    path = path if is_saved(path.name) else path.with_name(path.name + SUFFIX)
    files.write(workspace, {path: patiently(writing.encode, writing.snapshot(workspace))}, force)
    return Reply("message", {"file": str(path)}, f"Saved {quote(path)}.")


@command("Keep", "export FILE [--force]")
def export(workspace: Workspace, text: str) -> Reply:
    """Write the history (.csv, .json), the screen (.svg), or a NumPy script of the run (.py)."""
    path, force = _destination(text)
    kind, contents, thinned = path.suffix.lower(), {}, False
    if kind in (".csv", ".json"):
        past = history(workspace, "all").plain
        thinned, features = past["thinned"], _weight_names(workspace)
        document = {"features": features, "thinned": thinned, "history": past["history"]}
        text = _csv(workspace, past["history"], thinned) if kind == ".csv" else Reply("", document).json() + "\n"
        contents[path] = text.encode()
    elif kind == ".svg" and workspace.picture:
        contents[path] = workspace.picture().encode()
    elif kind == ".py" and workspace.origin.script:
        raise InputError(
            f"this run comes from {quote(workspace.origin.name)}, which is its script already; "
            "'export history.csv' writes its steps"
        )
    elif kind == ".py":
        from gdtui.debugger.numpy_script import script

        source, table = script(workspace.descent.run)
        contents = {path: source.encode()} | ({path.with_suffix(".npy"): table} if table else {})
    else:
        kinds = [".csv", ".json", ".py", ".svg"] if workspace.picture else [".csv", ".json", ".py"]
        raise unknown("kind of file", kind or path.name, kinds)
    files.write(workspace, contents, force)
    message = f"Wrote {' and '.join(map(quote, contents))}."
    if thinned:
        message += " The history is thinned: it holds only some of the steps."
    if kind in (".csv", ".json") and (size := workspace.descent.model.size) > LISTED:
        message += f" It has the first {LISTED:,} of the {size:,} parameters."
    return Reply("message", {"file": str(path), "thinned": thinned}, message)


def _csv(workspace: Workspace, rows: list[dict[str, object]], thinned: bool) -> str:
    import csv
    import io

    # A name follows its symbol, so that no cell starts with users' text, which a spreadsheet might run.
    symbols = workspace.descent.model.parameters.symbols
    names = {symbol: name for symbol, name in zip(symbols, workspace.features, strict=False) if name != symbol}
    if thinned:
        rows = [row | {"thinned": True} for row in rows]
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    titles = [printable(f"{column} {names[column]}" if column in names else column) for column in rows[0]]
    writer.writerow(title if title[:1].isalpha() or title[:1] == "_" else f"'{title}" for title in titles)
    writer.writerows(row.values() for row in rows)
    return text.getvalue()


def _weight_names(workspace: Workspace) -> tuple[str, ...]:
    parameters = workspace.descent.model.parameters
    return workspace.features or parameters.symbols[: parameters.weights]
