"""Makes a Model from a file, from bytes or from a PyTorch module."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from . import _native
from ._errors import InputError, in_keywords
from ._inputs import Floats, InputLike, is_module, items_in
from ._model import Model

#: A torch.nn.Module, a built-in name, a path, bytes, an onnx.ModelProto or a Model.
ModelLike: TypeAlias = Any


class Settings(TypedDict, total=False):
    """The keyword arguments of `load` and `show`. They are the command line's flags."""

    #: "auto", "cpu" or "cuda".
    device: str
    #: "fp32", or "fp16" on a GPU.
    precision: str
    #: Load the layers before an unsupported operator.
    partial: bool
    #: A model card's file. The other settings outrank it.
    card: str | os.PathLike[str]
    #: "torchvision", "0..1", "-1..1", "mnist" and so on.
    preset: str
    #: For samples of 0..255: one number, or one for each channel.
    mean: float | Sequence[float]
    deviation: float | Sequence[float]
    #: "rgb" or "bgr".
    order: str
    #: "crop", "stretch", "fit", "letterbox", "pad" or "digit".
    fit: str
    #: The input's side, or its width and height.
    size: int | tuple[int, int]
    #: The same before the centre crop.
    resize: int | tuple[int, int]
    interpolation: str
    #: For pictures of more than eight bits: (low, high), or "each".
    sample_range: tuple[float, float] | str
    #: The names, a dict from index to name, a file of them, or "imagenet".
    labels: Sequence[str] | Mapping[int, str] | str | os.PathLike[str]
    #: The tensor that holds the scores.
    output: str
    #: "logits", "probabilities", "scores" or "multilabel".
    output_kind: str
    #: "classify", "detect", "segment", "embed" or "picture".
    task: str
    #: A detector's: "yolov5", "yolov8", "yolox", "detr" or "boxes".
    head: str
    title: str


def _label_field(labels: Any) -> str | list[str]:
    if isinstance(labels, str | os.PathLike):
        return os.fspath(labels)
    if isinstance(labels, Mapping):
        if set(labels) != set(range(len(labels))):
            raise InputError("a dict of labels must have the keys 0, 1, 2 and so on")
        labels = [labels[index] for index in range(len(labels))]
    return [str(label) for label in labels]


def _card_of(settings: Mapping[str, Any]) -> str:
    steps = {
        key: settings[key] for key in ("preset", "order", "fit", "interpolation") if key in settings
    }
    for key in settings.keys() & {"mean", "deviation"}:
        steps[key] = np.ravel(np.asarray(settings[key], float)).tolist()
    for key, separator in (("size", "x"), ("resize", "x"), ("sample_range", ",")):
        if key in settings:
            steps[key] = separator.join(map(str, np.ravel(settings[key])))
    card: dict[str, Any] = {"preprocessing": steps}
    for key, field in (("output", "output_name"), ("output_kind", "output"), ("title", "title")):
        if key in settings:
            card[field] = settings[key]
    card |= {key: settings[key] for key in settings.keys() & {"task", "head"}}
    if "labels" in settings:
        card["labels"] = _label_field(settings["labels"])
    return json.dumps(card)


def how_to_run(settings: Mapping[str, Any]) -> tuple[str, str, bool]:
    return (
        str(settings.get("device", "auto")),
        settings.get("precision", "fp32"),
        bool(settings.get("partial")),
    )


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are None."""
    for key in settings.keys() - Settings.__annotations__.keys():
        raise TypeError(
            f"there is no setting {key!r}; there are {', '.join(Settings.__annotations__)}"
        )
    return {key: value for key, value in settings.items() if value is not None}


def options_of(settings: Mapping[str, Any]) -> _native.Options:
    try:
        return _native.Options(_card_of(settings), settings.get("card"), *how_to_run(settings))
    except InputError as error:
        raise InputError(str(error).replace("the model's card", "the call")) from None


def onnx_in(source: ModelLike) -> bytes:
    if isinstance(source, Model):
        return source.to_onnx()
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    # torch.onnx.export returns a program that holds one.
    proto: Any = getattr(source, "model_proto", source)
    if hasattr(proto, "SerializeToString"):
        return bytes(proto.SerializeToString())
    raise InputError(
        "a model is a torch.nn.Module, a name, a path, bytes or an onnx.ModelProto, "
        f"and this is {type(source).__name__}"
    )


def _shape_in(example: InputLike) -> list[int] | None:
    if isinstance(example, Mapping) and len(example) > 1:
        return None
    first = None if example is None else items_in(example)[0]
    if not isinstance(first, Floats):
        return None
    return [1, *first.shape[1:]] if len(first.shape) == 4 else list(first.shape)


def session_for(
    source: ModelLike,
    example: InputLike,
    settings: Mapping[str, Any],
    beside: _native.Session | None = None,
    may_refresh: bool = False,
) -> _native.Session:
    """With `beside`, what the source leaves unstated is that model's."""
    options = options_of(settings)
    if is_module(source):
        from ._export import exported

        name = type(source).__name__
        return exported(
            source,
            example,
            settings,
            may_refresh,
            lambda onnx: _native.Session.from_bytes(onnx, name, options, None, beside),
        )
    shape = _shape_in(example)
    if isinstance(source, str | os.PathLike):
        # Path would drop the "./" that tells a file from a built-in name.
        file = Path(source).expanduser() if os.fspath(source).startswith("~") else source
        return _native.Session.from_file(file, options, shape, beside)
    name = source._session.name if isinstance(source, Model) else "model"
    return _native.Session.from_bytes(onnx_in(source), name, options, shape, beside)


def load(source: ModelLike, example: InputLike = None, **settings: Unpack[Settings]) -> Model:
    """Loads a torch.nn.Module; or a built-in name, a path, bytes or an onnx.ModelProto.

    A module is exported at the size of `example`, in evaluation mode, from a copy: its own mode,
    device and hooks stay as they are. With several inputs, `example` is a dict, and all but the
    largest keep its values until a run gives others.

    A timm or torchvision model brings its size, preprocessing and labels. For any other,
    pictures need `preset`, or `mean` and `deviation`; see `Settings`.
    """
    given = checked(settings)
    session = session_for(source, example, given)
    model = Model(session, how_to_run(given))
    if model._has_other_inputs(example):
        model, _ = model._holding(example)
    if given.get("device", "auto") != "auto":
        session.device()
    for warning in session.warnings:
        warnings.warn(in_keywords(warning), stacklevel=2)
    return model
