"""Builds generated code under ASan and UBSan in a fraction of the time that harness.build takes.

The model becomes a shared library for one driver that is linked once, with the sanitizers' run
time. Its standard headers are precompiled.
"""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from harness import Program, Toolchain, scratch
from harness.program import FUSSY_FLAGS, HERE, SANITIZER_FLAGS, glue_source, hostile_runs_for

# Inlining each tile into each kernel checks nothing more, and a null pointer faults by itself.
UNOPTIMISED_FLAGS = "-Dalways_inline=unused -fno-sanitize=null,pointer-overflow"
# Each access calls its check, which makes far less code.
OUTLINE_FLAGS = {
    "clang": "-mllvm -asan-instrumentation-with-call-threshold=0",
    "gcc": "--param asan-instrumentation-with-call-threshold=0",
}
MOST_HOSTILE_RUNS = 8
HEADERS = ["math.h", "stddef.h", "stdint.h", "string.h"]


@cache
def _has_avx2():
    description = Path("/proc/cpuinfo")
    return description.exists() and {"avx2", "fma"} <= set(description.read_text().split())


@cache
def _toolchain(build):
    """The nearest that this machine has."""
    compiler, *flags = build.split()
    compiler = compiler if shutil.which(compiler) else {"gcc": "clang", "clang": "gcc"}[compiler]
    flags = [flag for flag in flags if _has_avx2() or flag not in ("-mavx2", "-mfma")]
    flags += ["-fPIC", *FUSSY_FLAGS, *(flag for flag in SANITIZER_FLAGS if flag != "-g1")]
    if "-O0" in flags:
        flags.append(UNOPTIMISED_FLAGS)
    return Toolchain(compiler, " ".join([*flags, OUTLINE_FLAGS[compiler]]))


@cache
def _precompiled(toolchain):
    """The flags that bring in the headers. GCC takes longer to load them than to read them."""
    if toolchain.compiler != "clang":
        return ()
    header = scratch.new_folder(lasting=True) / "standard.h"
    lines = [f"#include <{name}>\n" for name in HEADERS]
    header.write_text("".join(lines) + "#ifdef __x86_64__\n#include <immintrin.h>\n#endif\n")
    toolchain.run("-x", "c-header", header, "-o", header.with_suffix(".pch"))
    return "-include-pch", header.with_suffix(".pch")


@cache
def _driver(compiler, has_threads):
    folder = scratch.new_folder(lasting=True)
    (folder / "stub.c").write_text("void glue_run(void) {} void glue_matches_manifest(void) {}\n")
    Toolchain(compiler).run("-shared", folder / "stub.c", "-o", folder / "libmodel.so")
    links = [
        "-L",
        folder,
        "-Wl,-rpath,$ORIGIN,--no-as-needed",
        "-lmodel",
        "-lm",
        *["-fopenmp"] * has_threads,
    ]
    Toolchain(compiler, sanitize=True).run(HERE / "driver.c", "-o", folder / "driver", *links)
    return folder / "driver"


@cache
def _support_library():
    return subprocess.check_output(["cc", "-print-libgcc-file-name"], text=True).strip()


def quick_build(compilation, build):
    toolchain, folder = _toolchain(build), scratch.new_folder()
    weights = compilation.folder / "model.weights"
    glue = glue_source(compilation.manifest, weights if weights.exists() else None)
    (folder / "glue.c").write_text(f'#include "model.h"\n#include "model.c"\n{glue}')
    objects = []
    for source in [folder / "glue.c", *compilation.folder.glob("model_weights.c")]:
        objects.append(folder / f"{source.stem}.o")
        paths = ("-I", compilation.folder, "-I", HERE)
        toolchain.run(*_precompiled(toolchain), *paths, "-c", source, "-o", objects[-1])
    link = ["ld", "-shared", *objects, _support_library(), "-o", folder / "libmodel.so"]
    subprocess.run(link, check=True)
    os.link(_driver(toolchain.compiler, "-fopenmp" in build), folder / "driver")
    hostile_runs = min(hostile_runs_for(compilation), MOST_HOSTILE_RUNS)
    return Program(folder / "driver", compilation.manifest, hostile_runs=hostile_runs)
