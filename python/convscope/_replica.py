"""A copy of a module to export and to tap, so that the user's own is never touched."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

from ._errors import InputError

_HOOK_TABLES = ("_forward_hooks", "_forward_pre_hooks")

#: The one input, or all of them by the names of the parameters of `forward`.
Example = Tensor | dict[str, Tensor]


def unwrapped(net: nn.Module) -> nn.Module:
    """Without torch.compile's and the data-parallel wrappers, which would be in every path."""
    while True:
        if isinstance(net, nn.DataParallel | nn.parallel.DistributedDataParallel):
            net = net.module
        elif isinstance(getattr(net, "_orig_mod", None), nn.Module):
            net = net.get_submodule("_orig_mod")
        else:
            return net


def _on_host(tensor: Tensor) -> Tensor:
    dtype = torch.float32 if tensor.is_floating_point() else tensor.dtype
    plain = tensor.detach().to("cpu", dtype, copy=True)
    return nn.Parameter(plain, tensor.requires_grad) if isinstance(tensor, nn.Parameter) else plain


def replica_of(net: nn.Module) -> nn.Module:
    """In evaluation mode and float32, on the CPU. Hooks and other objects are shared."""
    modules = {id(module): module for module in net.modules()}
    memo: dict[int, Any] = {}
    for module in modules.values():
        hooks = [
            hook
            for name, table in vars(module).items()
            if name.endswith("_hooks") and isinstance(table, dict)
            for hook in table.values()
        ]
        tensors = [*module.parameters(recurse=False), *module.buffers(recurse=False)]
        for value in (*vars(module).values(), *tensors, *hooks):
            is_own_method = isinstance(value, MethodType) and id(value.__self__) in modules
            if nn.parameter.is_lazy(value) or (isinstance(value, Tensor) and value.is_meta):
                raise InputError("the module has weights with no values yet; run it once first")
            if isinstance(value, Tensor):
                memo.setdefault(id(value), _on_host(value))
            elif not is_own_method and not isinstance(value, nn.Module | dict | list | tuple | set):
                memo[id(value)] = value
    if isinstance(net, torch.jit.ScriptModule):
        return copy.deepcopy(net).cpu().float().eval()
    replica = copy.deepcopy(net, memo)
    for module in replica.modules():
        # Module.compile's function would call the original.
        vars(module).pop("_compiled_call_impl", None)
    # A module from torch.export refuses eval, and is in the mode that it was exported in.
    if not isinstance(replica, torch.fx.GraphModule) or "eval" not in vars(replica):
        replica.eval()
    return replica


def tensors_in(value: object) -> list[Tensor]:
    """Those within tuples, lists and dicts too."""
    if isinstance(value, Tensor):
        return [value]
    parts = (
        value.values()
        if isinstance(value, dict)
        else value
        if isinstance(value, tuple | list)
        else ()
    )
    return [tensor for part in parts for tensor in tensors_in(part)]


@contextmanager
def dropping_observers(replica: nn.Module) -> Iterator[None]:
    """Run the replica once within this. Hooks that changed nothing are then gone, since they would
    be handed an exporter's stand-ins for tensors."""
    acting: set[tuple[int, int]] = set()

    def watched(key: tuple[int, int], hook: Callable[..., Any]) -> Callable[..., Any]:
        def call(module: nn.Module, *values: Any) -> Any:
            def state() -> list[tuple[int, int]]:
                own = [*vars(module).values(), *module.parameters(recurse=False)]
                return [
                    (id(t), t._version)
                    for t in (*tensors_in(values), *own)
                    if isinstance(t, Tensor)
                ]

            before = state()
            result = hook(module, *values)
            if result is not None or state() != before:
                acting.add(key)
            return result

        return call

    tables = [getattr(module, name) for module in replica.modules() for name in _HOOK_TABLES]
    hooks = [(table, key, hook) for table in tables for key, hook in table.items()]
    for table, key, hook in hooks:
        table[key] = watched((id(table), key), hook)
    yield
    for table, key, hook in hooks:
        if (id(table), key) in acting:
            table[key] = hook
        else:
            del table[key]


def arguments(x: Example) -> tuple[tuple[Tensor, ...], dict[str, Tensor]]:
    """Copies, since a module may work in place."""
    if isinstance(x, Tensor):
        return (x.clone(),), {}
    return (), {name: value.clone() for name, value in x.items()}


def _keys_of(result: object) -> list[str]:
    """The names of the outputs, if it is one dict of tensors."""
    own = result[0] if isinstance(result, list) and len(result) == 1 else result
    is_named = isinstance(own, dict) and all(isinstance(part, Tensor) for part in own.values())
    return [*map(str, own)] if isinstance(own, dict) and is_named else []


def outputs_of(replica: nn.Module, x: Example) -> tuple[list[Tensor], list[str]]:
    """Runs it for the first time. The outputs' names are empty if it gives none."""
    positional, named = arguments(x)
    try:
        with torch.inference_mode(False), torch.no_grad(), dropping_observers(replica):
            result = replica(*positional, **named)
    except Exception as error:
        shape = " and ".join("x".join(map(str, one.shape)) for one in tensors_in(x))
        raise InputError(
            f"{type(replica).__name__} fails on an input of {shape}: {error}"
        ) from error
    outputs = tensors_in(result)
    if not outputs:
        raise InputError(f"{type(replica).__name__} returns no tensor")
    return outputs, _keys_of(result)
