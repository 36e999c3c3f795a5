"""Runs the program under test."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import onnx

from . import scratch

ROOT = Path(__file__).resolve().parents[3]
AOTC = Path(os.environ.get("AOTC", ROOT / "build" / "aotc")).resolve()
TIMEOUT_SECONDS = 120

Model = onnx.ModelProto | Path | bytes


def run_aotc(*arguments: str | Path, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs aotc with exactly these arguments, and does not judge the result."""
    # A sanitized aotc would by default exit with 1, which passes for a refusal.
    environment = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99", **os.environ}
    return subprocess.run(
        [AOTC, *arguments],
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=TIMEOUT_SECONDS,
    )


@dataclass(frozen=True)
class Compilation:
    """One run of `aotc MODEL -o FOLDER/model.c --manifest FOLDER/model.json OPTIONS`."""

    model_path: Path
    options: tuple[str | Path, ...]
    folder: Path
    status: int
    stdout: str
    stderr: str

    @cached_property
    def manifest(self) -> dict:
        return json.loads((self.folder / "model.json").read_bytes())

    @property
    def kernels(self) -> list[dict]:
        return self.manifest["kernels"]

    @property
    def source(self) -> str:
        return (self.folder / "model.c").read_text(encoding="utf-8")

    @property
    def header(self) -> str:
        return (self.folder / "model.h").read_text(encoding="utf-8")

    def ir(self, after: str | None = None) -> str:
        """What --dump-ir prints after one pass, or after each. Runs aotc again."""
        flag = f"--dump-ir={after}" if after else "--dump-ir"
        return compile_model(self.model_path, *self.options, flag).stdout

    def assert_compiled(self) -> None:
        assert self.status == 0, f"aotc exited with {self.status}:\n{self.stderr}"

    def assert_refused(self) -> None:
        """A clean refusal is exit status 1, a message, and no file written."""
        assert self.status == 1, f"aotc exited with {self.status}, not 1:\n{self.stderr}"
        assert self.stderr.strip(), "aotc refused without a message"
        written = sorted(path.name for path in self.folder.iterdir())
        assert not written, f"aotc refused, yet wrote {written}"


def try_compile(model: Model, *options: str | Path) -> Compilation:
    """Compiles a model, a file, or a file's bytes into a new folder, whatever comes of it."""
    if isinstance(model, Path):
        path = model
    else:
        path = scratch.new_folder() / "model.onnx"
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    folder = scratch.new_folder()
    done = run_aotc(path, "-o", folder / "model.c", "--manifest", folder / "model.json", *options)
    return Compilation(path, options, folder, done.returncode, done.stdout, done.stderr)


def compile_model(model: Model, *options: str | Path) -> Compilation:
    """Like `try_compile`, but aotc must succeed."""
    compilation = try_compile(model, *options)
    compilation.assert_compiled()
    return compilation


def refusal(model: Model, *options: str | Path) -> str:
    """Asserts that aotc refuses the model cleanly, and returns its message."""
    compilation = try_compile(model, *options)
    compilation.assert_refused()
    return compilation.stderr
