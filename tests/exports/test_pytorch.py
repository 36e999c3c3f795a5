"""Networks from both of PyTorch's exporters, compiled as they come."""

import pytest
import torch
import torch_networks

from harness import PLAIN, check, expected

NETWORKS = ["mobilenet_v3", "unet", "gru", "transformer", "detector"]
# Their post-processing branches on the data, which torch.export cannot capture.
TORCHSCRIPT_ONLY = ["torchvision_ssd", "torchvision_faster_rcnn"]
DETECTORS = ["detector", *TORCHSCRIPT_ONLY]
EXPORTS = [(name, "torchscript") for name in NETWORKS + TORCHSCRIPT_ONLY]
EXPORTS += [(name, "dynamo") for name in NETWORKS]


@pytest.mark.parametrize(("name", "exporter"), EXPORTS)
def test_export(name, exporter, tmp_path):
    torch.manual_seed(0)
    network, example = getattr(torch_networks, name)()
    path = tmp_path / f"{name}.onnx"
    torch.onnx.export(
        network.eval(), (example,), path, input_names=["x"], dynamo=exporter == "dynamo"
    )
    feeds = {"x": example.numpy()}
    if name in DETECTORS:
        assert len(expected(path, feeds)[0]) > 3, "the detector must find something"
    check(path, feeds, toolchain=PLAIN)
