"""The outputs of a module's parts, as a reference for its exports."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ._errors import InputError, LayerError
from ._replica import outputs_of, replica_of, tensors_in, unwrapped

Arrays = list[tuple[str, NDArray[np.float32]]]


class _Pass:
    """One forward pass with a hook on every module. Of several calls, the last counts."""

    def __init__(self, replica: nn.Module, x: Tensor) -> None:
        self.values: dict[str, Tensor] = {}
        self.outputs: list[str] = []
        #: The modules whose output is an earlier one's too, as a block's is its last layer's.
        self.repeats: set[str] = set()
        #: Those that an exporter may fuse with the next, so that no tensor has their values.
        self.fused: set[str] = set()
        # The tensor is held, so that its id is not used again.
        self._makers: dict[int, tuple[str, int, Tensor]] = {}
        handles = []
        for name, module in replica.named_modules():
            if name:
                handles += [
                    module.register_forward_pre_hook(self._before),
                    module.register_forward_hook(
                        lambda _, __, output, name=name: self._after(name, output)
                    ),
                ]
        with torch.no_grad():
            outputs = tensors_in(replica(x.clone()))
        for handle in handles:
            handle.remove()
        for index, output in enumerate(outputs):
            maker = self._maker_of(output)
            self.outputs.append(maker or (f"output.{index}" if index else "output"))
            self.values[self.outputs[-1]] = output

    def _maker_of(self, tensor: Tensor) -> str | None:
        name, version, _ = self._makers.get(id(tensor), (None, -1, None))
        return name if version == tensor._version else None

    def _before(self, module: nn.Module, inputs: tuple[Any, ...]) -> None:
        takes_in = (
            isinstance(module, nn.modules.batchnorm._BatchNorm)
            or "FrozenBatchNorm" in type(module).__name__
        )
        if takes_in and inputs and (maker := self._maker_of(inputs[0])):
            self.fused.add(maker)

    def _after(self, name: str, output: object) -> None:
        tensors = tensors_in(output)
        if not tensors or not tensors[0].is_floating_point():
            return
        self.values.pop(name, None)
        self.values[name] = tensors[0].clone()
        self.repeats.discard(name)
        if self._maker_of(tensors[0]):
            self.repeats.add(name)
        else:
            self._makers[id(tensors[0])] = (name, tensors[0]._version, tensors[0])


def _usual_layers(replica: nn.Module, x: Tensor) -> list[str]:
    """Each value once, under its innermost module, if it is no constant and outlasts fusing."""
    first, second = _Pass(replica, x), _Pass(replica, 0.5 * x + 0.25)
    modules = dict(replica.named_modules())

    def is_wanted(name: str) -> bool:
        pads = "Pad" in type(modules.get(name)).__name__
        is_constant = name in second.values and torch.equal(first.values[name], second.values[name])
        return not (name in first.repeats or name in first.fused or pads or is_constant)

    return [name for name in first.values if name in first.outputs or is_wanted(name)]


def tapped(net: nn.Module, batch: Tensor, layers: Iterable[str] | None) -> Iterator[Arrays]:
    """For each input: itself as "input", then the layers and the output in running order."""
    with torch.inference_mode(False):
        replica = replica_of(unwrapped(net))
        batch = batch.clone()
        outputs_of(replica, batch[:1])
        wanted = _usual_layers(replica, batch[:1]) if layers is None else list(layers)
    if "input" in wanted:
        raise InputError(
            'a reference keeps the name "input" for the input; give layers= without that module'
        )
    for x in torch.split(batch, 1):
        with torch.inference_mode(False):
            result = _Pass(replica, x)
        for name in set(wanted) - result.values.keys():
            raise LayerError(
                f"{type(replica).__name__} calls no module {name!r} that returns floats"
            )
        kept = {
            name: value
            for name, value in result.values.items()
            if name in wanted or name in result.outputs
        }
        yield [
            (name, value.float().contiguous().numpy())
            for name, value in ({"input": x} | kept).items()
        ]
