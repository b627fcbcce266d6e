"""Runs the tests of the engine and the kernels, without the slow ones, on every core."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Whole networks, data sets and the limits of memory; a sanitizer makes each take minutes.
SLOW = re.compile(
    r"Cuda|Zfnet|ZFNet|BuiltIn|Classic|Families|ByCommand|Mnist|LittleMemory|OneChangedWeight"
    r"|RandomGraphs|Evolving|Training\.|Download"
)


def quick_tests(program: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "tests.json")
        flags = ["--gtest_list_tests", f"--gtest_output=json:{listing}"]
        subprocess.run([program, *flags], check=True, stdout=subprocess.DEVNULL)
        suites = json.loads(listing.read_text())["testsuites"]
    names = [
        f"{suite['name']}.{test['name']}"
        for suite in suites
        for test in suite["testsuite"]
        if re.search(r"tests/(engine|kernels)/", test["file"])
    ]
    return [name for name in names if not SLOW.search(name)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="convscope_tests")
    program = parser.parse_args().program
    names = quick_tests(program)
    shards = len(os.sched_getaffinity(0))
    runs = [
        subprocess.Popen(
            [program, "--gtest_brief=1", "--gtest_filter=" + ":".join(names[shard::shards])],
            env=os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"},
        )
        for shard in range(shards)
    ]
    statuses = [run.wait() for run in runs]
    return 1 if any(statuses) or not names else 0


if __name__ == "__main__":
    sys.exit(main())
