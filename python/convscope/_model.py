"""A loaded model."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError
from ._explanation import Explanation
from ._inputs import Floats, InputLike, Item, batch_size, holding, items_in, one_by_one, to_native
from ._run import Run, tensor_named


def _restored(
    onnx: bytes,
    name: str,
    how: tuple[str, str, bool],
    shape: list[int] | None,
    held: Mapping[str, Any] | None = None,
) -> "Model":
    options = _native.Options("{}", None, *how)
    session = _native.Session.from_bytes(onnx, name, options, shape, None)
    return Model(holding(session, held or {}), how)


def _class_name(given: int | str | None) -> str | None:
    return given if given is None or isinstance(given, str) else str(operator.index(given))


class Model:
    """A network on convscope's kernels, from `convscope.load`.

    Threads may share it, and take turns. It pickles with its weights, preprocessing and labels.
    """

    def __init__(self, session: _native.Session, how: tuple[str, str, bool]) -> None:
        self._session = session
        self._how = how  # The device, the precision, and whether it is partial.
        self._resized = session
        self._held: Model | None = None  # With the other inputs of the last call.

    @property
    def title(self) -> str:
        """The name that the window shows."""
        return self._session.title

    @property
    def names(self) -> list[str]:
        """The tensors in running order, by module path where the exporter recorded one."""
        return self._session.names

    @property
    def labels(self) -> list[str]:
        """The classes' names. Empty if none are known."""
        return self._session.labels

    @property
    def input_shape(self) -> tuple[int, ...]:
        """The shape of one input."""
        return tuple(self._session.input_shape)

    @property
    def task(self) -> str | None:
        """One of "classify", "detect", "segment", "embed" and "picture". None if it is unknown."""
        return self._session.task

    @property
    def preprocessing(self) -> str | None:
        """How a picture is fed, in words. None if nobody has stated that."""
        return self._session.preprocessing

    @property
    def device(self) -> str:
        """Where it runs: "cpu" or "cuda"."""
        return self._session.device()

    def run(self, x: InputLike, *, layers: Iterable[str] | str | None = None) -> Run:
        """Runs a forward pass, and keeps every tensor; or only `layers` and the output.

        A path, a PIL image or an array of uint8 is a picture, and is preprocessed. Floats are fed
        as they are, from the host or from the GPU. A list, a folder or a stack of them is a batch.
        A model with several inputs takes a dict.
        """
        if self._has_other_inputs(x):
            model, own = self._holding(x)
            return model.run(own, layers=layers)
        items = items_in(x, self._session)
        first = items[0]
        session = self._session
        count = batch_size(first, session) if isinstance(first, Floats) else 0
        if count == 0 or len(items) > 1:
            session, items = self._fitted(items)
        names = None if layers is None else [layers] if isinstance(layers, str) else list(layers)
        kept = None if names is None else [tensor_named(session, name) for name in names]
        if count > 0 and isinstance(first, Floats) and first is items[0] and len(items) == 1:
            return Run(session, _native.run_array(session, first.for_engine(), count, kept), names)
        return Run(session, _native.run_inputs(session, [*map(to_native, items)], kept), names)

    def preprocess(self, x: InputLike) -> NDArray[np.float32]:
        """The tensor that `run` would feed."""
        session, items = self._fitted(items_in(x, self._session))
        return np.concatenate([session.feed(to_native(item)) for item in items])

    def explain(
        self,
        x: InputLike = None,
        method: str = "gradcam",
        *,
        target: int | str | None = None,
        versus: int | str | None = None,
        layer: str | None = None,
        channel: int | None = None,
        at: tuple[int, int] | None = None,
        box: int | None = None,
        similar_to: InputLike = None,
        **options: int | str,
    ) -> Explanation:
        """Explains one input by one of `convscope.methods()`.

        `target` is a class's index, or its label or a part of that; by default it is the top class.
        With a class as `versus`, it explains why the target and not that one.
        `layer` names the maps that a CAM weighs. For other methods it names, with `channel` and the
        row and column `at`, the unit to explain. `options` are the method's own, such as `steps`.
        "top9" takes the files or folders to scan, and "maximize" needs no input.

        Of a detector it explains the `box` of that rank in `Run.boxes`, by default the best. Of an
        embedding it explains the cosine similarity to the picture `similar_to`.
        """
        model, x = self._holding(x) if self._has_other_inputs(x) else (self, x)
        session, items = (
            (model._session, [])
            if x is None
            else model._fitted(items_in(x, model._session), opens_folders=False)
        )
        other = None if similar_to is None else to_native(items_in(similar_to, session)[0])
        if layer is not None:
            tensor_named(session, layer)
        result = _native.explain(
            session,
            [*map(to_native, items)],
            method,
            layer,
            None if channel is None else operator.index(channel),
            at,
            _class_name(target),
            _class_name(versus),
            box,
            other,
            options,
        )
        return Explanation(method, result)

    def to_onnx(self) -> bytes:
        """The model as an ONNX file, with its preprocessing and labels inside."""
        return self._session.to_onnx()

    def _has_other_inputs(self, x: InputLike) -> bool:
        return isinstance(x, Mapping) and bool(self._session.other_inputs)

    def _holding(self, inputs: Mapping[str, InputLike]) -> tuple["Model", InputLike]:
        """The model with its other inputs at those values, and the input that is fed."""
        fed = self._session.input_name
        if fed not in inputs:
            raise InputError(f"the dict has no {fed!r}, which is an input of the model")
        # What the dict leaves out is as it was loaded, and not as the last call had it.
        others = self._session.held() | {key: inputs[key] for key in inputs.keys() - {fed}}
        last = self._held
        if last is None or not last._session.held().keys() <= others.keys():
            last = self
        session = holding(last._session, others)
        model = last if session is last._session else Model(session, self._how)
        self._held = None if model is self else model
        return model, inputs[fed]

    def _fitted(
        self, items: list[Item], opens_folders: bool = True
    ) -> tuple[_native.Session, list[Item]]:
        """A model that leaves its size open takes a tensor's."""
        session, first = self._session, items[0]
        if isinstance(first, Floats) and 0 in first.shape:
            raise InputError(f"the tensor is empty: its shape is {first.shape}")
        if isinstance(first, Floats) and session.has_open_size and batch_size(first, session) == 0:
            session = self._resized
            if batch_size(first, session) == 0:
                own = session.input_shape
                shape = [1, *first.shape[1 - len(own) :]] if len(own) == 4 else list(first.shape)
                session = self._resized = self._session.for_shape(shape)
        return session, one_by_one(items, session, opens_folders)

    def __reduce__(self) -> tuple[Any, ...]:
        session = self._session
        shape = session.input_shape if session.has_open_size else None
        return _restored, (self.to_onnx(), session.name, self._how, shape, session.held())

    def __repr__(self) -> str:
        shape = "x".join(map(str, self.input_shape))
        count = self._session.parameter_count
        return f"<convscope.Model {self.title}: takes {shape}, {count:,} parameters>"
