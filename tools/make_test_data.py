"""Writes tests/data: small files from NumPy, Pillow and ONNX Runtime, as users' tools make them."""

from pathlib import Path

import numpy as np
import onnx
from PIL import Image, ImageOps
from torchvision.transforms import functional

from onnx_runtime import layer_names, run_tensors

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
EXIF_ORIENTATION = 0x0112


def write_arrays() -> None:
    counting = np.arange(24).reshape(2, 3, 4) - 5
    np.savez_compressed(
        DATA / "counting.npz",
        float16=counting.astype(np.float16),
        float32=counting.astype(np.float32),
        float64=counting.astype(np.float64),
        big_endian=counting.astype(">f4"),
        fortran=np.asfortranarray(counting.astype(np.float32)),
        int8=counting.astype(np.int8),
        int64=counting,
    )
    np.save(DATA / "counting.npy", counting.astype(np.float32))
    np.savez(DATA / "empty.npz")


def write_references() -> None:
    model = onnx.load(ROOT / "assets" / "models" / "lenet5.onnx")
    samples = ROOT / "assets" / "samples" / "digits"
    digits = np.array([np.asarray(Image.open(samples / f"{n}.png")) for n in (3, 4, 9)])
    tensors = run_tensors(
        model, np.divide(digits[:, None], 255, dtype=np.float32), layer_names(model)
    )
    np.savez_compressed(DATA / "lenet5-batch.npz", allow_pickle=False, **tensors)
    halves = {name: values[:1].astype(np.float16) for name, values in tensors.items()}
    np.savez_compressed(DATA / "lenet5-half.npz", allow_pickle=False, **halves)


def write_pictures() -> None:
    photo = Image.open(ROOT / "assets" / "samples" / "photos" / "coffee.jpg").resize((93, 62))
    photo.save(DATA / "photo.png")
    for side in (24, 100):
        functional.center_crop(functional.resize(photo, side), side).save(DATA / f"crop-{side}.png")
    photo.convert("L").save(DATA / "grey.png")
    for extension in ("bmp", "ppm", "tga", "gif", "jpg", "webp", "tiff"):
        photo.resize((30, 20)).save(DATA / f"small.{extension}")
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[EXIF_ORIENTATION] = orientation
        path = DATA / f"orientation-{orientation}.jpg"
        photo.resize((12, 8)).save(path, exif=exif, subsampling=0)
        ImageOps.exif_transpose(Image.open(path)).save(path.with_suffix(".png"), exif=b"")


def main() -> None:
    write_arrays()
    write_references()
    write_pictures()


if __name__ == "__main__":
    main()
