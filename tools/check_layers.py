"""Fails if the folders of the source include each other in a cycle, or against the layering."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ("kernels", "engine", "app", "python")
FEATURES = {"arithmetic", "compare", "evolve", "explain", "profile", "train", "verify"}


def includes_by_folder() -> dict[Path, dict[Path, str]]:
    """For each folder, the others that it includes, each with one file that does."""
    found: dict[Path, dict[Path, str]] = {}
    for layer in LAYERS:
        for file in sorted((ROOT / layer).rglob("*")):
            if file.suffix not in (".cpp", ".hpp", ".cu", ".cuh"):
                continue
            source = file.relative_to(ROOT)
            for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
                if Path(name).parts[0] in LAYERS and Path(name).parent != source.parent:
                    others = found.setdefault(source.parent, {})
                    others[Path(name).parent] = f"{source} includes {name}"
    return found


def broken_rule(user: Path, used: Path) -> str | None:
    ours, theirs = (*user.parts, "", ""), (*used.parts, "", "")
    if LAYERS.index(ours[0]) < LAYERS.index(theirs[0]):
        return "a lower layer may not include a higher one"
    if ours[0] == theirs[0] == "engine" and len({ours[1], theirs[1]} & FEATURES) == 2:
        return "one feature may not include another"
    if ours[:2] == ("app", "cli") and theirs[0] == "app" and theirs[1] != "cli":
        return "the command line needs nothing of the window"
    if ours[0] == "python" and theirs[0] == "app":
        return "the bindings use only the engine"
    is_view = ours[:2] == ("app", "views") and ours[2] != ""
    if is_view and theirs[0] == "app" and theirs[1] not in ("core", "widgets"):
        return "a view may reach only app/core and app/widgets"
    return None


def main() -> int:
    includes = includes_by_folder()
    faults = [
        f"{example}: {rule}"
        for user, others in includes.items()
        for used, example in others.items()
        if (rule := broken_rule(user, used))
    ]
    try:
        TopologicalSorter(includes).prepare()
    except CycleError as error:
        cycle = error.args[1]
        faults.append("these folders form a cycle:")
        faults += [f"  {includes[user][used]}" for used, user in pairwise(cycle)]
    print("\n".join(faults) or f"{len(includes)} folders, in layers with no cycle")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
