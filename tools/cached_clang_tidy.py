"""Runs clang-tidy on the project's C++ files, passing over those that passed with the same content.

A file's key covers its flags, the linter and its settings, and every header that it includes.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def settings_for(file: Path) -> list[Path]:
    """Nearest first. A unity file, which lies in the build folder, has those of its sources."""
    if file.name.startswith("UnifiedSource"):
        file = ROOT / file.read_text().split('"')[1]
    return [path for folder in file.parents if (path := folder / ".clang-tidy").exists()]


def content_key(entry: dict[str, str], version: bytes) -> str:
    command = shlex.split(entry["command"])
    flags = command[: command.index("-o")]
    rule = subprocess.check_output([*flags, "-M", entry["file"]], cwd=entry["directory"], text=True)
    names = re.findall(r"(?:\\ |[^\s\\])+", rule.split(":", 1)[1])
    files = [Path(entry["directory"], name.replace("\\ ", " ")) for name in names]

    key = hashlib.sha256(version + " ".join(flags).replace(str(ROOT), "").encode())
    for path in files + settings_for(Path(entry["file"])):
        key.update(digest_of(path))
    return key.hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the clang-tidy to run")
    parser.add_argument("build", type=Path, help="folder with compile_commands.json")
    parser.add_argument("cache", type=Path)
    arguments = parser.parse_args()
    build: Path = arguments.build.resolve()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([arguments.program, "--version"])

    def passes(entry: dict[str, str]) -> bool:
        stamp = arguments.cache / content_key(entry, version)
        if stamp.exists():
            return True
        settings = f"--config-file={settings_for(Path(entry['file']))[0]}"
        command = [arguments.program, "--quiet", settings, "-p", str(build), entry["file"]]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if (path := Path(entry["file"]).resolve()).suffix == ".cpp"
        and path.is_relative_to(ROOT)
        and (path.name.startswith("UnifiedSource") or not path.is_relative_to(build))
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
