"""Sorts what users pass as an input into files, pictures and tensors. It imports no library that
the input did not come from."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError

#: A path, a PIL image, an array of any library, a dict with one of those, or a list of them.
InputLike: TypeAlias = Any
Pixels: TypeAlias = NDArray[Any]

_DLPACK_CUDA = (2, 13)
_LEGACY_DEFAULT_STREAM = 1


class Floats:
    """A tensor that is fed as it is: contiguous float32, on the host or on the GPU."""

    __slots__ = ("array", "shape")

    def __init__(self, array: Any) -> None:
        self.array = array
        self.shape: tuple[int, ...] = tuple(array.shape)

    def for_engine(self) -> object:
        if isinstance(self.array, np.ndarray):
            return self.array
        return self.array.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)

    def split(self) -> list["Floats"]:
        return [Floats(self.array[index : index + 1]) for index in range(self.shape[0])]


Item: TypeAlias = Path | Pixels | Floats


class Items(list[Item]):
    """Inputs that have been sorted already, since an iterator gives its own only once."""


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_module(value: object) -> bool:
    return _is(value, "torch.nn", "Module")


def _pixels_of(image: Any) -> Pixels:
    from PIL import ImageOps

    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I;16"):
        return np.asarray(upright).astype(np.uint16)[..., None]
    if upright.mode in ("I", "F"):
        return np.asarray(upright, np.float32)[..., None]
    is_clear = "transparency" in upright.info or upright.mode[-1] in "Aa"
    base = "L" if upright.mode in ("1", "L", "LA") else "RGB"
    return np.atleast_3d(np.asarray(upright.convert(base + ("A" if is_clear else ""))))


def _pictures_in(array: NDArray[Any]) -> list[Item]:
    if array.ndim == 4:
        return [picture for one in array for picture in _pictures_in(one)]
    if array.ndim not in (2, 3):
        raise InputError(
            f"{array.dtype} is taken for a picture, and this has the shape {array.shape}"
        )
    pixels = np.atleast_3d(array)
    # As torchvision's read_image gives it.
    if array.ndim == 3 and array.shape[2] > 4 >= array.shape[0]:
        pixels = array.transpose(1, 2, 0)
    return [np.ascontiguousarray(pixels, array.dtype.newbyteorder("="))]


def _as_floats(array: NDArray[Any]) -> Floats:
    """Indices and masks are fed as floats too."""
    floats = np.asarray(array, np.float32, order="C")
    if array.dtype.kind in "iu" and (floats != array).any():
        raise InputError("an integer input is exact only up to 16,777,216, and this exceeds that")
    return Floats(floats)


def _from_array(array: NDArray[Any], session: _native.Session | None) -> list[Item]:
    if array.dtype.kind == "f" or (array.dtype.kind in "ib" and session and session.takes_integers):
        return [_as_floats(array)]
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise InputError(
            "an array is floats, which are fed as they are, or a picture of uint8 or uint16; "
            f"this is {array.dtype}"
        )
    # The model's own batch axis tells a tensor of bytes from a picture.
    if session and session.takes_bytes and list(array.shape[1:]) == session.input_shape[1:]:
        return [Floats(np.asarray(array, np.float32, order="C"))]
    return _pictures_in(array)


def _from_torch(tensor: Any, session: _native.Session | None) -> list[Item]:
    if tensor.requires_grad:
        tensor = tensor.detach()
    if not tensor.is_floating_point():
        return _from_array(tensor.numpy(force=True), session)
    if tensor.get_device() == 0 and tensor.is_cuda:
        return [Floats(tensor.float().contiguous())]
    return _from_array(tensor.float().numpy(force=True), session)


def items_in(x: InputLike, session: _native.Session | None = None) -> list[Item]:
    """A tensor stays one item, even if it is a batch."""
    if isinstance(x, np.ndarray):
        return _from_array(x, session)
    if isinstance(x, Items):
        return x
    if _is(x, "torch", "Tensor"):
        return _from_torch(x, session)
    if isinstance(x, str | os.PathLike):
        return [Path(x).expanduser()]
    if _is(x, "PIL.Image", "Image"):
        return [_pixels_of(x)]
    if isinstance(x, Mapping):
        if session and session.other_inputs and session.input_name in x and len(x) > 1:
            raise InputError("the other inputs are the same for a whole batch; give one dict")
        if len(x) != 1:
            raise InputError(f"the model has one input, and the dict has {len(x)} entries")
        [(name, value)] = x.items()
        if session and name != session.input_name:
            raise InputError(f"the model's input is {session.input_name!r}, and not {name!r}")
        return items_in(value, session)
    if hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] in _DLPACK_CUDA:
        if str(getattr(x, "dtype", "float32")) != "float32":
            raise InputError(f"an array on the GPU must be float32, and this is {x.dtype}")
        return [Floats(x)]
    if hasattr(x, "__array__") and not isinstance(x, np.generic):
        return _from_array(np.asarray(x), session)
    if hasattr(x, "__dlpack__"):
        return _from_array(np.from_dlpack(x), session)
    if hasattr(x, "__iter__") and not isinstance(x, bytes):
        items = [item for one in x for item in items_in(one, session)]
        if not items:
            raise InputError("there are no inputs")
        return items
    raise InputError(f"an input is a path, a PIL image or an array, and this is {type(x).__name__}")


def batch_size(tensor: Floats, session: _native.Session) -> int:
    """How many inputs are stacked in it; 0 if it is not of the input's shape."""
    if session.is_input_shape(tensor.shape):
        return 1
    return tensor.shape[0] if tensor.shape and session.is_input_shape(tensor.shape[1:]) else 0


def one_by_one(
    items: list[Item], session: _native.Session, opens_folders: bool = True
) -> list[Item]:
    """Batches are split, and folders, lists and IDX files become the inputs in them."""
    single: list[Item] = []
    for item in items:
        if isinstance(item, Floats) and batch_size(item, session) > 1:
            single += item.split()
        elif isinstance(item, Path) and opens_folders:
            single += _native.expand_inputs([item])
        else:
            single.append(item)
    return single


def to_native(item: Item) -> _native.Input:
    if isinstance(item, Path):
        return _native.Input.file(item)
    if isinstance(item, Floats):
        return _native.Input.tensor(item.for_engine())
    return _native.Input.picture(item)


def _held_item(value: InputLike) -> Item:
    if _is(value, "torch", "Tensor") and not value.is_floating_point():
        value = value.numpy(force=True)
    is_plain = isinstance(value, list | tuple | int | float | np.generic | np.ndarray)
    array = np.asarray(value) if is_plain else None
    if array is not None and array.dtype.kind in "fib":
        return _as_floats(array)
    return items_in(value)[0]


def holding(session: _native.Session, inputs: Mapping[str, InputLike]) -> _native.Session:
    """The session with its other inputs at these values."""
    for name in inputs.keys() - set(session.other_inputs):
        names = ", ".join([session.input_name, *session.other_inputs])
        raise InputError(f"the model has no input {name!r}; its inputs are {names}")
    return session.holding({name: to_native(_held_item(value)) for name, value in inputs.items()})
