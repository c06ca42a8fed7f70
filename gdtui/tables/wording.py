"""Wording that the notes and the refusals share."""

from collections.abc import Sequence

from gdtui.errors import printable

NOT_A_TABLE = "this is not a table; save it as CSV, .xlsx or Parquet"


def listed(items: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(map(printable, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
