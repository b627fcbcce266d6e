"""Writes tests/data: small files from NumPy, Pillow and ONNX Runtime, as users' tools make them."""

from pathlib import Path

import numpy as np
import onnx
import pillow_heif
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
    names = [str(digit) for digit in range(10)]
    np.savez_compressed(
        DATA / "lenet5-named.npz",
        input=tensors["input"],
        conv2=tensors["conv2"],
        prob=tensors["prob"],
        classes=np.array(names),
        as_bytes=np.array(names, dtype=bytes),
        as_objects=np.array(names, dtype=object),
    )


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


def write_awkward_pictures() -> None:
    """Each beside a PNG of what Pillow reads from it, turned upright."""
    pillow_heif.register_heif_opener()
    folder = DATA / "pictures"
    folder.mkdir(exist_ok=True)
    photo = Image.open(DATA / "photo.png").resize((64, 48))
    turned = Image.Exif()
    turned[EXIF_ORIENTATION] = 6
    photo.convert("CMYK").save(folder / "cmyk.jpg", quality=95)
    photo.convert("CMYK").save(folder / "cmyk.tiff", compression="tiff_lzw")
    photo.convert("1").save(folder / "bits.pbm")
    photo.save(folder / "photo.avif", subsampling="4:4:4")
    photo.save(folder / "photo.heic", chroma=444)
    for extension in ("png", "tiff", "webp"):
        photo.resize((12, 8)).save(folder / f"turned.{extension}", exif=turned, lossless=True)
    for file in [file for file in folder.iterdir() if not file.name.endswith(".seen.png")]:
        seen = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
        Image.fromarray(np.asarray(seen)).save(folder / f"{file.name}.seen.png")
    ramp = Image.fromarray(np.arange(256, dtype=np.uint16)[None] * 257)
    for extension in ("png", "pgm", "tiff"):
        ramp.save(DATA / f"ramp-16.{extension}")
    source = Image.open(DATA / "photo.png")
    source.resize((40, 70), Image.Resampling.BILINEAR).save(DATA / "stretch-40x70.png")
    ImageOps.pad(source, (30, 30), Image.Resampling.BILINEAR).save(DATA / "fit-30.png")


def main() -> None:
    write_arrays()
    write_references()
    write_pictures()
    write_awkward_pictures()


if __name__ == "__main__":
    main()
