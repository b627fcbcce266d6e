"""PyTorch's two ONNX exporters, set to give a tensor for every module's output."""

import ast
import contextlib
import importlib.util
import inspect
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from ._errors import InputError, MachineError
from ._replica import Example, arguments


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """They tell of deprecations and missing packages that the user can do nothing about."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng([]):
            yield
    finally:
        logger.setLevel(level)


def _rename(graph: Any, renamed: dict[str, str]) -> None:
    graphs = [graph]
    while graphs:
        each = graphs.pop()
        for value in (*each.input, *each.output, *each.value_info, *each.initializer):
            value.name = renamed.get(value.name, value.name)
        for node in each.node:
            for names in (node.input, node.output):
                names[:] = [renamed.get(name, name) for name in names]
            graphs += [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def _keep_names_apart(graph: Any, replica: nn.Module, x: Example) -> None:
    """A tensor's name outranks a module's path, and the first Linear's output is named "linear"."""
    modules = {name for name, _ in replica.named_modules() if name}
    renamed = {name: f"{name}:0" for name in modules | {"input"}}
    if isinstance(x, Tensor):
        renamed[graph.input[0].name] = "input:1" if "input" in modules else "input"
    _rename(graph, renamed | ({} if isinstance(x, Tensor) else {name: name for name in x}))


def name_outputs(proto: Any, replica: nn.Module, names: list[str]) -> None:
    """Names such as "pred_boxes" and "pooler_output" tell the task."""
    graph = proto.graph
    taken = {name for name, _ in replica.named_modules()}
    taken |= {name for node in graph.node for name in (*node.input, *node.output)}
    if len(names) == len(graph.output):
        pairs = zip(graph.output, names, strict=True)
        renamed = {output.name: name for output, name in pairs if name not in taken}
        _rename(graph, renamed)
        for entry in proto.metadata_props:
            entry.value = renamed.get(entry.value, entry.value)


def _idle_leaves(replica: nn.Module, x: Example) -> dict[str, nn.Module]:
    """The modules that return their input as it is, such as a Dropout."""
    leaves = {
        name: module
        for name, module in replica.named_modules()
        if name and not [*module.children()]
    }
    given: dict[nn.Module, list[tuple[int, int]]] = {}
    working = set()

    def marks(values: tuple[object, ...]) -> list[tuple[int, int]]:
        return [
            (id(value), value._version)
            for value in values
            if isinstance(value, Tensor) and value.is_floating_point()
        ]

    def after(module: nn.Module, _: object, output: object) -> None:
        if not given[module] or marks((output,)) != given[module]:
            working.add(module)

    with contextlib.ExitStack() as hooks, torch.no_grad():
        for leaf in leaves.values():
            hooks.enter_context(
                leaf.register_forward_pre_hook(
                    lambda module, values: given.update({module: marks(values)})
                )
            )
            hooks.enter_context(leaf.register_forward_hook(after))
        positional, named = arguments(x)
        replica(*positional, **named)
    return {name: leaf for name, leaf in leaves.items() if leaf in given and leaf not in working}


def _take_out_markers(proto: Any, idle: set[str]) -> None:
    """Notes the tensor that each idle module passes on, where Model::find_layer looks for it."""
    outputs = {output.name for output in proto.graph.output}
    passed: dict[str, str] = {}
    by_module = {}
    for node in list(proto.graph.node):
        scopes = ast.literal_eval(node.metadata_props[0].value) if node.metadata_props else []
        if node.op_type != "Neg" or len(scopes) < 2 or scopes[-2] not in idle:
            continue
        node.op_type = "Identity"
        if node.output[0] not in outputs:
            passed[node.output[0]] = by_module[scopes[-2]] = passed.get(
                node.input[0], node.input[0]
            )
            proto.graph.node.remove(node)
    del proto.graph.value_info[:]
    _rename(proto.graph, passed)
    for module, tensor in by_module.items():
        proto.metadata_props.add(key=f"convscope.output_of.{module}", value=tensor)


def _by_torch_export(replica: nn.Module, x: Example) -> Any:
    idle = _idle_leaves(replica, x)
    with contextlib.ExitStack() as hooks:
        # An idle module would leave no trace, so it negates its output, and that is undone below.
        for leaf in idle.values():
            hooks.enter_context(leaf.register_forward_hook(lambda _, __, output: -output))
        # Optimising would fuse a convolution with its batch norm, and lose its own output.
        positional, named = arguments(x)
        program = torch.onnx.export(
            replica, positional, kwargs=named, dynamo=True, optimize=False, verbose=False
        )
    assert program is not None
    proto = program.model_proto
    # The other entries hold the paths and the lines of the user's source.
    for node in proto.graph.node:
        scopes = [entry for entry in node.metadata_props if entry.key.endswith("name_scopes")]
        del node.metadata_props[:]
        node.metadata_props.extend(scopes)
    _keep_names_apart(proto.graph, replica, x)
    _take_out_markers(proto, set(idle))
    return proto


def _by_tracing(replica: nn.Module, x: Example) -> Any:
    import onnx

    file = io.BytesIO()
    positional, named = arguments(x)
    # A trace takes its inputs in the order of the parameters.
    order = (
        [name for name in inspect.signature(replica.forward).parameters if name in named]
        if named
        else None
    )
    torch.onnx.export(
        replica,
        positional,
        file,  # type: ignore[arg-type]
        kwargs=named,
        input_names=order,
        dynamo=False,
        do_constant_folding=False,
    )
    proto = onnx.load_from_string(file.getvalue())
    _keep_names_apart(proto.graph, replica, x)
    return proto


def _is_about_values(error: BaseException | None) -> bool:
    while error and "DataDependent" not in type(error).__name__:
        error = error.__cause__
    return error is not None


def protos_of(replica: nn.Module, x: Example, causes: list[Exception]) -> Iterator[Any]:
    """Each exporter's ModelProto in turn; one that fails adds to `causes`.

    torch.export records paths exactly. Tracing also takes TorchScript, and more operators.
    """
    if not all(map(importlib.util.find_spec, ("onnx", "onnxscript"))):
        raise MachineError(
            "PyTorch's exporter needs onnx and onnxscript: pip install onnx onnxscript"
        )
    # torchvision's detectors depend on their values, and are written so that a trace keeps that.
    is_for_tracing = type(replica).__module__.startswith("torchvision.models.detection")
    for exporter in (_by_tracing,) if is_for_tracing else (_by_torch_export, _by_tracing):
        try:
            with _quietly():
                proto = exporter(replica, x)
        except Exception as error:
            # A trace would follow the example's branch for every input.
            if _is_about_values(error):
                raise InputError(
                    f"{type(replica).__name__} cannot be exported: "
                    "what it does depends on the input's values"
                ) from error
            causes.append(error)
        else:
            yield proto
