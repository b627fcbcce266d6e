"""Times ZFNet's fp32 forward pass in convscope and in its peer, in one run on this machine.

On the CPU the peer is ONNX Runtime; on a GPU it is PyTorch with cuDNN, replayed as a CUDA graph.
Both get the shipped weights, multiplied out, and the same photo.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from onnx_runtime import open_session, run_tensors
from onnx_writer import Floats
from zfnet.student import local_contrast, max_pool

ASSETS = Path(__file__).resolve().parent.parent / "assets"
PASSES_PER_SAMPLE = 20
ROUNDS = 3

Timer = Callable[[], float]


def convscope_timer(program: Path, device: str, photo: Path) -> Timer:
    def measure() -> float:
        command = [str(program), "--bench", "--json", "--device", device, str(photo)]
        return float(json.loads(subprocess.check_output(command))["median_us"])

    return measure


def onnx_runtime_timer(model: onnx.ModelProto, photo: Floats) -> Timer:
    session = open_session(model, threads=len(os.sched_getaffinity(0)))

    def once() -> float:
        start = time.perf_counter()
        session.run(None, {"input": photo})
        return (time.perf_counter() - start) * 1e6

    def measure() -> float:
        median = statistics.median(once() for _ in range(30))
        time.sleep(0.5)  # Its threads spin for a while, and would slow whatever is timed next.
        return median

    return measure


def dense_weights(model: onnx.ModelProto, photo: Floats) -> dict[str, Tensor]:
    layers = [node for node in model.graph.node if node.op_type in ("Conv", "Gemm")]
    names = [name for node in layers for name in node.input[1:]]
    return {name: torch.tensor(values) for name, values in run_tensors(model, photo, names).items()}


def torch_zfnet(weights: dict[str, Tensor], layout: torch.memory_format) -> Callable[[], Tensor]:
    """The layers as torch.nn would hold them: dense weights are [output][input]."""
    held = {
        name: tensor.contiguous(memory_format=layout)
        if tensor.ndim == 4
        else tensor.t().contiguous()
        for name, tensor in weights.items()
    }

    def conv(x: Tensor, name: str, stride: int, pad: int) -> Tensor:
        return functional.conv2d(
            x, held[f"{name}.weight"], held[f"{name}.bias"], stride, pad
        ).relu()

    def dense(x: Tensor, name: str) -> Tensor:
        return functional.linear(x, held[f"{name}.weight"], held[f"{name}.bias"])

    def forward() -> Tensor:
        x = local_contrast(max_pool(conv(held["input"], "conv1", 2, 1)))
        x = local_contrast(max_pool(conv(x, "conv2", 2, 0)))
        x = max_pool(conv(conv(conv(x, "conv3", 1, 1), "conv4", 1, 1), "conv5", 1, 1))
        return dense(dense(dense(x.flatten(1), "fc6").relu(), "fc7").relu(), "fc8").softmax(1)

    return forward


def cuda_graph_timer(forward: Callable[[], Tensor]) -> Timer:
    with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call]
        for _ in range(3):
            forward()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        forward()

    def sample(weights_kept_alive: object = forward) -> float:
        start, end = (torch.Event("cuda", enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(PASSES_PER_SAMPLE):
            graph.replay()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) * 1000 / PASSES_PER_SAMPLE

    return lambda: statistics.median(sample() for _ in range(30))


def pytorch_timers(model: onnx.ModelProto, photo: Floats, expected: Floats) -> dict[str, Timer]:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    weights = {name: tensor.cuda() for name, tensor in dense_weights(model, photo).items()}
    timers = {}
    for name, layout in {"NCHW": torch.contiguous_format, "NHWC": torch.channels_last}.items():
        forward = torch_zfnet(weights, layout)
        np.testing.assert_allclose(forward().cpu().numpy(), expected, atol=1e-3)
        timers[f"PyTorch {torch.__version__}, cuDNN, CUDA graph, {name}"] = cuda_graph_timer(
            forward
        )
    return timers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], required=True)
    parser.add_argument("--program", type=Path, default=Path("build/convscope"))
    arguments = parser.parse_args()

    model = onnx.load(ASSETS / "models" / "zfnet.onnx")
    reference = np.load(ASSETS / "references" / "zfnet.npz")
    photo = reference["input"]
    if arguments.device == "cuda":
        print(torch.cuda.get_device_name())
        timers = pytorch_timers(model, photo, reference["prob"])
    else:
        timers = {"ONNX Runtime": onnx_runtime_timer(model, photo)}

    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "photo.npy", photo)
        ours = convscope_timer(arguments.program, arguments.device, Path(folder) / "photo.npy")
        timers["convscope, every tensor kept"] = ours
        rounds = [[timer() for timer in timers.values()] for _ in range(ROUNDS)]
    for name, times in zip(timers, zip(*rounds, strict=True), strict=True):
        print(
            f"{name:48} {statistics.median(times):7.0f} us ({min(times):.0f} to {max(times):.0f})"
        )


if __name__ == "__main__":
    main()
