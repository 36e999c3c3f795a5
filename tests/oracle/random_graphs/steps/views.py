"""Steps that move the elements of a tensor of any type."""

import math

import numpy as np

from ..tensor import need


def ints(values):
    return np.array(values, np.int64)


def with_extent(x, axis, extent):
    shape = x.shape
    shape[axis] = extent
    return shape


def transpose(b, x):
    need(x.rank > 1)
    return b.op("Transpose", x, perm=b.r.sample(range(x.rank), x.rank))


def reshape(b, x):
    need(x.value.size)
    shape, rest = [], x.value.size
    for _ in range(b.r.randint(0, 4)):
        divisors = [d for d in range(1, 34) if rest % d == 0]
        shape.append(
            b.r.choice([d for d in x.shape if d in divisors] + divisors[:3] + divisors[-1:])
        )
        rest //= shape[-1]
    shape.insert(b.r.choice([0, len(shape)]), b.r.choice([rest, -1]))
    if x.rank and shape[0] == x.shape[0] and b.chance(0.5):
        shape[0] = 0
    return b.op("Reshape", x, ints(shape))


def change_rank(b, x):
    ones = [axis for axis, extent in enumerate(x.shape) if extent == 1]
    if ones and b.chance(0.4):
        return b.op("Squeeze", x, ints(b.r.sample(ones, b.r.randint(1, len(ones)))))
    if x.rank and b.chance(0.4):
        return b.op("Flatten", x, axis=b.r.randint(0, x.rank))
    return b.op("Unsqueeze", x, ints([b.r.randint(-x.rank - 1, x.rank)]))


def strided_slice(b, x):
    need(x.rank and x.value.size)
    bounds = []
    for axis in b.r.sample(range(x.rank), min(x.rank, b.r.choice([1, 1, 2]))):
        extent, step = x.shape[axis], b.r.choice([1, 1, 1, 2, 3, -1, -2])
        ends = sorted(b.r.randrange(extent) for _ in "ab")
        first, last = ends if step > 0 else ends[::-1]
        end = last + 1 if step > 0 else last - 1 - extent
        end = b.r.choice([end, end, 9999 * step, first if b.chance(0.1) else end])
        bounds.append((b.r.choice([first, first - extent]), end, axis, step))
    return b.op("Slice", x, *ints(bounds).T)


def split(b, x):
    axis = b.axis(x)
    need(x.shape[axis] > 1)
    if b.chance(0.4):
        return b.op("Split", x, axis=axis, num_outputs=2, outputs=2)
    cuts = sorted(b.r.sample(range(1, x.shape[axis]), min(x.shape[axis] - 1, b.r.randint(1, 2))))
    sizes = np.diff([0, *cuts, x.shape[axis]])
    return b.op("Split", x, sizes, axis=axis, outputs=len(sizes))


def concat(b, x):
    axis = b.axis(x)
    extents = [b.r.choice([x.shape[axis], x.shape[axis], 1, 3]) for _ in range(b.r.randint(1, 2))]
    parts = [x, *(b.operand(with_extent(x, axis, extent), x.dtype) for extent in extents)]
    return b.op("Concat", *b.r.sample(parts, len(parts)), axis=axis)


def pad(b, x):
    need(x.rank and x.value.size)
    mode = b.r.choice(["constant"] * 4 + ["reflect", "edge", "wrap"])
    need(mode == "constant" or "bounded" not in x.traits)
    axes = sorted(b.r.sample(range(x.rank), min(x.rank, b.r.randint(1, 2))))
    pads = [b.r.randint(0, 2 if mode == "constant" else min(2, x.shape[a] - 1)) for a in axes * 2]
    if mode == "constant" and x.shape[axes[0]] > 2 and b.chance(0.15):
        pads[0] = -1
    border = b.given(b.draw([], x.dtype)) if mode == "constant" and b.chance(0.4) else None
    return b.op("Pad", x, ints(pads), border, ints(axes), mode=mode)


def repeat(b, x):
    need(x.rank)
    if b.chance(0.5):
        return b.op("Tile", x, ints([b.r.choice([1, 1, 1, 2, 3]) for _ in x.shape]))
    shape = [b.r.randint(1, 4) if d == 1 else b.r.choice([1, d]) for d in x.shape]
    return b.op("Expand", x, ints([2] * b.chance(0.3) + shape))


def places(b, extent, shape):
    """Indices from either end: constants, inputs, or computed from another tensor."""
    need(extent)
    sources = [x for x in b.pool if x.shape == list(shape) and x.dtype == np.int64]
    if sources and b.chance(0.7):
        return b.op("Mod", b.r.choice(sources), extent)
    return b.given(b.numbers.integers(-extent, extent, shape), 0.4)


