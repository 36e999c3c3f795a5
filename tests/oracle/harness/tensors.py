"""Numpy arrays of every ONNX dtype: random ones, and their bytes as generated code holds them."""

import math
import zlib
from collections.abc import Sequence

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike
from onnx import TensorProto, helper, numpy_helper

_DTYPES = {
    name: helper.tensor_dtype_to_np_dtype(data_type)
    for data_type in helper.get_all_tensor_dtypes()
    for name in (
        TensorProto.DataType.Name(data_type).lower(),
        helper.tensor_dtype_to_np_dtype(data_type).name,
    )
}
_generator = np.random.default_rng(0)


def dtype_named(name: str) -> np.dtype:
    """The dtype for a name of ONNX's or numpy's: "float32", "bfloat16", "int4", "float8e5m2"..."""
    return _DTYPES[name]


def is_integer(dtype: np.dtype) -> bool:
    """Goes by name, since numpy does not count the 4- and 2-bit types as integers."""
    return dtype.name.startswith(("int", "uint"))


def byte_size(dtype: np.dtype, shape: Sequence[int]) -> int:
    """The size of a buffer, with 4- and 2-bit types packed."""
    bytes_for_eight = len(to_bytes(np.ones(8, dtype)))
    return (math.prod(shape) * bytes_for_eight + 7) // 8


def to_bytes(array: np.ndarray) -> bytes:
    return numpy_helper.from_array(array).raw_data


def from_bytes(data: bytes, dtype: np.dtype, shape: Sequence[int]) -> np.ndarray:
    """Reads a tensor from the start of `data`."""
    size = byte_size(dtype, shape)
    assert size <= len(data), f"shape {list(shape)} does not fit a buffer of {len(data)} bytes"
    if size == 0:
        return np.zeros(shape, dtype)
    data_type = helper.np_dtype_to_tensor_dtype(dtype)
    return numpy_helper.to_array(TensorProto(data_type=data_type, dims=shape, raw_data=data[:size]))


def reseed(key: str) -> None:
    global _generator
    _generator = np.random.default_rng(zlib.crc32(key.encode()))


def random(
    *shape: int, dtype: DTypeLike = "float32", low: float | None = None, high: float | None = None
) -> np.ndarray:
    """Uniform values in [low, high]; a test gets the same ones on every run.

    By default floats lie in [-1, 1], and integers in as much of [-100, 100] as their type holds.
    """
    dtype = dtype_named(dtype) if isinstance(dtype, str) else np.dtype(dtype)
    if dtype == np.bool_:
        values = _generator.integers(2, size=shape)
    elif is_integer(dtype):
        limits = ml_dtypes.iinfo(dtype)
        low = max(limits.min, -100) if low is None else low
        high = min(limits.max, 100) if high is None else high
        wide = np.int64 if limits.min < 0 else np.uint64
        values = _generator.integers(low, high, shape, wide, endpoint=True)
    else:
        values = _generator.uniform(-1 if low is None else low, 1 if high is None else high, shape)
    return np.asarray(values).astype(dtype)
