"""A small network in each format that ONNX Runtime's quantizer writes."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from harness import PLAIN, check, parse

IMAGE = (1, 3, 12, 12)
# Two correct runtimes may round a tie in one layer differently, and the next layer passes that on.
STEPS_ALLOWED = 2


def network() -> onnx.ModelProto:
    generator = np.random.default_rng(0)

    def weights(*shape):
        return np.float32(generator.normal(size=shape) / np.sqrt(np.prod(shape) / shape[0]))

    return parse(
        """(float[1,3,12,12] x) => (float[1,10] y) {
            a = Conv<pads=[1,1,1,1]>(x, w1, b1) b = Relu(a)
            c = Conv<group=16, pads=[1,1,1,1]>(b, w2) d = Sigmoid(c) e = Mul(c, d) f = Add(e, b)
            g = MaxPool<kernel_shape=[2,2], strides=[2,2]>(f)
            h = AveragePool<kernel_shape=[2,2], strides=[2,2]>(f)
            i = Concat<axis=1>(g, h) j = LeakyRelu(i) k = GlobalAveragePool(j) l = Flatten(k)
            m = MatMul(l, w3) n = Relu(m) y = Gemm<transB=1>(n, w4, b4) }""",
        w1=weights(16, 3, 3, 3),
        b1=weights(16),
        w2=weights(16, 1, 3, 3),
        w3=weights(32, 24),
        w4=weights(10, 24),
        b4=weights(10),
    )


def images(count: int) -> list[dict]:
    generator = np.random.default_rng(1)
    return [{"x": np.float32(generator.normal(size=IMAGE))} for _ in range(count)]


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter(images(8))

    def get_next(self):
        return next(self.feeds, None)


def output_step(model: onnx.ModelProto) -> float:
    (last,) = (node for node in model.graph.node if "y" in node.output)
    (scale,) = (tensor for tensor in model.graph.initializer if tensor.name == last.input[1])
    return onnx.numpy_helper.to_array(scale).item()


@pytest.mark.parametrize("granularity", ["per_tensor", "per_channel"])
@pytest.mark.parametrize(
    ("form", "activations", "weights"),
    [
        ("QDQ", "QInt8", "QInt8"),
        ("QDQ", "QUInt8", "QInt8"),
        ("QDQ", "QUInt8", "QUInt8"),
        ("QDQ", "QInt16", "QInt8"),
        ("QDQ", "QUInt16", "QInt16"),
        ("QDQ", "QInt8", "QInt4"),
        ("QOperator", "QInt8", "QInt8"),
        ("QOperator", "QUInt8", "QInt8"),
        ("QOperator", "QUInt8", "QUInt8"),
    ],
)
def test_static(form, activations, weights, granularity, tmp_path):
    path = tmp_path / "static.onnx"
    quantization.quantize_static(
        network(),
        path,
        Calibration(),
        QuantFormat[form],
        per_channel=granularity == "per_channel",
        activation_type=QuantType[activations],
        weight_type=QuantType[weights],
    )
    atol = (STEPS_ALLOWED + 0.5) * output_step(onnx.load(path))
    check(path, images(1)[0], toolchain=PLAIN, rtol=0, atol=atol)


@pytest.mark.parametrize("granularity", ["per_tensor", "per_channel"])
@pytest.mark.parametrize("weights", ["QInt8", "QUInt8"])
def test_dynamic(weights, granularity, tmp_path):
    path = tmp_path / "dynamic.onnx"
    quantization.quantize_dynamic(
        network(), path, per_channel=granularity == "per_channel", weight_type=QuantType[weights]
    )
    check(path, images(1)[0], toolchain=PLAIN)


@pytest.mark.parametrize("symmetry", ["symmetric", "asymmetric"])
@pytest.mark.parametrize(("form", "bits"), [("QOperator", 4), ("QOperator", 8), ("QDQ", 4)])
def test_blocks_of_weights(form, bits, symmetry):
    quantizer = MatMulNBitsQuantizer(
        network(),
        bits=bits,
        block_size=16,
        is_symmetric=symmetry == "symmetric",
        quant_format=QuantFormat[form],
    )
    quantizer.process()
    model = quantizer.model.model
    assert {"MatMulNBits", "DequantizeLinear"} & {node.op_type for node in model.graph.node}
    check(model, images(1)[0], toolchain=PLAIN)
