"""Arrays and tensors at the boundary, and shorthands for the backend's commonest operations.

A tensor on the CPU that needs no gradient is used as the array that it is. Any other stays a tensor, "on its device".
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from skelaug.arrays import Array, result_dtype
from skelaug.backend import backend_of, torch_backend
from skelaug.errors import InputError


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")  # Whoever holds a tensor has imported it already.
    return torch is not None and isinstance(value, torch.Tensor)


def as_numbers(argument: str, value: Any) -> Array:
    """`value` as an array of real numbers, without a copy where possible. Masked entries become NaN."""
    if type(value) is not np.ndarray:
        if is_tensor(value):
            if torch_backend().needs_gradient(value):
                raise InputError(f"{argument}: gradients do not pass through this; call .detach() on the tensor")
            value = torch_backend().on_the_host(value)
        elif hasattr(value, "filled") and isinstance(value, np.ma.MaskedArray):
            value = np.ma.filled(value.astype(result_dtype(value.dtype)), np.nan)
        try:
            value = np.asarray(value)
        except ValueError as error:
            raise InputError(f"{argument}: expected an array, got rows of unequal length") from error
    if value.dtype.kind not in "fiu":
        raise InputError(f"{argument}: expected real numbers, got dtype {value.dtype}")
    array: Array = value
    return array


def as_coordinates(argument: str, value: Any) -> Any:
    """As `as_numbers`, but a tensor that must stay on its device does, as float32 or float64."""
    if type(value) is np.ndarray and value.dtype.kind == "f":
        return value
    if not is_tensor(value) or (value.is_cpu and not torch_backend().needs_gradient(value)):
        return as_numbers(argument, value)
    if value.is_complex() or str(value.dtype) == "torch.bool":
        raise InputError(f"{argument}: expected real numbers, got dtype {value.dtype}")
    return torch_backend().widened(value)


def as_values(values: Any, beside: Any = None) -> Any:
    """Per-point numbers or truth values: as an array, or on the device of `beside` if that is a tensor."""
    if is_tensor(beside):
        return torch_backend().sent(as_coordinates("values", values), beside)
    if is_tensor(values) and not values.is_floating_point():
        values = on_the_host(values)
    array = values if is_tensor(values) else np.asarray(values)
    return array if array.dtype == bool else as_numbers("values", array)


def like(original: Any, result: Array) -> Any:
    """`result` as a tensor of the original's device and float dtype, if that was a tensor."""
    if type(original) is np.ndarray or not is_tensor(original):
        return result
    dtype = original.dtype if original.is_floating_point() else None
    return torch_backend().sent(result, result if is_tensor(result) else original, dtype).contiguous()


def copied(values: Any) -> Any:
    return backend_of(values).copied(values)


def taken(values: Any, rows: Array, axis: int = 0) -> Any:
    return backend_of(values).taken(values, rows, axis)


def joined(parts: Sequence[Any], axis: int = 0) -> Any:
    """Parts that are all arrays or all tensors."""
    return torch_backend().joined(parts, axis) if is_tensor(parts[0]) else np.concatenate(parts, axis)


def beside_tensors(parts: Sequence[Any]) -> list[Any]:
    """The parts, all on the device of the first tensor among them if there is one."""
    tensor = next(filter(is_tensor, parts), None)
    return list(parts) if tensor is None else [torch_backend().sent(part, tensor) for part in parts]


def on_the_host(values: Any) -> Any:
    """A tensor's values as an array, without their gradient. Anything else passes."""
    return torch_backend().on_the_host(values) if is_tensor(values) else values
