"""Runs the outside cases, small inputs whose right answers come from other tools.

They are not part of the project. Where their folder is absent, the check says that it is skipped.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROOT = Path(__file__).resolve().parent.parent
Array = NDArray[np.float32]


class WrongError(Exception):
    pass


def require(holds: bool, what: object) -> None:
    if not holds:
        raise WrongError(what)


def near(found: ArrayLike, wanted: ArrayLike, limit: float) -> None:
    error = np.abs(np.ravel(found) - np.ravel(wanted)).max()
    require(error <= limit, f"off by {error:.3g}, and the limit is {limit:.3g}")


def aligned(found: Array, wanted: Array, least: float = 0.999, same_size: bool = True) -> None:
    lengths = float(np.linalg.norm(found)), float(np.linalg.norm(wanted))
    cosine = np.vdot(found, wanted) / max(lengths[0] * lengths[1], 1e-30)
    require(cosine >= least, f"the cosine is {cosine:.3f}")
    ratio = lengths[0] / lengths[1]
    require(not same_size or abs(ratio - 1) < 0.1, f"it is {ratio:.3g} times the size")


@dataclass
class Case:
    folder: Path
    program: Path
    device: str
    out: Path

    def run(self, command: str, model: str = "model") -> subprocess.CompletedProcess[str]:
        flags = ["--model", f"{model}.onnx", "--device", self.device, "--json", *command.split()]
        # One command's reference would be in the way of the next one's arrays.
        if str(self.out) in command:
            self.out.unlink(missing_ok=True)
        return subprocess.run(
            [self.program, *flags], cwd=self.folder, capture_output=True, text=True, check=False
        )

    def result(self, command: str, model: str = "model") -> Any:  # noqa: ANN401
        run = self.run(command, model)
        require(run.returncode == 0, f"status {run.returncode}: {run.stderr or run.stdout}")
        return json.loads(run.stdout)

    def refuses(self, command: str, words: str, model: str = "model") -> None:
        run = self.run(command, model)
        require(run.returncode == 2 and words in run.stderr, f"no refusal that names {words}")

    def array(self, name: str) -> Array:
        return np.asarray(np.load(self.folder / "expected.npz")[name], np.float32)

    def fact(self, name: str) -> Any:  # noqa: ANN401
        return json.loads((self.folder / "expected.json").read_text())[name]

    def explain(self, method: str, model: str = "model") -> Array:
        self.result(f"input.npy --out {self.out} --explain {method}", model)
        return np.asarray(np.load(self.out)["map"])

    def feed(self, file: str) -> Array:
        self.result(f"--export {self.out} {file}")
        return np.asarray(np.load(self.out)["input"])

    def best(self, file: str, model: str = "model") -> Any:  # noqa: ANN401
        return self.result(f"--predict {file}", model)["top"][0]

    def probabilities(self, file: str, model: str = "model") -> list[float]:
        top = self.result(f"--top 100 --predict {file}", model)["top"]
        return [row["probability"] for row in sorted(top, key=lambda row: row["index"])]


def explains(case: Case, method: str, models: str = "model", array: str = "map") -> None:
    for model in models.split():
        wanted = case.array(array or model)
        aligned(case.explain(method, model), wanted, same_size="deconv" not in method)


def feeds(case: Case, file: str, array: str = "input", limit: float = 1e-6) -> None:
    near(case.feed(file), case.array(array), limit)


def scores(case: Case, data: str, model: str = "model") -> None:
    result = case.result(f"--evaluate {data}", model)
    near([result["count"], result["top1"]], [case.fact("count"), case.fact("top1")], 1e-9)


def names(case: Case, file: str) -> None:
    best = case.best(file)
    require(best["label"] == case.fact("label"), best)


def verifies(case: Case, flags: str = "", may_refuse: str = "") -> None:
    command = f"--verify --reference expected.npz {flags}"
    if may_refuse and case.run(command).returncode == 2:
        case.refuses(command, may_refuse)
    else:
        case.result(command)


def quantised(case: Case) -> None:
    for method in ("gradient", "guided"):
        aligned(case.explain(method), case.array(method), 0.95)


def maximize(case: Case) -> None:
    for model in ("batch-norm", "residual"):
        best = case.explain("maximize --preset 0..1 --layer relu --channel 0", model)
        np.save(
            case.out.with_suffix(".npy"), best.reshape(np.load(case.folder / "input.npy").shape)
        )
        case.result(f"--export {case.out} {case.out.with_suffix('.npy')}", model)
        value = np.load(case.out)["relu"][0, 0].mean()
        require(value >= case.fact("at_least"), f"{model}: the channel gives {value}")


def negated(case: Case) -> None:
    for method in ("gradient", "gradcam"):
        explains(case, f"{method} --class 1", array=method)


def transformer(case: Case) -> None:
    for model in ("vit", "swin"):
        command = f"input.npy --out {case.out} --explain gradcam --class 2"
        if case.run(command, model).returncode == 2:
            case.refuses(command, "token", model)
        else:
            explains(case, "gradcam --class 2", model, model)


def sample_types(case: Case) -> None:
    for name in ("float", "int32", "signed", "12-bit"):
        case.refuses(f"--export {case.out} {name}.tif", "--sample-range")
        stored = case.array(name)
        fed = case.feed(f"{name}.tif --sample-range=-1000,61000")
        near(fed[0, 0], (stored + 1000) / 62000 * 255, 0.01)


def bytes_in_and_out(case: Case) -> None:
    for flags in ("", "--preset raw"):
        near(case.probabilities(f"red.png {flags}"), case.fact("probabilities"), 1e-6)


def single_output(case: Case) -> None:
    for model, kind in (("sigmoid", ""), ("logit", "--output-kind logits")):
        flags = f"--preset 0..1 --labels labels.txt {kind}"
        scores(case, f"data {flags}", model)
        for file, blue in case.fact("probability_of_blue").items():
            near(case.probabilities(f"{file} {flags}", model), [1 - blue, blue], 1e-5)
        require(case.best(f"data/blue/1.png {flags}", model)["label"] == "blue", model)


def segmentation(case: Case) -> None:
    case.refuses(f"input.npy --out {case.out} --explain gradient --class 500", "500")
    try:
        explains(case, "gradient --class 2", array="all_pixels")
    except WrongError:
        explains(case, "gradient --class 2", array="where_it_wins")


def numbered_folders(case: Case) -> None:
    case.refuses("--evaluate data", "--folder-order")
    scores(case, "data --folder-order name")


def columns(case: Case) -> None:
    for file in ("reordered.csv", "extra.csv"):
        scores(case, file)


def ultralytics(case: Case) -> None:
    feeds(case, "picture.png")
    best = case.best("picture.png")
    require(best["label"] == case.fact("labels")[best["index"]], best)


def interpolates(case: Case, flags: str, filters: str) -> None:
    for name in filters.split():
        feeds(case, f"picture.png {flags} --interpolation {name}", name, 1)


def predicts(case: Case, file: str) -> None:
    near(case.probabilities(file), case.fact("probabilities"), 1e-5)


def zipmap(case: Case) -> None:
    best = case.best("red.png --preset raw")
    require(best["label"] == case.fact("label"), best)
    near(best["probability"], case.fact("probabilities")[best["label"]], 1e-5)


def input_shapes(case: Case) -> None:
    for model in ("hwc", "flat"):
        near(
            case.probabilities("picture.png --preset raw --fit crop", model), case.fact(model), 1e-5
        )


JPEG_LEVELS = 4  # Decoders differ in how they upsample the colours.
TWO_LEVELS = "--atol 0.008"

# Any other case is verified against its expected.npz.
CHECKS: dict[str, Callable[[Case], None]] = {
    "explain-after-softmax": partial(
        explains, method="gradient --class 2", models="rounded percent log"
    ),
    "explain-quantised": quantised,
    "guided-other-activations": partial(
        explains, method="guided --class 2", models="silu prelu gelu hardswish", array=""
    ),
    "gradcam-after-concat": partial(explains, method="gradcam --class 4"),
    "gradcam-attention-gate": partial(explains, method="gradcam --class 3"),
    "gradcam-inside-mish": partial(explains, method="gradcam --class 2"),
    "gradcam-second-head": partial(explains, method="gradcam --class 4"),
    "maximize-wrong-tensor": maximize,
    "explain-negated-score": negated,
    "deconv-negative-logit": partial(explains, method="deconv --class 1", models="high low"),
    "narrow-input": partial(explains, method="gradcam --class 1"),
    "gradcam-transformer": transformer,
    "tiff-sample-types": sample_types,
    "tiff-fourth-band": partial(feeds, file="rgb-nir.tif", array="rgb-nir"),
    "jpeg-no-huffman-tables": partial(feeds, file="frame.jpg", array="frame", limit=JPEG_LEVELS),
    "jpeg-stray-bytes": partial(feeds, file="stray.jpg", array="stray", limit=JPEG_LEVELS),
    "jpeg-comment-before-exif": partial(
        feeds, file="turned.jpg", array="turned", limit=JPEG_LEVELS
    ),
    "orientation-in-xmp": partial(feeds, file="turned.jpg", array="turned", limit=JPEG_LEVELS),
    "colour-profile": partial(feeds, file="wide-gamut.png", array="stored"),
    "sixteen-bits-kept": partial(feeds, file="scan.png --preset 0..1"),
    "uint8-input-and-output": bytes_in_and_out,
    "single-output": single_output,
    "segmentation-class": segmentation,
    "multi-label-logits": partial(predicts, file="input.npy --output-kind multilabel"),
    "folders-nested": partial(scores, data="data"),
    "folders-without-labels": partial(scores, data="data"),
    "folders-numbered": numbered_folders,
    "csv-columns": columns,
    "labels-out-of-order": partial(names, file="red.png --labels labels.txt"),
    "labels-that-count": partial(scores, data="data --preset raw"),
    "imagenet-with-background": partial(names, file="red.png --preset 0..1 --labels imagenet"),
    "guess-ultralytics": ultralytics,
    "guess-normalised-inside": partial(feeds, file="picture.png"),
    "resize-then-crop": partial(interpolates, flags="--resize 32", filters="bilinear bicubic"),
    "resize-without-antialiasing": partial(
        interpolates, flags="--preset raw --fit stretch", filters="nearest linear"
    ),
    "guess-pixel-format-alone": partial(feeds, file="red.png"),
    "guess-digit-for-clothes": partial(feeds, file="shirt.png --preset 0..1"),
    "fixed-batch": partial(predicts, file="picture.png"),
    "zipmap-classifier": zipmap,
    "picture-input-shapes": input_shapes,
    "op-qlinear-softmax": partial(verifies, flags=TWO_LEVELS),
    "quantised-unfolded": partial(verifies, flags=TWO_LEVELS),
    "if-shadowed-weight": partial(verifies, may_refuse="'k'"),
    "batch-norm-training-old-opset": partial(verifies, may_refuse="training"),
    "pad-wrap-negative": partial(verifies, may_refuse="Pad"),
}


def main() -> int:
    data = Path(os.environ.get("CONVSCOPE_TEST_DATA", ROOT.parent / "shared/data"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=data.parent / "cases")
    parser.add_argument("--program", type=Path, default=ROOT / "build/convscope")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    if not options.cases.is_dir():
        print(f"skipped: {options.cases} is absent")
        return 0
    folders = sorted({file.parent for file in options.cases.glob("*/*.onnx")})
    wrong = 0
    with tempfile.TemporaryDirectory() as scratch:
        for folder in folders:
            case = Case(
                folder, options.program.resolve(), options.device, Path(scratch) / "out.npz"
            )
            try:
                CHECKS.get(folder.name, verifies)(case)
            except (WrongError, ValueError) as error:
                wrong += 1
                print(f"{folder.name}: {str(error).strip()[:300]}")
    print(f"{len(folders) - wrong} of {len(folders)} cases are right on {options.device}")
    return 1 if wrong or not folders else 0


if __name__ == "__main__":
    sys.exit(main())
