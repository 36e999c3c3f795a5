"""Random graphs against ONNX Runtime.

For a longer run: RANDOM_SEEDS=100:2000 ./run-tests -k random
"""

import os

import pytest

from harness import Toolchain, check
from random_graph import random_graph

OPTIONS = [
    [],
    [],
    ["--io", "workspace"],
    ["--target", "cortex-m4", "--io", "workspace"],
    ["--target", "rv32imc"],
]
SEEDS = range(*map(int, os.environ.get("RANDOM_SEEDS", "0:30").split(":")))
QUICK = Toolchain(flags="-O0 -DAOTC_LANES=1", sanitize=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    check(
        random_graph(seed),
        options=OPTIONS[seed % len(OPTIONS)],
        toolchain=QUICK,
        rtol=1e-3,
        atol=2e-4,
    )
