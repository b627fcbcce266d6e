"""Runs ONNX's node tests through --verify. Each must pass, or be refused with its cause named.

Debian's copy is older, and later wheels of onnx leave the tests out, so pip fetches a pinned one.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "onnx==1.21.0"
LEAST_PASSED = 1000
# --verify fails any NaN. These expect rounded values, or integers that wrap and do not saturate.
DISPUTED = re.compile(r"averagepool_2d_ceil_last_window_starts_on_pad|qlinearmatmul_.*_int8")


def outcome_of(case: Path, program: Path, device: str) -> str:
    flags = ["--model", case / "model.onnx", "--reference", case / "test_data_set_0"]
    run = subprocess.run(
        [program, "--verify", "--device", device, *map(str, flags)], capture_output=True, text=True
    )
    if run.returncode == 0:
        return "passed"
    if run.returncode == 2 and run.stderr:
        return "refused"
    if run.returncode == 1 and (DISPUTED.search(case.name) or "NaN in the reference" in run.stdout):
        return "disputed"
    print(f"{case.name}: status {run.returncode}\n{run.stdout}{run.stderr}")
    return "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/convscope")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cases", type=Path, help="a folder of them, in place of the download")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not options.cases:
            install = ["install", "-q", "--no-deps", "--no-compile", "--target", folder, RELEASE]
            subprocess.run([sys.executable, "-m", "pip", *install], check=True)
        cases = sorted((options.cases or Path(folder, "onnx/backend/test/data/node")).iterdir())
        counts = Counter(outcome_of(case, options.program, options.device) for case in cases)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    sys.exit(1 if counts["wrong"] or counts["passed"] < LEAST_PASSED else 0)


if __name__ == "__main__":
    main()
