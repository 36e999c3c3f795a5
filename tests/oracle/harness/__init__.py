"""Compiles ONNX models with aotc, runs the result and compares it with an oracle.

One operator, on random data:

    check_op("Conv", random(1, 3, 8, 8), const(random(4, 3, 3, 3)), pads=[1, 1, 1, 1])

A graph in ONNX's text format, and a look at what aotc made of it:

    model = parse("(float[2,3] x) => (float[2,3] y) { t = Add(x, b) y = Relu(t) }", b=random(3))
    assert len(check(model).kernels) == 1

A model that must be refused:

    assert "NoSuchOp" in refusal(parse("(float[2] x) => (float[2] y) { y = NoSuchOp(x) }"))

`check` is `compile_model`, `build`, `Program.run`, `expected` and `assert_close` in a row; a test
that needs more control calls those itself. A sanitized program also runs on spoiled inputs.

The environment may name the program under test (AOTC, default build/aotc) and the C compiler
(ORACLE_CC, default cc), and may turn the sanitizers on for every build (ORACLE_SANITIZE=1).
"""

from .aotc import ROOT, Compilation, compile_model, refusal, run_aotc, try_compile
from .cases import Case
from .checks import check, check_op
from .compare import Mismatch, assert_close
from .models import const, op_model, parse, random_inputs
from .oracles import expected
from .program import PLAIN, SANITIZED, Outcome, Program, Toolchain, build
from .tensors import dtype_named, random

__all__ = [
    "PLAIN",
    "ROOT",
    "SANITIZED",
    "Case",
    "Compilation",
    "Mismatch",
    "Outcome",
    "Program",
    "Toolchain",
    "assert_close",
    "build",
    "check",
    "check_op",
    "compile_model",
    "const",
    "dtype_named",
    "expected",
    "op_model",
    "parse",
    "random",
    "random_inputs",
    "refusal",
    "run_aotc",
    "try_compile",
]
