"""Exports five large models from huggingface.co into folders that speed.py can measure.

Usage: export_large_models.py FOLDER
"""

import sys
from collections.abc import Callable
from pathlib import Path

import onnx
import timm
import torch
import transformers

Export = tuple[torch.nn.Module, dict[str, torch.Tensor]]


class FirstOutput(torch.nn.Module):
    """A transformers model as a function of positional tensors, with one result."""

    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


def resnet(name: str) -> Export:
    return timm.create_model(name, pretrained=True), {"image": torch.randn(1, 3, 224, 224)}


def vit() -> Export:
    model = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return FirstOutput(model, ["pixel_values"]), {"image": torch.randn(1, 3, 224, 224)}


def minilm() -> Export:
    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    inputs = {
        "input_ids": torch.randint(1000, 30000, (1, 128)),
        "attention_mask": (torch.arange(128) < 120).long()[None],
    }
    return FirstOutput(model, list(inputs)), inputs


def whisper_encoder() -> Export:
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    return FirstOutput(model, ["input_features"]), {"mel": torch.randn(1, 80, 3000) / 2}


MODELS: dict[str, Callable[[], Export]] = {
    "resnet-18": lambda: resnet("resnet18.a1_in1k"),
    "resnet-50": lambda: resnet("resnet50.a1_in1k"),
    "vit-b-16": vit,
    "minilm-l6": minilm,
    "whisper-tiny-encoder": whisper_encoder,
}


def export(make: Callable[[], Export], folder: Path) -> None:
    torch.manual_seed(0)
    model, inputs = make()
    (folder / "test_data_set_0").mkdir(parents=True, exist_ok=True)
    for i, value in enumerate(inputs.values()):
        tensor = onnx.numpy_helper.from_array(value.numpy())
        onnx.save_tensor(tensor, folder / "test_data_set_0" / f"input_{i}.pb")
    arguments = tuple(inputs.values())
    torch.onnx.export(
        model.eval(),
        arguments,
        folder / "model.onnx",
        input_names=list(inputs),
        opset_version=18,
        dynamo=False,
    )


if __name__ == "__main__":
    for name, make in MODELS.items():
        if not (Path(sys.argv[1]) / name / "model.onnx").exists():
            export(make, Path(sys.argv[1]) / name)
