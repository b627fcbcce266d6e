"""Follows docs/ci.md: each sound model must pass, and a planted fault must fail at its layer."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from save_reference import every_tensor

ROOT = Path(__file__).resolve().parent.parent
# Of ResNet-18's twenty convolutions, the first of layer3.
FAULTY_CONV = 10
FAULTY_LAYER = "layer3"


def run_recipe(folder: Path) -> None:
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    shutil.copytree(ROOT / "assets/samples/photos", folder / "photos")
    subprocess.run(
        [sys.executable, "-c", "\n".join(blocks)], cwd=folder, check=True, capture_output=True
    )


def plant_fault(sound: Path, faulty: Path) -> str:
    """Turns the sign of one filter in sixteen. Returns the convolution's output."""
    model = onnx.load(sound)
    conv = [node for node in model.graph.node if node.op_type == "Conv"][FAULTY_CONV]
    sources = {node.output[0]: node.input[0] for node in model.graph.node if node.input}
    name = sources.get(conv.input[1], conv.input[1])
    stored = next(tensor for tensor in model.graph.initializer if tensor.name == name)
    weights = numpy_helper.to_array(stored).copy()
    weights[::16] *= -1
    stored.CopyFrom(numpy_helper.from_array(weights, name))
    onnx.save(model, faulty)
    return str(conv.output[0])


def verify(command: list[str], model: Path, reference: Path) -> dict[str, Any]:
    flags = ["--verify", "--json", "--model", str(model), "--reference", str(reference)]
    run = subprocess.run(command + flags, capture_output=True, check=False)
    return dict(json.loads(run.stdout))


def check(command: list[str], model: Path, reference: Path, layer: str | None) -> bool:
    faulty = model.with_name("faulty.onnx")
    conv = plant_fault(model, faulty)
    sound = verify(command, model, reference)
    found = verify(command, faulty, reference)["first_failure"]
    share = max(tensor["error"] / tensor["limit"] for tensor in sound["tensors"])
    print(
        f"{model.name:10} against {reference.name:13}: {sound['verdict']}, at most {share:.2f} of "
        f"a limit, {sound['unexercised_channels']} channels unexercised; the fault is at {found}"
    )
    return bool(sound["verdict"] == "passed" and found == (layer or conv))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/convscope")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    command = [str(options.program), "--device", options.device]
    results = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_recipe(folder)
        reference = folder / "reference.npz"
        picture = np.load(reference)["input"][:1]
        for model in (folder / "model.onnx", folder / "fp16.onnx", folder / "int8.onnx"):
            results.append(check(command, model, reference, FAULTY_LAYER))
            own = folder / "own.npz"
            np.savez(own, allow_pickle=False, **every_tensor(model, picture))
            results.append(check(command, model, own, None))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
