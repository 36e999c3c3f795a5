"""Test cases in ONNX's backend layout: model.onnx beside test_data_set_0/{input,output}_N.pb."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from .aotc import Compilation, try_compile
from .compare import assert_close
from .models import runtime_inputs, static_shape
from .program import PLAIN, Toolchain, build

# Shapes, axes and bounds are short. To bind more would test the folder, not the generated code.
LARGEST_CONSTANT = 16


class Case:
    def __init__(self, folder: Path):
        self.model_path = folder / "model.onnx"
        self.graph = onnx.load(self.model_path, load_external_data=False).graph
        data = folder / "test_data_set_0"
        self._inputs = runtime_inputs(self.graph)
        self._files = {port.name: data / f"input_{i}.pb" for i, port in enumerate(self._inputs)}
        self.feeds = {name: _load(path) for name, path in self._files.items()}
        self.expected = [_load(data / f"output_{i}.pb") for i in range(len(self.graph.output))]

    def try_compile(self, *options: str | Path) -> Compilation:
        """Gives open shapes those of the data, and binds the inputs that aotc's error asks for."""
        for port in self._inputs:
            shape = self.feeds[port.name].shape
            if shape and static_shape(port) is None:
                options += ("--shape", f"{port.name}={','.join(map(str, shape))}")
        bindable = [name for name, value in self.feeds.items() if value.size <= LARGEST_CONSTANT]
        while True:
            compilation = try_compile(self.model_path, *options)
            asked = [name for name in bindable if _asks_for_constant(compilation.stderr, name)]
            if compilation.status != 1 or not asked:
                return compilation
            for name in asked:
                options += ("--const", f"{name}={self._files[name]}")
                bindable.remove(name)

    def check(
        self,
        *options: str | Path,
        rtol: float,
        atol: float | Sequence[float],
        toolchain: Toolchain = PLAIN,
    ) -> Compilation:
        """Compares with the stored outputs. `atol` may have a value for each of them."""
        compilation = self.try_compile(*options)
        results = build(compilation, toolchain).outputs(self.feeds)
        atols = np.broadcast_to(atol, len(self.expected)).tolist()
        for port, got, want, limit in zip(
            self.graph.output, results, self.expected, atols, strict=True
        ):
            assert_close(got, want, rtol, limit, port.name)
        return compilation


def _load(path: Path) -> np.ndarray:
    return numpy_helper.to_array(onnx.load_tensor(path))


def _asks_for_constant(message: str, name: str) -> bool:
    return re.search(rf"""--const[ =]["']?{re.escape(name)}=""", message) is not None
