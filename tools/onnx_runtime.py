"""Runs models in ONNX Runtime, the independent source of every stored expected value."""

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from onnx_writer import Floats


def open_session(model: onnx.ModelProto, threads: int = 0) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def run_tensors(model: onnx.ModelProto, inputs: Floats, names: list[str]) -> dict[str, Floats]:
    """The input and the named tensors, whether the model lists them as outputs or not."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    feed = {model.graph.input[0].name: inputs}
    return feed | dict(zip(names, open_session(exposed).run(names, feed), strict=True))


def layer_names(model: onnx.ModelProto) -> list[str]:
    """The tensors that depend on the input, in running order."""
    names = [model.graph.input[0].name]
    for node in model.graph.node:
        if any(name in names for name in node.input):
            names.append(node.output[0])
    return names[1:]


def accuracy(model: onnx.ModelProto, inputs: Floats, labels: NDArray[np.int64]) -> list[float]:
    """Top-1 and top-5, as fractions."""
    session = open_session(model)
    batches = np.array_split(inputs, -(-len(inputs) // 50))
    outputs = np.concatenate([session.run(None, {"input": batch})[0] for batch in batches])
    hits = np.argsort(-outputs, axis=1)[:, :5] == labels[:, None]
    return [float(hits[:, 0].mean()), float(hits.any(axis=1).mean())]
