"""Photos held on the device as bytes, and the random views drawn from them."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional

SIDE = 224


def find_photos(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() in {".jpg", ".jpeg"})


def read_list(path: Path) -> tuple[list[Path], list[int]]:
    """Lines of `path, class`, with paths relative to the list."""
    rows = [line.rsplit(",", 1) for line in path.read_text().splitlines() if line.strip()]
    return [path.parent / name for name, _ in rows], [int(label) for _, label in rows]


def load_photos(paths: list[Path]) -> Tensor:
    """N x 3 x SIDE x SIDE bytes: short side to SIDE, centre crop."""
    pixels = np.empty((len(paths), SIDE, SIDE, 3), np.uint8)

    def decode(index: int) -> None:
        with Image.open(paths[index]) as photo:
            fitted = ImageOps.fit(photo.convert("RGB"), (SIDE, SIDE), Image.Resampling.BILINEAR)
            pixels[index] = np.asarray(fitted)

    with ThreadPoolExecutor() as pool:
        list(pool.map(decode, range(len(paths))))
    return torch.from_numpy(pixels).permute(0, 3, 1, 2)


def random_views(photos: Tensor, strength: Tensor) -> Tensor:
    """Crops, flips, colour changes, mixup and CutMix. `strength` runs from 0 (mild) to 1."""

    def uniform(low: float | Tensor, high: float | Tensor, channels: int = 1) -> Tensor:
        unit = torch.rand(len(photos), channels, 1, 1, device=photos.device)
        return unit * (high - low) + low

    area, ratio = uniform(0.5 - 0.38 * strength, 1), uniform(-0.29, 0.29).exp()
    width, height = (area * ratio).sqrt().clamp(max=1), (area / ratio).sqrt().clamp(max=1)
    line = (torch.arange(SIDE, device=photos.device) + 0.5) * 2 / SIDE - 1
    across, down = line.view(1, 1, 1, SIDE), line.view(1, 1, SIDE, 1)
    x = width * uniform(-1, 1).sign() * across + uniform(-1, 1) * (1 - width)
    y = height * down + uniform(-1, 1) * (1 - height)
    grid = torch.stack((x.expand(-1, 1, SIDE, SIDE), y.expand(-1, 1, SIDE, SIDE)), -1).squeeze(1)
    views = functional.grid_sample(photos.float(), grid, padding_mode="border", align_corners=False)
    gain = uniform(0.75, 1.25) * uniform(0.95, 1.05, channels=3)
    views = (views * gain + uniform(-20, 20)).clamp(0, 255)

    kind = uniform(0, 1) / (0.4 + 0.6 * strength)
    reach = uniform(0.3, 0.8)
    in_box = ((across - uniform(-1, 1)).abs() < reach) & ((down - uniform(-1, 1)).abs() < reach)
    share = torch.where(kind < 0.5, uniform(0, 0.5), (in_box & (kind < 0.75)).float())
    return torch.lerp(views, views.roll(1, 0), share)