def gather(b, x):
    axis = b.axis(x)
    shapes = [y.shape for y in b.pool if y.dtype == np.int64 and 0 < y.value.size < 40]
    shape = b.r.choice([[], [b.r.randint(1, 6)], [b.extent()], [2, 3], *shapes[-2:]])
    return b.op("Gather", x, places(b, x.shape[axis], shape), axis=axis)


def gather_elements(b, x):
    axis = b.axis(x)
    need(x.value.size)
    if b.chance(0.6):
        shape = b.r.choice([x.shape, with_extent(x, axis, b.r.randint(1, 4))])
        return b.op("GatherElements", x, places(b, x.shape[axis], shape), axis=axis)
    depth = b.r.randint(1, x.rank)
    rows = b.numbers.integers(0, x.shape[:depth], [b.r.randint(1, 5), depth])
    return b.op("GatherND", x, b.given(rows, 0.5))


def scatter(b, x):
    """No place is written twice, so the order of the updates does not matter."""
    axis = b.axis(x)
    need(x.value.size)
    if b.chance(0.5):
        rows = b.numbers.permutation(x.shape[0])[: b.r.randint(1, 3), None]
        updates = b.operand(with_extent(x, 0, len(rows)), x.dtype)
        return b.op("ScatterND", x, b.given(rows, 0.5), updates, roundings=0)
    order = b.numbers.random(x.shape).argsort(axis)
    indices = order.take(range(b.r.randint(1, x.shape[axis])), axis)
    reduction = "none" if x.dtype == bool else b.r.choice(["none", "none", "add", "max"])
    operands = (x, b.given(indices, 0.5), b.operand(indices.shape, x.dtype))
    roundings = float(reduction == "add")
    return b.op("ScatterElements", *operands, axis=axis, reduction=reduction, roundings=roundings)


def shuffle_blocks(b, x):
    need(x.rank == 4 and x.value.size)
    if x.shape[1] % 4 == 0 and b.chance(0.7):
        return b.op("DepthToSpace", x, blocksize=2, mode=b.r.choice(["DCR", "CRD"]))
    if x.shape[2] % 2 == 0 and x.shape[3] % 2 == 0:
        return b.op("SpaceToDepth", x, blocksize=2)
    need(x.shape[1] % 2 == 0)
    groups = b.op("Reshape", x, ints([x.shape[0], 2, -1, *x.shape[2:]]))
    return b.op("Reshape", b.op("Transpose", groups, perm=[0, 2, 1, 3, 4]), ints(x.shape))


def triangle(b, x):
    need(x.rank > 1)
    return b.op("Trilu", x, b.given(b.r.randint(-2, 2)), upper=b.r.randint(0, 1))


def by_own_shape(b, x):
    """Shape arithmetic, as exporters write it."""
    need(x.rank and x.value.size)
    shape = b.op("Shape", x)
    extent = b.op("Gather", shape, ints([b.axis(x)]))
    kind = b.r.randrange(4)
    if kind == 0:
        return b.op("Reshape", x, b.op("Concat", *b.r.sample([extent, ints([-1])], 2), axis=0))
    if kind == 1:
        fill = b.op("Expand", b.draw([1], x.dtype), shape)
        return b.op("Concat", x, fill, axis=b.axis(x))
    if kind == 2:
        half = b.op("Div", b.op("Add", b.op("Slice", shape, [0], [1]), 1), 2)
        return b.op("Slice", x, [0], half)
    count = b.op("Gather", shape, 0)
    return b.op("Gather", x, b.op("Range", b.op("Sub", count, 1), -1, b.r.choice([-1, -2])))


def fitted(b, x, shape):
    """The tensor's elements in that shape, repeated or cut short."""
    if x.shape == list(shape):
        return x
    need(x.value.size and math.prod(shape))
    line = b.op("Reshape", x, [-1])
    if x.value.size < math.prod(shape):
        line = b.op("Tile", line, [math.ceil(math.prod(shape) / x.value.size)])
    return b.op("Reshape", b.op("Slice", line, [0], [math.prod(shape)]), ints(shape))


SIMPLE = [transpose, transpose, reshape, reshape, change_rank, strided_slice, concat, pad, gather]
STEPS = [*SIMPLE, strided_slice, concat, split, repeat, gather_elements, scatter, shuffle_blocks,
         triangle, by_own_shape]  # fmt: skip
