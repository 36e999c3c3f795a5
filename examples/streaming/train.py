"""Trains a beep detector on synthetic sound, and writes detector.onnx and beeps.raw.

Needs torch and onnx.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

HERE = Path(__file__).resolve().parent
RATE = 8000
FRAME = 80
BINS = FRAME // 2
MEMORY = 16


class Detector(nn.Module):
    """Frames [T,N,80] and a memory [1,N,16] to the chance of a beep [T,N] and the next memory."""

    def __init__(self) -> None:
        super().__init__()
        angles = torch.outer(torch.arange(FRAME), torch.arange(BINS)) * 2 * torch.pi / FRAME
        self.fourier = torch.cat([angles.cos(), angles.sin()], dim=1)
        self.gru = nn.GRU(1, MEMORY)
        self.decide = nn.Linear(MEMORY, 1)

    def forward(self, samples: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        real, imaginary = (samples @ self.fourier).split(BINS, dim=-1)
        power = real * real + imaginary * imaginary + 1e-6
        peak = (power.amax(dim=-1, keepdim=True) / power.mean(dim=-1, keepdim=True)).log()
        history, next_memory = self.gru(4 * (peak - 1.7), memory)
        return self.decide(history).sigmoid().squeeze(-1), next_memory


def sound(is_on: Tensor, hertz: Tensor, loudness: Tensor) -> Tensor:
    """Noise, with a tone in the frames [T,N] that are on. Each of the N has its own tone."""
    seconds = torch.arange(len(is_on) * FRAME).reshape(-1, 1, FRAME) / RATE
    tone = loudness[:, None] * torch.sin(2 * torch.pi * hertz[:, None] * seconds)
    return is_on[..., None] * tone + 0.1 * torch.randn_like(tone)


def train(detector: Detector, steps: int = 250, frames: int = 50, batch: int = 32) -> None:
    optimizer = torch.optim.Adam(detector.parameters(), 0.02)
    for _ in range(steps):
        is_on = (torch.rand(frames, batch) < 0.03).cumsum(0).remainder(2).float()
        samples = sound(is_on, 300 + 3000 * torch.rand(batch), 0.08 + 0.1 * torch.rand(batch))
        chance, _ = detector(samples, torch.zeros(1, batch, MEMORY))
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy(chance, is_on).backward()
        optimizer.step()


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    detector = Detector()
    train(detector)
    torch.onnx.export(
        detector.eval(),
        (torch.zeros(1, 1, FRAME), torch.zeros(1, 1, MEMORY)),
        HERE / "detector.onnx",
        input_names=["samples", "memory"],
        output_names=["beep", "next_memory"],
        dynamo=False,
    )
    is_on = torch.zeros(150, 1)
    is_on[30:60] = is_on[100:120] = 1
    samples = sound(is_on, torch.tensor([880.0]), torch.tensor([0.12]))
    (samples * 32768).numpy().astype("<i2").tofile(HERE / "beeps.raw")


if __name__ == "__main__":
    main()
