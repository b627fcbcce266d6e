"""Distils ZFNet for a fixed time and writes a checkpoint for export_zfnet.py."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from zfnet.muon import Muon
from zfnet.photos import find_photos, load_photos, random_views, read_list
from zfnet.student import Student, hint_head
from zfnet.teacher import Teacher

PEAK_RATE = 2e-3
WARM_UP_STEPS = 150
TEMPERATURE = 2.5
HINT_WEIGHT = 2.0
REPORTS = 8


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="folder of JPEGs, unlabelled")
    parser.add_argument("--evaluate", type=Path, required=True, help="list of `path, class`")
    parser.add_argument("--resnet", type=Path, required=True, help="resnet18.a1_in1k safetensors")
    parser.add_argument("--squeezenet", type=Path, required=True, help="SqueezeNet 1.1 as ONNX")
    parser.add_argument("--out", type=Path, required=True, help="checkpoint to write")
    parser.add_argument("--seconds", type=float, default=780)
    parser.add_argument("--batch", type=int, default=512)
    return parser.parse_args()


@torch.no_grad()
def accuracy(net: nn.Module, photos: Tensor, labels: Tensor) -> str:
    logits = torch.cat([net(batch.float())[0] for batch in torch.split(photos, 130)])
    hits = logits.topk(5).indices == labels[:, None]
    return f"top-1 {hits[:, 0].float().mean():.3f} top-5 {hits.any(1).float().mean():.3f}"


def distillation_loss(
    student: Student, hint: nn.Module, teacher: Teacher
) -> Callable[[Tensor, Tensor], Tensor]:
    def loss(photos: Tensor, strength: Tensor) -> Tensor:
        views = random_views(photos, strength)
        wanted_logits, wanted_features = teacher(views)
        with torch.autocast("cuda", torch.bfloat16, enabled=photos.is_cuda):
            logits, relu5 = student(views)
            features = hint(relu5)
        wanted = (wanted_logits / TEMPERATURE).softmax(1)
        class_loss = functional.cross_entropy(logits.float() / TEMPERATURE, wanted)
        # The square root keeps the teacher's few huge activations from ruling the hint.
        compressed = wanted_features.sqrt()
        hint_loss = functional.mse_loss(features.float(), compressed) / compressed.var()
        return torch.add(class_loss * TEMPERATURE**2, hint_loss, alpha=HINT_WEIGHT)

    return loss


def save(student: Student, path: Path) -> None:
    """Matrices in half precision: export rounds them to eight bits anyway."""
    state = {k: (v.half() if v.ndim > 1 else v).cpu() for k, v in student.state_dict().items()}
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


def main() -> None:
    arguments = parse_arguments()
    has_gpu = torch.cuda.is_available()
    device = torch.device("cuda" if has_gpu else "cpu")
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True

    photos = load_photos(find_photos(arguments.photos)).to(device)
    paths, classes = read_list(arguments.evaluate)
    held_out = load_photos(paths).to(device), torch.tensor(classes, device=device)
    student, hint = Student(), hint_head()
    trained = nn.ModuleList([student, hint]).to(device)
    teacher = Teacher(arguments.resnet, arguments.squeezenet)
    teacher.to(device, torch.half if has_gpu else torch.float)
    for parameter in [*trained.parameters(), *teacher.parameters()]:
        if parameter.ndim == 4:
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    print(f"{len(photos)} photos; teacher {accuracy(teacher, *held_out)}", flush=True)

    # AdamW with strong decay leaves conv1 as smooth edge and colour filters; Muon would not.
    conv1 = student.block1.conv.weight
    vectors = [p for p in trained.parameters() if p.ndim == 1]
    muon = Muon([p for p in trained.parameters() if p.ndim > 1 and p is not conv1], 0.1)
    adam = torch.optim.AdamW(
        [{"params": [conv1], "weight_decay": 0.3}, {"params": vectors, "weight_decay": 0}],
        fused=has_gpu,
    )
    loss = distillation_loss(student, hint, teacher)
    if has_gpu:
        loss = torch.compile(loss)

    strength = torch.ones((), device=device)
    start, steps, progress, reports = 0.0, 0, 0.0, 0
    while progress < 1:
        rate = PEAK_RATE * min(1, (steps + 1) / WARM_UP_STEPS) * min(1, (1 - progress) / 0.7)
        # The last views look most like the photos that the network will be shown.
        strength.fill_(min(1, (1 - progress) / 0.15))
        chosen = torch.randint(len(photos), (arguments.batch,), device=device)
        torch.autograd.backward(loss(photos[chosen], strength))
        muon.step(rate)
        for group in adam.param_groups:
            group["lr"] = rate
        adam.step()
        trained.zero_grad()

        steps += 1
        start = start or time.monotonic()  # The first step compiles, and does not count.
        progress = (time.monotonic() - start) / arguments.seconds
        if progress * REPORTS >= reports + 1:
            reports += 1
            score = accuracy(student.eval(), *held_out)
            print(f"{steps * arguments.batch / 1e6:.2f} M views: {score}", flush=True)
            save(student.train(), arguments.out)


if __name__ == "__main__":
    main()
