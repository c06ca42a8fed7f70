"""How large a table may be."""

from gdtui.errors import InputError

ROWS = 50_000_000
COLUMNS = 10_000  # in the file, used or not
FEATURES = 2_000
VALUES = 500_000_000  # rows times used columns: 4 GB in memory
LEVELS = 500  # different values in a text column
LINE = 1_000_000  # characters
PIPE = 2_000_000_000  # bytes


def check(count: float, limit: int, what: str, advice: str) -> None:
    """Refuse a table that has more than `limit` of `what`."""
    if count > limit:
        raise InputError(f"more than the limit of {limit:,} {what}; {advice}")
