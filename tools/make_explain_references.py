"""Writes the expected explanations in tests/data, from PyTorch's autograd and from Captum."""

from pathlib import Path

import numpy as np
import onnx
import torch
from captum.attr import IntegratedGradients, LayerGradCam, Occlusion
from torch import Tensor

from onnx_writer import Card, Chain, Floats, Preprocessing
from torch_network import Rule, torch_network, up_to

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"


def write_small_network() -> tuple[onnx.ModelProto, Floats]:
    """Every operator once or more, with an oblong input and random weights."""
    random = np.random.default_rng(0)
    chain = Chain((3, 30, 36))

    def learned(name: str, spread: float, shape: tuple[int, ...], outputs: int) -> list[str]:
        return [
            chain.store(f"{name}.{part}", random.normal(0, spread, size).astype(np.float32))
            for part, size in (("weight", shape), ("bias", (outputs,)))
        ]

    chain.layer(
        "Conv", "conv1", *learned("conv1", 0.3, (6, 3, 5, 5), 6), strides=[2, 2], pads=[1] * 4
    )
    chain.layer("Relu", "relu1")
    chain.layer("MaxPool", "pool1", kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
    chain.layer("LocalContrastNorm", "lcn1")
    chain.layer("Conv", "conv2", *learned("conv2", 0.1, (8, 3, 3, 3), 8), pads=[1] * 4, group=2)
    chain.layer("Relu", "relu2")
    chain.layer("Flatten", "flatten")
    chain.layer("Gemm", "fc3", *learned("fc3", 0.05, (448, 20), 20))
    chain.layer("Relu", "relu3")
    chain.layer("Gemm", "fc4", *learned("fc4", 0.3, (20, 5), 5))
    chain.layer("Softmax", "prob", axis=1)
    card = Card("Small", Preprocessing("crop", [128] * 3, [64] * 3), list("abcde"), "None", "MIT")
    chain.save(card, DATA / "small.onnx")
    return chain.model(card), random.normal(0, 1, (1, 3, 30, 36)).astype(np.float32)


def carried_back(model: onnx.ModelProto, x: Floats, rule: Rule, layer: str, channel: int) -> Tensor:
    """From the channel's strongest value: its gradient, or for deconv the value itself."""
    source = torch.tensor(x, requires_grad=True)
    values = up_to(torch_network(model, x, rule), layer)(source)[0, channel].flatten()
    strongest = values[values.argmax()]
    seed = strongest.detach() if rule == "deconv" else torch.ones(())
    return torch.autograd.grad(strongest, source, seed)[0]


def explanations(
    model: onnx.ModelProto, x: Floats, logits: str, conv: str, channel: int
) -> dict[str, Tensor]:
    net, source = torch_network(model, x), torch.tensor(x)
    scores = up_to(net, logits)
    top = int(scores(source).argmax())
    grad_cam = LayerGradCam(scores, net.get_submodule(conv))
    return {
        "deconv": carried_back(model, x, "deconv", conv, channel),
        "gradient": carried_back(model, x, "gradient", logits, top),
        "guided": carried_back(model, x, "guided", logits, top),
        "gradcam": grad_cam.attribute(source, top, relu_attributions=True)[0, 0],
        "integrated": IntegratedGradients(scores).attribute(
            source, target=top, internal_batch_size=5
        ),
    }


def small_network_extras(model: onnx.ModelProto, x: Floats) -> dict[str, Tensor]:
    net, source = torch_network(model, x), torch.tensor(x)
    results = {
        "input": source,
        "occlusion": Occlusion(net).attribute(source, (3, 9, 9), (3, 3, 3), target=2),
    }
    # The gradient of one probability at every tensor checks each operator's step on its own.
    tensors = {"input": source.clone().requires_grad_()}
    for name, layer in net.named_children():
        tensors[name] = layer(list(tensors.values())[-1])
    gradients = torch.autograd.grad(tensors["prob"][0, 2], list(tensors.values()))
    results |= {f"d_{name}": gradient for name, gradient in zip(tensors, gradients, strict=True)}

    halved = tensors["conv1"].detach().clone()
    halved[0, 1] *= 0.5
    silenced = torch.nn.Sequential(*list(net)[1:6])(halved)
    silenced[0, 3] = 0
    results["ablated"] = torch.nn.Sequential(*list(net)[6:])(silenced)
    return results


def save(name: str, results: dict[str, Tensor], kind: type[np.generic]) -> None:
    arrays = {key: value.detach().numpy().astype(kind) for key, value in results.items()}
    np.savez_compressed(DATA / name, allow_pickle=False, **arrays)


def main() -> None:
    model, x = write_small_network()
    save(
        "small-explained.npz",
        explanations(model, x, "fc4", "relu2", 3) | small_network_extras(model, x),
        np.float32,
    )

    # Compared by direction only, so scaled to bytes.
    photo = np.load(ROOT / "assets" / "references" / "zfnet.npz")["input"]
    results = explanations(
        onnx.load(ROOT / "assets" / "models" / "zfnet.onnx"), photo, "fc8", "relu5", 229
    )
    save(
        "zfnet-explained.npz",
        {k: (v * 127 / v.abs().max()).round() for k, v in results.items()},
        np.int8,
    )


if __name__ == "__main__":
    main()
