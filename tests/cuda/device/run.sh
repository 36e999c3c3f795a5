#!/usr/bin/env bash
# Checks every model in this folder on the GPU, plainly and under compute-sanitizer, and then runs
# the benchmarks. It needs only the CUDA Toolkit. ARCH, such as sm_80, overrides the GPU's own.
set -euo pipefail

cd -- "$(dirname -- "${BASH_SOURCE[0]}")"
nvcc=(nvcc -O2 "-arch=${ARCH:-native}" -I "$PWD")
tools=(memcheck racecheck synccheck)
failed=()
if ! command -v compute-sanitizer >/dev/null; then
    echo "compute-sanitizer is not on the path, so its checks cannot run"
    tools=()
    failed+=(compute-sanitizer)
fi

check_model() {
    cd -- "$1" || return
    "${nvcc[@]}" bound.cu ../../check.o -o check && ./check --time || return
    for tool in "${tools[@]}"; do
        compute-sanitizer --tool "$tool" --error-exitcode 1 ./check >"$tool.log" 2>&1 ||
            { cat "$tool.log"; return 1; }
    done
}

"${nvcc[@]}" -c check.cu -o check.o
for model in models/*/; do
    printf '%s: ' "$(basename -- "$model")"
    (check_model "$model") || failed+=("$(basename -- "$model")")
done

{ "${nvcc[@]}" bench.cu chain.cu matmul.cu -lcublas -o bench && ./bench; } || failed+=(benchmarks)

if ((${#failed[@]})); then
    printf 'Failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
echo "Everything passed."
