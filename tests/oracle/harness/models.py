"""Builds small ONNX models."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from .tensors import random

DEFAULT_OPSET = 21

Feeds = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Constant:
    value: np.ndarray


def const(value: ArrayLike) -> Constant:
    """Marks an operand of `op_model` or `check_op` as an initializer."""
    return Constant(as_tensor(value))


def as_tensor(value: ArrayLike) -> np.ndarray:
    """Numpy values keep their dtype; Python's floats become float32 and its ints int64."""
    array = np.asarray(value)
    if array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
        return array.astype(np.float32)
    return array


def parse(
    text: str,
    constants: Mapping[str, ArrayLike] | None = None,
    *,
    opset: int = DEFAULT_OPSET,
    **named_constants: ArrayLike,
) -> onnx.ModelProto:
    """A model from ONNX's text format, with the given values as initializers.

    The text may start at the graph's signature: "(float[2] x) => (float[2] y) { y = Neg(x) }".
    A text with its own "<ir_version: ..., opset_import: [...]>" header ignores `opset`.
    The model is not validated, so that tests can build bad ones.
    """
    text = text.strip()
    if text.startswith("("):
        text = f"main {text}"
    if not text.startswith("<"):
        text = f'<ir_version: {_ir_version(opset)}, opset_import: ["" : {opset}]> {text}'
    model = onnx.parser.parse_model(text)
    for name, value in {**(constants or {}), **named_constants}.items():
        model.graph.initializer.append(numpy_helper.from_array(as_tensor(value), name))
    return model


def op_model(
    op_type: str,
    *operands: ArrayLike | Constant | None,
    constants: tuple[ArrayLike | None, ...] | list[ArrayLike | None] = (),
    opset: int = DEFAULT_OPSET,
    outputs: int = 1,
    **attributes: object,
) -> tuple[onnx.ModelProto, Feeds]:
    """A model of one node, and the values of its inputs.

    An operand is a graph input, an initializer if wrapped in `const`, or omitted if None.
    `constants` are further operands, all initializers. Operands are named x0, x1... by position,
    outputs y0, y1... An attribute may be a numpy array; one that is None is left out.
    """
    operands += tuple(None if value is None else const(value) for value in constants)
    graph = onnx.GraphProto(name="main")
    feeds = {}
    names = ["" if operand is None else f"x{i}" for i, operand in enumerate(operands)]
    for name, operand in zip(names, operands, strict=True):
        if isinstance(operand, Constant):
            graph.initializer.append(numpy_helper.from_array(operand.value, name))
        elif operand is not None:
            feeds[name] = value = as_tensor(operand)
            data_type = helper.np_dtype_to_tensor_dtype(value.dtype)
            graph.input.append(helper.make_tensor_value_info(name, data_type, value.shape))

    for key, value in attributes.items():
        if isinstance(value, np.ndarray):
            attributes[key] = numpy_helper.from_array(value)
    results = [f"y{i}" for i in range(outputs)]
    graph.node.append(helper.make_node(op_type, names, results, op_type.lower(), **attributes))
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=_ir_version(opset)
    )
    return onnx.shape_inference.infer_shapes(model), feeds


def runtime_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """The graph's inputs, less the initializers that old files list among them."""
    weights = {tensor.name for tensor in graph.initializer}
    weights.update(tensor.values.name for tensor in graph.sparse_initializer)
    return [port for port in graph.input if port.name not in weights]


def static_shape(port: onnx.ValueInfoProto) -> list[int] | None:
    """The declared shape, or None if any of it is open."""
    tensor = port.type.tensor_type
    shape = [dim.dim_value if dim.HasField("dim_value") else -1 for dim in tensor.shape.dim]
    return shape if tensor.HasField("shape") and min(shape, default=0) >= 0 else None


def random_inputs(model: onnx.ModelProto, given: Mapping[str, ArrayLike] | None = None) -> Feeds:
    """A value for each input: the given one, or a random one of the declared type."""
    feeds = {name: as_tensor(value) for name, value in (given or {}).items()}
    for port in runtime_inputs(model.graph):
        if port.name not in feeds:
            shape = static_shape(port)
            assert shape is not None, f"input {port.name} has an open shape: give its value"
            dtype = helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
            feeds[port.name] = random(*shape, dtype=dtype)
    return feeds


def _ir_version(opset: int) -> int:
    """The oldest that suits the opset, but at least 4: before it, initializers had to be inputs."""
    return max(4, helper.find_min_ir_version_for([helper.make_opsetid("", opset)], True))
