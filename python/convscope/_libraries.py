"""The preprocessing and labels that timm, torchvision and transformers state for their models."""

import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from . import _native

Card = dict[str, Any]
Size = tuple[int, int]


def _head_of(net: nn.Module) -> nn.Linear | nn.Conv2d | None:
    heads = [module for module in net.modules() if isinstance(module, nn.Linear | nn.Conv2d)]
    return heads[-1] if heads else None


def _from_timm(net: Any, size: Size | None) -> Card:
    config = {key: value for key, value in net.pretrained_cfg.items() if value is not None}
    card: Card = json.loads(_native.timm_card(json.dumps(config, default=str), size) or "{}")
    names = config.get("label_names")
    classes = config.get("num_classes")
    if isinstance(names, list | tuple):
        descriptions = config.get("label_descriptions", {})
        card["labels"] = [str(descriptions.get(name, name)) for name in names]
    elif classes == 1000:
        card["labels"] = "imagenet"
    elif classes:
        from timm.data import ImageNetInfo, infer_imagenet_subset

        if subset := infer_imagenet_subset(config):
            card["labels"] = list(ImageNetInfo(subset).label_descriptions())
    return card | {"title": config.get("architecture", type(net).__name__)}


def _has_weights(net: nn.Module, weights: Any) -> bool:
    """torchvision does not record which weights a model has, but their file stays in its cache."""
    file = Path(torch.hub.get_dir(), "checkpoints", weights.url.rsplit("/", 1)[-1])
    name, own = next(net.named_parameters())
    stored = torch.load(file, "cpu", weights_only=True).get(name) if file.is_file() else None
    if stored is None or stored.shape != own.shape:
        return False
    # Fine-tuning leaves the first layer nearly as it was.
    return bool(torch.cosine_similarity(stored.flatten(), own.detach().flatten(), dim=0) > 0.9)


def _torchvision_weights(net: nn.Module, family: str) -> tuple[list[Any], bool]:
    """Those that it may have started from, likeliest first; and if its architecture is known."""
    models = sys.modules["torchvision.models"]
    builders = [
        name for name in models.list_models() if models.get_model_builder(name).__module__ == family
    ]
    kinds = [models.get_model_weights(name) for name in builders]
    every = [
        weights
        for kind in kinds
        for weights in sorted(kind, key=lambda one: one is not kind.DEFAULT)
    ]
    count = sum(parameter.numel() for parameter in net.parameters())
    head = _head_of(net)

    def has_architecture(weights: Any) -> bool:
        # The head may have been replaced by one with other classes.
        more = len(weights.meta.get("categories", ())) - len(head.weight) if head else 0
        return weights.meta["num_params"] in (
            count,
            count + more * (head.weight[0].numel() + 1 if head else 0),
        )

    alike = [weights for weights in every if has_architecture(weights)]
    if len(alike) > 1:
        alike.sort(key=lambda weights: not _has_weights(net, weights))
    return alike or every, bool(alike)


def _for_other_task(net: nn.Module, weights: Any, is_known: bool) -> Card:
    """A detector normalises for itself. Either may have other classes unless it is a known one."""
    is_detector = "detection" in type(net).__module__
    card: Card = {"head": "boxes"} if is_detector else {"task": "segment"}
    card["preprocessing"] = {"preset": "0..1" if is_detector else "torchvision", "fit": "stretch"}
    if is_known and weights.meta["num_params"] == sum(map(torch.numel, net.parameters())):
        card["labels"] = list(weights.meta["categories"])
    return card


def _from_torchvision(net: nn.Module, family: str, size: Size | None) -> Card:
    candidates, is_known = _torchvision_weights(net, family)
    if candidates and ("detection" in family or "segmentation" in family):
        return _for_other_task(net, candidates[0], is_known)
    transforms = [weights.transforms() for weights in candidates[: 1 if is_known else None]]
    if not transforms or not all(hasattr(each, "crop_size") for each in transforms):
        return {}
    if len({(*each.mean, *each.std) for each in transforms}) > 1:
        return {}
    transform = transforms[0]
    steps: Card = {
        "mean": [255 * value for value in transform.mean],
        "deviation": [255 * value for value in transform.std],
    }
    side = transform.crop_size[0]
    is_one_recipe = len({(*each.crop_size, *each.resize_size) for each in transforms}) == 1
    if is_one_recipe and size in (None, (side, side)):
        steps |= {
            "size": f"{side}x{side}",
            "fit": "crop",
            "resize": transform.resize_size[0],
            "interpolation": transform.interpolation.value,
        }
    names = candidates[0].meta.get("categories", [])
    card: Card = {
        "preprocessing": steps,
        "labels": "imagenet" if len(names) == 1000 else list(names),
    }
    if is_known:
        card["title"] = type(candidates[0]).__name__.removesuffix("_Weights")
    return card


def library_card(net: nn.Module, size: Size | None) -> Card:
    """For an input of this width and height. With none, its `size` is the library's own."""
    if isinstance(getattr(net, "pretrained_cfg", None), dict):
        return _from_timm(net, size)
    # A subclass or a wrapper may well be fed in its own way.
    if (family := type(net).__module__).startswith("torchvision.models."):
        return _from_torchvision(net, family, size)
    names = getattr(getattr(net, "config", None), "id2label", None)
    if (
        isinstance(names, dict)
        and set(names) == set(range(len(names)))
        and names.get(0) != "LABEL_0"
    ):
        return {"labels": [str(names[index]) for index in range(len(names))]}
    return {}


def fitting(card: Card, channels: int, output: Sequence[int]) -> Card:
    """Without what does not suit a model whose first or last layer has been replaced."""
    kept = dict(card)
    steps = {key: value for key, value in kept.pop("preprocessing", {}).items() if key != "size"}
    if len(steps.get("mean", [0])) in (1, channels):
        kept["preprocessing"] = steps
    labels = kept.get("labels", ())
    count = 1000 if labels == "imagenet" else len(labels)
    # A segmenter has a map for each class, and DETR a logit for each and one for no object.
    fitting_counts = {
        math.prod(output),
        *output[1:2],
        *([output[2], output[2] - 1] if len(output) == 3 else []),
    }
    if count not in fitting_counts and "head" not in kept:
        kept.pop("labels", None)
    return kept
