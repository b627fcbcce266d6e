"""Times convscope beside its peer, in one run on this machine, and prints the table in Markdown.

On a GPU the peer is PyTorch with cuDNN, at its best of two memory layouts; on the CPU it is the
better of ONNX Runtime and OpenVINO. Both sides get the same weights and the same pictures. Batch
norms are folded into the convolutions on both sides, except in ResNet-18.
"""

import argparse
import copy
import json
import logging
import os
import re
import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx.inliner import inline_local_functions
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse
from torchvision import models

import families
from onnx_runtime import open_session
from onnx_writer import Floats
from timing import median_seconds
from torch_network import torch_network

ASSETS = Path(__file__).resolve().parent.parent / "assets"
LAYOUTS = (torch.contiguous_format, torch.channels_last)


@dataclass(frozen=True)
class Work:
    model: str
    batch: int
    precision: str
    goal: float  # How many times the peer's speed.

    @property
    def title(self) -> str:
        return f"{self.model}, batch {self.batch}, {self.precision}"


COMMON = ("resnet50", "mobilenet_v3_large", "efficientnet_b0", "convnext_tiny", "vgg16", "vit_b_16")
GROUPED = "resnext50_32x4d"
BUILT_IN = ("zfnet", "lenet5")

GPU_WORK = [
    Work("zfnet", 1, "fp32", 4),
    Work("zfnet", 1, "fp16", 2),
    Work("zfnet", 128, "fp16", 1),
    Work("lenet5", 1, "fp32", 2),
    Work("resnet18", 1, "fp32", 2),
    Work("resnet18", 1, "fp16", 1),
    *(
        Work(model, batch, precision, 1 if batch == 1 else 0.8)
        for batch, precision in ((1, "fp32"), (1, "fp16"), (64, "fp16"))
        for model in (*COMMON, GROUPED)
    ),
]
CPU_WORK = [
    Work("zfnet", 1, "fp32", 1),
    *(Work(model, 1, "fp32", 0.8) for model in ("resnet18", *COMMON, GROUPED)),
]


class Subjects:
    """Each model as a file and as a PyTorch module, with its inputs."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.networks: dict[str, nn.Module] = {}

    # Without gradients, attention takes a fast path that cannot be exported.
    @torch.enable_grad()
    def network(self, model: str) -> nn.Module:
        if model not in self.networks:
            example = torch.tensor(self.inputs(Work("zfnet", 1, "fp32", 1)))
            network = families.build(models.get_model_builder(model), example)
            if model != "resnet18" and any(
                isinstance(part, nn.BatchNorm2d) for part in network.modules()
            ):
                network = fuse(network)
            # The tracing exporter at opset 20 writes GELU and layer norm as one operator each.
            torch.onnx.export(
                network,
                (example,),
                self.folder / f"{model}.onnx",
                input_names=["input"],
                dynamo=False,
                opset_version=20,
                do_constant_folding=model != "resnet18",
            )
            self.networks[model] = network
        return self.networks[model]

    def file(self, model: str) -> Path:
        if model in BUILT_IN:
            return ASSETS / "models" / f"{model}.onnx"
        self.network(model)
        return self.folder / f"{model}.onnx"

    def module(self, work: Work) -> nn.Module:
        if work.model not in BUILT_IN:
            return copy.deepcopy(self.network(work.model))
        example = self.inputs(work)[:1]
        return torch_network(onnx.load(self.file(work.model)), example, is_for_timing=True)

    def convscope(self, *arguments: object) -> Any:  # noqa: ANN401
        command = [str(self.program), "--json", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))

    @staticmethod
    def pictures(work: Work) -> list[Path]:
        if work.model == "lenet5":
            return [ASSETS / "samples/digits/7.png"]
        photos = ASSETS / "samples/photos"
        return sorted(photos.glob("*.jpg")) if work.batch > 1 else [photos / "cat.jpg"]

    def inputs(self, work: Work) -> Floats:
        model = "lenet5" if work.model == "lenet5" else "zfnet"
        each = [fed_tensor(self, model, picture) for picture in self.pictures(work)]
        return np.concatenate([each[i % len(each)] for i in range(work.batch)])

    def our_time(self, work: Work, device: str) -> float:
        flags = ["--batch", work.batch, "--precision", work.precision, "--device", device]
        model = ["--model", self.file(work.model), "--seconds", 0.5 if device == "cuda" else 2]
        return float(self.convscope("--bench", *model, *flags, *self.pictures(work))["median_us"])


@cache
def fed_tensor(subjects: Subjects, model: str, picture: Path) -> Floats:
    file = subjects.folder / "fed.npz"
    subjects.convscope("--model", model, "--device", "cpu", "--export", file, picture)
    return np.asarray(np.load(file)["input"], np.float32)


def gpu_time(run: Callable[[], object], passes: int = 20) -> float:
    def sample() -> float:
        start, end = (torch.Event("cuda", enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(passes):
            run()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) * 1000 / passes

    sample()
    return statistics.median(sample() for _ in range(9))


def graph_time(forward: Callable[[Tensor], object], inputs: Tensor) -> float:
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call]
        for _ in range(3):
            forward(inputs)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        forward(inputs)
    return gpu_time(graph.replay)


@torch.no_grad()
def pytorch_times(subjects: Subjects, work: Work, precision: str) -> list[float]:
    """Eager, as a CUDA graph, and compiled and then as a graph."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    kind = torch.half if precision == "fp16" else torch.float
    times = []
    for layout in LAYOUTS:
        module = subjects.module(work).to("cuda", kind, memory_format=layout)  # type: ignore[call-overload]
        inputs = torch.tensor(subjects.inputs(work)).to("cuda", kind, memory_format=layout)
        torch.compiler.reset()
        eager = gpu_time(lambda: module(inputs))  # noqa: B023
        times.append([eager, graph_time(module, inputs), graph_time(torch.compile(module), inputs)])
    return [min(column) for column in zip(*times, strict=True)]


