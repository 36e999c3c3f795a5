"""Builds a model for another instruction set, to run in QEMU or Node."""

import shutil
from pathlib import Path

import pytest

from .aotc import Compilation
from .program import Program, Toolchain, build

WASI_RUNNER = """
const settings = {version: "preview1", args: process.argv.slice(1), returnOnExit: true};
const wasi = new (require("wasi").WASI)(settings);
const code = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
const imports = {wasi_snapshot_preview1: wasi.wasiImport};
process.exitCode = wasi.start(new WebAssembly.Instance(code, imports));
"""
# The compiler, its flags, a file that its C library installs, and how to run the result.
FOREIGN = {
    "neon": (
        "aarch64-linux-gnu-gcc",
        "-O2 -static",
        "/usr/aarch64-linux-gnu/lib/libm.a",
        ["qemu-aarch64"],
    ),
    "wasm": (
        "clang --target=wasm32-wasi",
        "-O2 -msimd128 -Wno-unused-command-line-argument",
        "/usr/lib/wasm32-wasi/libc.a",
        ["node", "--no-warnings", "--experimental-wasi-unstable-preview1", "-e", WASI_RUNNER],
    ),
}


def build_for(machine: str, compilation: Compilation, more_flags: str = "") -> Program:
    """Skips the test if a tool is missing."""
    compiler, flags, library, runner = FOREIGN[machine]
    if not (
        shutil.which(compiler.split()[0]) and Path(library).exists() and shutil.which(runner[0])
    ):
        pytest.skip(f"{compiler}, its C library or {runner[0]} is not installed")
    return build(compilation, Toolchain(compiler, f"{flags} {more_flags}", runner=tuple(runner)))
