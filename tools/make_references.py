"""Writes assets/references: each built-in model's tensors as ONNX Runtime computes them."""

import json
from pathlib import Path

import numpy as np
import onnx
from PIL import Image, ImageOps

from onnx_runtime import layer_names, run_tensors
from onnx_writer import Floats

ASSETS = Path(__file__).resolve().parent.parent / "assets"
SAMPLES = {
    "zfnet": "photos/cat.jpg",
    "lenet5": "digits/7.png",
    "lenet-simard": "digits/7.png",
    "lenet-residual": "digits/7.png",
}
# Each would add megabytes, and the ReLU after it checks its arithmetic.
LEFT_OUT = {"zfnet": {"conv1", "conv2"}}


def sample_input(model: onnx.ModelProto, picture: Path) -> Floats:
    card = json.loads(next(p.value for p in model.metadata_props if p.key == "convscope"))
    _, channels, height, width = (
        d.dim_value for d in model.graph.input[0].type.tensor_type.shape.dim
    )
    image = Image.open(picture).convert("RGB" if channels == 3 else "L")
    fitted = ImageOps.fit(image, (width, height), Image.Resampling.BILINEAR)
    steps = card["preprocessing"]
    if steps.get("preset") == "0..1":
        steps = {"mean": [0], "deviation": [255]}
    values = (np.atleast_3d(np.asarray(fitted)) - np.array(steps["mean"])) / steps["deviation"]
    return np.ascontiguousarray(values.transpose(2, 0, 1)[None], np.float32)


def main() -> None:
    for name, sample in SAMPLES.items():
        model = onnx.load(ASSETS / "models" / f"{name}.onnx")
        names = [layer for layer in layer_names(model) if layer not in LEFT_OUT.get(name, ())]
        tensors = run_tensors(model, sample_input(model, ASSETS / "samples" / sample), names)
        path = ASSETS / "references" / f"{name}.npz"
        np.savez_compressed(path, allow_pickle=False, **tensors)
        print(f"{path.name}: {len(tensors)} tensors, {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
