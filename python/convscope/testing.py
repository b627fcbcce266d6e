"""Checks an ONNX export against the PyTorch module that it came from."""

import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

from . import _native
from ._errors import InputError
from ._inputs import Floats, InputLike, Items, is_module, items_in
from ._loading import ModelLike, Settings, checked, load, onnx_in, options_of

__all__ = ["assert_matches", "save_reference"]


def save_reference(
    net: Any,
    x: InputLike,
    file: str | os.PathLike[str],
    *,
    layers: Iterable[str] | None = None,
    force: bool = False,
    **settings: Unpack[Settings],
) -> None:
    """Writes the outputs of a module's layers, as PyTorch computes them, for `convscope --verify`.

    `x` is one input or many; pictures are preprocessed as by `load` with these `settings`. `layers`
    are module paths. By default they are all but those that an exporter fuses with the next. The
    module's own output is always written. Only `force` replaces a file that is no reference.
    """
    if not is_module(net):
        raise InputError(
            f"a reference is made from a torch.nn.Module, and this is {type(net).__name__}"
        )
    import torch

    from ._export import as_batch
    from ._taps import tapped

    items = Items(items_in(x))
    tensors = [item for item in items if isinstance(item, Floats)]
    if len(tensors) < len(items):
        tensors = [Floats(load(net, items, **settings).preprocess(items))]
    batch = torch.cat([as_batch(tensor, net) for tensor in tensors])
    names = [layers] if isinstance(layers, str) else layers
    _native.write_reference(file, tapped(net, batch, names), force)


def assert_matches(
    net: Any,
    exported: ModelLike,
    x: InputLike,
    *,
    layers: Iterable[str] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    **settings: Unpack[Settings],
) -> None:
    """Raises an AssertionError that names the first layer at which `exported` departs from `net`.

    `exported` is a path, bytes or an onnx.ModelProto, in float32, float16 or quantised. The
    tolerances are those of `--verify`. The other arguments are as for `save_reference`.
    """
    __tracebackhide__ = True
    options = options_of(checked(settings))
    with tempfile.TemporaryDirectory(prefix="convscope-") as folder:
        reference = Path(folder, "reference.npz")
        save_reference(net, x, reference, layers=layers, **settings)
        if not isinstance(exported, str | os.PathLike):
            onnx, exported = onnx_in(exported), Path(folder, "export.onnx")
            exported.write_bytes(onnx)
        report, table, _ = _native.verify(exported, reference, options, rtol, atol)
    for check in json.loads(report)["tensors"]:
        if not check["passed"]:
            rows = table.split("\n", 1)[1].rsplit("\n", 2)[0]
            raise AssertionError(
                f"{Path(exported).name} departs from {type(net).__name__} "
                f"first at {check['name']}: {check['failure']}\n\n{rows}"
            )
