"""Exports trained models of each task in their makers' way, and compares them with their library.

The models come from the Hugging Face Hub. Each gets a photo, and no flags.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
PHOTO = ROOT / "assets/samples/photos/astronaut.jpg"
OTHER = ROOT / "assets/samples/photos/cat.jpg"

Predict = Callable[..., Any]
Forward = Callable[[Path], Any]


def check_classes(predict: Predict, forward: Forward, network: Any, _: Any) -> tuple[bool, str]:  # noqa: ANN401
    wanted = forward(PHOTO).logits[0].softmax(0)
    top = predict()["top"]
    error = max(abs(row["probability"] - wanted[row["index"]].item()) for row in top)
    is_named = all(row["label"] == network.config.id2label[row["index"]] for row in top)
    fed = predict(source="tensor")["top"]
    exact = np.allclose([row["probability"] for row in fed], wanted.topk(5).values, atol=1e-4)
    exact &= [row["index"] for row in fed] == wanted.topk(5).indices.tolist()
    return is_named and exact and error < 0.005, f"top 5 within {error:.1e}"


def check_similarity(predict: Predict, forward: Forward, *_: Any) -> tuple[bool, str]:  # noqa: ANN401
    wanted = torch.cosine_similarity(forward(PHOTO).pooler_output, forward(OTHER).pooler_output)
    error = abs(predict("--similar-to", OTHER)["similarity"] - wanted.item())
    return error < 0.005, f"similarity within {error:.1e}"


def check_boxes(predict: Predict, forward: Forward, network: Any, steps: Any) -> tuple[bool, str]:  # noqa: ANN401
    size = Image.open(PHOTO).size
    [wanted] = steps.post_process_object_detection(forward(PHOTO), 0.5, [size[::-1]])
    order = wanted["scores"].argsort(descending=True)
    boxes = predict()["boxes"]
    labels = [network.config.id2label[index] for index in wanted["labels"][order].tolist()]
    if [row["label"] for row in boxes] != labels:
        return False, f"{boxes} in place of {labels}"
    corners = np.clip(wanted["boxes"][order].numpy(), 0, size * 2)
    error = np.abs([row["box"] for row in boxes] - corners).max()
    return error < max(size) / 200, f"{len(boxes)} boxes within {error:.2f} pixels"


MODELS: dict[str, tuple[str, Callable[..., tuple[bool, str]], int | None]] = {
    "google/vit-base-patch16-224": ("AutoModelForImageClassification", check_classes, None),
    "facebook/dinov2-small": ("AutoModel", check_similarity, 23),
    "facebook/detr-resnet-50": ("AutoModelForObjectDetection", check_boxes, None),
}


def check(name: str, folder: Path, program: Path) -> bool:
    kind, compare, opset = MODELS[name]
    network = getattr(transformers, kind).from_pretrained(name).eval()
    steps = transformers.AutoImageProcessor.from_pretrained(name)

    def pixels(photo: Path) -> Any:  # noqa: ANN401
        return steps(Image.open(photo), return_tensors="pt")["pixel_values"]

    def forward(photo: Path) -> Any:  # noqa: ANN401
        with torch.no_grad():
            return network(pixels(photo))

    file = folder / name.split("/")[1] / "model.onnx"
    if not file.exists():
        network.config.save_pretrained(file.parent)
        steps.save_pretrained(file.parent)
        names = list(forward(PHOTO))
        torch.onnx.export(
            network, (pixels(PHOTO),), file, output_names=names, opset_version=opset, verbose=False
        )

    np.save(file.with_name("fed.npy"), pixels(PHOTO).numpy())
    sources = {"photo": PHOTO, "tensor": file.with_name("fed.npy")}

    def predict(*flags: object, source: str = "photo") -> Any:  # noqa: ANN401
        command = [program, "--predict", "--json", "--model", file, sources[source], *flags]
        return json.loads(subprocess.check_output([*map(str, command)]))

    passed, words = compare(predict, forward, network, steps)
    print(f"{name:28} {words}: {'ok' if passed else 'FAILED'}", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MODELS))
    parser.add_argument("--program", type=Path, default=ROOT / "build/convscope")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keeps and reuses the exports")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        kept = options.keep or Path(folder)
        results = [check(name, kept, options.program) for name in options.names]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
