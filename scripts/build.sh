# shellcheck shell=bash
# Builds aotc for the other scripts. Source it.

JOBS=$(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2)

# build_in FOLDER [CMAKE_OPTION...]
build_in() {
    echo "== Building in $1/"
    cmake -S . -B "$1" --log-level=WARNING "${@:2}"
    cmake --build "$1" --parallel "$JOBS"
}
