"""Quantizes ../fashion/fashion.onnx to fashion_int8.onnx, and measures both under ONNX Runtime.

Also writes pictures.bin. Needs onnx, onnxruntime, and the data (Debian: dataset-fashion-mnist).
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_static

HERE = Path(__file__).resolve().parent
SIDE = 28
CALIBRATION_PICTURES = 500

Bytes = NDArray[np.uint8]
Feeds = dict[str, NDArray[np.float32]]


def read_split(folder: Path, split: str) -> tuple[Bytes, Bytes]:
    """Returns a split's pictures, one to a row, and its labels."""
    pictures, labels = (
        np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8)
        for name in (f"{split}-images-idx3-ubyte.gz", f"{split}-labels-idx1-ubyte.gz")
    )
    return pictures[16:].reshape(-1, SIDE * SIDE), labels[8:]


def feeds_for(picture: Bytes) -> Feeds:
    return {"image": (picture / 255).astype(np.float32).reshape(1, 1, SIDE, SIDE)}


class Calibration:
    def __init__(self, pictures: Bytes) -> None:
        self.feeds = map(feeds_for, pictures)

    def get_next(self) -> Feeds | None:
        return next(self.feeds, None)


def accuracy(model: Path, pictures: Bytes, labels: Bytes) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Without VNNI, the fast 8-bit kernels for x86 saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    runtime = onnxruntime.InferenceSession(model, options)
    guesses = [runtime.run(None, feeds_for(picture))[0].argmax() for picture in pictures]
    return float(np.mean(guesses == labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--pictures", type=int, default=20, help="how many go in pictures.bin")
    options = parser.parse_args()

    original, quantized = HERE.parent / "fashion" / "fashion.onnx", HERE / "fashion_int8.onnx"
    training_pictures = read_split(options.data, "train")[0]
    calibration = Calibration(training_pictures[:CALIBRATION_PICTURES])
    quantize_static(original, quantized, calibration, per_channel=True)

    pictures, labels = read_split(options.data, "t10k")
    np.column_stack([labels, pictures])[: options.pictures].tofile(HERE / "pictures.bin")
    for model in (original, quantized):
        print(f"{model.name}: {accuracy(model, pictures, labels):.2%}")


if __name__ == "__main__":
    main()
