"""Times the Python package beside its own engine, TorchLens and Captum. It must be installed."""

import argparse
import functools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torchlens
import torchvision
from captum.attr import LayerGradCam
from torch.utils.dlpack import from_dlpack

import convscope
import timing


def median_seconds(work: Callable[[], object], seconds: float = 3) -> float:
    def to_its_end() -> None:
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()

    return timing.median_seconds(to_its_end, seconds)


def import_seconds(statement: str) -> float:
    source = f"from time import perf_counter as t; a = t(); {statement}; print(t() - a)"
    return statistics.median(
        float(subprocess.check_output([sys.executable, "-c", source])) for _ in range(9)
    )


def program_seconds(model: convscope.Model) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        file.write_bytes(model.to_onnx())
        flags = [
            "--model",
            str(file),
            "--device",
            model.device,
            "--bench",
            "--seconds",
            "3",
            "--json",
        ]
        report = subprocess.check_output([sys.executable, "-m", "convscope", *flags])
    return float(json.loads(report)["median_us"]) / 1e6


def call_row(model: convscope.Model) -> None:
    """The engine's own time is that of the same call, from the copy of the input to the result."""
    samples = Path(convscope.__file__).parent / "assets/samples"
    fed = model.preprocess(
        samples / ("digits/7.png" if model.input_shape[1] == 1 else "photos/cat.jpg")
    )
    x = torch.from_numpy(fed).to(model.device)
    rows: list[tuple[float, ...]] = []
    end = time.perf_counter() + 3
    while len(rows) < 10 or time.perf_counter() < end:
        start = time.perf_counter()
        run = model.run(x)
        engine, kernels = run._pass.call_microseconds, 1e6 * run.seconds
        del run
        call = 1e6 * (time.perf_counter() - start)
        rows.append((kernels, engine, call, call - engine))
    figures = [1e6 * program_seconds(model), *map(statistics.median, zip(*rows, strict=True))]
    print(f"{model.title:12}" + "".join(f"{figure:10.1f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    for statement in ("import convscope", "from convscope import load"):
        print(f"{statement}: {import_seconds(statement):.3f} s")
    net = torchvision.models.resnet50().eval().to(device)
    x = torch.randn(1, 3, 224, 224, device=device)
    start = time.perf_counter()
    model = convscope.load(net, x, device=device)
    print(f"load(ResNet-50), with its export: {time.perf_counter() - start:.1f} s")

    print(
        f"\n{'microseconds':12}"
        + "".join(f"{title:>10}" for title in ("program", "kernels", "engine", "call", "added"))
    )
    for each in (*(convscope.load(name, device=device) for name in ("lenet5", "zfnet")), model):
        call_row(each)

    def every_tensor() -> object:
        run = model.run(x)
        return dict(run) if device == "cpu" else [from_dlpack(run.dlpack(name)) for name in run]

    @torch.no_grad()
    def by_torchlens() -> object:
        return torchlens.trace(net, x)

    # Both sides are given a new input each time, as the engine would otherwise keep its pass.
    target = model.run(x).top(1)[0].index
    gradcam = functools.partial(
        LayerGradCam(net, net.layer4).attribute, target=target, relu_attributions=True
    )
    print(f"\n{'milliseconds':28}{'peer':>10}{'convscope':>10}{'ratio':>10}")
    for title, theirs, ours in (
        ("every activation", by_torchlens, every_tensor),
        ("the same, as NumPy arrays", by_torchlens, lambda: dict(model.run(x))),
        (
            "Grad-CAM",
            lambda: gradcam(x.add_(1e-4)).cpu(),
            lambda: model.explain(x.add_(1e-4), target=target).map,
        ),
    ):
        peer, own = median_seconds(theirs), median_seconds(ours)
        print(f"{title:28}{1e3 * peer:10.2f}{1e3 * own:10.2f}{peer / own:10.2f}")


if __name__ == "__main__":
    main()
