import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import convscope

ASSETS = Path(convscope.__file__).parent / "assets"


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and convscope.load("lenet5").device != "cuda":
        pytest.skip("no GPU: CUDA cannot be used")
    return request.param


@pytest.fixture
def samples():
    return ASSETS / "samples"


@pytest.fixture
def reference():
    """ONNX Runtime's tensors for a built-in model."""
    return lambda name: dict(np.load(ASSETS / "references" / f"{name}.npz"))


@pytest.fixture
def make_model():
    """From (operator, inputs, output, attributes). The input is "x", and the output the last."""

    def make(shape, nodes, **weights):
        graph = helper.make_graph(
            [
                helper.make_node(kind, names.split(), [output], **(more[0] if more else {}))
                for kind, names, output, *more in nodes
            ],
            "test",
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(nodes[-1][2], onnx.TensorProto.FLOAT, None)],
            [numpy_helper.from_array(np.float32(value), name) for name, value in weights.items()],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])

    return make


@pytest.fixture
def linear(make_model):
    """Scores of a grey picture of 4x4, from 16 x classes weights."""
    return lambda w: make_model(
        [1, 1, 4, 4], [("Relu", "x", "r"), ("Flatten", "r", "f"), ("MatMul", "f w", "y")], w=w
    )


@pytest.fixture
def run_script():
    def run(source, **environment):
        done = subprocess.run(
            [sys.executable, "-c", source],
            capture_output=True,
            text=True,
            timeout=200,
            env=os.environ | environment,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def display(monkeypatch):
    if name := os.environ.get("CONVSCOPE_TEST_DISPLAY"):
        monkeypatch.setenv("DISPLAY", name)
        yield
        return
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-noreset",
        "-screen",
        "0",
        "1600x1000x24",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        monkeypatch.setenv("DISPLAY", ":" + server.stdout.readline().strip())
        yield
        server.terminate()
