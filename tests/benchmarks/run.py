"""Print each benchmark as a ratio within this run, beside its target. Arguments choose the groups."""

import importlib
import subprocess
import sys

groups = sys.argv[1:] or ["steps", "models", "reading", "screen", "scripts", "check", "pytorch", "advice"]
if len(groups) > 1:
    for group in groups:  # each in its own process, since a child's peak memory starts at its parent's
        subprocess.run([sys.executable, __file__, group], check=True)
else:
    print(f"\n{groups[0]}")
    for what, ratio, target in importlib.import_module(groups[0]).measure():
        print(f"  {what:<82} {ratio:>8,.{0 if ratio >= 100 else 2}f}   {target}", flush=True)
