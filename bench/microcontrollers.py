"""Prints the instructions, RAM and flash that models take on the emulated boards, as Markdown.

    .venv/bin/python bench/microcontrollers.py MODELS/mlperf-{kws,vww,ic,ad}-int8

Each folder holds a model.onnx. The inputs are from test_data_set_0, or arbitrary bytes without it.
"""

import argparse
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import numpy_helper

from boards import PROFILE_FLAG, ROOT, Board, BoardError, Firmware, boards, run_command


@dataclass(frozen=True)
class Cost:
    instructions: int
    ram: int
    flash: int
    kernels: list[tuple[str, int]]


def read_inputs(model: Path, count: int) -> list[bytes]:
    data = model / "test_data_set_0"
    if not data.is_dir():
        return [b""] * count
    tensors = (onnx.load_tensor(data / f"input_{i}.pb") for i in range(count))
    return [numpy_helper.to_array(tensor).tobytes() for tensor in tensors]


def measure(model: Path, target: str, board: Board, settings: argparse.Namespace) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = ("-o", folder / "model.c", "--manifest", folder / "model.json")
        options = ("--target", target, "--io", "workspace", *shlex.split(settings.options))
        run_command(settings.aotc, model / "model.onnx", *files, *options)
        firmware = Firmware(board, folder, *([PROFILE_FLAG] if settings.kernels else []))
        run = firmware.run(read_inputs(model, len(firmware.manifest["inputs"])))
        flash, static_ram = firmware.model_sizes()
    if run.status:
        raise BoardError(f"model_run returned {run.status}")
    ram = firmware.manifest["workspace_bytes"] + static_ram + run.stack_bytes
    names = [kernel["name"] for kernel in firmware.manifest["kernels"]]
    kernels = list(zip(names, run.kernel_instructions, strict=False))
    return Cost(run.instructions, ram, flash, kernels)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_target(target: str, costs: list[Cost]) -> None:
    print_row(f"{target} instructions", *(f"{cost.instructions:,}" for cost in costs))
    print_row(f"{target} RAM", *(f"{cost.ram:,}" for cost in costs))
    print_row(f"{target} flash", *(f"{cost.flash:,}" for cost in costs))
    for column, cost in enumerate(costs):
        for name, count in cost.kernels:
            print_row(name, *(f"{count:,}" if i == column else "" for i in range(len(costs))))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--target", action="append", help="repeatable; default: all with a board")
    parser.add_argument("--options", default="", help="more options for aotc")
    parser.add_argument("--kernels", action="store_true", help="also count each kernel")
    parser.add_argument("--aotc", type=Path, default=ROOT / "build" / "aotc")
    settings = parser.parse_args()

    known = boards(settings.aotc)
    targets = settings.target or list(known)
    for target in targets:
        if target not in known:
            parser.error(f"no board for {target}; there are {', '.join(known)}")
        if missing := known[target].missing_programs():
            parser.error(f"{target} needs {' and '.join(missing)}")
    print_row("", *(model.name for model in settings.models))
    print_row("---", *("--:" for _ in settings.models))
    for target in targets:
        print_target(target, [measure(m, target, known[target], settings) for m in settings.models])


if __name__ == "__main__":
    try:
        main()
    except BoardError as error:
        sys.exit(f"error: {error}")
