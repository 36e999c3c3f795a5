"""Integers and bools, and the steps whose results jump: comparisons, roundings and rankings."""

import numpy as np
from onnx import helper

from ..tensor import largest, need
from .arithmetic import some_axes
from .views import ints

TYPES = ["int8", "uint8", "int16", "uint16", "int32", "int32", "uint32", "int64", "int64", "uint64"]


def is_integer(x):
    return x.dtype.kind in "iu"


def is_small(b, x):
    """ONNX Runtime takes some operators through doubles, and only sums and products may wrap."""
    return largest(x.value) < 10_000 and not b.repeats


def cast_to(b, x, dtype):
    return b.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def cast(b, x):
    dtype = b.r.choice([*TYPES, "bool", "float32", "float32", "float32", "float32"])
    if dtype == "float32":
        need(not x.is_float and (x.dtype == bool or is_small(b, x)))
        y = cast_to(b, x, dtype)
        return y if largest(y.value) < 20 else b.op("Mul", y, 1 / largest(y.value))
    if x.is_float:
        x = b.op("Mul", x, 8.0) if b.chance(0.7) else x
        b.keep_clear(x.value if dtype == "bool" else x.value - np.rint(x.value), x)
        limits = np.iinfo(int if dtype == "bool" else dtype)
        need(np.all(x.value > float(limits.min) - 1) and np.all(x.value < float(limits.max)))
    return cast_to(b, x, dtype)


def through_other_floats(b, x):
    need(x.is_float)
    if b.chance(0.5):
        return b.op("Add", x, cast_to(b, b.input(b.draw(x.shape, "float16")), "float32"))
    wide = b.op("Max", cast_to(b, x, "float64"), b.draw(b.broadcasting(x.shape)).astype(float))
    return cast_to(b, wide, "float32")


def round_off(b, x):
    need(x.is_float)
    name = b.r.choice(["Floor", "Ceil", "Round", "Sign"])
    x = b.op("Mul", x, 4.0) if b.chance(0.5) else x
    shifted = x.value - (0.5 if name == "Round" else 0)
    b.keep_clear(x.value if name == "Sign" else shifted - np.rint(shifted), x)
    return b.op(name, x)


def compare(b, x):
    need(x.dtype != bool)
    other = b.operand(b.broadcasting(x.shape), x.dtype)
    b.keep_clear(x.value.astype(float) - other.value, x, other)
    return b.op(b.r.choice(["Less", "Greater", "LessOrEqual", "GreaterOrEqual", "Equal"]), x, other)


def logic(b, x):
    need(x.dtype == bool)
    name = b.r.choice(["And", "Or", "Xor", "Not", "Equal"])
    return b.op(name, x, *([] if name == "Not" else [b.operand(b.broadcasting(x.shape), bool)]))


def where(b, x):
    condition = x if x.dtype == bool else b.operand(b.broadcasting(x.shape), bool)
    x = b.operand(x.shape, b.r.choice(["float32", "int32"])) if x.dtype == bool else x
    other = b.operand(x.shape[b.r.randint(0, x.rank) :], x.dtype)
    return b.op("Where", condition, *b.r.sample([x, other], 2))


def integer_arithmetic(b, x):
    need(is_integer(x))
    name = b.r.choice(
        ["Add", "Add", "Sub", "Mul", "Mul", "Max", "Min", "BitwiseAnd", "BitwiseOr", "BitwiseXor"]
    )
    return b.op(name, *b.r.sample([x, b.operand(b.broadcasting(x.shape), x.dtype)], 2))


def divide(b, x):
    """By neither 0 nor -1, for which ONNX Runtime may trap."""
    need(is_integer(x))
    choices = [1, 2, 3, 4, 7, 16] + ([-2, -3, -8] if x.dtype.kind == "i" else [])
    divisor = b.given(np.asarray(b.numbers.choice(choices, b.broadcasting(x.shape)), x.dtype))
    if b.chance(0.5):
        return b.op("Div", x, divisor)
    return b.op("Mod", x, divisor, fmod=int(is_small(b, x) and b.chance(0.4)))


def integer_function(b, x):
    need(is_integer(x))
    name = b.r.choice(["Abs", "Sign", "BitwiseNot", "Clip", "Neg", "BitShift"])
    if name == "BitShift":
        need(x.dtype.kind == "u")
        places = b.given(np.asarray(b.numbers.integers(0, 8, b.broadcasting(x.shape)), x.dtype))
        return b.op(name, x, places, direction=b.r.choice(["LEFT", "RIGHT"]))
    need(name != "Neg" or x.dtype.kind == "i")
    return b.op(name, x, *(np.sort(b.draw([2], x.dtype)) if name == "Clip" else []))


def integer_sums(b, x):
    need(x.dtype in (np.int32, np.int64) and x.value.size and is_small(b, x))
    if x.rank and b.chance(0.3):
        b.spend(9 * x.value.size)
        return b.op("MatMul", x, b.operand([x.shape[-1], b.r.randint(1, 9)], x.dtype))
    name = b.r.choice(["ReduceSum", "ReduceSum", "ReduceMax", "ReduceMin"])
    return b.op(name, x, ints(some_axes(b, x)), keepdims=b.r.randint(0, 1))


def keep_ranks_clear(b, x, axis, count, greatest):
    """The first `count` elements of each line stay in their order, and ahead of the others."""
    need(x.dtype != bool and x.value.size)
    ranked = np.sort(x.value.astype(float) * (-1 if greatest else 1), axis)
    b.keep_clear(np.diff(ranked.take(range(min(count + 1, x.shape[axis])), axis), axis=axis), x, x)


def arg_extreme(b, x):
    axis, greatest = b.axis(x), b.chance(0.6)
    keep_ranks_clear(b, x, axis, 1, greatest)
    if x.is_float and greatest and b.chance(0.2):
        return b.op("Hardmax", x, axis=axis)
    flags = {"keepdims": b.r.randint(0, 1), "select_last_index": b.r.randint(0, 1)}
    return b.op("ArgMax" if greatest else "ArgMin", x, axis=axis, **flags)


def top_k(b, x):
    axis, greatest = b.axis(x), b.chance(0.7)
    count = b.r.randint(1, max(1, min(x.shape[axis], 9)))
    keep_ranks_clear(b, x, axis, count, greatest)
    return b.op("TopK", x, [count], axis=axis, largest=int(greatest), outputs=2)


def look_up(b, x):
    need(x.dtype in (np.int32, np.int64) and x.value.size < 500)
    rows = b.r.randint(1, 12)
    index = b.op("Mod", x, x.dtype.type(rows))
    if x.dtype == np.int64 and b.chance(0.3):
        return b.op("OneHot", index, rows, b.draw([2]), axis=b.r.randint(-1, x.rank))
    return b.op("Gather", b.operand([rows, *[b.extent()] * b.r.randint(0, 1)]), index)


STEPS = [cast, cast, cast, through_other_floats, round_off, compare, compare, logic, logic, where,
         where, *[integer_arithmetic] * 3, divide, divide, integer_function, integer_sums,
         arg_extreme, top_k, look_up]  # fmt: skip
