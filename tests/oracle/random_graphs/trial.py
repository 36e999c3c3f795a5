"""Compiles, builds and runs a case, and compares its outputs with ONNX Runtime's."""

import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from boards import BoardError, Firmware, boards
from harness import Mismatch, compile_model, dtype_named, expected, scratch, try_compile
from harness.aotc import AOTC
from harness.cuda import emulated
from harness.program import STRICT_FLAGS
from harness.tensors import from_bytes

from .quick_build import quick_build

CHAIN_OF_ROWS = "GatherRows"
FAILURES = (AssertionError, BoardError, subprocess.SubprocessError)


def _compile(case):
    options = case.settings.options.split()
    if not case.settings.ram_factor:
        return compile_model(case.model, *options)
    probe = try_compile(case.model, *options, "--ram-limit", "1")
    if probe.status == 0:
        return probe
    least = re.search(r"the smallest that does is --ram-limit (\d+)", probe.stderr)
    assert least, f"aotc exited with {probe.status}:\n{probe.stderr}"
    limit = int(int(least[1]) * case.settings.ram_factor)
    compilation = compile_model(probe.model_path, *options, "--ram-limit", str(limit))
    assert compilation.manifest["workspace_bytes"] <= limit, "the workspace exceeds --ram-limit"
    return compilation


def _on_host(case, compilation, feeds):
    """Layers that run a row at a time must also give the bits that they give whole."""
    build = case.settings.build
    if "--cuda" in case.settings.options and shutil.which("g++"):
        return emulated(compilation).outputs(feeds)
    if CHAIN_OF_ROWS not in compilation.source or "-O0" not in build:
        return quick_build(compilation, build).outputs(feeds)
    whole = compile_model(compilation.model_path, *case.settings.options.split())
    by_rows, at_once = (
        quick_build(each, f"{build} -ffp-contract=off").outputs(feeds)
        for each in (compilation, whole)
    )
    for one, other in zip(by_rows, at_once, strict=True):
        assert np.array_equal(one, other), "--ram-limit changes the results"
    return by_rows


@cache
def _installed_boards():
    return {name: board for name, board in boards(AOTC).items() if not board.missing_programs()}


def _on_board(compilation, feeds):
    """The outputs, or None if the board is not installed. It does not report run-time shapes."""
    manifest = compilation.manifest
    board = _installed_boards().get(manifest["target"])
    if not board or any(port.get("bounded") for port in manifest["outputs"]):
        return None
    firmware = Firmware(board, compilation.folder, *STRICT_FLAGS)
    run = firmware.run([feeds[port["name"]].tobytes() for port in manifest["inputs"]])
    assert run.status == 0, f"model_run returned {run.status} on the board"
    ports = zip(run.outputs, manifest["outputs"], strict=True)
    return [from_bytes(data, dtype_named(port["dtype"]), port["shape"]) for data, port in ports]


def _as_stored(port, value):
    """The value's steps, if --quantized-io has given its port a grid."""
    dtype = dtype_named(port["dtype"])
    if value.dtype != np.float32 or dtype.kind not in "iu" or "scale" not in port:
        return value
    steps = np.rint(value / np.float32(port["scale"])) + port["zero_point"]
    return np.asarray(steps.clip(np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)


def _share_of_tolerance(name, got, want, tolerance):
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        raise Mismatch(f"{name} is {got.dtype}{got.shape}, expected {want.dtype}{want.shape}")
    if want.dtype == bool:
        got, want = got.view(np.uint8), want.view(np.uint8)
    errors = abs(got.astype(float) - want)
    wrong = np.flatnonzero(~(errors <= tolerance) if np.any(tolerance) else got != want)
    if wrong.size:
        shown = ", ".join(f"[{i}] is {got.flat[i]}, not {want.flat[i]}" for i in wrong[:4])
        raise Mismatch(
            f"{name}: {wrong.size} of {want.size} differ by over {np.max(tolerance):.2g}: {shown}"
        )
    return errors.max(initial=0) / tolerance if want.dtype.kind == "f" and tolerance else 0


@dataclass(frozen=True)
class Trial:
    source: str
    ran_on_board: bool
    closest_call: float  # the greatest share of a float output's tolerance that an error took


def run_trial(case):
    """Raises one of FAILURES if anything is amiss."""
    names = [port.name for port in case.model.graph.output]
    compilation = _compile(case)
    assert "does not fit these shapes" not in compilation.stderr, compilation.stderr
    inputs, outputs = (compilation.manifest[side] for side in ("inputs", "outputs"))
    feeds = {port["name"]: _as_stored(port, case.feeds[port["name"]]) for port in inputs}
    wanted = list(map(_as_stored, outputs, expected(case.model, case.feeds)))
    on_host = _on_host(case, compilation, feeds)
    on_board = _on_board(compilation, feeds) if case.settings.on_board else None
    shares = [
        _share_of_tolerance(name, got, want, case.tolerances[name])
        for results in filter(None, [on_host, on_board])
        for name, got, want in zip(names, results, wanted, strict=True)
    ]
    return Trial(compilation.source, bool(on_board), max(shares))


def outcome_of(case):
    """The trial, or its failure. It leaves no files."""
    with tempfile.TemporaryDirectory(dir=scratch.run_folder) as folder:
        outer, scratch.test_folder = scratch.test_folder, Path(folder)
        try:
            return run_trial(case)
        except FAILURES as failure:
            return failure
        finally:
            scratch.test_folder = outer
