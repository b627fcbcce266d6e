"""Figures and animations, by the program's `--figure`."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Unpack

from ._inputs import InputLike, one_by_one
from ._loading import ModelLike, Settings
from ._process import PROGRAM, failure_of
from ._window import as_file, model_file_name, prepared, run_flags


def save_figure(
    file: str | os.PathLike[str],
    model: ModelLike = "zfnet",
    x: InputLike = None,
    *,
    view: str | None = None,
    layer: str | None = None,
    channel: int | None = None,
    method: str | None = None,
    methods: Sequence[str] | str = (),
    target: int | str | None = None,
    versus: int | str | None = None,
    method_options: Mapping[str, int | str] | None = None,
    sweep: str | None = None,
    figure_title: str | None = None,
    figure_size: tuple[int, int] | None = None,
    scale: float | None = None,
    background: Literal["white", "clear"] = "white",
    force: bool = False,
    **settings: Unpack[Settings],
) -> Path:
    """Writes one of the window's views as a .png, .svg or .pdf, or its animation as a .gif.

    With `methods` it writes a column for each of those, and a row for each input. `model` and `x`
    are as for `show`, and `target` is a class. `figure_size` is in points of 1/96 inch, and `scale`
    is a PNG's pixels for each. Only `force` replaces a file that convscope did not write.

    `versus` and `method_options`, such as {"baseline": "blur"}, are as in `explain`.
    """
    loaded, name, session, inputs = prepared(model, x, layer, channel, settings)
    options = {
        "figure": os.fspath(file),
        "view": view,
        "layer": layer,
        "channel": channel,
        "method": method,
        "methods": (methods if isinstance(methods, str) else ",".join(methods)) or None,
        "class": target,
        "versus": versus,
        "sweep": sweep,
        "title": figure_title or None,
        "size": figure_size and f"{figure_size[0]}x{figure_size[1]}",
        "scale": scale,
        "background": background,
    }
    flags = [f"--{key}={value}" for key, value in options.items() if value is not None]
    flags += [f"--{key}={value}" for key, value in (method_options or {}).items()]
    flags += run_flags(loaded._how) + (["--force"] if force else [])
    with tempfile.TemporaryDirectory(prefix="convscope-") as folder:
        if name is None:
            name = str(Path(folder, model_file_name(session)))
            Path(name).write_bytes(session.to_onnx())
        for number, item in enumerate(one_by_one(inputs, session) if session.held() else inputs, 1):
            if isinstance(item, Path) and not session.held():
                flags.append(str(item.absolute()))
                continue
            extension, content = as_file(item, session)
            flags.append(str(Path(folder, f"input {number}{extension}")))
            Path(flags[-1]).write_bytes(content)
        done = subprocess.run(
            [PROGRAM, f"--model={name}", *flags], capture_output=True, text=True, errors="replace"
        )
    if done.returncode != 0:
        raise failure_of(done.returncode, done.stderr)
    return Path(file)
