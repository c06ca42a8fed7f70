"""The .gdtui file, which docs/files.md describes, and the autosave."""

SUFFIX = ".gdtui"


def is_saved(name: str) -> bool:
    return name.lower().endswith(SUFFIX)
