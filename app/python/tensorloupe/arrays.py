"""Turns any framework's values into NumPy arrays, without importing a framework."""

from __future__ import annotations

from typing import Any

import numpy as np

Array = Any


def as_array(value: Any) -> Array:
    """Floats that NumPy lacks, such as bfloat16, become float32, which holds them exactly."""
    if hasattr(value, "detach"):
        value = _from_torch(value)
    elif hasattr(value, "getbands") and value.mode in ("P", "PA", "CMYK", "YCbCr", "HSV", "LAB"):
        value = value.convert("RGB")
    elif isinstance(value, (list, tuple)) and any(hasattr(item, "detach") for item in value):
        value = [as_array(item) for item in value]
    array = np.asarray(value)
    if array.dtype.name.startswith(("bfloat", "float8_", "float4_", "float6_")):
        return array.astype(np.float32)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"tensorloupe takes arrays of numbers, and got {type(value).__name__} of {array.dtype}")
    return array


def _from_torch(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    if tensor.is_sparse:
        tensor = tensor.to_dense()
    if str(tensor.dtype).startswith(("torch.bfloat", "torch.float8")):
        tensor = tensor.float()
    return tensor.resolve_conj().numpy()
