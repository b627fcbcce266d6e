"""The pieces of what a notebook shows. They take their colours from the page, to suit any theme."""

from base64 import b64encode
from html import escape

import numpy as np
from numpy.typing import NDArray

from . import _native

ACCENT = "#2aa5c4"
ALARM = "#e5534b"


def image(pixels: NDArray[np.uint8], description: str, height: int | None = None) -> str:
    data = b64encode(_native.encode_png(pixels)).decode()
    size = f"height:{height}px;" if height else "max-width:100%;"
    sharp = "image-rendering:pixelated;" if height and height > 2 * pixels.shape[0] else ""
    return (
        f'<img alt="{escape(description)}" src="data:image/png;base64,{data}" '
        f'style="{size}{sharp}display:block;margin:0;border-radius:4px">'
    )


def muted(text: str) -> str:
    return f'<span style="opacity:.65">{escape(text)}</span>'


def bar(share: float, colour: str = ACCENT) -> str:
    width = 100 * min(share, 1.0) if share > 0 else 0
    return (
        '<div style="width:140px;height:6px;border-radius:3px;background:#8884">'
        f'<div style="width:{width:.1f}%;height:6px;border-radius:3px;background:{colour}">'
        "</div></div>"
    )


def block(*parts: str) -> str:
    return f'<div style="display:grid;gap:6px;justify-items:start">{"".join(parts)}</div>'


def row(*parts: str) -> str:
    style = "display:flex;flex-wrap:wrap;gap:16px;align-items:flex-start"
    return f'<div style="{style}">{"".join(parts)}</div>'


def grid(rows: list[list[str]], alignments: str) -> str:
    """`alignments` has an l or an r for each column."""
    sides = {"l": "start", "r": "end"}
    cells = "".join(
        f'<div style="justify-self:{sides[side]}">{cell}</div>'
        for cells in rows
        for cell, side in zip(cells, alignments, strict=True)
    )
    return (
        f'<div style="display:inline-grid;grid-template-columns:repeat({len(alignments)},auto);'
        f'gap:3px 14px;align-items:center;font-variant-numeric:tabular-nums">{cells}</div>'
    )


def page(*parts: str) -> str:
    # Without these classes, MathJax would take the text between two $ of a label for a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" '
        f'style="display:grid;gap:14px;justify-items:start;padding:6px 0">{"".join(parts)}</div>'
    )
