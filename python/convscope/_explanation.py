"""The result of an explanation method."""

from functools import cached_property
from html import escape

import numpy as np
from numpy.typing import NDArray

from . import _html, _native
from ._run import Picture


def methods() -> dict[str, str]:
    """The names that `Model.explain` takes, each with a sentence on what it shows."""
    return _native.methods()


class Explanation:
    """What `Model.explain` returns. It draws itself in a notebook."""

    def __init__(self, method: str, result: _native.Explained) -> None:
        self._result = result
        #: The method's name.
        self.method = method
        #: The layer whose maps were weighed, or whose unit or channel is explained.
        self.layer = result.layer
        #: None for a CAM.
        self.channel = result.channel
        #: The index of the class that is explained, if any.
        self.target = result.target

    @cached_property
    def arrays(self) -> dict[str, NDArray[np.float32]]:
        """All that `--explain` writes to an .npz file."""
        return self._result.arrays()

    @property
    def map(self) -> NDArray[np.float32]:
        """A CAM on its layer's own grid; an attribution in the input's shape."""
        return self.arrays["map"]

    @cached_property
    def summary(self) -> str:
        """A line on what is explained."""
        return self._result.figure()[0]

    def draw(self) -> Picture:
        """The input and the result, side by side."""
        return Picture(self._result.picture())

    def __repr__(self) -> str:
        return f"<convscope.Explanation by {self.method}: {self.summary}>"

    def _repr_html_(self) -> str:
        summary, pictures, legend, warnings = self._result.figure()
        figures = [
            _html.block(
                _html.image(pixels, caption, 224),
                f'<div style="max-width:224px">{_html.muted(caption)}</div>',
            )
            for caption, pixels in pictures
        ]
        keys = [
            f'<div><span style="color:{colour}">&#9632;</span> {escape(label)}</div>'
            for colour, label in legend
        ]
        return _html.page(
            f"<div><b>{escape(self.method)}</b> {escape(summary)}</div>",
            _html.row(*figures),
            *([_html.row(*keys)] if keys else []),
            *map(_html.muted, warnings),
        )
