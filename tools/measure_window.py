"""Measures the real window on the CPU: time to the first maps, peak memory, and CPU use when idle.

Run it on an empty display: xvfb-run -s '-screen 0 1920x1080x24' python tools/measure_window.py
"""

import argparse
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import ImageGrab

LAUNCHES = 5
IDLE_SECONDS = 3
LONGEST_WAIT = 30


def shows_maps() -> bool:
    """The first colours on an empty display are those of the first complete frame."""
    pixels = np.asarray(ImageGrab.grab().reduce(4), np.int16)
    return bool((pixels[..., 0] - pixels[..., 2] > 60).mean() > 0.01)


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(process: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def measure_launch(program: Path) -> tuple[float, float, float]:
    start = time.monotonic()
    with subprocess.Popen([program, "--device", "cpu"]) as window:
        try:
            while not shows_maps():
                if window.poll() is not None or time.monotonic() - start > LONGEST_WAIT:
                    raise SystemExit("the window showed no maps")
                time.sleep(0.1)
            first_maps = time.monotonic() - start
            time.sleep(1)
            busy_before = cpu_seconds(window.pid)
            time.sleep(IDLE_SECONDS)
            return first_maps, peak_megabytes(window.pid), cpu_seconds(window.pid) - busy_before
        finally:
            window.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/convscope"))
    program = parser.parse_args().program
    launches = [measure_launch(program) for _ in range(LAUNCHES)]
    names = ("first maps (s)", "peak memory (MB)", f"CPU in {IDLE_SECONDS} idle seconds (s)")
    for name, values in zip(names, zip(*launches, strict=True), strict=True):
        print(
            f"{name:28} {statistics.median(values):7.2f} ({min(values):.2f} to {max(values):.2f})"
        )


if __name__ == "__main__":
    main()
