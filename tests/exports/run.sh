#!/usr/bin/env bash
# Exports models afresh from PyTorch, scikit-learn, XGBoost, LightGBM and ONNX Runtime's quantizer,
# and checks aotc against ONNX Runtime on each. CI leaves it out, since PyTorch is large.
# Usage: tests/exports/run.sh [PYTEST_ARGUMENT...], such as -k detector
set -euo pipefail

cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.."
source scripts/packages.sh
source scripts/build.sh

install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
install_python_packages tests/exports/requirements.txt
build_in build -DAOTC_TESTS=ON

.venv/bin/python -m pytest tests/exports --verbose --disable-warnings "$@"
