"""Shows the window's frames in a notebook, and sends back the mouse, the keys and the size."""

import threading
import time
from base64 import b64encode
from typing import Any

from jupyter_rfb import RemoteFrameBuffer

from . import _native
from ._process import Message, WindowProcess

_EVENTS = {
    "pointer_move",
    "pointer_leave",
    "pointer_down",
    "pointer_up",
    "wheel",
    "key_down",
    "key_up",
    "resize",
}
_MOVING_QUALITY = 85
_LOSSLESS = 100
_SECONDS_UNTIL_STILL = 0.3
# While a cell runs, the kernel may hear no confirmations. Frames then go at this slower pace.
_LONGEST_WAIT = 0.5


class Screen(RemoteFrameBuffer):  # type: ignore[misc]
    """Frames are pushed from a thread, since the kernel's loop stands still while a cell runs."""

    _event_compatibility = 2

    def __init__(self, process: WindowProcess, width: str, height: str) -> None:
        super().__init__(css_width=width, css_height=height)
        self._process = process
        self._news = threading.Condition()
        self._frame: Message | None = None
        self._is_due = False
        self._is_hidden = False
        self._has_ended = False
        self._still: Any = None
        process.on_frame = self._take
        threading.Thread(target=self._send_frames, name="convscope frames", daemon=True).start()

    def keep_still(self, pixels: Any) -> None:
        """The picture that a saved notebook shows where there is no kernel."""
        self._still = pixels

    def handle_event(self, event: dict[str, Any]) -> None:
        kind = event["type"]
        if kind in _EVENTS:
            self._process.send(event)
        elif kind == "close":
            self._process.send({"type": "gone"})
        elif kind in ("show", "hide"):
            with self._news:
                self._is_hidden = kind == "hide"
                self._is_due = True
                self._news.notify()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options)
        data["text/plain"] = "<convscope's window>"
        if self._still is not None:
            data["image/png"] = b64encode(_native.encode_png(self._still)).decode()
        return data, metadata

    def _take(self, frame: Message | None) -> None:
        with self._news:
            self._has_ended = frame is None
            self._frame = frame or self._frame
            self._is_due = True
            self._news.notify()

    def _wait_for_browser(self) -> None:
        end = time.monotonic() + _LONGEST_WAIT
        while time.monotonic() < end:
            stats = self.get_stats()
            if stats["sent_frames"] - stats["confirmed_frames"] < self.max_buffered_frames:
                return
            time.sleep(0.005)
        self.reset_stats()

    def _send_frames(self) -> None:
        def has_news() -> bool:
            return self._has_ended or (
                self._is_due and self._frame is not None and not self._is_hidden
            )

        is_lossy = False
        while True:
            with self._news:
                is_moving = self._news.wait_for(
                    has_news, _SECONDS_UNTIL_STILL if is_lossy else None
                )
            if is_moving:
                self._wait_for_browser()
            with self._news:
                frame, is_last = self._frame, self._has_ended
                self._is_due = self._is_due and self._is_hidden
            is_lossy = is_moving and not is_last
            if frame is not None and self.comm is not None:
                self.quality = _MOVING_QUALITY if is_lossy else _LOSSLESS
                self.cursor = "not-allowed" if is_last else frame["cursor"]
                self.send_frame(frame["pixels"])
            if is_last:
                if frame is not None and self.comm is not None:
                    self.print(f"convscope: {self._process.failure()}; show opens another")
                return
