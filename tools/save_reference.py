"""Saves every tensor that ONNX Runtime computes for one input, as a reference for --verify."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def computed_names(graph: onnx.GraphProto, input_names: list[str]) -> list[str]:
    """The tensors that depend on the inputs' values, in running order."""
    names = dict.fromkeys(input_names)
    # Converters append their casts, so the file's order may not be the running order.
    known = 0
    while known < len(names):
        known = len(names)
        for node in graph.node:
            if node.op_type not in ("Shape", "Size") and any(name in names for name in node.input):
                outputs = node.output[:1] if node.op_type == "Dropout" else node.output
                names |= dict.fromkeys(name for name in outputs if name)
    return [name for name in names if name not in input_names]


def every_tensor(file: Path, inputs: NDArray[Any] | Arrays) -> Arrays:
    """`inputs` is the one input, or each input by its name."""
    model = onnx.load(file)
    stored = {tensor.name for tensor in model.graph.initializer}
    input_name = next(value.name for value in model.graph.input if value.name not in stored)
    feed = inputs if isinstance(inputs, dict) else {input_name: inputs}
    names = computed_names(model.graph, list(feed))
    listed = {output.name for output in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in names if n not in listed)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    results = zip(names, session.run(names, feed), strict=True)
    return feed | {name: array for name, array in results if isinstance(array, np.ndarray)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    parser.add_argument("input", type=Path, metavar="INPUT.npy", help="or an .npz of several")
    parser.add_argument("reference", type=Path, metavar="REFERENCE.npz")
    options = parser.parse_args()
    inputs = np.load(options.input)
    tensors = every_tensor(
        options.model, inputs if isinstance(inputs, np.ndarray) else dict(inputs)
    )
    np.savez(options.reference, allow_pickle=False, **tensors)


if __name__ == "__main__":
    main()
