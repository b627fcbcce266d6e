"""Makes a model of a PyTorch module, and checks it against the module."""

import json
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.dlpack import from_dlpack

from . import _native
from ._errors import InputError
from ._exporters import name_outputs, protos_of
from ._inputs import Floats, InputLike, holding, items_in, to_native
from ._libraries import Card, fitting, library_card
from ._replica import Example, outputs_of, replica_of, tensors_in, unwrapped
from ._run import Run

# The relative L2 distance by which the output of an export may differ from the module's.
_MOST_ERROR = 1e-3


@dataclass
class _Export:
    """What is kept of a shown module, so that new weights need no new export."""

    structure: object
    proto: Any
    card: Card


_shown: weakref.WeakKeyDictionary[nn.Module, _Export] = weakref.WeakKeyDictionary()


def _first_convolution(net: nn.Module) -> nn.Conv2d | None:
    return next((module for module in net.modules() if isinstance(module, nn.Conv2d)), None)


def as_batch(item: Floats, net: nn.Module) -> Tensor:
    """On the CPU. A lone picture gains its batch axis."""
    array = item.array
    x = torch.tensor(array) if isinstance(array, np.ndarray) else from_dlpack(array).cpu()
    first = _first_convolution(net)
    return x[None] if x.ndim == 1 or (x.ndim == 3 and first and len(x) == first.in_channels) else x


def _example_for(net: nn.Module, example: InputLike, settings: Mapping[str, Any]) -> Tensor:
    item = None if example is None else items_in(example)[0]
    if isinstance(item, Path):
        item = _native.expand_inputs([item])[0]
    if isinstance(item, Path) and item.suffix.lower() == ".npy":
        item = Floats(np.load(item).astype(np.float32))
    if isinstance(item, Floats):
        return as_batch(item, net)[:1]
    size = settings.get("size") or library_card(net, None).get("preprocessing", {}).get("size")
    if size is None and item is not None:
        size = to_native(item).picture_size()
    if size is None:
        raise InputError(
            f"{type(net).__name__} does not say what it takes; give an example, or size="
        )
    sides = [int(side) for side in (size.split("x") if isinstance(size, str) else np.ravel(size))]
    first = _first_convolution(net)
    shape = (1, first.in_channels if first else 3, sides[-1], sides[0])
    return torch.randn(
        shape, generator=torch.Generator().manual_seed(0), dtype=torch.float32, device="cpu"
    )


def _examples_for(net: nn.Module, example: InputLike, settings: Mapping[str, Any]) -> Example:
    if not isinstance(example, Mapping) or len(example) < 2:
        return _example_for(net, example, settings)
    tensors = {}
    for name, value in example.items():
        if not isinstance(value, Tensor | np.ndarray):
            raise InputError(f"the example of {name!r} must be a tensor, as there are several")
        tensor = torch.as_tensor(value).detach().cpu()
        tensors[name] = tensor.float() if tensor.is_floating_point() else tensor
    return tensors


def _with_weights_of(replica: nn.Module, proto: Any) -> Any:
    weights = dict(replica.named_parameters(remove_duplicate=False)) | dict(
        replica.named_buffers(remove_duplicate=False)
    )
    for stored in proto.graph.initializer:
        if stored.name in weights:
            stored.raw_data = weights[stored.name].detach().numpy().tobytes()
    return proto


def _serialised(proto: Any, card: Card) -> bytes:
    entry = next((entry for entry in proto.metadata_props if entry.key == "convscope"), None)
    (entry or proto.metadata_props.add(key="convscope")).value = json.dumps(card)
    return bytes(proto.SerializeToString())


def _check(onnx: bytes, name: str, x: Example, expected: list[Tensor]) -> None:
    """On the CPU, so that CUDA starts only when it is wanted, and a fork before that can use it."""
    options = _native.Options('{"labels": []}', None, "cpu", "fp32", False)
    session = _native.Session.from_bytes(onnx, name, options, None, None)
    if isinstance(x, dict):
        session = holding(session, {name: x[name] for name in session.other_inputs})
        x = x[session.input_name]
    kept = None if session.tail_names else session.outputs
    run = Run(session, _native.run_array(session, x.contiguous().numpy(), 1, kept), None)
    for output, wanted in zip(session.declared_outputs, expected, strict=False):
        found, right = run[output].ravel(), wanted.double().numpy().ravel()
        is_finite = np.isfinite(right)
        if found.shape != right.shape or not (
            np.linalg.norm(found[is_finite] - right[is_finite])
            <= _MOST_ERROR * np.linalg.norm(right[is_finite]) + 1e-6
        ):
            raise InputError(
                f"the export of {name} gives another output than the module, which may be random "
                "or keep a state; convscope.testing.assert_matches names the layer"
            )


def _cause_of(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return str(error).strip().split("\n")[0] or type(error).__name__


def exported(
    net: nn.Module,
    example: InputLike,
    settings: Mapping[str, Any],
    may_refresh: bool,
    load: Callable[[bytes], _native.Session],
) -> _native.Session:
    """With `may_refresh`, an earlier export gets the new weights, if it then passes the check."""
    with torch.inference_mode(False), torch.autocast("cpu", enabled=False):
        replica = replica_of(unwrapped(net))
        name = type(replica).__name__
        x = _examples_for(replica, example, settings)
        outputs, names = outputs_of(replica, x)
        largest = max(tensors_in(x), key=Tensor.numel)
        structure = (
            [one.shape for one in tensors_in(x)],
            repr(replica),
            [
                (key, value.shape)
                for key, value in replica.state_dict().items()
                if isinstance(value, Tensor)
            ],
        )
        earlier = _shown.get(net) if may_refresh else None
        causes: list[Exception] = []

        def attempts() -> Iterator[_Export]:
            if earlier and earlier.structure == structure:
                yield _Export(structure, _with_weights_of(replica, earlier.proto), earlier.card)
                causes.clear()
            size = (largest.shape[3], largest.shape[2]) if largest.ndim == 4 else None
            card = library_card(replica, size) if size else {}
            card = fitting(card, largest.shape[1], outputs[0].shape) if size else card
            for proto in protos_of(replica, x, causes):
                name_outputs(proto, replica, names)
                yield _Export(structure, proto, {"title": name} | card)

        for attempt in attempts():
            onnx = _serialised(attempt.proto, attempt.card)
            try:
                if not settings.get("partial"):
                    _check(onnx, name, x, outputs)
            except InputError as error:
                causes.append(error)
                continue
            if may_refresh and not settings.get("partial"):
                _shown[net] = attempt
            return load(onnx)
    cause = next((error for error in causes if isinstance(error, InputError)), None)
    if cause:
        raise cause
    raise InputError(f"PyTorch cannot export {name} to ONNX: {_cause_of(causes[-1])}") from causes[
        0
    ]
