"""Writes a chain of layers as an ONNX file with convscope's model card (docs/formats.md)."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

OPSET = 17
IR_VERSION = 8
DOMAIN = "convscope"
CARD_FORMAT = 1


@dataclass
class Preprocessing:
    fit: str
    mean: list[float]
    deviation: list[float]


@dataclass
class Card:
    title: str
    preprocessing: Preprocessing
    labels: list[str]
    training_data: str
    licence: str
    accuracy: str = ""
    output: str = "probabilities"
    class_ids: list[str] = field(default_factory=list)


def local_contrast_function() -> onnx.FunctionProto:
    """y = x / max(1, s) in standard operators, with the variance taken about the window's mean."""
    node, end = helper.make_node, np.iinfo(np.int64).max

    def constant(name: str, values: NDArray[Any]) -> onnx.NodeProto:
        return node("Constant", [], [name], value=numpy_helper.from_array(values))

    nodes = [
        constant("one", np.array(1, np.float32)),
        constant("pads", np.array([0, 0, 1, 1, 0, 0, 1, 1])),
        constant("axes", np.array([2, 3])),
        node("Pad", ["x", "pads"], ["padded"]),
    ]
    taps = range(9)
    for tap in taps:
        starts = np.array(divmod(tap, 3))
        nodes += [
            constant(f"starts{tap}", starts),
            constant(f"ends{tap}", np.where(starts == 2, end, starts - 2)),
            node("Slice", ["padded", f"starts{tap}", f"ends{tap}", "axes"], [f"tap{tap}"]),
        ]
    nodes.append(node("Mean", [f"tap{tap}" for tap in taps], ["mean"]))
    for tap in taps:
        nodes += [
            node("Sub", [f"tap{tap}", "mean"], [f"offset{tap}"]),
            node("Mul", [f"offset{tap}"] * 2, [f"square{tap}"]),
        ]
    nodes += [
        node("Mean", [f"square{tap}" for tap in taps], ["variance"]),
        node("Sqrt", ["variance"], ["deviation"]),
        node("Max", ["deviation", "one"], ["divisor"]),
        node("Div", ["x", "divisor"], ["y"]),
    ]
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_function(DOMAIN, "LocalContrastNorm", ["x"], ["y"], nodes, opsets)


def scaled_tanh_function() -> onnx.FunctionProto:
    """y = alpha * tanh(beta * x)"""
    node = helper.make_node
    nodes = []
    for name in ("alpha", "beta"):
        reference = helper.make_attribute_ref("value_float", onnx.AttributeProto.FLOAT)
        reference.ref_attr_name = name
        nodes.append(node("Constant", [], [name]))
        nodes[-1].attribute.append(reference)
    nodes += [
        node("Mul", ["x", "beta"], ["scaled"]),
        node("Tanh", ["scaled"], ["squashed"]),
        node("Mul", ["squashed", "alpha"], ["y"]),
    ]
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_function(
        DOMAIN, "ScaledTanh", ["x"], ["y"], nodes, opsets, ["alpha", "beta"]
    )


FUNCTIONS = {"LocalContrastNorm": local_contrast_function, "ScaledTanh": scaled_tanh_function}


class Chain:
    """Each layer reads the one before it."""

    def __init__(self, input_shape: tuple[int, ...]) -> None:
        self.input_shape = input_shape
        self.last = "input"
        self.nodes: list[onnx.NodeProto] = []
        self.stored: list[TensorProto] = []

    def store(self, name: str, values: NDArray[Any]) -> str:
        self.stored.append(numpy_helper.from_array(values, name))
        return name

    def store_int8(self, name: str, values: Floats, axis: int) -> str:
        """Eight bits a value, with a scale for each slice along `axis`.

        Cast and Mul, because ONNX Runtime folds them at load but reruns DequantizeLinear each pass.
        """
        others = tuple(i for i in range(values.ndim) if i != axis)
        scale = np.abs(values).max(others, keepdims=True).clip(1e-20) / np.float32(127)
        whole = self.store(f"{name}.int8", np.round(values / scale).astype(np.int8))
        cast = self.derive("Cast", [whole], f"{name}.float", to=TensorProto.FLOAT)
        return self.derive("Mul", [cast, self.store(f"{name}.scale", scale)], name)

    def derive(self, operator: str, inputs: list[str], name: str, **attributes: object) -> str:
        domain = DOMAIN if operator in FUNCTIONS else None
        self.nodes.append(
            helper.make_node(operator, inputs, [name], name, None, domain, None, **attributes)
        )
        return name

    def layer(self, operator: str, name: str, *constants: str, **attributes: object) -> None:
        self.last = self.derive(operator, [self.last, *constants], name, **attributes)

    def model(self, card: Card) -> onnx.ModelProto:
        graph = helper.make_graph(
            self.nodes,
            card.title,
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["N", *self.input_shape])],
            [helper.make_tensor_value_info(self.last, TensorProto.FLOAT, ["N", len(card.labels)])],
            self.stored,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        model.producer_name = "convscope"
        if used := sorted({node.op_type for node in self.nodes} & FUNCTIONS.keys()):
            model.opset_import.append(helper.make_opsetid(DOMAIN, 1))
            model.functions.extend(FUNCTIONS[name]() for name in used)
        helper.set_model_props(
            model, {"convscope": json.dumps({"format": CARD_FORMAT, **asdict(card)})}
        )
        onnx.checker.check_model(model, full_check=True)
        return model

    def save(self, card: Card, path: Path) -> None:
        onnx.save(self.model(card), path)
