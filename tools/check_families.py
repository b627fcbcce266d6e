"""Exports each family of CNN at full size, and checks every tensor against ONNX Runtime.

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

ROOT = Path(__file__).resolve().parent.parent


def photo(width: int, height: int) -> torch.Tensor:
    picture = Image.open(ROOT / "assets/samples/photos/cat.jpg").resize((width, height))
    return torch.tensor((np.asarray(picture, np.float32) - 115) / 58).permute(2, 0, 1)[None]


def export(network: torch.nn.Module, example: torch.Tensor, file: Path, exporter: str) -> None:
    """The new exporter puts the weights in a side file. The old one is told to keep batch norms."""
    torch.onnx.export(
        network,
        (example,),
        file,
        input_names=["input"],
        dynamo=exporter == "dynamo",
        opset_version=None if exporter == "dynamo" else 13,
        do_constant_folding=False,
        verbose=False,
    )


def write_miniatures(exporters: list[str]) -> None:
    example = photo(28, 20).contiguous()
    for name, family in families.MINIATURES.items():
        network = families.build(family, example)
        inputs = example.clone().requires_grad_()
        output = network(inputs).flatten()
        # The tests start from the same gradient.
        output.backward(torch.cos(torch.arange(len(output))))
        assert inputs.grad is not None
        folder = ROOT / "tests/data/families"
        np.save(folder / f"{name}-gradient.npy", inputs.grad.numpy())
        for exporter in exporters:
            file = folder / f"{name}-{exporter}.onnx"
            export(network, example, file, exporter)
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


def check(name: str, exporter: str, program: Path, devices: list[str]) -> bool:
    example = photo(224, 224).contiguous()
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        file, reference = Path(folder) / "model.onnx", Path(folder) / "reference.npz"
        export(families.build(families.FULL_SIZE[name], example), example, file, exporter)
        np.savez(reference, allow_pickle=False, **every_tensor(file, example.numpy()))
        for device in devices:
            flags = ["--model", file, "--reference", reference, "--device", device, "--json"]
            run = subprocess.run([program, "--verify", *map(str, flags)], capture_output=True)
            checks = json.loads(run.stdout)["tensors"] if run.stdout else []
            worst = max(((c["error"] or 0) / c["limit"] for c in checks), default=0)
            verdict = "ok" if run.returncode == 0 else f"FAILED {run.stderr.decode()}"
            print(
                f"{name:13} {exporter:7} {device:5} {len(checks):4} tensors, "
                f"worst at {worst:.0%} of the limit: {verdict}",
                flush=True,
            )
            passed &= run.returncode == 0
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(families.FULL_SIZE))
    parser.add_argument("--program", type=Path, default=ROOT / "build/convscope")
    parser.add_argument("--devices", nargs="+", default=["cpu"])
    parser.add_argument("--exporters", nargs="+", default=["script", "dynamo"])
    parser.add_argument("--miniatures", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if options.miniatures:
        write_miniatures(options.exporters)
        return
    results = [
        check(name, exporter, options.program, options.devices)
        for name in options.names
        for exporter in options.exporters
    ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
