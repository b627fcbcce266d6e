"""The result of a forward pass."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _html, _native
from ._errors import InputError, LayerError


class Prediction(NamedTuple):
    """One class of `Run.top`. For a model that gives scores, `probability` is the score."""

    index: int  # type: ignore[assignment]
    label: str
    probability: float


class Detection(NamedTuple):
    """One of `Run.boxes`. `box` is the left, top, right and bottom, in the picture's pixels."""

    index: int  # type: ignore[assignment]
    label: str
    score: float
    box: tuple[float, float, float, float]


class Segment(NamedTuple):
    """A class of a mask, with its share of the pixels and its mean probability on them."""

    index: int  # type: ignore[assignment]
    label: str
    share: float
    confidence: float


@dataclass(frozen=True, eq=False)
class Mask:
    """Each pixel's class and its probability. What a crop cut away has the class -1."""

    classes: NDArray[np.int32]
    confidence: NDArray[np.float32]
    segments: list[Segment]


@dataclass(frozen=True, eq=False)
class Picture:
    """RGB pixels that a notebook shows, and that `numpy.asarray` and Matplotlib take."""

    pixels: NDArray[np.uint8]

    def save(self, file: str | os.PathLike[str]) -> None:
        """Writes a PNG file."""
        Path(file).write_bytes(self._repr_png_())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.pixels, dtype) if copy else np.asarray(self.pixels, dtype)

    def __repr__(self) -> str:
        return f"<convscope.Picture {self.pixels.shape[1]}x{self.pixels.shape[0]}>"

    def _repr_png_(self) -> bytes:
        return _native.encode_png(self.pixels)


def tensor_named(session: _native.Session, name: str) -> int:
    if not isinstance(name, str):
        raise LayerError(f"a layer goes by its name, and not by {name!r}")
    try:
        return session.find(name)
    except InputError as error:
        raise LayerError(str(error).replace("--export writes", "`names` has")) from None


class Run(Mapping[str, NDArray[np.float32]]):
    """Every tensor of one pass, by tensor name or module path. Later runs leave it as it is.

    Arrays have the model's own shapes, with a batch stacked along the first axis. They are
    read-only; on the CPU, large ones are views of the engine's memory.
    """

    __slots__ = ("_arrays", "_layers", "_pass", "_session")
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(
        self, session: _native.Session, result: _native.Pass, layers: list[str] | None
    ) -> None:
        self._session = session
        self._pass = result
        self._layers = layers
        self._arrays: dict[int, NDArray[np.float32]] = {}

    @property
    def names(self) -> list[str]:
        """The tensors in running order. A block's path, such as "layer2", is a key too."""
        return self._session.names if self._layers is None else list(self._layers)

    @property
    def output(self) -> NDArray[np.float32]:
        """The model's output."""
        if self._session.ends_in_tail:
            return self[self._session.declared_outputs[0]]
        return self._array(self._session.output)

    @property
    def seconds(self) -> float:
        """The time of the kernels."""
        return self._pass.microseconds / 1e6

    def top(self, count: int = 5, item: int | None = None) -> list[Prediction]:
        """The best classes, best first. `item` chooses among the inputs of a batch."""
        return [Prediction(*each[:3]) for each in self._pass.top(count, self._item(item))]

    def boxes(
        self,
        item: int | None = None,
        *,
        confidence: float | None = None,
        overlap: float | None = None,
    ) -> list[Detection]:
        """A detector's boxes, best first. The thresholds are its own library's by default."""
        found = self._pass.boxes(self._item(item), confidence, overlap)
        return [Detection(*each) for each in found]

    def mask(self, item: int | None = None) -> Mask:
        """A segmenter's mask, at the size of the picture."""
        arrays, rows = self._pass.mask(self._item(item))
        segments = [Segment(*row) for row in rows]
        return Mask(arrays["mask"].astype(np.int32), arrays["confidence"], segments)

    def embedding(self, item: int | None = None) -> NDArray[np.float32]:
        """The pooled output, or else the class token, or else each channel's mean."""
        return self._pass.embedding(self._item(item))

    def dlpack(self, name: str) -> Any:
        """The tensor where it lies, with no copy, for `torch.from_dlpack` and its like."""
        return self._pass.dlpack(self._tensor(name))

    def draw(
        self, name: str, item: int | None = None, *, columns: int = 16, most: int = 128
    ) -> Picture:
        """The first `most` feature maps of a layer, each in its own range."""
        return Picture(self._pass.sheet(self._tensor(name), self._item(item), columns, most))

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self._session.tail_names:
            return self._array(self._tensor(name))
        if self._pass.items > 1:
            raise InputError(f"the size of {name} depends on the data, so run one input at a time")
        return self._pass.from_tail(name, 0)

    def __contains__(self, name: object) -> bool:
        if name in self._session.tail_names:
            return True
        try:
            return isinstance(name, str) and self._tensor(name) >= 0
        except LayerError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __reduce__(self) -> Any:
        raise TypeError("a Run lies in the engine's memory and cannot be pickled; dict(run) can")

    def __repr__(self) -> str:
        return f"<convscope.Run of {self._session.title}: {self._facts()}>"

    def _tensor(self, name: str) -> int:
        tensor = tensor_named(self._session, name)
        if (
            self._layers is not None
            and tensor != self._session.output
            and tensor not in map(self._session.find, self._layers)
        ):
            raise LayerError(f"{name} is not among the layers of this run")
        return tensor

    def _array(self, tensor: int) -> NDArray[np.float32]:
        if tensor not in self._arrays:
            array = self._pass.array(tensor)
            array.flags.writeable = False
            self._arrays[tensor] = array
        return self._arrays[tensor]

    def _item(self, item: int | None) -> int:
        if item is None and self._pass.items > 1:
            raise InputError(f"the run has {self._pass.items} inputs; choose one with item=")
        return item or 0

    def _facts(self) -> str:
        inputs = f"{self._pass.items} inputs, " if self._pass.items > 1 else ""
        return f"{inputs}{len(self)} tensors, {1e3 * self.seconds:.3g} ms"

    def _top_html(self) -> str:
        try:
            if self._session.task == "detect":
                top = [(*each[:3], f"{each.score:.0%}") for each in self.boxes(0)[:8]]
            elif self._session.task == "segment":
                top = [(*each[:3], f"{each.share:.0%}") for each in self.mask(0).segments[:8]]
            else:
                top = self._pass.top(5, 0)
        except InputError as error:
            return _html.muted(str(error))
        return _html.grid(
            [[escape(label), _html.bar(share), text] for _, label, share, text in top], "llr"
        )

    def _repr_html_(self) -> str:
        first = "; the first is shown" if self._pass.items > 1 else ""
        title = (
            f"<div><b>{escape(self._session.title)}</b> {_html.muted(self._facts() + first)}</div>"
        )
        head = [self._top_html()]
        names = self.names[:12]
        if self._layers is None:
            head.insert(0, _html.image(self._pass.sheet(0, 0, 8, 8), "The input", 128))
            names = self._pass.outline(9)[1:]
        layers = []
        for name in names:
            tensor = self._tensor(name)
            shape = self._pass.shape(tensor)
            if 0 not in shape:
                size = _html.muted("\N{MULTIPLICATION SIGN}".join(map(str, shape)))
                sheet = _html.image(self._pass.sheet(tensor, 0, 12, 12), name)
                layers.append([f"{escape(name)}<br>{size}", sheet])
        return _html.page(title, _html.row(*head), _html.grid(layers, "ll"))
