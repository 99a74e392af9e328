"""Checks that includes follow the layers and form no circle. x.c and x.h are one module."""
import graphlib
import os
import re
import sys
from pathlib import Path

# What each folder may include, beside its own files. The longest folder that fits a file counts.
AGENT = ["proto", "agent/include", "agent/registry", "agent/server"]
VIEWER = ["proto", "base", "tui/base", "tui/model", "tui/query"]
LAYERS: dict[str, list[str]] = {
    "proto": [],
    "base": ["proto"],
    "agent/include": [],
    "agent/registry": AGENT[:2],
    "agent/server": AGENT[:3],
    "agent/lifecycle": AGENT,
    "agent/examples": ["agent/include"],
    "agent/probe": [*AGENT, "base"],
    "agent/adapters/common": ["agent/include"],
    "agent/adapters/common/javascript": ["agent/include", "agent/adapters/common", "base"],
    "agent/adapters/*": ["agent/include", "agent/adapters/common", "agent/probe", *VIEWER[:2]],
    "tui/base": VIEWER[:2],
    "tui/model": VIEWER[:3],
    "tui/query": VIEWER[:4],
    "tui/sources": VIEWER[:4],
    "tui/reports": VIEWER,
    "tui/screen": [*VIEWER, "tui/sources"],
    "tui": VIEWER[:2],
}


def is_within(module: str, folder: str) -> bool:
    return f"{module}/".startswith(f"{folder}/")


def allowed_for(module: str) -> list[str]:
    for folder in sorted(LAYERS, key=len, reverse=True):
        own = folder.replace("*", "/".join(module.split("/")[2:3]))
        if is_within(module, own):
            return [own, *LAYERS[folder]]
    return []


def included_by(path: Path) -> set[str]:
    """The modules that a file includes by quotes, wherever the compiler finds them."""
    modules = set()
    for name in re.findall(r'^\s*#\s*include "(.*)"', path.read_text(), re.M):
        places = [path.parent / name, Path("agent/include", name), Path(name)]
        found = next((place for place in places if place.exists()), places[-1])
        modules.add(os.path.splitext(os.path.normpath(found))[0])
    return modules


def problems(paths: list[Path]) -> list[str]:
    graph: dict[str, set[str]] = {}
    for path in paths:
        module = str(path.with_suffix(""))
        graph.setdefault(module, set()).update(included_by(path) - {module})
    found = [f"{module} includes {other}, which is not in a layer below it"
             for module, others in sorted(graph.items()) for other in sorted(others)
             if not any(is_within(other, folder) for folder in allowed_for(module))]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append("a circle of includes: " + " -> ".join(reversed(error.args[1])))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems([Path(name) for name in sys.argv[1:]])) or 0)
