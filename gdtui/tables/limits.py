"""How large a table may be."""

from gdtui.errors import InputError

ROWS = 50_000_000
COLUMNS = 10_000  # in the file, used or not
FEATURES = 2_000
VALUES = 500_000_000  # rows times used columns: 4 GB in memory
LEVELS = 500  # different values in a text column
LINE = 1_000_000  # characters
PIPE = 2_000_000_000  # bytes
UNPACKED = 2_000_000_000  # bytes
WHOLE_TEXT = 200_000_000  # characters of JSON or ARFF, which take many times that in memory


def check(count: float, limit: int, what: str, advice: str) -> None:
    """Refuse a table that has more than `limit` of `what`."""
    if count > limit:
        raise InputError(f"more than the limit of {limit:,} {what}; {advice}")


def check_columns(count: int) -> None:
    check(count, COLUMNS, "columns", "is each row one example?")


def check_unpacked(size: float) -> None:
    check(size, UNPACKED, "bytes after unpacking", "use a sample, or a plain CSV file")


def forecast(count: int, done: float) -> float:
    """The least that a count will reach by the end of a file, of which the share `done` has been read."""
    if not done:
        return count
    return max(count, count / done / 1.2)  # with a margin, since later rows may be longer
