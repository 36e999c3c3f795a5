"""Trains the example's network on Fashion-MNIST and writes fashion.onnx and the sample pictures.

Needs torch, onnx, onnxscript, onnxruntime, and the data (Debian: dataset-fashion-mnist).
"""

import argparse
import ast
import gzip
from collections import OrderedDict
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

SIDE = 28
CLASS_COUNT = 10
BATCH = 128
# The first test picture of each of these classes is saved as a sample.
SAMPLES = {"trouser": 1, "bag": 8, "ankle-boot": 9}


def named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


def conv_unit(inputs: int, outputs: int, size: int, groups: int = 1) -> nn.Sequential:
    return named(
        conv=nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False),
        norm=nn.BatchNorm2d(outputs),
        relu=nn.ReLU(),
    )


def halving_block(inputs: int, outputs: int) -> nn.Sequential:
    block = conv_unit(inputs, outputs, 3)
    block.add_module("pool", nn.MaxPool2d(2))
    return block


def separable_block(channels: int) -> nn.Sequential:
    return named(
        depthwise=conv_unit(channels, channels, 3, groups=channels),
        pointwise=conv_unit(channels, channels, 1),
    )


class FashionNet(nn.Sequential):
    """Pictures [N,1,28,28] in 0..1 to probabilities [N,10].

    `extra_block` inserts one more block in the middle and leaves the other names as they are.
    """

    def __init__(self, extra_block: bool = False) -> None:
        super().__init__()
        self.stem = halving_block(1, 16)
        self.block1 = halving_block(16, 32)
        if extra_block:
            self.extra = separable_block(32)
        self.block2 = separable_block(32)
        self.classifier = named(
            flatten=nn.Flatten(), linear=nn.Linear(32 * (SIDE // 4) ** 2, CLASS_COUNT)
        )
        self.softmax = nn.Softmax(dim=1)


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    """Returns a split's pictures, as bytes [N,1,28,28], and its labels."""

    def read_idx(name: str, header_bytes: int) -> Tensor:
        content = bytearray(gzip.decompress((folder / name).read_bytes()))
        return torch.frombuffer(content, dtype=torch.uint8, offset=header_bytes)

    pictures = read_idx(f"{split}-images-idx3-ubyte.gz", 16).reshape(-1, 1, SIDE, SIDE)
    return pictures, read_idx(f"{split}-labels-idx1-ubyte.gz", 8).long()


def train(network: FashionNet, pictures: Tensor, labels: Tensor, epochs: int) -> None:
    # The loss applies its own softmax. Channels-last is the faster layout on a CPU.
    logits = nn.Sequential(*list(network)[:-1]).to(memory_format=torch.channels_last)
    steps = len(labels) // BATCH
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=epochs * steps)
    network.train()
    for epoch in range(epochs):
        total = 0.0
        for batch in torch.randperm(len(labels)).split(BATCH)[:steps]:
            loss = nn.functional.cross_entropy(logits(pictures[batch] / 255), labels[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / steps:.4f}", flush=True)
    network.to(memory_format=torch.contiguous_format)


def name_nodes_after_modules(graph: onnx.GraphProto) -> None:
    """The exporter numbers its nodes, so that a new layer would rename all the later ones."""
    for node in graph.node:
        metadata = {entry.key: entry.value for entry in node.metadata_props}
        module = ast.literal_eval(metadata["pkg.torch.onnx.name_scopes"])[-2]
        if node.op_type == "Conv":  # Its scope is that of the batch norm folded into it.
            module = node.input[1].removesuffix(".weight")
        node.name = f"/{module.replace('.', '/')}/{node.op_type}"


def export(network: FashionNet, path: Path) -> None:
    """Writes one self-contained file, without the metadata, which holds local stack traces."""
    program = torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 1, SIDE, SIDE),),
        input_names=["image"],
        output_names=["probabilities"],
        opset_version=18,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    name_nodes_after_modules(graph)
    del graph.value_info[:]
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)


def count_correct(model: Path, pictures: Tensor, labels: Tensor) -> int:
    """Measures the exported file, since that is what gets compiled."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    runtime = onnxruntime.InferenceSession(model, options)
    images = (pictures / 255).unsqueeze(1).numpy()
    guesses = np.array([runtime.run(None, {"image": image})[0].argmax() for image in images])
    return int((guesses == labels.numpy()).sum())


def save_samples(folder: Path, pictures: Tensor, labels: Tensor) -> None:
    for name, label in SAMPLES.items():
        index = labels.tolist().index(label)
        credit = f"# Fashion-MNIST test picture {index}, (c) 2017 Zalando SE, MIT licence"
        header = f"P5\n{credit}\n{SIDE} {SIDE}\n255\n"
        (folder / f"{name}.pgm").write_bytes(header.encode() + pictures[index].numpy().tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("fashion.onnx"))
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--extra-block", action="store_true", help="one more block in the middle")
    options = parser.parse_args()

    torch.set_num_threads(1)  # The order of a sum, and so the weights, depend on the thread count.
    torch.manual_seed(options.seed)
    network = FashionNet(options.extra_block)
    train(network, *read_split(options.data, "train"), options.epochs)
    export(network, options.output)

    pictures, labels = read_split(options.data, "t10k")
    save_samples(options.output.parent, pictures, labels)
    correct = count_correct(options.output, pictures, labels)
    print(f"test accuracy: {correct} of {len(labels)} ({correct / len(labels):.2%})")


if __name__ == "__main__":
    main()
