"""Free formulas around reductions and softmaxes: what the fusers of rows and of attention look
for, and the near misses that they must leave alone."""

import math

from ..tensor import largest, need
from . import arithmetic
from .arithmetic import above_zero, roundings_of_sum
from .layers import roundings_of_products
from .views import ints


def _combined(b, x, other):
    name = b.r.choice(["Add", "Sub", "Sub", "Mul", "Mul", "Max", "Div"])
    if name == "Div":
        return b.op("Div", x, above_zero(b, other))
    return b.op(name, *b.r.sample([x, other], 2))


def _term(b, terms):
    """A function of the last term, and perhaps of an earlier one."""
    if b.chance(0.5):
        return _combined(b, terms[-1], b.r.choice(terms))
    return b.r.choice(arithmetic.POINTWISE)(b, terms[-1])


def _some_shared(b, terms):
    return [term for term in terms[:-1] if b.chance(0.07)] + terms[-1:]


def row_formula(b, x):
    need(x.is_float and x.rank and x.value.size)
    axes = list(range(-min(x.rank, b.r.choice([1, 1, 1, 2, 3])), 0))
    terms = [x]
    for _ in range(b.r.randint(1, 3)):
        for _ in range(b.r.randint(0, 1)):
            terms.append(_term(b, terms))
        row = b.r.choice([terms[-1], terms[-1], b.r.choice(terms)])
        axes = axes if b.chance(0.85) else [b.axis(x)]
        name = b.r.choice(["ReduceMean", "ReduceMean", "ReduceMax", "ReduceL2", "ReduceSum"])
        roundings = roundings_of_sum(math.prod(row.shape[axis] for axis in axes))
        whole = terms[-1]
        terms.append(b.op(name, row, ints(axes), roundings=roundings))
        for _ in range(b.r.randint(0, 1)):
            terms.append(_term(b, terms))
        terms.append(_combined(b, b.r.choice([whole, whole, x]), terms[-1]))
    return _some_shared(b, terms[1:])


def _product(b, x, columns):
    """By an operand whose batch axes may broadcast either way."""
    other = b.operand([*b.broadcasting(x.shape[:-2]), x.shape[-1], columns])
    b.spend(2 * x.value.size * columns)
    return b.op("MatMul", x, other, roundings=roundings_of_products(x.shape[-1]))


def _regrouped(b, x):
    rows = b.r.choice([[-1], [-1, x.shape[-2]], [1, *x.shape[:-1]]])
    return b.op("Reshape", x, ints([*rows, x.shape[-1]]))


def attention_formula(b, x):
    need(x.is_float and x.rank > 1 and x.value.size)
    terms = [_product(b, x, b.r.choice([x.shape[-2], b.extent(), b.r.randint(34, 70)]))]
    for _ in range(b.r.randint(0, 3)):
        terms.append(_regrouped(b, terms[-1]) if b.chance(0.15) else _term(b, terms[-2:]))
    need(largest(terms[-1].value) < 30)
    roundings = roundings_of_sum(terms[-1].shape[-1])
    terms.append(b.op("Softmax", terms[-1], axis=-1 - b.chance(0.07), roundings=roundings))
    if b.chance(0.2):
        terms.append(b.op("Where", b.op("IsNaN", terms[-1]), 0.0, terms[-1]))
    if b.chance(0.2):
        terms.append(_regrouped(b, terms[-1]))
    terms.append(_product(b, terms[-1], b.extent()))
    return _some_shared(b, terms)


STEPS = [row_formula, attention_formula]
