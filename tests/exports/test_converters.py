"""scikit-learn pipelines, XGBoost and LightGBM, as their converters write them."""

import numpy as np
import onnxmltools
import onnxruntime
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn import compose, decomposition, ensemble, impute, linear_model, preprocessing, svm
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor

from harness import PLAIN, assert_close, build, compile_model

FEATURES, ROWS = 5, 16


def dataset(task: str) -> tuple[np.ndarray, np.ndarray]:
    """The last feature is a category."""
    generator = np.random.default_rng(0)
    x = generator.normal(size=(200, FEATURES)).astype(np.float32)
    x[:, -1] = generator.integers(0, 3, len(x))
    y = x[:, 0] * x[:, 1] + x[:, 2] + x[:, -1] - 1
    classes = np.digitize(y, [-0.7, 0.7])
    return x, {
        "regression": y,
        "binary": np.int64(y > 0),
        "classes": classes,
        "names": np.array(["high", "low", "middle"])[classes],
    }[task]


def as_tensor(result, labels) -> np.ndarray:
    """ONNX Runtime's result in aotc's terms: a ZipMap is a matrix, and a name its class's index."""
    if isinstance(result, list):
        return np.float32([[row[label] for label in labels] for row in result])
    return np.searchsorted(labels, result.astype(str)) if result.dtype == object else result


def check_converted(model, estimator, rows: np.ndarray) -> None:
    runtime = onnxruntime.InferenceSession(model.SerializeToString())
    name = runtime.get_inputs()[0].name
    program = build(compile_model(model, "--shape", f"{name}={ROWS},{FEATURES}"), PLAIN)
    wanted = runtime.run(None, {name: rows})
    for got, want in zip(program.outputs({name: rows}), wanted, strict=True):
        assert_close(got, as_tensor(want, getattr(estimator, "classes_", None)))


def columns():
    return compose.make_column_transformer(
        (preprocessing.StandardScaler(), [0, 1, 2, 3]), (preprocessing.OneHotEncoder(), [4])
    )


PIPELINES = {
    "columns-logistic": ("names", [columns(), linear_model.LogisticRegression()]),
    "imputer-forest": ("classes", [impute.SimpleImputer(), ensemble.RandomForestClassifier(20)]),
    "scaler-svc": ("classes", [preprocessing.MinMaxScaler(), svm.SVC(probability=True)]),
    "normalizer-svr": ("regression", [preprocessing.Normalizer(), svm.SVR()]),
    "pca-mlp": ("binary", [decomposition.PCA(3), MLPClassifier((8,), max_iter=20)]),
    "polynomial-ridge": ("regression", [preprocessing.PolynomialFeatures(), linear_model.Ridge()]),
    "boosting": ("binary", [ensemble.GradientBoostingClassifier(n_estimators=20)]),
    "neighbours": ("classes", [preprocessing.RobustScaler(), KNeighborsClassifier(3)]),
    "k-means": ("regression", [preprocessing.StandardScaler(), KMeans(3)]),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_scikit_learn(name):
    np.random.seed(0)
    task, steps = PIPELINES[name]
    x, y = dataset(task)
    pipeline = make_pipeline(*steps).fit(x[ROWS:], y[ROWS:])
    if name.startswith("imputer"):
        x[::3, 1] = np.nan
    check_converted(to_onnx(pipeline, x[:1]), pipeline, x[:ROWS])


@pytest.mark.parametrize("task", ["regression", "binary", "classes"])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_boosted_trees(library, task):
    regressor, classifier, convert = {
        "xgboost": (XGBRegressor, XGBClassifier, onnxmltools.convert_xgboost),
        "lightgbm": (LGBMRegressor, LGBMClassifier, onnxmltools.convert_lightgbm),
    }[library]
    x, y = dataset(task)
    x[::5, 2] = np.nan
    estimator = (regressor if task == "regression" else classifier)(n_estimators=20, n_jobs=1)
    estimator.fit(x[ROWS:], y[ROWS:])
    model = convert(estimator, initial_types=[("x", FloatTensorType([None, FEATURES]))])
    check_converted(model, estimator, x[:ROWS])
