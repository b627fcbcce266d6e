"""Small models of each task, whose right answers can be worked out by hand or with NumPy."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper

import convscope

POOL = {"kernel_shape": [8, 8], "strides": [8, 8]}
CENTRES = np.mgrid[4:32:8, 4:32:8].reshape(2, 16)[::-1]


def model_of(inputs, nodes, outputs, opset=18, **constants):
    """Whole numbers become int64, and an input named for indices takes those."""

    def stored(value):
        array = np.asarray(value)
        return array.astype(np.int64 if array.dtype.kind == "i" else np.float32)

    def declared(name, shape):
        kind = TensorProto.INT64 if name == "indices" else TensorProto.FLOAT
        return helper.make_tensor_value_info(name, kind, shape)

    graph = helper.make_graph(
        [
            helper.make_node(kind, names.split(), [output], **(more[0] if more else {}))
            for kind, names, output, *more in nodes
        ],
        "test",
        [declared(*each) for each in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs.split()],
        [numpy_helper.from_array(stored(value), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


@pytest.fixture
def squares():
    """128x64, with a red square at the top and a dimmer green one at the bottom."""
    picture = np.zeros((64, 128, 3), np.uint8)
    picture[:32, 32:64, 0] = 255
    picture[32:, 96:, 1] = 200
    return picture


@pytest.fixture
def detector(device):
    """A cell of 8x8 pixels finds red or green, in a box of its own size."""
    nodes = [
        ("AveragePool", "x", "cells", POOL),
        ("Conv", "cells w b", "logits"),
        ("Reshape", "logits rows", "flat"),
        ("Sigmoid", "flat", "scores"),
        ("Concat", "boxes scores", "y", {"axis": 1}),
    ]
    proto = model_of(
        {"x": [1, 3, 32, 32]},
        nodes,
        "y",
        w=np.reshape([[10.0, -10, 0], [-10, 10, 0]], (2, 3, 1, 1)),
        b=[-5.0, -5],
        rows=[1, 2, 16],
        boxes=np.concatenate([CENTRES, np.full((2, 16), 8.0)])[None],
    )
    return convscope.load(
        proto, head="yolov8", labels=["red", "green"], interpolation="nearest", device=device
    )


def test_boxes_lie_on_the_picture_and_not_on_its_letterbox(detector, squares):
    red, green = detector.run(squares).boxes()
    assert (red.label, green.label) == ("red", "green")
    assert_allclose([red.box, green.box], [(32, 0, 64, 32), (96, 32, 128, 64)], atol=1e-4)
    assert_allclose([red.score, green.score], 1 / (1 + np.exp([-5, 5 - 2000 / 255])), 1e-5)
    assert [box.label for box in detector.run(squares).boxes(confidence=0.98)] == ["red"]


def test_each_item_of_a_batch_has_its_own_size(detector, squares):
    run = detector.run([squares, squares[::2, ::2]], layers="cells")
    assert_allclose(run.boxes(1)[0].box, (16, 0, 32, 16), atol=1e-4)
    assert_allclose(run.boxes(0)[0].box, (32, 0, 64, 32), atol=1e-4)


def test_a_box_is_explained_by_its_own_cell(detector, squares):
    wanted = np.zeros((1, 3, 32, 32))
    wanted[0, :2, 16:24, 24:] = np.reshape([-10 / 64, 10 / 64], (2, 1, 1))
    assert_allclose(detector.explain(squares, "gradient", box=1).map, wanted, atol=1e-6)
    assert_allclose(detector.explain(squares, "gradient", target="green").map, wanted, atol=1e-6)
    with pytest.raises(convscope.InputError, match="boxes 0 to 1"):
        detector.explain(squares, "gradient", box=2)


def test_yolox_boxes_are_relative_to_their_cells(device):
    rows = np.zeros((1, 21, 6), np.float32)
    rows[0, 16 + 3] = [0.5, 0.25, 0, np.log(0.5), 0.8, 0.5]
    nodes = [("ReduceMean", "x", "mean", {"keepdims": 0}), ("Add", "mean rows", "y")]
    proto = model_of({"x": [1, 3, 32, 32]}, nodes, "y", rows=rows)
    [box] = convscope.load(proto, head="yolox", device=device).run(np.zeros((1, 3, 32, 32))).boxes()
    assert_allclose([box.score, *box.box], [0.4, 16, 16, 32, 24], atol=1e-5)


def test_a_better_box_hides_only_those_of_its_class(device):
    rows = [[10, 10, 8, 8, 1, 0.9, 0], [11, 10, 8, 8, 1, 0.8, 0], [11, 10, 8, 8, 1, 0, 0.7]]
    nodes = [("ReduceMean", "x", "mean", {"keepdims": 0}), ("Add", "mean rows", "y")]
    proto = model_of({"x": [1, 3, 32, 32]}, nodes, "y", rows=[rows])
    run = convscope.load(proto, head="yolov5", device=device).run(np.zeros((1, 3, 32, 32)))
    assert [box.index for box in run.boxes()] == [0, 1]
    # The first two have an IoU of 56 / 72.
    assert [len(run.boxes(overlap=overlap)) for overlap in (0.77, 0.78)] == [2, 3]


def test_detrs_last_logit_is_no_object(device):
    nodes = [
        ("ReduceMean", "x", "mean", {"keepdims": 0}),
        ("Add", "mean l", "logits"),
        ("Add", "mean b", "pred_boxes"),
    ]
    logits = np.log([[[0.02, 0.93, 0.05], [0.01, 0.01, 0.98]]])
    boxes = [[[0.5, 0.25, 0.5, 0.25], [0.5] * 4]]
    proto = model_of({"x": [1, 3, 32, 64]}, nodes, "logits pred_boxes", l=logits, b=boxes)
    [box] = convscope.load(proto, device=device).run(np.zeros((1, 3, 32, 64))).boxes()
    assert_allclose([box.index, box.score, *box.box], [1, 0.93, 16, 4, 48, 12], atol=1e-5)


def test_a_mask_has_the_pictures_size_and_a_class_is_its_target(device, squares):
    w = np.reshape([[0.0, 0, 0], [4, 0, 0], [0, 4, 0]], (3, 3, 1, 1))
    proto = model_of({"x": [1, 3, 16, 32]}, [("Conv", "x w b", "y")], "y", w=w, b=[1.0, 0, 0])
    settings = {"preset": "0..1", "fit": "stretch", "interpolation": "nearest"}
    model = convscope.load(proto, task="segment", device=device, **settings)
    mask = model.run(squares).mask()
    assert_array_equal(mask.classes, (squares[..., 0] > 0) + 2 * (squares[..., 1] > 0))
    assert [(each.index, each.share) for each in mask.segments] == [
        (0, 0.75),
        (1, 0.125),
        (2, 0.125),
    ]
    assert_allclose(mask.confidence[0, 40], np.exp(4) / (np.exp(4) + np.e + 1), 1e-5)
    gradient = model.explain(squares, "gradient", target=2).map[0]
    assert gradient[1].any()
    assert not gradient[[0, 2]].any()


def test_a_letterboxs_border_does_not_choose_the_class(device, squares):
    # Black is class 0, with 3/4 of the picture. The grey border, half of the input, is class 1.
    w = np.reshape([[0.0, 0, 0], [4, 0, 0], [0, 3, 0]], (3, 3, 1, 1))
    proto = model_of({"x": [1, 3, 32, 32]}, [("Conv", "x w b", "y")], "y", w=w, b=[1.0, 0, 0])
    model = convscope.load(proto, task="segment", device=device, preset="0..1", fit="letterbox")
    assert model.explain(squares, "gradient").target == 0
    assert not model.explain(squares, "occlusion").arrays["winners"].any()


def test_a_similarity_is_a_target(device):
    nodes = [("GlobalAveragePool", "x", "p"), ("Flatten", "p", "pooler_output")]
    model = convscope.load(model_of({"x": [1, 3, 2, 2]}, nodes, "pooler_output"), device=device)
    x, other = (
        np.ones((1, 3, 2, 2)) * np.reshape(v, (3, 1, 1)) for v in ([3, 4, 0], [0, 0.6, 0.8])
    )
    assert model.task == "embed"
    assert_allclose(model.run(x).embedding(), [3, 4, 0])
    # The norm of the picture's own embedding is held fixed.
    assert_allclose(model.explain(x, "gradient", similar_to=other).map, other / 5 / 4, atol=1e-6)
    with pytest.raises(convscope.InputError, match="head="):
        model.run(x).boxes()


def test_rollout_multiplies_the_layers_of_fused_attention(device):
    heads = {"q_num_heads": 2, "kv_num_heads": 2}
    nodes = [
        ("Conv", "x w", "patches", {"strides": [8, 8]}),
        ("Reshape", "patches rows", "flat"),
        ("Transpose", "flat", "grid", {"perm": [0, 2, 1]}),
        ("Concat", "token grid", "t0", {"axis": 1}),
        ("Attention", "t0 t0 t0", "a0", heads),
        ("Add", "t0 a0", "t1"),
        ("Attention", "t1 t1 t1", "a1", heads),
        ("Add", "t1 a1", "t2"),
        ("Gather", "t2 first", "y", {"axis": 1}),
    ]
    random = np.random.default_rng(0)
    x, w, token = (random.standard_normal(s) for s in [(1, 3, 24, 32), (6, 3, 8, 8), (1, 1, 6)])
    proto = model_of(
        {"x": x.shape}, nodes, "y", 23, w=w / 14, rows=[1, 6, 12], token=token, first=0
    )
    patches = np.einsum("cyixj,ocij->yxo", x.reshape(3, 3, 8, 4, 8), w / 14).reshape(12, 6)
    tokens, rollout = np.concatenate([token[0], patches]), np.eye(13)
    for _ in range(2):
        split = tokens.reshape(13, 2, 3).transpose(1, 0, 2)
        weights = np.exp(split @ split.transpose(0, 2, 1) / np.sqrt(3))
        weights /= weights.sum(-1, keepdims=True)
        tokens = tokens + (weights @ split).transpose(1, 0, 2).reshape(13, 6)
        rollout = (weights.mean(0) + np.eye(13)) / 2 @ rollout

    model = convscope.load(proto, device=device)
    assert_allclose(model.run(x).output, tokens[:1], atol=1e-5)
    assert_allclose(model.explain(x, "rollout").map, rollout[0, 1:].reshape(3, 4), atol=1e-6)


def test_other_inputs_are_given_by_name_and_held(device):
    nodes = [("Gather", "x indices", "picked", {"axis": 1}), ("Mul", "picked gain", "y")]
    proto = model_of({"x": [1, 3, 4, 4], "indices": [2], "gain": [1, 2, 1, 1]}, nodes, "y")
    x = np.arange(48.0).reshape(1, 3, 4, 4)
    gain = np.reshape([2.0, 3], (1, 2, 1, 1))
    model = convscope.load(proto, device=device)
    for indices in [2, 0], [1, 1], [1, 1]:
        run = model.run({"x": x, "indices": indices, "gain": gain})
        assert_array_equal(run.output, x[:, indices] * gain)
    for inputs in x, {"x": x, "gain": gain}:
        with pytest.raises(convscope.InputError, match="also takes 'indices'"):
            model.run(inputs)
    with pytest.raises(convscope.InputError, match="no input 'gains'"):
        model.run({"x": x, "gains": gain})

    held = convscope.load(proto, {"x": x, "indices": [0, 2], "gain": gain}, device=device)
    assert_array_equal(pickle.loads(pickle.dumps(held)).run(-x).output, -x[:, [0, 2]] * gain)


def test_an_integer_input_is_exact_or_refused(device):
    table = np.arange(12.0).reshape(4, 3)
    proto = model_of({"indices": [1, 2]}, [("Gather", "table indices", "y")], "y", table=table)
    model = convscope.load(proto, device=device)
    assert_array_equal(model.run(np.array([[3, -4]])).output, table[None, [3, 0]])
    with pytest.raises(convscope.InputError, match="16,777,216"):
        model.run(np.array([[0, 2**24 + 1]]))


def test_a_size_may_depend_on_the_data(device):
    nodes = [
        ("Relu", "x", "r"),
        ("NonZero", "r", "where"),
        ("Transpose", "where", "rows"),
        ("GatherND", "r rows", "y"),
    ]
    model = convscope.load(model_of({"x": [1, 2, 3, 3]}, nodes, "y"), device=device)
    for shift in (0, 1, 9):
        x = np.random.default_rng(0).standard_normal((1, 2, 3, 3), np.float32) - shift
        run = model.run(x)
        assert_array_equal(run.output, x[x > 0])
        assert_array_equal(run["rows"], np.argwhere(x > 0))
