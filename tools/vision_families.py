"""Transformers, detectors, segmenters and networks of other ranks, from their makers' libraries.

Each is its family's smallest size, or has fewer blocks of the same kinds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn
from torchvision import models
from torchvision.models import detection, optical_flow, segmentation, video


@dataclass(frozen=True)
class Architecture:
    make: Callable[[], nn.Module]
    shape: tuple[int, ...] = (1, 3, 224, 224)
    inputs: int = 1
    damping: float = 1


class Outputs(nn.Module):
    """Gives a tuple of tensors, where the network gives a dict, or a list of dicts or of steps."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.network(*inputs)
        result = result[-1] if isinstance(result, list) else result
        parts = result.values() if isinstance(result, dict) else [result]
        return tuple(part for part in parts if isinstance(part, torch.Tensor))


class UNet3D(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.top = self.block(1, 8, nn.BatchNorm3d)
        self.middle = self.block(8, 16, partial(nn.InstanceNorm3d, affine=True))
        self.bottom = self.block(16, 16, partial(nn.GroupNorm, 2))
        self.spread = nn.ConvTranspose3d(16, 8, 2, 2)
        self.joined = self.block(24, 8, nn.BatchNorm3d)
        self.head = nn.Conv3d(16, 3, 1)

    @staticmethod
    def block(inputs: int, outputs: int, norm: Callable[[int], nn.Module]) -> nn.Module:
        return nn.Sequential(nn.Conv3d(inputs, outputs, 3, padding=1), norm(outputs), nn.ReLU())

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        top = self.top(x)
        middle = self.middle(nn.functional.max_pool3d(top, 2))
        bottom = self.bottom(nn.functional.avg_pool3d(middle, 2))
        joined = self.joined(torch.cat([middle, self.spread(bottom)], 1))
        larger = nn.functional.interpolate(joined, size=top.shape[2:], mode="trilinear")
        logits: torch.Tensor = self.head(torch.cat([top, larger], 1))
        return logits


def signal_network() -> nn.Module:
    def stage(inputs: int, outputs: int) -> list[nn.Module]:
        conv = nn.Conv1d(inputs, outputs, 9, padding=4)
        return [conv, nn.BatchNorm1d(outputs), nn.ReLU(), nn.MaxPool1d(4)]

    head = [nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(32, 5)]
    return nn.Sequential(*stage(2, 16), *stage(16, 32), *head)


def from_timm(name: str, side: int = 224, **options: object) -> Architecture:
    def make() -> nn.Module:
        import timm

        network: nn.Module = timm.create_model(name, **options)
        return network

    return Architecture(make, (1, 3, side, side), damping=1.5)


def from_transformers(name: str, side: int = 224, **options: Any) -> Architecture:  # noqa: ANN401
    def make() -> nn.Module:
        import transformers

        kind = getattr(transformers, name)
        return Outputs(kind(kind.config_class(**options)))

    return Architecture(make, (1, 3, side, side), damping=1.5)


def headed(builder: Callable[..., nn.Module], side: int = 224, **options: object) -> Architecture:
    return Architecture(
        lambda: Outputs(builder(weights_backbone=None, num_classes=4, **options)),
        (1, 3, side, side),
        damping=1.5,
    )


ENCODER = {"num_hidden_layers": 2, "hidden_size": 192, "num_attention_heads": 3}
RESNET = {"model_type": "resnet", "depths": [1] * 4, "hidden_sizes": [32, 64, 128, 256]}
SIZED = {"min_size": 224, "max_size": 224}
PROPOSALS = {"rpn_post_nms_top_n_test": 20, "box_detections_per_img": 10, **SIZED}

ARCHITECTURES: dict[str, Architecture] = {
    "regnet": Architecture(models.regnet_y_400mf),
    "vit": Architecture(partial(models.VisionTransformer, 224, 16, 2, 3, 192, 768)),
    "swin": Architecture(partial(models.SwinTransformer, [4, 4], 48, [2, 2], [3, 6], [7, 7])),
    "maxvit": Architecture(
        partial(models.MaxVit, (224, 224), 32, 7, [32, 64], [1, 1], 32, stochastic_depth_prob=0)
    ),
    "deeplab": headed(segmentation.deeplabv3_mobilenet_v3_large),
    "lraspp": headed(segmentation.lraspp_mobilenet_v3_large),
    "ssd": headed(detection.ssdlite320_mobilenet_v3_large, 320),
    "retinanet": headed(detection.retinanet_resnet50_fpn_v2, score_thresh=0.0125, **SIZED),
    "fcos": headed(detection.fcos_resnet50_fpn, score_thresh=0.1, **SIZED),
    "faster_rcnn": headed(detection.fasterrcnn_mobilenet_v3_large_fpn, **PROPOSALS),
    "r2plus1d": Architecture(video.r2plus1d_18, (1, 3, 4, 56, 56)),
    "raft": Architecture(lambda: Outputs(optical_flow.raft_small()), (1, 3, 128, 128), 2),
    "unet3d": Architecture(UNet3D, (1, 1, 32, 48, 40)),
    "conv1d": Architecture(signal_network, (1, 2, 1024)),
    "deit": from_timm("deit_tiny_distilled_patch16_224", depth=2),
    "beit": from_timm("beit_base_patch16_224", depth=2, embed_dim=192),
    "eva02": from_timm("eva02_tiny_patch14_224", depth=2),
    "xcit": from_timm("xcit_nano_12_p16_224", depth=2),
    "pvt": from_timm("pvt_v2_b0", depths=(1, 1, 1, 1)),
    "levit": from_timm("levit_128s", depth=(1, 1, 1)),
    "mobilevit": from_timm("mobilevit_xxs", 256),
    "poolformer": from_timm("poolformer_s12"),
    "mixer": from_timm("mixer_s32_224"),
    "resnest": from_timm("resnest14d"),
    "dinov2": from_transformers("Dinov2WithRegistersModel", **ENCODER),
    "clip": from_transformers("CLIPVisionModelWithProjection", **ENCODER),
    "siglip": from_transformers("SiglipVisionModel", **ENCODER),
    "swin_v2": from_transformers("Swinv2ForImageClassification", depths=[2, 2], num_heads=[3, 6]),
    "segformer": from_transformers("SegformerForSemanticSegmentation", depths=[1] * 4),
    "depth_anything": from_transformers("DepthAnythingForDepthEstimation", 196),
    "yolos": from_transformers("YolosForObjectDetection", image_size=[224, 224], **ENCODER),
    "detr": from_transformers(
        "DetrForObjectDetection", encoder_layers=1, decoder_layers=2, backbone_config=RESNET
    ),
    "rt_detr": from_transformers("RTDetrV2ForObjectDetection", 256, decoder_layers=2),
}
