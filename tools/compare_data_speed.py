"""Times --evaluate beside a DataLoader loop, and a folder of Grad-CAMs beside pytorch-grad-cam.

LIST has a JPEG's path and its class on each line. That package is not among the requirements, as it
brings a second OpenCV: pip install matplotlib ttach; pip install --no-deps grad-cam
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torchvision
from PIL import Image
from pytorch_grad_cam import GradCAM
from pytorch_grad_cam.utils.image import show_cam_on_image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from zfnet.photos import read_list

GRAD_CAMS = 200
CROP = transforms.Compose([transforms.Resize(224), transforms.CenterCrop(224)])
NORMALISE = transforms.Compose(
    [transforms.ToTensor(), transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]
)


class Photos(Dataset[tuple[torch.Tensor, int]]):
    def __init__(self, listing: Path) -> None:
        self.paths, self.labels = read_list(listing)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return NORMALISE(CROP(Image.open(self.paths[index]).convert("RGB"))), self.labels[index]


def evaluate(model: torch.nn.Module, photos: Photos, device: str) -> None:
    loader = DataLoader(photos, batch_size=32, num_workers=len(os.sched_getaffinity(0)))
    with torch.inference_mode():
        for pictures, labels in loader:
            (model(pictures.to(device)).argmax(1).cpu() == labels).sum()


def explain(cam: GradCAM, paths: list[Path], device: str, folder: Path) -> None:
    """As that package's README does it, but in batches."""
    for first in range(0, len(paths), 8):
        pictures = [CROP(Image.open(path).convert("RGB")) for path in paths[first : first + 8]]
        maps = cam(torch.stack([NORMALISE(picture) for picture in pictures]).to(device), None)
        for index, (picture, heat) in enumerate(zip(pictures, maps, strict=True)):
            overlay = show_cam_on_image(np.asarray(picture, np.float32) / 255, heat, use_rgb=True)
            Image.fromarray(overlay).save(folder / f"{first + index}.png")


def rate(count: int, work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return count / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listing", type=Path, metavar="LIST")
    parser.add_argument("--program", type=Path, default=Path("build/convscope"))
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    photos = Photos(options.listing)
    some = photos.paths[:GRAD_CAMS]
    model = torchvision.models.resnet18().eval()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = folder / "model.onnx"
        torch.onnx.export(model, (photos[0][0][None],), file, verbose=False)
        model.to(options.device)(photos[0][0][None].to(options.device))

        def run(*flags: str | Path) -> None:
            command = [options.program, "--model", file, "--preset", "torchvision", *flags]
            environment = os.environ | {"XDG_CACHE_HOME": name}
            subprocess.run(
                [*command, "--device", options.device],
                env=environment,
                check=True,
                capture_output=True,
            )

        print(f"{'pictures a second':20} {'peer':>8} {'convscope':>10} {'ratio':>6}")

        def row(title: str, theirs: float, ours: float) -> None:
            print(f"{title:20} {theirs:8.1f} {ours:10.1f} {ours / theirs:6.2f}")

        row(
            "--evaluate",
            rate(len(photos), lambda: evaluate(model, photos, options.device)),
            rate(len(photos), lambda: run("--evaluate", options.listing)),
        )
        cam = GradCAM(model, [model.layer4[-1]])
        row(
            "--explain gradcam",
            rate(len(some), lambda: explain(cam, some, options.device, folder)),
            rate(len(some), lambda: run("--explain", "gradcam", *some, "--out", folder / "ours")),
        )


if __name__ == "__main__":
    main()
