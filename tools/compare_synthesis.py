"""Synthesises the same channels of a ResNet-18 with convscope and torch-lucent, and times both.

It needs the wheel, and `pip install --no-deps torch-lucent kornia kornia_rs decorator`.
The sheet has lucent's pictures above ours.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import kornia
import numpy as np
import timm
import torch
from kornia.geometry import transform
from lucent.optvis import objectives, param, render
from PIL import Image

import convscope

CHANNELS = [(2, 20), (3, 40), (4, 100)]
STEPS = 256
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

Array = Any


def give_lucent_its_kornia() -> None:
    """lucent was written for kornia 0.4, whose functions have moved."""
    vars(kornia).update(
        translate=transform.translate,
        warp_affine=transform.warp_affine,
        get_rotation_matrix2d=lambda centre, angle, scale: transform.get_rotation_matrix2d(
            centre, angle, scale[:, None].expand(-1, 2)
        ),
    )


def by_lucent(body: torch.nn.Sequential, channel: int, steps: int) -> Array:
    objective = objectives.channel(str(len(body) - 1), channel)
    quietly = {"show_image": False, "progress": False}
    return render.render_vis(
        body, objective, lambda: param.image(224), thresholds=(steps,), **quietly
    )[0][0]


def by_convscope(model: convscope.Model, stage: int, channel: int, steps: int) -> Array:
    found = model.explain(None, "maximize", layer=f"layer{stage}", channel=channel, steps=steps)
    return found.map[0].transpose(1, 2, 0) * DEVIATION + MEAN


def mean_activation(body: torch.nn.Sequential, picture: Array, channel: int) -> float:
    x = torch.tensor(((picture - MEAN) / DEVIATION).transpose(2, 0, 1)[None])
    return float(body(x.to(next(body.parameters())))[0, channel].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--out", type=Path, default=Path("synthesis.png"))
    parser.add_argument("--random", action="store_true", help="random weights, for the times")
    options = parser.parse_args()
    give_lucent_its_kornia()
    torch.backends.cudnn.allow_tf32 = False
    weights = {"pretrained": not options.random, "zero_init_last": False}
    net = timm.create_model("resnet18.a1_in1k", **weights).eval()
    model = convscope.load(net, device=options.device)
    layers = list(net.requires_grad_(False).to(options.device).children())

    columns = []
    print("layer channel  lucent s  ours s  speed-up  activations")
    for stage, channel in CHANNELS:
        body = torch.nn.Sequential(*layers[: 4 + stage]).eval()
        by_lucent(body, channel, 2), by_convscope(model, stage, channel, 2)
        start = time.perf_counter()
        theirs = by_lucent(body, channel, STEPS)
        middle = time.perf_counter()
        ours = by_convscope(model, stage, channel, STEPS)
        peer, own = middle - start, time.perf_counter() - middle
        means = [f"{mean_activation(body, each, channel):.3g}" for each in (theirs, ours)]
        print(f"{stage:5} {channel:7} {peer:9.2f} {own:7.2f} {peer / own:9.2f} ", *means)
        columns.append(np.vstack([theirs, ours]))
    Image.fromarray((255 * np.hstack(columns).clip(0, 1)).astype(np.uint8)).save(options.out)


if __name__ == "__main__":
    main()
