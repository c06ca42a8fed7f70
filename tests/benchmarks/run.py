"""Print each benchmark as a ratio within this run, beside its target. Arguments choose the groups."""

import importlib
import sys

for group in sys.argv[1:] or ("steps", "reading", "screen"):
    print(f"\n{group}")
    for what, ratio, target in importlib.import_module(group).measure():
        print(f"  {what:<82} {ratio:>8,.{0 if ratio >= 100 else 2}f}   {target}", flush=True)
