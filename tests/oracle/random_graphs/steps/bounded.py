"""Steps whose extents depend on the data. The other steps then go on from their results."""

import numpy as np

from ..tensor import need
from . import arithmetic, integers, layers
from .views import ints

# What follows works on the whole bound, which may be far above the extent.
LARGEST_SOURCE = 300


def _bounded(tensors):
    for y in tensors:
        y.traits |= {"bounded"}
    return tensors


def _source(b, x):
    need(x.rank and x.value.size <= LARGEST_SOURCE and not b.repeats)


def _flags(b, count):
    """At times none is set, or one, or all."""
    flags = b.numbers.random(count) < b.r.choice([0, 0.2, 0.5, 0.5, 0.5, 0.8, 1])
    fitting = [y for y in b.pool if y.dtype == bool and y.shape == [count]]
    return b.r.choice(fitting) if fitting and b.chance(0.7) else b.input(flags)


def compress(b, x):
    _source(b, x)
    axis = b.axis(x) if b.chance(0.8) else None
    flags = _flags(b, x.value.size if axis is None else x.shape[axis])
    return _bounded([b.op("Compress", x, flags, axis=axis)])


def non_zero(b, x):
    _source(b, x)
    flags = x if x.dtype == bool else integers.compare(b, x)
    (places,) = _bounded([b.op("NonZero", flags)])
    if flags.shape != x.shape or b.chance(0.3):
        return places
    rows = b.op("Transpose", places)
    picked = b.op("GatherND", x, rows)
    if not x.is_float or b.chance(0.6):
        return picked
    return b.op("ScatterND", x, rows, arithmetic.function(b, picked), roundings=0)


def unique(b, x):
    _source(b, x)
    need(x.value.size and not x.shadows)
    axis = b.axis(x) if b.chance(0.3) else None
    results = b.op("Unique", x, axis=axis, sorted=b.r.randint(0, 1), outputs=4)
    return b.r.sample(_bounded(results), 2)


def top_some(b, x):
    _source(b, x)
    axis = b.axis(x)
    count = b.r.randint(min(1, x.shape[axis]), x.shape[axis])
    integers.keep_ranks_clear(b, x, axis, count, True)
    return _bounded(b.op("TopK", x, b.input([count]), axis=axis, outputs=2))


def suppress(b, x):
    """The boxes are whole numbers, and no overlap of theirs is the threshold."""
    _source(b, x)
    need(x.is_float and 0 < x.value.size <= 60 and "bounded" not in x.traits)
    b.keep_clear(np.diff(np.sort(np.append(x.value, 0.05))), x, x)
    need(len(np.unique(x.value)) == x.value.size)
    scores = b.op("Reshape", x, ints([1, x.shape[0] if x.rank > 1 and b.chance(0.5) else 1, -1]))
    corners = b.numbers.integers(0, 5, [1, scores.shape[2], 2])
    boxes = np.concatenate([corners, corners + b.numbers.integers(1, 5, corners.shape)], 2)
    boxes = b.given(boxes.astype(np.float32), 0.8)
    limits = ([b.r.randint(1, 9)], [b.r.choice([0.2137, 0.4713])], [0.05])
    (kept,) = _bounded([b.op("NonMaxSuppression", boxes, scores, *limits)])
    return b.op("Gather", boxes, b.op("Gather", kept, 2, axis=1), axis=1)


def on_chosen_rows(b, x):
    """A layer for which only the first axis may be bounded."""
    need(x.is_float and 1 < x.rank < 5 and x.value.size <= 10 * LARGEST_SOURCE)
    need("bounded" not in x.traits and not b.repeats)
    rows = b.op("Compress", x, b.input(b.draw(x.shape[:1], bool)), axis=0)
    layer = b.r.choice([layers.conv, layers.pool, layers.global_pool, layers.batch_norm])
    return _bounded([layer(b, rows)])


def on_empty(b, x):
    """What the other steps decline to do to a tensor with no elements."""
    need(x.is_float and x.rank and not x.value.size)
    if b.chance(0.5):
        return b.op("ReduceSum", x, [b.axis(x)], keepdims=b.r.randint(0, 1))
    return b.op("Expand", b.draw([]), b.op("Shape", x))


STEPS = [
    compress,
    compress,
    non_zero,
    non_zero,
    unique,
    top_some,
    suppress,
    on_chosen_rows,
    on_empty,
]
