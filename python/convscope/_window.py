"""convscope's window, on the desktop or in a notebook."""

import hashlib
import importlib.util
import io
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from . import _native
from ._errors import InputError, MachineError
from ._inputs import InputLike, Item, Items, items_in, one_by_one, to_native
from ._loading import ModelLike, Settings, checked, how_to_run, load, session_for
from ._model import Model
from ._process import Message, WindowProcess
from ._run import Picture, tensor_named

_RUN_SETTINGS = {"device", "precision", "partial"}
_MOST_INPUT_BYTES = 256 << 20


def _kernel_shell() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def _replace(file: Path, content: bytes) -> None:
    """The window may be reading it, and knows a change by the time, which a file system rounds."""
    draft = file.with_name(".draft")
    draft.write_bytes(content)
    now = time.time_ns()
    os.utime(draft, ns=(now, now))
    draft.replace(file)


def model_file_name(session: _native.Session) -> str:
    return re.sub(r"[^\w-]+", "-", session.title)[:40] + ".onnx"


def as_file(item: Item, session: _native.Session) -> tuple[str, bytes]:
    file = io.BytesIO()
    if held := session.held():
        arrays = held | {session.input_name: session.feed(to_native(item))}
        np.savez(file, allow_pickle=False, **arrays)
        return ".npz", file.getvalue()
    if isinstance(item, np.ndarray) and item.dtype == np.uint8:
        return ".png", _native.encode_png(item)
    np.save(file, session.feed(to_native(item)))
    return ".npy", file.getvalue()


class Window:
    """What `convscope.show` returns. On the desktop it stays open after Python has ended."""

    def __init__(self, flags: list[str], is_embedded: bool, size: tuple[int, int] | None) -> None:
        self._process = WindowProcess(flags)
        try:
            self._folder = Path(self._process.reply("folder")["path"])
        except KeyboardInterrupt:
            self._process.end()
            raise
        self._owner = os.getpid()
        self._asking = threading.Lock()
        self._sent: Message = {}
        self._input_sets: dict[Path, int] = {}  # Each folder's bytes, the oldest first.
        self._screen: Any = None
        self._size = size or (1200, 680)  # Until a browser tells its own.
        self._displayed_in: str | None = None
        if is_embedded:
            from ._notebook import Screen

            width, height = (
                (f"{size[0]}px", f"{size[1]}px") if size else ("100%", f"{self._size[1]}px")
            )
            self._screen = Screen(self._process, width, height)

    @property
    def is_open(self) -> bool:
        """False once it has been closed."""
        return self._process.is_running

    def wait(self, seconds: float | None = None) -> bool:
        """Blocks until it has been closed, or for this long. Returns whether it has been."""
        return self._process.wait(seconds)

    def close(self) -> None:
        """Closes it. If it holds unsaved work, it asks first."""
        self._process.send({"type": "close"})
        self.wait(2)

    def screenshot(self) -> Picture:
        """The window as it looks once all that it shows has been computed."""
        return Picture(self._state()["pixels"])

    def __repr__(self) -> str:
        return f"<convscope.Window, {'open' if self.is_open else 'closed'}>"

    def _state(self) -> Message:
        with self._asking:
            self._process.send({"type": "screenshot"})
            return self._process.reply("screenshot")

    def _write_inputs(self, items: list[Item], session: _native.Session) -> list[str] | None:
        """None if they are as before, so that the user may go on to another in the window."""
        if session.held():
            items = one_by_one(items, session)
        files = [
            item.absolute()
            if isinstance(item, Path) and not session.held()
            else as_file(item, session)
            for item in items
        ]
        digest = hashlib.sha256()
        for file in files:
            digest.update(os.fsencode(file) if isinstance(file, Path) else file[1])
        folder = self._folder / digest.hexdigest()[:16]
        if folder == next(reversed(self._input_sets), None):
            return None
        # The window keeps thumbnails by path, and may have pinned an earlier input.
        folder.mkdir(exist_ok=True)
        paths = []
        for number, file in enumerate(files, 1):
            paths.append(file if isinstance(file, Path) else folder / f"input {number}{file[0]}")
            if not isinstance(file, Path):
                _replace(paths[-1], file[1])
        self._input_sets.pop(folder, None)
        self._input_sets[folder] = sum(file.stat().st_size for file in folder.iterdir())
        while len(self._input_sets) > 2 and sum(self._input_sets.values()) > _MOST_INPUT_BYTES:
            oldest = next(iter(self._input_sets))
            shutil.rmtree(oldest)
            del self._input_sets[oldest]
        return [*map(str, paths)]

    def _show(
        self, name: str | None, session: _native.Session, items: list[Item], place: Message
    ) -> None:
        """`name` is given if the window can open the model's own file."""
        if name is None:
            file = self._folder / model_file_name(session)
            _replace(file, session.to_onnx())
            name = str(file)
        # The same arguments in a loop must not take the user back from where they have gone.
        changes = {
            key: value
            for key, value in place.items()
            if value is not None and value != self._sent.get(key)
        }
        is_first, self._sent = not self._sent, place
        inputs = self._write_inputs(items, session) or []
        self._process.send({"type": "show", "model": name, "inputs": inputs, **changes})
        if is_first:
            self._process.reply("ready")
            if self._screen is not None:
                self._process.send(
                    {"type": "resize", "width": self._size[0], "height": self._size[1]}
                )

    def _ipython_display_(self) -> None:
        """Once in each cell, though `show` may be its last line or lie in a loop."""
        shell = _kernel_shell()
        if shell is None or self._screen is None:
            print(self)
            return
        # A cell is known by its message, as the count of cells stands still for silent ones.
        cell = shell.kernel.get_parent().get("header", {}).get("msg_id")
        if cell == self._displayed_in:
            return
        self._displayed_in = cell
        if self.is_open:
            self._screen.keep_still(self._state()["pixels"])
        sys.modules["IPython.display"].display(self._screen)


