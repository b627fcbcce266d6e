"""Exports one architecture of each family, and checks every tensor against ONNX Runtime.

With --miniatures it writes the small models of tests/data/families instead.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from PIL import Image

import families
from save_reference import every_tensor
from vision_families import ARCHITECTURES, Architecture

ROOT = Path(__file__).resolve().parent.parent
ALL = {name: Architecture(make) for name, make in families.FULL_SIZE.items()} | ARCHITECTURES


def photo(width: int, height: int) -> torch.Tensor:
    picture = Image.open(ROOT / "assets/samples/photos/cat.jpg").resize((width, height))
    return torch.tensor((np.asarray(picture, np.float32) - 115) / 58).permute(2, 0, 1)[None]


def examples_for(architecture: Architecture) -> dict[str, torch.Tensor]:
    """The photo, and its mirror image as a second input. Signals and volumes are noise."""
    torch.manual_seed(0)
    shape = architecture.shape
    first = photo(shape[3], shape[2]).contiguous() if len(shape) == 4 else torch.randn(shape)
    return {"input": first} | ({"second": first.flip(-1)} if architecture.inputs == 2 else {})


def export(
    network: torch.nn.Module,
    examples: dict[str, torch.Tensor],
    file: Path,
    exporter: str,
    old_opset: int | None = None,
) -> None:
    """The new exporter puts the weights in a side file. The old one is told to keep batch norms."""
    torch.onnx.export(
        network,
        tuple(examples.values()),
        file,
        input_names=list(examples),
        dynamo=exporter == "dynamo",
        opset_version=None if exporter == "dynamo" else old_opset,
        do_constant_folding=old_opset is None,
        verbose=False,
    )


def write_miniatures(names: list[str], exporters: list[str]) -> None:
    example = photo(28, 20).contiguous()
    for name in names:
        network = families.build(families.MINIATURES[name], example)
        inputs = example.clone().requires_grad_()
        output = network(inputs).flatten()
        # The tests start from the same gradient.
        output.backward(torch.cos(torch.arange(len(output))))
        assert inputs.grad is not None
        folder = ROOT / "tests/data/families"
        np.save(folder / f"{name}-gradient.npy", inputs.grad.numpy())
        for exporter in exporters:
            file = folder / f"{name}-{exporter}.onnx"
            export(network, {"input": example}, file, exporter, 13 if name in ALL else 17)
            model = onnx.load(file)
            # The exporter notes the paths of the source files.
            for part in model.graph, *model.graph.node, *model.graph.initializer:
                part.ClearField("metadata_props")
                part.ClearField("doc_string")
            del model.graph.value_info[:]
            file.with_suffix(".onnx.data").unlink(missing_ok=True)
            onnx.save(model, file)
            tensors = every_tensor(file, example.numpy())
            np.savez_compressed(file.with_suffix(".npz"), allow_pickle=False, **tensors)


def prepare(name: str, exporter: str, file: Path) -> bool:
    """Writes the model and its reference. False if PyTorch or ONNX Runtime cannot."""
    architecture = ALL[name]
    examples = examples_for(architecture)
    network = families.build(
        architecture.make, examples["input"], architecture.inputs, architecture.damping
    )
    try:
        export(network, examples, file, exporter, 13 if name in families.FULL_SIZE else None)
        tensors = every_tensor(file, {key: value.numpy() for key, value in examples.items()})
    except Exception as error:
        print(f"{name:14} {exporter:7} skipped, with no reference: {type(error).__name__}")
        return False
    np.savez(file.with_suffix(".npz"), allow_pickle=False, **tensors)
    return True


def check(name: str, exporter: str, options: argparse.Namespace) -> bool:
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        file = (options.keep or Path(folder)) / f"{name}-{exporter}.onnx"
        reference = file.with_suffix(".npz")
        if not reference.exists() and not prepare(name, exporter, file):
            return True
        for device in options.devices:
            flags = ["--model", file, "--reference", reference, "--device", device, "--json"]
            command = [options.program, "--verify", *map(str, flags)]
            run = subprocess.run(command, capture_output=True)
            checks = json.loads(run.stdout)["tensors"] if run.stdout else []
            worst = max(((c["error"] or 0) / c["limit"] for c in checks if c["limit"]), default=0)
            verdict = "ok" if run.returncode == 0 else f"FAILED {run.stderr.decode().strip()}"
            print(
                f"{name:14} {exporter:7} {device:5} {len(checks):4} tensors, "
                f"worst at {worst:.0%} of the limit: {verdict}",
                flush=True,
            )
            passed &= run.returncode == 0
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--program", type=Path, default=ROOT / "build/convscope")
    parser.add_argument("--devices", nargs="+", default=["cpu"])
    parser.add_argument("--exporters", nargs="+", default=["script", "dynamo"])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps and reuses the exports")
    parser.add_argument("--miniatures", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if options.miniatures:
        write_miniatures(options.names or [*families.MINIATURES], options.exporters)
        return
    results = [
        check(name, exporter, options)
        for name in options.names or ALL
        for exporter in options.exporters
    ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
