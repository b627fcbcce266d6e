"""The window's process. app/python_link.hpp is the other end of its pipes.

The window has a process of its own so that it stays quick while Python is busy, and so that no
OpenGL driver is loaded beside PyTorch.
"""

import contextlib
import json
import queue
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import Error, from_engine

PROGRAM = Path(__file__).parent / "convscope"
_BAD_INPUT = 2

Message = dict[str, Any]


def failure_of(status: int, complaints: str) -> Error:
    lines = [line.removeprefix("convscope: ") for line in complaints.splitlines()]
    cause = lines[-1] if lines else f"the program ended with status {status}"
    return from_engine("input" if status == _BAD_INPUT else "machine", cause)


class WindowProcess:
    def __init__(self, flags: list[str]) -> None:
        #: Called on the reading thread with each frame, and at the end with None.
        self.on_frame: Callable[[Message | None], None] = lambda _: None
        self._replies: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._complaints = ""
        self._ended = threading.Event()
        self._folder: str | None = None
        log = tempfile.TemporaryFile()  # noqa: SIM115 - the reading thread closes it
        # In a session of its own, it is spared the Ctrl+C that is meant for a training loop.
        self._child = subprocess.Popen(
            [PROGRAM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
        threading.Thread(
            target=self._read, args=(log,), name="convscope window", daemon=True
        ).start()

    @property
    def is_running(self) -> bool:
        return not self._ended.is_set()

    def send(self, message: Message) -> None:
        line = json.dumps(message, ensure_ascii=False).encode() + b"\n"
        assert self._child.stdin
        # If the window has gone, the next reply says why.
        with self._lock, contextlib.suppress(BrokenPipeError, ValueError):
            self._child.stdin.write(line)
            self._child.stdin.flush()

    def reply(self, kind: str) -> Message:
        """Passes over the replies to calls that were interrupted."""
        while (message := self._replies.get()) is not None:
            if message["type"] == kind:
                return message
        self._replies.put(None)
        raise self.failure()

    def wait(self, seconds: float | None = None) -> bool:
        return self._ended.wait(seconds)

    def end(self) -> None:
        """At once, with no question about unsaved work."""
        self._child.terminate()
        self.wait()

    def failure(self) -> Error:
        """Why it has ended."""
        if self._child.returncode == 0:
            return from_engine("machine", "the window has been closed")
        return failure_of(self._child.returncode, self._complaints)

    def _read(self, log: Any) -> None:
        stdin, stdout = self._child.stdin, self._child.stdout
        assert stdin and stdout
        for line in stdout:
            if not line.startswith(b'{"type"') or not line.endswith(b"\n"):
                continue  # A driver may print here too.
            message = json.loads(line)
            if message["type"] == "folder":
                self._folder = message["path"]
            if "width" in message:
                pixels = np.empty((message["height"], message["width"], 3), np.uint8)
                if stdout.readinto(pixels) < pixels.size:  # type: ignore[attr-defined]
                    break
                message["pixels"] = pixels
            (self.on_frame if message["type"] == "frame" else self._replies.put)(message)
        # It removes its folder itself, unless it is killed.
        if self._child.wait() < 0 and self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        with log, stdout, self._lock, contextlib.suppress(BrokenPipeError), stdin:
            log.seek(0)
            self._complaints = log.read().decode(errors="replace")
        self._ended.set()
        self._replies.put(None)
        self.on_frame(None)
