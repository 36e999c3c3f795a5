"""How a graph is compiled, built and run."""

from dataclasses import dataclass

# Compiling the C is most of the cost, so most builds are at -O0.
PC_BUILDS = {
    "clang -O0 -DAOTC_NO_DISPATCH": 28,
    "clang -O0 -mavx2 -mfma": 34,
    "clang -O0 -DAOTC_LANES=1 -DAOTC_PLAIN_C": 14,
    "clang -O0 -DAOTC_LANES=16": 10,
    "clang -O0": 5,
    "gcc -O0 -DAOTC_NO_DISPATCH": 2,
    "gcc -O2 -mavx2 -mfma": 1.5,
    "clang -O2 -DAOTC_NO_DISPATCH": 0.3,
}
MICROCONTROLLER_BUILDS = {"clang -O0": 97, "gcc -O0": 2, "gcc -O2": 1}
THREADED_BUILD = "gcc -O0 -DAOTC_NO_DISPATCH -fopenmp"
GPU_SHARE = 0.004  # Its emulation takes a second to build.
MICROCONTROLLERS = ["cortex-m0", "cortex-m3", "cortex-m4", "cortex-m4", "cortex-m55", "rv32imc"]


@dataclass(frozen=True)
class Settings:
    options: str = ""  # for aotc
    build: str = "gcc -O0 -DAOTC_NO_DISPATCH"
    ram_factor: float = 0  # If not 0, --ram-limit is so many times the least that aotc can meet.
    on_board: bool = False  # It also runs on its target's board.


def _weighted(r, choices):
    return r.choices(list(choices), list(choices.values()))[0]


def draw_settings(r, suits_rows, is_heavy, suits_gpu):
    if r.random() < GPU_SHARE and suits_gpu:
        return Settings("--cuda")
    is_pc = r.random() < 0.6
    on_board = not is_pc and r.random() < 0.04
    options = [] if is_pc else [f"--target {r.choice(MICROCONTROLLERS)}"]
    build = _weighted(r, PC_BUILDS if is_pc else MICROCONTROLLER_BUILDS)
    if on_board or r.random() < 0.4:
        options.append("--io workspace")
    if not on_board and r.random() < 0.15:
        options.append(f"--weights {r.choice(['separate', 'binary'])}")
    if r.random() < 0.1:
        options.append("--keep-channels")
    if r.random() < 0.1:
        options.append("--quantized-io")
    if is_pc and is_heavy and r.random() < 0.4:
        options.append(f"--threads {r.randint(2, 3)}")
        build = THREADED_BUILD
    is_limited = r.random() < (0.9 if suits_rows else 0.08)
    ram_factor = r.choice([1, 1, 1.1, 1.3]) if is_limited else 0
    return Settings(" ".join(options), build, ram_factor, on_board)
