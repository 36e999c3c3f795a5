"""Decides whether a result is right."""

import ml_dtypes
import numpy as np

from .tensors import is_integer

# The default (rtol, atol): room for another order of summation, or for one more rounding.
_TOLERANCES = {
    "float64": (1e-9, 1e-12),
    "float32": (1e-4, 1e-5),
    "float16": (2e-3, 1e-3),
    "bfloat16": (2 * float(ml_dtypes.finfo(ml_dtypes.bfloat16).eps), 1e-2),
}


class Mismatch(AssertionError):
    """The code ran in good order, but its result is not the expected one."""


def assert_close(
    got: np.ndarray,
    want: np.ndarray,
    rtol: float | None = None,
    atol: float | None = None,
    name: str = "result",
) -> None:
    """Requires the same dtype and shape, and |got - want| <= atol + rtol * |want|.

    NaN matches NaN. Integers ignore `rtol`. They, and floats of 8 bits or fewer, must by default
    be equal.
    """
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        raise Mismatch(
            f"{name} is {got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}"
        )
    default_rtol, default_atol = _TOLERANCES.get(want.dtype.name, (0, 0))
    rtol = default_rtol if rtol is None else rtol
    atol = default_atol if atol is None else atol

    if want.dtype == np.bool_:
        got, want = got.view(np.uint8), want.view(np.uint8)  # True must be the byte 1.
    if is_integer(want.dtype):
        # Python's integers neither wrap nor round.
        good = abs(got.ravel().astype(object) - want.ravel().astype(object)) <= atol
    else:
        with np.errstate(all="ignore"):
            good = np.isclose(got.astype(float), want.astype(float), rtol, atol, equal_nan=True)

    wrong = np.flatnonzero(~good)
    if wrong.size:
        lines = [f"{name}: {wrong.size} of {want.size} differ (rtol {rtol:g}, atol {atol:g})"]
        for at in wrong[:5]:
            index = [int(i) for i in np.unravel_index(at, want.shape)]
            lines.append(f"  {index} is {got.flat[at]!s}, expected {want.flat[at]!s}")
        raise Mismatch("\n".join(lines))
