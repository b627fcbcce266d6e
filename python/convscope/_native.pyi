import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | os.PathLike[str]
_Floats: TypeAlias = NDArray[np.float32]
_Pixels: TypeAlias = NDArray[np.uint8]

version: str

@final
class Input:
    @staticmethod
    def file(path: _Path, /) -> Input: ...
    @staticmethod
    def picture(pixels: NDArray[Any], /) -> Input: ...
    @staticmethod
    def tensor(array: object, /) -> Input: ...
    def picture_size(self) -> tuple[int, int] | None: ...

@final
class Options:
    def __init__(
        self, card: str, card_file: _Path | None, device: str, precision: str, partial: bool, /
    ) -> None: ...

@final
class Session:
    name: str
    title: str
    names: list[str]
    labels: list[str]
    warnings: list[str]
    input_name: str
    other_inputs: list[str]
    declared_outputs: list[str]
    tail_names: list[str]
    ends_in_tail: bool
    task: str | None
    input_shape: list[int]
    output: int
    outputs: list[int]
    parameter_count: int
    has_open_size: bool
    takes_bytes: bool
    takes_integers: bool
    preprocessing: str | None
    @staticmethod
    def from_file(
        name: _Path, options: Options, shape: Sequence[int] | None, beside: Session | None, /
    ) -> Session: ...
    @staticmethod
    def from_bytes(
        onnx: bytes,
        name: str,
        options: Options,
        shape: Sequence[int] | None,
        beside: Session | None,
        /,
    ) -> Session: ...
    def for_shape(self, shape: Sequence[int], /) -> Session: ...
    def holding(self, inputs: dict[str, Input], /) -> Session: ...
    def held(self) -> dict[str, _Floats]: ...
    def to_onnx(self) -> bytes: ...
    def find(self, name: str, /) -> int: ...
    def is_input_shape(self, shape: Sequence[int], /) -> bool: ...
    def feed(self, item: Input, /) -> _Floats: ...
    def device(self) -> str: ...

@final
class Pass:
    items: int
    microseconds: float
    call_microseconds: float
    def array(self, tensor: int, /) -> _Floats: ...
    def dlpack(self, tensor: int, /) -> object: ...
    def shape(self, tensor: int, /) -> list[int]: ...
    def top(self, count: int, item: int, /) -> list[tuple[int, str, float, str]]: ...
    def boxes(
        self, item: int, confidence: float | None, overlap: float | None, /
    ) -> list[tuple[int, str, float, tuple[float, float, float, float]]]: ...
    def mask(
        self, item: int, /
    ) -> tuple[dict[str, _Floats], list[tuple[int, str, float, float]]]: ...
    def embedding(self, item: int, /) -> _Floats: ...
    def from_tail(self, name: str, item: int, /) -> _Floats: ...
    def sheet(self, tensor: int, item: int, columns: int, most: int, /) -> _Pixels: ...
    def outline(self, most: int, /) -> list[str]: ...

@final
class Explained:
    layer: str
    channel: int | None
    target: int | None
    def arrays(self) -> dict[str, _Floats]: ...
    def figure(self) -> tuple[str, list[tuple[str, _Pixels]], list[tuple[str, str]], list[str]]: ...
    def picture(self) -> _Pixels: ...

def expand_inputs(paths: Sequence[_Path], /) -> list[Path]: ...
def encode_png(pixels: _Pixels, /) -> bytes: ...
def timm_card(config: str, size: tuple[int, int] | None, /) -> str | None: ...
def run_array(session: Session, array: object, items: int, kept: list[int] | None, /) -> Pass: ...
def run_inputs(session: Session, inputs: list[Input], kept: list[int] | None, /) -> Pass: ...
def methods() -> dict[str, str]: ...
def explain(
    session: Session,
    inputs: list[Input],
    method: str,
    layer: str | None,
    channel: int | None,
    place: tuple[int, int] | None,
    target: str | None,
    versus: str | None,
    box: int | None,
    similar_to: Input | None,
    options: dict[str, int | str],
    /,
) -> Explained: ...
def compare(
    session: Session,
    other: Session,
    inputs: list[Input],
    min_snr: float | None,
    kept_in_float: list[str],
    /,
) -> tuple[str, str, str]: ...
def verify(
    model: _Path, reference: _Path, options: Options, rtol: float | None, atol: float | None, /
) -> tuple[str, str, str]: ...
def write_reference(
    file: _Path, items: Iterable[list[tuple[str, _Floats]]], force: bool, /
) -> None: ...
