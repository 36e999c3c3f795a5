"""Seeded, valid float graphs that stress views, layouts, sharing, fusion and reuse of memory."""

import math
from random import Random

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

EXTENTS = (1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 24, 33)
MOST_ELEMENTS = 6000


class Builder:
    """Each step takes a tensor and its shape, and adds nodes, or declines by doing nothing."""

    def __init__(self, seed):
        self.r, self.numbers = Random(seed), np.random.default_rng(seed)
        self.nodes, self.constants, self.inputs, self.shapes = [], [], [], {}

    def constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"k{len(self.constants)}"))
        return self.constants[-1].name

    def ints(self, values):
        return self.constant(np.array(values, np.int64))

    def weights(self, *shape, scale=1.0):
        return self.constant(self.numbers.uniform(-scale, scale, shape).astype(np.float32))

    def input(self, shape):
        name = f"x{len(self.inputs)}"
        self.inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        self.shapes[name] = list(shape)
        return name

    def add(self, op_type, inputs, shape, **attributes):
        name = f"t{len(self.nodes)}"
        if math.prod(shape) <= MOST_ELEMENTS:
            self.nodes.append(helper.make_node(op_type, inputs, [name], **attributes))
            self.shapes[name] = list(shape)

    def operand(self, shape):
        """Mostly a tensor that exists, so that values are shared."""
        fitting = [name for name, other in self.shapes.items() if other == list(shape)]
        if fitting and self.r.random() < 0.8:
            return self.r.choice(fitting)
        return self.weights(*shape) if self.r.random() < 0.7 else self.input(shape)

    def unary(self, x, s):
        self.add(
            self.r.choice(["Relu", "Tanh", "Sigmoid", "Neg", "Abs", "HardSwish", "Softsign"]),
            [x],
            s,
        )

    def binary(self, x, s):
        other = (
            s
            if self.r.random() < 0.5
            else [self.r.choice([1, d]) for d in s][self.r.randint(0, len(s)) :]
        )
        operands = self.r.sample([x, self.operand(other)], 2)
        self.add(self.r.choice(["Add", "Add", "Sub", "Mul", "Max", "Min"]), operands, s)

    def transpose(self, x, s):
        order = self.r.sample(range(len(s)), len(s))
        self.add("Transpose", [x], [s[i] for i in order], perm=order)

    def reshape(self, x, s):
        shape, rest = [], math.prod(s)
        for _ in range(self.r.randint(0, 4)):
            divisors = [d for d in range(1, 34) if rest % d == 0]
            shape.append(
                self.r.choice([d for d in s if d in divisors] + divisors[:3] + divisors[-1:])
            )
            rest //= shape[-1]
        shape.insert(self.r.choice([0, len(shape)]), rest)
        self.add("Reshape", [x, self.ints(shape)], shape)

    def along_an_axis(self, x, s):
        axis = self.r.randrange(len(s))

        def with_extent(extent):
            return [*s[:axis], extent, *s[axis + 1 :]]

        kind, first = self.r.randrange(7), self.r.randrange(s[axis])
        if kind == 0:
            step = self.r.choice([1, 1, 2, 3, -1, -2])
            bounds = [self.ints([v]) for v in (first, 9999 if step > 0 else -9999, axis, step)]
            self.add("Slice", [x, *bounds], with_extent(len(range(s[axis])[first::step])))
        elif kind == 1:
            extra = self.r.choice([s[axis], 1, 3])
            parts = self.r.sample([x, self.operand(with_extent(extra))], 2)
            self.add("Concat", parts, with_extent(s[axis] + extra), axis=axis)
        elif kind == 2:
            indices = [self.r.randrange(-s[axis], s[axis]) for _ in range(self.r.randint(1, 5))]
            self.add("Gather", [x, self.ints(indices)], with_extent(len(indices)), axis=axis)
        elif kind == 3:
            self.add(self.r.choice(["Softmax", "LogSoftmax"]), [x], s, axis=axis)
        elif kind == 4:
            pads = [self.r.randint(0, first % 3) for _ in "ab"]
            mode = self.r.choice(["constant", "constant", "reflect", "edge"])
            self.add(
                "Pad",
                [x, self.ints(pads), "", self.ints([axis])],
                with_extent(s[axis] + sum(pads)),
                mode=mode,
            )
        elif kind == 5 and s[axis] == 1:
            self.add("Expand", [x, self.ints(with_extent(3))], with_extent(3))
        else:
            axes = sorted({axis, self.r.randrange(len(s))})
            shape = [1 if i in axes else d for i, d in enumerate(s)]
            self.add(self.r.choice(["ReduceMean", "ReduceMax"]), [x, self.ints(axes)], shape)

    def matmul(self, x, s):
        columns = self.r.choice(EXTENTS)
        if len(s) >= 2 and self.r.random() < 0.3:
            self.add("MatMul", [x, self.operand([*s[:-2], s[-1], s[-2]])], [*s[:-1], s[-2]])
        elif len(s) >= 2:
            self.add(
                "MatMul", [x, self.weights(s[-1], columns, scale=s[-1] ** -0.5)], [*s[:-1], columns]
            )

    def window(self, x, s):
        if len(s) not in (3, 4):
            return
        size = [min(self.r.choice([1, 2, 3, 3]), d) for d in s[2:]]
        strides = [self.r.choice([1, 1, 2]) for _ in size]
        pads = [self.r.randint(0, k // 2) for k in size * 2]
        spatial = [
            (d + pads[i] + pads[i + len(size)] - size[i]) // strides[i] + 1
            for i, d in enumerate(s[2:])
        ]
        settings = {"kernel_shape": size, "strides": strides, "pads": pads}
        if self.r.random() < 0.25:
            self.add(self.r.choice(["MaxPool", "AveragePool"]), [x], [*s[:2], *spatial], **settings)
            return
        groups = self.r.choice([1, 1, 1, s[1], 2 - s[1] % 2])
        filters = self.r.choice([s[1], groups * self.r.choice(EXTENTS)])
        scale = (s[1] // groups * math.prod(size)) ** -0.5
        weights = [self.weights(filters, s[1] // groups, *size, scale=scale), self.weights(filters)]
        self.add(
            "Conv",
            [x, *weights[: self.r.randint(1, 2)]],
            [s[0], filters, *spatial],
            group=groups,
            **settings,
        )


def random_graph(seed, node_count=30):
    b = Builder(seed)
    b.input(
        [
            b.r.choice([1, 1, 2]),
            *(b.r.choice(EXTENTS[:-2]) for _ in range(b.r.choice([1, 2, 3, 3]))),
        ]
    )
    steps = [
        b.unary,
        b.binary,
        b.binary,
        b.transpose,
        b.reshape,
        b.matmul,
        *[b.along_an_axis, b.window] * 3,
    ]
    while len(b.nodes) < node_count:
        names = list(b.shapes)
        x = names[-1] if b.r.random() < 0.6 else b.r.choice(names)
        if b.shapes[x]:
            b.r.choice(steps)(x, b.shapes[x])
    read = {name for node in b.nodes for name in node.input}
    kept = [node.output[0] for node in b.nodes if node.output[0] not in read or b.r.random() < 0.05]
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, b.shapes[name]) for name in kept
    ]
    graph = helper.make_graph(b.nodes, "random", b.inputs, outputs, b.constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    onnx.checker.check_model(model)
    return model
