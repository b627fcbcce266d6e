"""Saves every tensor that ONNX Runtime computes for one input, as a reference for --verify."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray


def computed_names(graph: onnx.GraphProto, input_name: str) -> list[str]:
    """The tensors that depend on the input's values, in running order."""
    names = {input_name: None}
    # Converters append their casts, so the file's order may not be the running order.
    known = 0
    while known < len(names):
        known = len(names)
        for node in graph.node:
            if node.op_type not in ("Shape", "Size") and any(name in names for name in node.input):
                outputs = node.output[:1] if node.op_type == "Dropout" else node.output
                names |= dict.fromkeys(name for name in outputs if name)
    return [name for name in names if name != input_name]


def every_tensor(file: Path, inputs: NDArray[Any]) -> dict[str, NDArray[Any]]:
    model = onnx.load(file)
    stored = {tensor.name for tensor in model.graph.initializer}
    input_name = next(value.name for value in model.graph.input if value.name not in stored)
    names = computed_names(model.graph, input_name)
    listed = {output.name for output in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in names if n not in listed)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    feed = {input_name: inputs}
    return feed | dict(zip(names, session.run(names, feed), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    parser.add_argument("input", type=Path, metavar="INPUT.npy")
    parser.add_argument("reference", type=Path, metavar="REFERENCE.npz")
    options = parser.parse_args()
    tensors = every_tensor(options.model, np.load(options.input))
    np.savez(options.reference, allow_pickle=False, **tensors)


if __name__ == "__main__":
    main()
