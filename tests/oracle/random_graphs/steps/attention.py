"""Normalisations and attention, both as single operators and as exporters spell them out."""

import math

import numpy as np

from ..tensor import need
from .arithmetic import roundings_of_sum
from .layers import roundings_of_products, weights
from .views import ints


def _roundings_of_norm(b, x, lines):
    """A variance that is taken from the mean square is sound only if the two are of one size."""
    need(x.is_float and x.value.size and not b.repeats)
    lines = x.value.reshape(lines, -1).astype(float)
    need(np.all(lines.var(1) >= 0.1 * (lines**2).mean(1)))
    return 2 + roundings_of_sum(lines.shape[1])


def layer_norm(b, x):
    need(x.rank)
    axis = x.rank - 1 if b.chance(0.8) else b.axis(x) % x.rank
    roundings = _roundings_of_norm(b, x, math.prod(x.shape[:axis]))
    scale, bias = (b.given(b.draw(x.shape[axis:]), 0.1) for _ in "ab")
    if b.chance(0.3):
        return b.op("RMSNormalization", x, scale, axis=axis, roundings=roundings)
    bias = bias if b.chance(0.8) else None
    return b.op("LayerNormalization", x, scale, bias, axis=axis, roundings=roundings)


def spelled_out_norm(b, x):
    need(x.is_float and x.value.size)
    axis = -1 if x.rank and b.chance(0.7) else b.axis(x)
    roundings = roundings_of_sum(x.shape[axis])
    centred = x
    if b.chance(0.7):
        centred = b.op("Sub", x, b.op("ReduceMean", x, [axis], roundings=roundings))
    square = b.op("Pow", centred, 2.0) if b.chance(0.5) else b.op("Mul", centred, centred)
    variance = b.op("ReduceMean", square, [axis], roundings=roundings)
    y = b.op("Div", centred, b.op("Sqrt", b.op("Add", variance, 1e-2)))
    y = b.op("Add", b.op("Mul", y, b.draw(x.shape[-1:])), b.draw(x.shape[-1:]))
    return [centred, y] if b.chance(0.2) else y


def channel_norm(b, x):
    need(x.rank > 2 and x.value.size)
    channels = x.shape[1]
    groups = b.r.choice([g for g in (1, 2, 3, 4, channels, channels) if channels % g == 0])
    roundings = _roundings_of_norm(b, x, x.shape[0] * groups)
    operands = (x, b.draw([channels]), b.draw([channels]))
    if groups == channels:
        return b.op("InstanceNormalization", *operands, roundings=roundings)
    return b.op("GroupNormalization", *operands, num_groups=groups, roundings=roundings)


def skip_norm(b, x):
    need(x.is_float and x.rank == 3)
    skip, mark = b.operand(x.shape), b.mark()
    roundings = _roundings_of_norm(b, b.op("Add", x, skip), math.prod(x.shape[:2]))
    b.take_back(mark)
    scale, bias = b.draw(x.shape[2:]), b.draw(x.shape[2:])
    return b.op(
        "ms.SkipLayerNormalization", x, skip, scale, bias, epsilon=1e-5, roundings=roundings
    )


def _projected(b, x, width):
    depth = x.shape[-1]
    b.spend(x.value.size * width)
    y = b.op("MatMul", x, weights(b, [depth, width], depth), roundings=roundings_of_products(depth))
    return b.op("Add", y, b.draw([width], size=0.3)) if b.chance(0.5) else y


def _heads(b, x, shared_heads=False):
    """Queries from x, and keys and values from it or another sequence, with their head counts."""
    need(x.is_float and x.rank == 3 and x.value.size)
    memory = x if b.chance(0.7) else b.operand([x.shape[0], b.extent(), x.shape[2]])
    heads, size = b.r.randint(1, 4), b.r.choice([1, 2, 4, 5, 8, 9, 16])
    key_heads = b.r.choice([heads, heads, 1, 2 - heads % 2]) if shared_heads else heads
    b.spend(2 * x.shape[0] * x.shape[1] * memory.shape[1] * heads * size)
    sources = ((x, heads), (memory, key_heads), (memory, key_heads))
    return [_projected(b, y, count * size) for y, count in sources], heads, key_heads


