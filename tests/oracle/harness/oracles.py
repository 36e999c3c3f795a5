"""Asks other implementations of ONNX what a model should compute."""

import ctypes
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from .models import Feeds
from .tensors import byte_size, from_bytes, to_bytes

Oracle = Literal["onnxruntime", "reference"]


def expected(
    model: onnx.ModelProto | Path,
    feeds: Feeds,
    oracle: Oracle = "onnxruntime",
    outputs: Sequence[str] | None = None,
) -> list[np.ndarray]:
    """The graph's outputs, or the named tensors, by ONNX Runtime with its optimisations off.

    There is no silent fallback: where it lacks a kernel, ask for "reference" (onnx.reference).
    """
    content = onnx.load(model) if isinstance(model, Path) else model
    if outputs is not None:
        content = _with_outputs(content, outputs)
    return {"onnxruntime": _by_onnxruntime, "reference": _by_reference}[oracle](content, feeds)


def _with_outputs(model: onnx.ModelProto, names: Sequence[str]) -> onnx.ModelProto:
    declared = {port.name: port for port in model.graph.output}
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    del copy.graph.output[:]
    copy.graph.output.extend(declared.get(name, onnx.ValueInfoProto(name=name)) for name in names)
    return copy


def _by_reference(model: onnx.ModelProto, feeds: Feeds) -> list[np.ndarray]:
    from onnx.reference import ReferenceEvaluator  # Slow to import, and seldom needed.

    with np.errstate(all="ignore"):
        return [np.asarray(value) for value in ReferenceEvaluator(model).run(None, dict(feeds))]


def _by_onnxruntime(model: onnx.ModelProto, feeds: Feeds) -> list[np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    runtime = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    values = {name: _to_ort(np.asarray(value)) for name, value in feeds.items()}
    return [_from_ort(value) for value in runtime.run_with_ort_values(None, values)]


# Tensors cross as raw bytes, because the numpy interface lacks bfloat16, float8 and packed types.
def _to_ort(array: np.ndarray) -> onnxruntime.OrtValue:
    data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
    value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(list(array.shape), data_type)
    if data := to_bytes(array):
        ctypes.memmove(value.data_ptr(), data, len(data))
    return value


def _from_ort(value: onnxruntime.OrtValue) -> np.ndarray:
    dtype = helper.tensor_dtype_to_np_dtype(value.element_type())
    size = byte_size(dtype, value.shape())
    data = ctypes.string_at(value.data_ptr(), size) if size else b""
    return from_bytes(data, dtype, value.shape())
