"""Checks the shape of the source tree: which folder includes which, and who knows an op by its name."""

import graphlib
import re
import sys
from pathlib import Path

LAYERS = ["kernels", "engine", "ui", "app"]
MOST_NAME_COMPARISONS = 10

INCLUDE = re.compile(r'^#include "(\w+/[^"]+)"', re.MULTILINE)
OP_NAME = r"\bop(?:\(\))?(?:(?:\.|->)name)?"
NAME_COMPARISON = re.compile(rf'{OP_NAME}\s*[!=]=\s*"|"\s*[!=]=\s*\S*{OP_NAME}\b|{OP_NAME}\.(?:starts|ends)_with\('
                             r'|", &Step::op\b')

Sources = dict[Path, str]


def include_problems(sources: Sources) -> list[str]:
    problems = []
    evidence: dict[Path, dict[Path, str]] = {}
    for path, text in sources.items():
        for included in map(Path, INCLUDE.findall(text)):
            line = f"{path} includes {included}"
            if included.parts[0] not in LAYERS[:LAYERS.index(path.parts[0]) + 1]:
                problems.append(f"{line}, which is in a higher layer")
            elif included.parent != path.parent:
                evidence.setdefault(path.parent, {}).setdefault(included.parent, line)
    try:
        graphlib.TopologicalSorter(evidence).prepare()
    except graphlib.CycleError as error:
        cycle: list[Path] = error.args[1]
        links = [evidence[user][used] for used, user in zip(cycle, cycle[1:])]
        problems.append("These folders include each other:\n  " + "\n  ".join(links))
    return problems


def name_problems(sources: Sources) -> list[str]:
    lines = [f"{path}:{number}: {line.strip()}"
             for path, text in sources.items() if path.parts[:2] != ("engine", "ops")
             for number, line in enumerate(text.splitlines(), 1) if NAME_COMPARISON.search(line)]
    if len(lines) <= MOST_NAME_COMPARISONS:
        return []
    return [f"{len(lines)} lines compare an op's name, over the limit of {MOST_NAME_COMPARISONS}. "
            "Let the op declare what is asked:\n  " + "\n  ".join(lines)]


def main() -> int:
    root = Path(__file__).parents[2]
    sources = {path.relative_to(root): path.read_text(encoding="utf-8")
               for layer in LAYERS for path in sorted((root / layer).rglob("*")) if path.suffix in (".h", ".cpp")}
    problems = include_problems(sources) + name_problems(sources)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