def _by_head(b, x, heads, order=(0, 2, 1, 3)):
    return b.op("Transpose", b.op("Reshape", x, ints([0, 0, heads, -1])), perm=order)


def _mask(b, q, k):
    """Which keys each query sees. Each sees the first."""
    seen = b.draw([q.shape[1], k.shape[1]], "bool")
    seen = np.tril(np.ones_like(seen)) if b.chance(0.5) else seen
    seen[:, 0] = True
    return seen


def attention(b, x):
    (q, k, v), heads, key_heads = _heads(b, x, shared_heads=True)
    mask, kind = None, b.r.randrange(4)
    if kind < 2:
        seen = _mask(b, q, k)
        mask = b.given(seen if kind else b.draw(seen.shape))
    settings = {"is_causal": int(kind == 2 and q.shape[1] == k.shape[1])}
    settings["roundings"] = 2 + roundings_of_sum(k.shape[1])
    if b.chance(0.3):
        settings["softcap"] = b.r.choice([0.5, 2.0, 30.0])
    if b.chance(0.5):
        return b.op(
            "Attention", q, k, v, mask, q_num_heads=heads, kv_num_heads=key_heads, **settings
        )
    parts = [_by_head(b, y, count) for y, count in ((q, heads), (k, key_heads), (v, key_heads))]
    return _joined(b, b.op("Attention", *parts, mask, **settings))


def _joined(b, x):
    return b.op("Reshape", b.op("Transpose", x, perm=[0, 2, 1, 3]), ints([0, 0, -1]))


def spelled_out_attention(b, x):
    (q, k, v), heads, _ = _heads(b, x)
    size = q.shape[2] // heads
    queries, keys = _by_head(b, q, heads), _by_head(b, k, heads, (0, 2, 3, 1))
    scale_first = b.chance(0.3)
    queries = b.op("Mul", queries, size**-0.5) if scale_first else queries
    scores = b.op("MatMul", queries, keys, roundings=roundings_of_products(size))
    scores = scores if scale_first else b.op("Div", scores, size**0.5)
    kind, seen = b.r.randrange(4), _mask(b, q, k)
    if kind == 0:
        scores = b.op("Where", b.given(seen), scores, -math.inf)
    elif kind == 1:
        scores = b.op("Add", scores, b.given(np.where(seen, 0, -math.inf).astype(np.float32)))
    roundings = roundings_of_sum(k.shape[1])
    shares = b.op("Softmax", scores, roundings=roundings)
    y = _joined(b, b.op("MatMul", shares, _by_head(b, v, heads), roundings=roundings))
    return [shares, y] if b.chance(0.15) else y


def rotary(b, x):
    need(x.is_float and x.rank == 3 and x.value.size and x.shape[2] % 2 == 0)
    heads = 2 if x.shape[2] % 4 == 0 and b.chance(0.5) else 1
    angles = b.draw([7, x.shape[2] // heads // 2], size=3)
    positions = b.given(b.numbers.integers(0, 7, x.shape[:2]), 0.5)
    operands = (x, np.cos(angles), np.sin(angles), positions)
    return b.op("RotaryEmbedding", *operands, num_heads=heads, interleaved=b.r.randint(0, 1))


def feed_forward(b, x):
    need(x.is_float and x.rank and x.value.size)
    hidden = _projected(b, x, b.extent())
    hidden = b.op(b.r.choice(["Gelu", "Relu", "ms.FastGelu", "ms.QuickGelu"]), hidden, roundings=2)
    return b.op("Add", x, _projected(b, hidden, x.shape[-1]))


NORMS = [layer_norm, layer_norm, spelled_out_norm, channel_norm]
STEPS = [*NORMS, skip_norm, attention, spelled_out_attention, rotary, feed_forward]