def cpu_peer_times(subjects: Subjects, work: Work) -> list[float]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # It reports each import.
    import openvino

    file, feed = subjects.file(work.model), {"input": subjects.inputs(work)}
    threads = len(os.sched_getaffinity(0))
    session = open_session(onnx.load(file), threads)
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_HYPER_THREADING": True,
    }
    core = openvino.Core()
    # OpenVINO does not read a model's own functions, such as ZFNet's LCN.
    inlined = core.read_model(inline_local_functions(onnx.load(file)).SerializeToString())
    inlined.reshape(feed["input"].shape)
    request = core.compile_model(inlined, "CPU", settings).create_infer_request()
    runs = (lambda: session.run(None, feed), lambda: request.infer(feed))
    return [median_seconds(run, 2) * 1e6 for run in runs]


def print_row(*cells: object) -> None:
    words = [f"{cell:,.0f}" if isinstance(cell, float) and cell >= 100 else cell for cell in cells]
    row = " | ".join(f"{w:.1f}" if isinstance(w, float) else str(w) for w in words)
    print(f"| {row} |", flush=True)


def print_means(ratios: dict[Work, float]) -> None:
    """The geometric mean over the common networks, for each batch and precision that has all."""
    for batch, precision in sorted({(work.batch, work.precision) for work in ratios}):
        column = [
            ratio
            for work, ratio in ratios.items()
            if work.model in COMMON and (work.batch, work.precision) == (batch, precision)
        ]
        if len(column) == len(COMMON):
            mean = statistics.geometric_mean(column)
            print(f"\nGeometric mean of the six, batch {batch}, {precision}: {mean:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], required=True)
    parser.add_argument("--program", type=Path, default=Path("build/convscope"))
    parser.add_argument(
        "--rows", default="", metavar="PATTERN", help="a regular expression, as in 'vit.*fp16'"
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    on_gpu = arguments.device == "cuda"
    if on_gpu:
        cudnn = torch.backends.cudnn.version()  # type: ignore[no-untyped-call]
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {cudnn}\n")
    peers = ["Eager", "CUDA graph", "Compiled + graph"] if on_gpu else ["ONNX Runtime", "OpenVINO"]
    print_row("Microseconds", *peers, "convscope", "Ratio", "Goal")
    print("|---" * (len(peers) + 4) + "|")
    ratios: dict[Work, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        subjects = Subjects(arguments.program, Path(folder))
        for work in GPU_WORK if on_gpu else CPU_WORK:
            if not re.search(arguments.rows, work.title):
                continue
            if on_gpu:
                theirs = pytorch_times(subjects, work, work.precision)
            else:
                theirs = cpu_peer_times(subjects, work)
            ours = subjects.our_time(work, arguments.device)
            ratios[work] = min(theirs) / ours
            print_row(work.title, *theirs, ours, f"{ratios[work]:.2f}", f"{work.goal:.2g}")
            if on_gpu and work == GPU_WORK[0]:
                rough = pytorch_times(subjects, work, "tf32")
                print_row("the peer with TF32 on", *rough, "", f"{min(rough) / ours:.2f}", "")
    print_means(ratios)


if __name__ == "__main__":
    main()
