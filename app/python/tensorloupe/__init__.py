"""Puts a program's tensors in the TensorLoupe window, and says how two of them differ."""

from .closeness import assert_close
from .showing import show

__all__ = ["assert_close", "show"]
