"""Runs a range of seeds, or shrinks one. scripts/random-graphs starts it."""

import argparse
import os
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from harness import scratch

from .case import graphs_in, to_text
from .evaluate import rejected
from .generate import family_of, generate
from .shrink import shrink
from .trial import CHAIN_OF_ROWS, Trial, outcome_of

# What the generated code shows that a graph has reached.
LANDMARKS = {
    "float tiles": r"window_tile",
    "Winograd": r"winograd",
    "int8 tiles": r"_dot_\dx\d|depthwise_(row|pixel)",
    "chains of rows": CHAIN_OF_ROWS,
    "threads": r"ON_THREADS",
}


def _census(case, trial):
    nodes = [node for graph in graphs_in(case.model.graph) for node in graph.node]
    reached = [name for name, pattern in LANDMARKS.items() if re.search(pattern, trial.source)]
    reached += ["CUDA"] * ("--cuda" in case.settings.options)
    return Counter([*reached, *["boards"] * trial.ran_on_board, *["nodes"] * len(nodes)])


def _brief(failure):
    """Without the compiler's command, which the settings imply."""
    return re.sub(r"\A.* -std=c99 .*\n(In file.*\n)?", "", str(failure))[:700]


def _case_of(seed, build):
    case = generate(seed)
    return replace(case, settings=replace(case.settings, build=build)) if build else case


def campaign(seeds, build, most_failures):
    """Returns how many seeds failed."""
    census, failures, closest = Counter(), 0, (0.0, None)
    for count, seed in enumerate(seeds, 1):
        case = _case_of(seed, build)
        outcome = outcome_of(case)
        if isinstance(outcome, Trial):
            census += _census(case, outcome)
            closest = max(closest, (outcome.closest_call, seed), key=lambda call: call[0])
        else:
            failures += 1
            print(
                f"seed {seed} ({family_of(seed).name}) failed: {case.settings}\n{_brief(outcome)}\n"
            )
        if count % 500 == 0:
            print(f"{count} graphs, {failures} failed")
        if failures == most_failures:
            break
    seconds = sum(os.times()[:4])
    print(f"{count} graphs, {failures} failed, {seconds / count:.3f} s of CPU time for each")
    print(", ".join(f"{name}: {number}" for name, number in sorted(census.items())))
    print("ONNX Runtime rejected:", ", ".join(f"{n} {name}" for name, n in rejected.most_common()))
    print(f"The closest call took {closest[0]:.2f} of its tolerance, at seed {closest[1]}")
    return failures


def print_shrunk(seed, build):
    case = _case_of(seed, build)
    if isinstance(outcome_of(case), Trial):
        sys.exit(f"seed {seed} passes")
    case = shrink(case)
    print(_brief(outcome_of(case)), file=sys.stderr)
    print(to_text(case, "Say here what went wrong."), end="")


def _seed_range(text):
    seeds = range(*map(int, text.split(":")))
    if not seeds:
        raise ValueError(text)
    return seeds


def main():
    parser = argparse.ArgumentParser("scripts/random-graphs", description=__doc__)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("seeds", nargs="?", type=_seed_range, metavar="FIRST:END[:STEP]")
    task.add_argument("--shrink", type=int, metavar="SEED", help="print it as a small test")
    parser.add_argument("--build", help="a compiler and its flags for every seed: 'gcc -Os'")
    parser.add_argument("--most-failures", type=int, default=10, help="stop after so many")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(prefix="aotc-random-") as folder:
        scratch.run_folder = Path(folder)
        if arguments.seeds:
            sys.exit(campaign(arguments.seeds, arguments.build, arguments.most_failures) > 0)
        print_shrunk(arguments.shrink, arguments.build)


main()
