"""Trains a random forest on Fisher's irises and writes iris.onnx.

Needs scikit-learn and skl2onnx.
"""

from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier


def main() -> None:
    iris = load_iris()
    sizes = iris.data.astype(np.float32)
    forest = RandomForestClassifier(n_estimators=10, max_depth=4, random_state=0)
    forest.fit(sizes, iris.target_names[iris.target])
    model = to_onnx(forest, sizes[:1], name="iris")
    Path(__file__).with_name("iris.onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
