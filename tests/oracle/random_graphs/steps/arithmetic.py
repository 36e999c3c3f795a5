"""Elementwise steps and reductions on floats."""

import numpy as np

from ..tensor import largest, need
from .views import ints

FUNCTIONS = """Relu Relu Relu Tanh Sigmoid Neg Abs HardSwish HardSigmoid Softsign LeakyRelu Elu Selu
    Erf Gelu Softplus Mish Sin Cos Atan Identity""".split()  # noqa: SIM905


def function(b, x):
    need(x.is_float)
    return b.op(b.r.choice(FUNCTIONS), x, roundings=2)


def clip(b, x):
    need(x.is_float)
    low, high = b.r.choice([(0.0, 6.0), (-0.5, 0.75), (None, 0.25), (-0.25, None)])
    return b.op("Clip", x, *(None if end is None else b.given(end, 0.1) for end in (low, high)))


def above_zero(b, x):
    return b.op("Add", b.op("Abs", x), b.r.choice([0.5, 1.0]))


def partial_function(b, x):
    """Each gets arguments that are well within its domain."""
    need(x.is_float)
    name = b.r.choice(["Log", "Sqrt", "Reciprocal", "Pow", "Square", "Exp", "Swish"])
    if name == "Exp":
        return b.op("Exp", b.op("Min", x, 2.0), roundings=2)
    if name == "Swish":
        return b.op("Mul", x, b.op("Sigmoid", x, roundings=2))
    if name == "Square":
        return b.op("Pow", x, b.r.choice([2.0, 3.0, 1.0, 2]), roundings=2)
    exponent = [b.r.choice([0.5, -1.0, -0.5, 1.5])] if name == "Pow" else []
    return b.op(name, above_zero(b, x), *exponent, roundings=2)


def binary(b, x):
    need(x.is_float)
    other = b.operand(b.broadcasting(x.shape))
    name = b.r.choice(["Add", "Add", "Add", "Sub", "Mul", "Mul", "Max", "Min", "Div"])
    if name == "Div":
        return b.op("Div", x, above_zero(b, other))
    return b.op(name, *b.r.sample([x, other], 2))


def with_number(b, x):
    """Among them those that a simplifier looks for."""
    need(x.is_float)
    number = np.float32(b.r.choice([0, 1, -1, 2, 0.5, 0.3, -1.7]))
    shape = b.r.choice([[], [], [1], b.broadcasting(x.shape)])
    operands = [x, np.full(shape, number)]
    name = b.r.choice(["Add", "Sub", "Mul", "Mul", "Max", "Div" if number else "Min"])
    return b.op(name, *(operands if name == "Div" else b.r.sample(operands, 2)))


def variadic(b, x):
    need(x.is_float)
    others = [b.operand(b.broadcasting(x.shape)) for _ in range(b.r.randint(0, 3))]
    return b.op(b.r.choice(["Sum", "Sum", "Max", "Min"]), x, *others, roundings=2)


def per_channel(b, x):
    need(x.is_float and x.rank > 1)
    shape = [x.shape[1]] + [1] * (x.rank - 2)
    return b.op(b.r.choice(["Add", "Mul", "Mul", "PRelu"]), x, b.draw(shape))


def some_axes(b, x):
    need(x.rank)
    return sorted({b.axis(x) % x.rank for _ in range(b.r.randint(1, 3))})


def roundings_of_sum(terms):
    """A long sum of like terms errs mostly one way, in whichever order it is taken."""
    return 1 + terms**0.5 / 2


def reduce(b, x):
    need(x.is_float and x.value.size)
    axes = some_axes(b, x)
    name = b.r.choice(["Mean", "Mean", "Sum", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp"])
    roundings = roundings_of_sum(np.prod([x.shape[axis] for axis in axes]))
    return b.op(f"Reduce{name}", x, ints(axes), keepdims=int(b.chance(0.6)), roundings=roundings)


def softmax(b, x):
    need(x.is_float and x.value.size and largest(x.value) < 30)
    axis = -1 if x.rank and b.chance(0.4) else b.axis(x)
    name = b.r.choice(["Softmax", "Softmax", "LogSoftmax"])
    return b.op(name, x, axis=axis, roundings=roundings_of_sum(x.shape[axis]))


def running_sum(b, x):
    need(x.dtype in (np.float32, np.int32, np.int64) and x.value.size)
    axis = b.axis(x)
    flags = {"exclusive": b.r.randint(0, 1), "reverse": b.r.randint(0, 1)}
    return b.op("CumSum", x, axis, roundings=roundings_of_sum(x.shape[axis]), **flags)


POINTWISE = [function, function, clip, partial_function, binary, binary, with_number, per_channel]
STEPS = [*POINTWISE, binary, binary, variadic, reduce, reduce, softmax, running_sum]
