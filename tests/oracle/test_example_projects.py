"""Runs the commands in the examples' READMEs and in the manual, as written, in a copy."""

import os
import re
import shutil

import numpy as np
import onnxruntime
import pytest

from harness import ROOT, expected
from installed import prefix, require, run

EXAMPLES = ROOT / "examples"
MANUAL = ROOT / "docs" / "getting-started.md"


@pytest.fixture
def checkout(tmp_path):
    for folder in ("examples", "targets"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("build"))
    return tmp_path


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_script(script, folder):
    path = f"{prefix() / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return run("bash", "-ec", script, cwd=folder, env={**os.environ, "PATH": path})


def follow_readme(checkout, example):
    folder = checkout / "examples" / example
    return run_script(code_blocks(folder / "README.md", "sh")[0], folder)


def labels_and_guesses(model):
    """For pictures.bin, by ONNX Runtime."""
    records = np.fromfile(EXAMPLES / "firmware" / "pictures.bin", np.uint8).reshape(-1, 1 + 28 * 28)
    images = (records[:, 1:] / np.float32(255)).reshape(-1, 1, 1, 28, 28)
    guesses = [expected(EXAMPLES / model, {"image": image})[0].argmax() for image in images]
    return records[:, 0], np.array(guesses)


def test_iris(checkout):
    # The harness reads tensors only, and this model gives strings and a map.
    runtime = onnxruntime.InferenceSession(EXAMPLES / "iris" / "iris.onnx")
    (name,), (chances,) = runtime.run(None, {"X": np.float32([[5.9, 3.0, 5.1, 1.8]])})
    assert name == "virginica"
    assert follow_readme(checkout, "iris") == f"{name}, {chances[name]:.0%}\n"


def test_two_models(checkout):
    require("c++")
    labels, original = labels_and_guesses("fashion/fashion.onnx")
    _, quantized = labels_and_guesses("firmware/fashion_int8.onnx")
    output = follow_readme(checkout, "two-models")
    rows = re.findall(r"label (\d), original (\d), quantized (\d)", output)
    assert np.array(rows, int).tolist() == np.column_stack([labels, original, quantized]).tolist()


def test_firmware(checkout):
    require("arm-none-eabi-gcc", "qemu-system-arm")
    scores = re.findall(r"(\d+) of (\d+) right", follow_readme(checkout, "firmware"))
    models = ["firmware/fashion_int8.onnx", "fashion/fashion.onnx"]
    for score, (labels, guesses) in zip(scores, map(labels_and_guesses, models), strict=True):
        assert score == (str(sum(labels == guesses)), str(len(labels)))


def test_streaming(checkout):
    events = re.findall(r"([\d.]+) s: beep (\w+)", follow_readme(checkout, "streaming"))
    assert [what for _, what in events] == ["starts", "ends"] * 2
    assert [float(when) for when, _ in events] == pytest.approx([0.3, 0.6, 1.0, 1.2], abs=0.05)


def test_first_model_of_the_manual(checkout):
    assert "ankle boot" in run_script(code_blocks(MANUAL, "sh")[1], checkout).splitlines()[0]


@pytest.mark.parametrize(
    ("language", "file", "build"),
    [("cmake", "CMakeLists.txt", "cmake . && cmake --build ."), ("make", "Makefile", "make")],
)
def test_build_file_of_the_manual(checkout, language, file, build):
    folder = checkout / "examples" / "fashion"
    (folder / file).write_text(code_blocks(MANUAL, language)[0])
    run_script(build, folder)
    assert run_script("./classify bag.pgm", folder).splitlines()[0].endswith("bag")
