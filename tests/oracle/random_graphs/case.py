"""One trial's model, inputs and settings, and their form as text.

The text is ONNX's, under comments that hold the rest. An input's value is given as an initializer.
"""

import json
import re
import zlib
from dataclasses import asdict, dataclass, field

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .settings import Settings


@dataclass(frozen=True)
class Case:
    model: onnx.ModelProto
    feeds: dict
    # For each tensor that may be an output: the greatest error of any element, or of each.
    tolerances: dict
    settings: Settings
    # Tensors that the text gives only as the range from which `drawn` fills them.
    ranges: dict = field(default_factory=dict)


def drawn(name, shape, dtype, low, high):
    numbers = np.random.default_rng(zlib.crc32(name.encode()))
    if dtype.kind == "f":
        return np.asarray(numbers.uniform(low, high, shape), dtype)
    return np.asarray(numbers.integers(int(low), int(high), shape, endpoint=True), dtype)


def _literal(value):
    """ONNX's own printer rounds floats to six digits."""
    if value.dtype == np.float16:
        value = value.view(np.uint16)
    return ", ".join(map(str, (value.astype(int) if value.dtype == bool else value).flat))


def to_text(case, title):
    model, values = onnx.ModelProto(), {}
    model.CopyFrom(case.model)
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in case.feeds.items())
    for graph in graphs_in(model.graph):
        for tensor in graph.initializer:
            values[tensor.name] = numpy_helper.to_array(tensor)
            tensor.ClearField("raw_data")

    def filled(match):
        kind, name = match.groups()
        literal = "" if name in case.ranges else _literal(values[name])
        return f"\n      {kind} {name} = {{{literal}}}"

    text = re.sub(
        r"(\w+(?:\[[\d,]*\])?) (\w+) = +(?:\{\})?(?=[,>])", filled, onnx.printer.to_text(model)
    )
    # ONNX's parser would take a whole number for an integer attribute.
    text = re.sub(r"(: float = -?\d+)(?=[,>])", r"\1.0", text)
    tolerances = {
        y.name: float(f"{np.max(case.tolerances[y.name]):.2g}") for y in model.graph.output
    }
    notes = {"settings": asdict(case.settings), "tolerances": tolerances, "ranges": case.ranges}
    lines = [f"# {title}", *(f"# {key}: {json.dumps(value)}" for key, value in notes.items())]
    return "\n".join([*lines, *map(str.rstrip, text.splitlines()), ""])


def from_text(text):
    found = re.findall(r"^# (settings|tolerances|ranges): (.*)$", text, re.MULTILINE)
    notes = {key: json.loads(value) for key, value in found}
    model = onnx.parser.parse_model(text)
    for tensor in model.graph.initializer:
        if tensor.name in notes["ranges"]:
            dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
            value = drawn(tensor.name, tuple(tensor.dims), dtype, *notes["ranges"][tensor.name])
            tensor.CopyFrom(numpy_helper.from_array(value, tensor.name))
    inputs, feeds = {port.name for port in model.graph.input}, {}
    for tensor in [tensor for tensor in model.graph.initializer if tensor.name in inputs]:
        feeds[tensor.name] = numpy_helper.to_array(tensor)
        model.graph.initializer.remove(tensor)
    return Case(model, feeds, notes["tolerances"], Settings(**notes["settings"]), notes["ranges"])


def graphs_in(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)
