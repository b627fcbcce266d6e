"""Compares each method with pytorch-grad-cam or Captum on a trained ResNet-18, and times both.

It needs the wheel. The weights come from the Hugging Face Hub, unless --random is given.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_grad_cam as cams
import timm
import torch
from captum import attr
from pytorch_grad_cam.metrics import road
from pytorch_grad_cam.utils.model_targets import (
    ClassifierOutputSoftmaxTarget,
    ClassifierOutputTarget,
)

import convscope

PHOTO = Path(__file__).resolve().parent.parent / "assets/samples/photos/photographer.jpg"
CAMS = {
    "gradcam": cams.GradCAM,
    "gradcam++": cams.GradCAMPlusPlus,
    "hirescam": cams.HiResCAM,
    "layercam": cams.LayerCAM,
    "xgradcam": cams.XGradCAM,
    "eigencam": cams.EigenCAM,
}
# Rounding flips a few ReLUs.
LEAST_COSINE = {"gradient": 0.99, "integrated": 0.99}

Array = Any


def seconds_of(work: Callable[[], object], budget: float) -> float:
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def cosine(one: Array, other: Array) -> float:
    return float(np.vdot(one, other) / np.linalg.norm(one) / np.linalg.norm(other))


def cam_on_its_grid(kind: Any, net: Any, x: torch.Tensor, index: int) -> Array:  # noqa: ANN401
    """Before its ReLU, and the enlarging and scaling that follow."""
    with kind(net, [net.layer4]) as cam:
        cam(x, [ClassifierOutputTarget(index)])
        seen = cam.activations_and_grads
        gradients = seen.gradients[0].cpu().numpy() if seen.gradients else None
        maps = seen.activations[0].cpu().numpy()
        return cam.get_cam_image(x, net.layer4, None, maps, gradients, False)[0]


def seconds_in_program(command: list[str], name: str) -> float:
    """From the decoded photo to the map on the host, with no Python between."""
    report = subprocess.check_output([*command, "--bench", "--json", "--explain", name, PHOTO])
    return float(json.loads(report)["median_us"]) / 1e6


def compare_methods(
    net: Any,  # noqa: ANN401
    model: convscope.Model,
    x: torch.Tensor,
    budget: float,
    command: list[str],
) -> bool:
    index = int(net(x).argmax())
    tensor = x.cpu().numpy()
    inputs = x.clone().requires_grad_()
    black = torch.tensor(model.preprocess(np.zeros((224, 224, 3), np.uint8))).to(x.device)
    noisy = {"nt_samples": 50, "nt_samples_batch_size": 25, "stdevs": float(0.15 * np.ptp(tensor))}
    others = {
        "gradient": partial(attr.Saliency(net).attribute, abs=False),
        "smoothgrad": partial(attr.NoiseTunnel(attr.Saliency(net)).attribute, abs=False, **noisy),
        "integrated": partial(
            attr.IntegratedGradients(net).attribute, baselines=black, internal_batch_size=25
        ),
    }

    def by_captum(name: str) -> Array:
        return others[name](inputs, target=index).detach().cpu().numpy()

    passed = True
    print("method        cosine  norms   peer ms Python ms speed-up  --bench ms speed-up")
    for name in [*CAMS, *others]:
        options: dict[str, Any] = {"baseline": "black"} if name == "integrated" else {}
        # An input that has not changed would skip its forward pass.
        turns = [tensor, np.nextafter(tensor, np.float32(9))]

        def ours(name: str = name, options: Any = options, turns: Any = turns) -> Array:  # noqa: ANN401
            turns.reverse()
            return model.explain(turns[0], name, target=index, **options).map

        found = ours()
        if name in CAMS:
            wanted = cam_on_its_grid(CAMS[name], net, x, index)
            # The sign of a principal axis is arbitrary.
            sign = np.sign(cosine(found, wanted)) if name == "eigencam" else 1
            wanted = np.maximum(sign * wanted, 0)
            with CAMS[name](net, [net.layer4]) as cam:
                theirs = seconds_of(partial(cam, x, [ClassifierOutputTarget(index)]), budget)
        else:
            wanted = by_captum(name)
            theirs = seconds_of(partial(by_captum, name), budget)
        own, bare = seconds_of(ours, budget), seconds_in_program(command, name)
        agreement, ratio = cosine(found, wanted), np.linalg.norm(found) / np.linalg.norm(wanted)
        least = LEAST_COSINE.get(name, 0.9999)
        if name == "smoothgrad":  # Two draws of the noise agree only so far.
            least = 0.9 * cosine(by_captum(name), wanted)
        is_same = agreement > least and abs(ratio - 1) < 0.05
        passed &= bool(is_same)
        print(
            f"{name:11} {agreement:8.5f} {ratio:6.3f} {1e3 * theirs:9.2f} {1e3 * own:9.2f}"
            f" {theirs / own:8.2f} {1e3 * bare:11.2f} {theirs / bare:8.2f}"
            f"  {'ok' if is_same else 'FAILED'}",
            flush=True,
        )
    return passed


def compare_road(net: Any, model: convscope.Model, x: torch.Tensor, command: list[str]) -> bool:  # noqa: ANN401
    index = int(net(x).argmax())
    with cams.GradCAM(net, [net.layer4]) as cam:
        heat = cam(x, [ClassifierOutputTarget(index)])
    metric = road.ROADCombined([10, 30, 50, 70, 90])
    [wanted] = metric(x, heat, [ClassifierOutputSoftmaxTarget(index)], net)
    flags = ["--faithfulness", "--methods", "gradcam", "--json", str(PHOTO)]
    rows = json.loads(subprocess.check_output([*command, *flags]))["methods"]
    found = next(row["road"] for row in rows if row["method"] == "gradcam")
    print(f"ROAD of gradcam: {found:.4f}, and {wanted:.4f} by pytorch-grad-cam")
    return bool(abs(found - wanted) < 0.02)


def compare_occlusion(net: Any, model: convscope.Model, x: torch.Tensor, budget: float) -> None:  # noqa: ANN401
    """Only the time: Captum averages the squares that overlap. Both run about 1,000 inputs."""
    peer = partial(
        attr.Occlusion(net).attribute,
        x,
        (3, 7, 7),
        strides=(3, 7, 7),
        target=0,
        perturbations_per_eval=64,
    )
    ours = partial(model.explain, x.cpu().numpy(), "occlusion", target=0, square=7, stride=7)
    ours()
    theirs, own = seconds_of(lambda: peer().cpu(), budget), seconds_of(ours, budget)
    print(f"{'occlusion':27} {1e3 * theirs:9.2f} {1e3 * own:9.2f} {theirs / own:8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("convscope"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=1, help="to time each side of a method")
    parser.add_argument("--random", action="store_true", help="random weights, and no ROAD")
    options = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    net = timm.create_model("resnet18.a1_in1k", pretrained=not options.random).eval()
    model = convscope.load(net, device=options.device)
    x = torch.tensor(model.preprocess(PHOTO)).to(options.device)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        file.write_bytes(model.to_onnx())
        command = [str(options.program), f"--model={file}", f"--device={options.device}"]
        passed = compare_methods(net.to(options.device), model, x, options.seconds, command)
        if options.device == "cuda":  # It takes minutes on a CPU.
            compare_occlusion(net, model, x, options.seconds)
        passed &= options.random or compare_road(net, model, x, command)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
