"""The build back end: scikit-build-core's, and then the bundling of the wheel's libraries."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def keep_openmp_apart(root: Path, scratch: Path) -> None:
    """PyTorch loads its libgomp for the whole process, and our calls would go there, to threads
    that spin far longer. Under other names they reach the wheel's own copy."""
    binaries = [
        *root.glob("convscope.libs/*"),
        *root.glob("convscope/_native*.so"),
        root / "convscope/convscope",
    ]
    [runtime] = root.glob("convscope.libs/libgomp*")
    lines = run("nm", "-D", "--defined-only", "--without-symbol-versions", runtime).splitlines()
    functions = {line.split()[2] for line in lines if line.split()[1] in "TW"}
    names = scratch / "names.txt"
    names.write_text("".join(f"{name} convscope_{name}\n" for name in sorted(functions)))
    for binary in binaries:
        if binary == runtime or runtime.name in run("patchelf", "--print-needed", binary):
            run("patchelf", "--rename-dynamic-symbols", names, binary)


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        plain = scratch / build.build_wheel(name, config_settings, metadata_directory)
        run(
            sys.executable,
            "-m",
            "auditwheel",
            "repair",
            plain,
            "-w",
            scratch / "bundled",
            "-z",
            "0",
        )
        run(
            sys.executable,
            "-m",
            "wheel",
            "unpack",
            *scratch.glob("bundled/*"),
            "-d",
            scratch / "tree",
        )
        [root] = scratch.glob("tree/*")
        keep_openmp_apart(root, scratch)
        (scratch / "packed").mkdir()
        run(sys.executable, "-m", "wheel", "pack", root, "-d", scratch / "packed")
        [wheel] = scratch.glob("packed/*")
        shutil.move(wheel, Path(wheel_directory, wheel.name))
        return wheel.name
