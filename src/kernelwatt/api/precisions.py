"""The precisions that a problem may have, and their NumPy types.

NumPy has no bfloat16. The type comes from ml_dtypes, as it does in JAX and CuPy. NumPy does not
count it as a number: its `dtype.kind` is "V", and its scalars are not `np.floating`. So use
`kind_of` and `is_float_scalar` for such tests.
"""

from typing import Any

import numpy as np

PRECISIONS = ("f32", "f64", "f16", "bf16", "u32", "bit")
HALF_EPSILON = {"f16": 2**-10, "bf16": 2**-7}
"""For each 16-bit precision, the gap between 1 and the next larger number."""

_SCALARS = {
    "f32": np.float32,
    "f64": np.float64,
    "f16": np.float16,
    "u32": np.uint32,
    "bit": np.uint8,
}


def scalar_type(precision: str) -> Any:
    """Return the NumPy scalar type of a precision, such as `np.float32` for "f32"."""
    if precision == "bf16":
        from ml_dtypes import bfloat16  # other precisions need not pay for this import

        return bfloat16
    return _SCALARS[precision]


def is_bfloat16(array: Any) -> bool:
    """Return whether an array or scalar of any library holds bfloat16."""
    dtype = getattr(array, "dtype", None)
    if isinstance(dtype, np.dtype):
        return dtype.type.__name__ == "bfloat16"
    return str(dtype) == "torch.bfloat16"


def kind_of(array: Any) -> str:
    """Return the `dtype.kind` of a NumPy or CuPy array, with "f" for bfloat16 too."""
    return "f" if is_bfloat16(array) else str(array.dtype.kind)


def is_float_scalar(value: object) -> bool:
    """Return whether this is one real floating-point number, of Python or of any precision."""
    return isinstance(value, float) or (isinstance(value, np.generic) and kind_of(value) == "f")
