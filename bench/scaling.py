"""Measures how aotc's time and memory grow with a graph, and prints a Markdown table.

Exits with 1 if the larger graph takes 20 s, or over 15 times the time or memory of the smaller.
Times are CPU times, and the least of several runs counts.
"""

import argparse
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

AOTC = os.environ.get("AOTC", str(Path(__file__).resolve().parents[1] / "build" / "aotc"))
MOST_SECONDS, MOST_GROWTH = 20, 15
WIDTH = 8


class Builder:
    def __init__(self) -> None:
        self.graph = onnx.GraphProto(name="main")
        self.random = np.random.default_rng(0)

    def __len__(self) -> int:
        return len(self.graph.node)

    def input(self, *shape: int | str, dtype: int = TensorProto.FLOAT) -> str:
        name = f"x{len(self.graph.input)}"
        self.graph.input.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def constant(self, value: np.typing.ArrayLike) -> str:
        name = f"w{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weight(self, *shape: int) -> str:
        return self.constant(self.random.standard_normal(shape, dtype=np.float32))

    def add(
        self, op_type: str, *inputs: str, **attributes: list[int] | int | onnx.GraphProto
    ) -> str:
        name = f"t{len(self)}"
        node = self.graph.node.add(op_type=op_type, input=inputs, output=[name])
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        return name


def chain(b: Builder, nodes: int) -> list[str]:
    x = b.input(1, WIDTH)
    while len(b) < nodes:
        x = b.add(["Tanh", "Neg", "Sigmoid"][len(b) % 3], x)
    return [x]


def views(b: Builder, nodes: int) -> list[str]:
    x, shape = b.input(2, 3, 4), b.constant([2, 3, 4])
    while len(b) < nodes:
        x = b.add("Reshape", b.add("Transpose", x, perm=[2, 0, 1]), shape)
    return [x]


def constants(b: Builder, nodes: int) -> list[str]:
    w = b.weight(WIDTH)
    while len(b) < nodes - 1:
        w = b.add("Add", w, b.weight(WIDTH))
    return [b.add("Mul", b.input(1, WIDTH), w)]


def dense(b: Builder, nodes: int) -> list[str]:
    x = b.input(1, WIDTH)
    while len(b) < nodes:
        x = b.add("Relu", b.add("Add", b.add("MatMul", x, b.weight(WIDTH, WIDTH)), b.weight(WIDTH)))
    return [x]


def residual(b: Builder, nodes: int) -> list[str]:
    x = b.input(1, 4, 6, 6)
    while len(b) < nodes:
        y = b.add("Conv", x, b.weight(4, 4, 3, 3), b.weight(4), pads=[1, 1, 1, 1])
        x = b.add("Add", b.add("Relu", y), x)
    return [x]


def wide(b: Builder, nodes: int) -> list[str]:
    x = b.input(1, WIDTH)
    branches = [b.add("Softmax", b.add("Mul", x, b.weight(WIDTH))) for _ in range(nodes // 2)]
    return [b.add("Concat", *branches, axis=0)]


def skips(b: Builder, nodes: int) -> list[str]:
    """Half of all values are alive at once."""
    kept = [b.input(1, WIDTH)]
    while len(b) < nodes // 2:
        kept.append(b.add("Softmax", kept[-1]))
    x = kept.pop()
    while kept:
        x = b.add("Mul", x, kept.pop())
    return [x]


def branches(b: Builder, nodes: int) -> list[str]:
    x, condition = b.input(1, WIDTH), b.input(dtype=TensorProto.BOOL)
    while 3 * len(b) < nodes:
        bodies = {
            key: helper.make_graph(
                [helper.make_node(op_type, [x], ["y"])], key, [], [onnx.ValueInfoProto(name="y")]
            )
            for key, op_type in [("then_branch", "Tanh"), ("else_branch", "Neg")]
        }
        x = b.add("If", condition, **bodies)
    return [x]


def ports(b: Builder, nodes: int) -> list[str]:
    return [b.add("Neg", b.input("batch", WIDTH)) for _ in range(nodes)]


SHAPES: dict[str, Callable[[Builder, int], list[str]]] = {
    shape.__name__: shape
    for shape in (chain, views, constants, dense, residual, wide, skips, branches, ports)
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def save(shape: str, nodes: int, path: Path) -> None:
    b = Builder()
    b.graph.output.extend([onnx.ValueInfoProto(name=name) for name in SHAPES[shape](b, nodes)])
    onnx.save(helper.make_model(b.graph, opset_imports=[helper.make_opsetid("", 21)]), path)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(model: Path, options: list[str]) -> Cost:
    """GNU time gives the memory, since a child of this process starts with this one's as its peak.

    Its times are cut to hundredths of a second, which is too coarse for the smaller graphs.
    """
    command = ["time", "-f", "%M", AOTC, str(model), "-o", f"{model}.c", *options]
    before = children_seconds()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(children_seconds() - before, int(done.stderr.split()[-1]) / 1024)


def least_costs(shape: str, sizes: tuple[int, int], runs: int, options: list[str]) -> list[Cost]:
    """The sizes take turns, so that a slow spell of the machine does not fall on one alone."""
    with tempfile.TemporaryDirectory() as folder:
        models = [Path(folder) / f"{nodes}.onnx" for nodes in sizes]
        for nodes, model in zip(sizes, models, strict=True):
            save(shape, nodes, model)
        rounds = [[measure(model, options) for model in models] for _ in range(runs)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--nodes", type=int, default=100_000, help="of the larger graph")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--options", type=shlex.split, default=[], help="for aotc")
    arguments = parser.parse_args()
    sizes = arguments.nodes // 10, arguments.nodes
    print(f"| graph | {sizes[0]:,} nodes | {sizes[1]:,} nodes | time | memory |")
    print("|---|--:|--:|--:|--:|")
    passes = True
    for shape in arguments.shapes:
        small, large = least_costs(shape, sizes, arguments.runs, arguments.options)
        growth = large.seconds / small.seconds, large.megabytes / small.megabytes
        cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MiB" for cost in (small, large)]
        print("|", " | ".join([shape, *cells, *(f"{g:.1f}x" for g in growth)]), "|", flush=True)
        passes = passes and large.seconds < MOST_SECONDS and max(growth) <= MOST_GROWTH
    sys.exit(not passes)


if __name__ == "__main__":
    main()
