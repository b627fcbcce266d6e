"""Two models, layer by layer."""

import json
import warnings
from collections.abc import Iterable
from html import escape
from typing import Any, NamedTuple, Unpack

import numpy as np

from . import _html, _native
from ._inputs import InputLike, Items, is_module, items_in, to_native
from ._loading import ModelLike, Settings, load, session_for
from ._model import Model

# The engine's figure for two tensors that are equal.
_EXACT = 300


class LayerPair(NamedTuple):
    """A tensor and its partner in the other model. `own_snr_db` leaves out earlier errors."""

    name: str
    other: str
    cosine: float
    snr_db: float
    own_snr_db: float


def _decibels(snr: float) -> str:
    return "exact" if snr >= _EXACT else "no signal" if snr <= -_EXACT else f"{snr:.1f} dB"


class Comparison:
    """What `convscope.compare` returns. It draws itself in a notebook, and prints as a table."""

    def __init__(self, titles: tuple[str, str], report: tuple[str, str, str]) -> None:
        self._titles = titles
        self._text = report[1]
        #: The fields of `--compare --json`, with module paths for names.
        self.report: dict[str, Any] = json.loads(report[0])
        #: The verdict, in one line.
        self.summary = report[2]
        #: The first layer whose own error is too large; None if there is none.
        self.first_departure: str | None = self.report["first_departure"]
        #: In the running order of the first model.
        self.tensors = [
            LayerPair(*(pair[field] for field in LayerPair._fields))
            for pair in self.report["tensors"]
        ]

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<convscope.Comparison: {self.summary}>"

    def _row(self, pair: LayerPair) -> list[str]:
        colour = _html.ALARM if pair.own_snr_db < self.report["min_snr_db"] else _html.ACCENT
        name = escape(pair.name)
        if pair.name == self.first_departure:
            name = f'<b style="color:{_html.ALARM}">{name}</b>'
        other = _html.muted(pair.other) if pair.other != pair.name else ""
        return [
            name,
            f"{pair.cosine:.6f}",
            _decibels(pair.snr_db),
            _decibels(pair.own_snr_db),
            _html.bar(pair.own_snr_db / 80, colour),
            other,
        ]

    def _repr_html_(self) -> str:
        count, changed = self.report["inputs"], len(self.report["changed"])
        facts = f"on {count} input{'s' * (count != 1)}; the top class changes for {changed}"
        title = f"<div><b>{escape(' and '.join(self._titles))}</b> {_html.muted(facts)}</div>"
        head = [*map(_html.muted, ("Tensor", "Cosine", "SNR", "Own SNR", "", "In the other"))]
        table = _html.grid([head, *map(self._row, self.tensors)], "lrrrll")
        parts = [f'<div style="max-height:420px;overflow:auto;padding-right:14px">{table}</div>']
        if cka := self.report["cka"]:
            rows = [[*map(_html.muted, ("Layer", "Most similar", "CKA", ""))]]
            for name, values in zip(cka["tensors"], cka["values"], strict=True):
                best, other = max(zip(values, cka["others"], strict=True))
                rows.append([escape(name), escape(other), f"{best:.3f}", _html.bar(best)])
            parts.append(_html.grid(rows, "llrl"))
        return _html.page(
            title, f"<div>{escape(self.summary[0].upper() + self.summary[1:])}.</div>", *parts
        )


def compare(
    model: ModelLike,
    other: ModelLike,
    inputs: InputLike,
    *,
    min_snr: float | None = None,
    keep_float: Iterable[str] = (),
    **settings: Unpack[Settings],
) -> Comparison:
    """Pairs the tensors of two models, and finds the first layer at which `other` departs.

    Each is a Model, or anything that `load` takes. `settings` are the first's; the other takes from
    it what its own files leave unstated. `inputs` is one input or many; class folders and lists
    bring their labels. A layer departs if its own SNR is below `min_snr` decibels, which by default
    suits the models' precisions. The layers in `keep_float` are not quantised in `other`.
    """
    items = items_in(inputs, model._session if isinstance(model, Model) else None)
    if settings or not isinstance(model, Model):
        model = load(model, Items(items), **settings)
    session, items = model._fitted(items, opens_folders=False)
    natives = [*map(to_native, items)]
    if isinstance(other, Model) and (other.preprocessing or not model.preprocessing):
        theirs = other._fitted(items, opens_folders=False)[0]
    else:
        example = (
            np.random.default_rng(0).standard_normal(session.input_shape)
            if is_module(other)
            else None
        )
        theirs = session_for(other, example, {"partial": model._how[2]}, beside=session)
    layers = [keep_float] if isinstance(keep_float, str) else list(keep_float)
    result = Comparison(
        (session.title, theirs.title), _native.compare(session, theirs, natives, min_snr, layers)
    )
    for cause in result.report["causes"]:
        warnings.warn(f"left out {cause}", stacklevel=2)
    return result