_latest: dict[bool, Window] = {}


def run_flags(how: tuple[str, str, bool]) -> list[str]:
    flags = ["--device", how[0].removesuffix(":0"), "--precision", how[1]]
    return flags + (["--partial"] if how[2] else [])


def _flags_for(
    is_embedded: bool, how: tuple[str, str, bool], size: tuple[int, int] | None, theme: str | None
) -> list[str]:
    flags = ["--python-host", "notebook" if is_embedded else "desktop", *run_flags(how)]
    if size and not is_embedded:
        flags += ["--size", f"{size[0]}x{size[1]}"]
    return flags + (["--theme", theme] if theme else [])


def prepared(
    model: ModelLike, x: InputLike, layer: str | None, channel: int | None, settings: Settings
) -> tuple[Model, str | None, _native.Session, list[Item]]:
    """The model, a name by which the program can open it if there is one, and its inputs."""
    given = checked(settings)
    if isinstance(x, Mapping) and len(x) > 1:
        whole = model if isinstance(model, Model) and not given else load(model, x, **given)
        (model, x), given = whole._holding(x), {}
    items = Items(
        [] if x is None else items_in(x, model._session if isinstance(model, Model) else None)
    )
    how = how_to_run(given)
    if isinstance(model, Model) and not given:
        loaded = model
    else:
        loaded = Model(session_for(model, items or None, given, may_refresh=True), how)
    session, inputs = loaded._fitted(items, opens_folders=False) if items else (loaded._session, [])
    if layer is not None:
        tensor_named(session, layer)
    if channel is not None and channel < 0:
        raise InputError(f"channels count from 0, and there is no {channel}")
    for item in inputs:
        if isinstance(item, Path) and not item.exists():
            raise InputError(f"{item}: no such file")
    name = None
    if isinstance(model, str | os.PathLike) and given.keys() <= _RUN_SETTINGS:
        name = (
            str(Path(session.name).absolute())
            if Path(session.name).suffix or "/" in session.name
            else session.name
        )
    return loaded, name, session, inputs


def show(
    model: ModelLike = "zfnet",
    x: InputLike = None,
    *,
    layer: str | None = None,
    channel: int | None = None,
    view: str | None = None,
    new: bool = False,
    host: Literal["auto", "desktop", "notebook"] = "auto",
    window_size: tuple[int, int] | None = None,
    theme: Literal["dark", "light"] | None = None,
    **settings: Unpack[Settings],
) -> Window:
    """Opens convscope's window on a model and its inputs, and returns at once.

    In a notebook the window is drawn in the cell, and needs no display. Called again, it updates
    the same window and keeps the user's place, so a training loop can be watched; `new` opens
    another. `model` is a Model or anything that `load` takes, and `x` is as for `Model.run`.
    `layer`, `channel` and `view` say where to look. The device, `window_size` and `theme` count
    only when a window opens.
    """
    if host not in ("auto", "desktop", "notebook"):
        raise InputError(f"host is 'auto', 'desktop' or 'notebook', and not {host!r}")
    is_embedded = host == "notebook" or (host == "auto" and _kernel_shell() is not None)
    if is_embedded and not importlib.util.find_spec("jupyter_rfb"):
        raise MachineError(
            "the window in a notebook needs jupyter_rfb: pip install jupyter_rfb; "
            "or give host='desktop'"
        )
    loaded, name, session, inputs = prepared(model, x, layer, channel, settings)

    window = None if new else _latest.get(is_embedded)
    is_opening = window is None or not window.is_open or window._owner != os.getpid()
    if window is None or is_opening:
        window = Window(
            _flags_for(is_embedded, loaded._how, window_size, theme), is_embedded, window_size
        )
    try:
        window._show(
            name,
            session,
            inputs,
            {"layer": layer, "channel": None if channel is None else int(channel), "view": view},
        )
    except BaseException as error:
        if is_opening:
            window._process.end()
        # The user may close it at any moment, and a training loop must go on.
        if is_opening or not isinstance(error, FileNotFoundError):
            raise
    _latest[is_embedded] = window
    if is_embedded and _kernel_shell():
        window._ipython_display_()
    return window
