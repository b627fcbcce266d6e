import gc
import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import convscope

RANDOM = np.random.default_rng(1)
WEIGHTS = RANDOM.standard_normal((16, 3))
X = RANDOM.standard_normal((5, 1, 4, 4)).astype(np.float32)
SCORES = np.maximum(X, 0).reshape(5, 16) @ WEIGHTS


def test_every_tensor_is_onnx_runtimes(device, reference):
    wanted = reference("lenet5")
    run = convscope.load("lenet5", device=device).run(wanted["input"])
    assert set(run) == set(wanted)
    for name, values in wanted.items():
        assert_allclose(run[name], values, atol=1e-4, strict=True)


def test_every_kind_of_source_gives_the_same(device, linear, tmp_path):
    proto = linear(WEIGHTS)
    file = tmp_path / "é model.onnx"
    onnx.save(proto, file)
    for source in (
        proto,
        proto.SerializeToString(),
        bytearray(proto.SerializeToString()),
        file,
        str(file),
    ):
        assert_allclose(
            convscope.load(source, device=device).run(X[:1]).output, SCORES[:1], atol=1e-5
        )


def test_every_kind_of_tensor_gives_the_same(device, linear):
    model = convscope.load(linear(WEIGHTS), device=device)
    for x in (
        X,
        X.astype(np.float64),
        np.asfortranarray(X),
        X.astype(">f4"),
        list(X),
        {"x": X},
        iter(X),
        [X[:2], X[2:]],
    ):
        assert_allclose(model.run(x)["y"], SCORES, atol=1e-5)
    assert_allclose(model.run(X[3, 0])["y"], SCORES[3:4], atol=1e-5)
    assert [model.run(X).top(1, item)[0].index for item in range(5)] == list(SCORES.argmax(1))
    with pytest.raises(convscope.InputError, match="item="):
        model.run(X).top()


def test_every_kind_of_picture_is_preprocessed(device, make_model, tmp_path):
    pixels = RANDOM.integers(0, 256, (6, 8, 3), np.uint8)
    image = Image.fromarray(pixels)
    image.save(tmp_path / "a.png")
    proto = make_model([1, 3, 6, 8], [("Neg", "x", "y")])
    model = convscope.load(proto, device=device, mean=[10, 20, 30], deviation=50)
    wanted = ((pixels - np.array([10, 20, 30])) / 50).transpose(2, 0, 1)[None]
    for x in (
        pixels,
        image,
        image.convert("RGBA"),
        pixels.transpose(2, 0, 1),
        pixels[None],
        tmp_path / "a.png",
    ):
        assert_allclose(model.run(x)["x"], wanted, atol=1e-5)
        assert_allclose(model.preprocess(x), wanted, atol=1e-5)
    palette = image.quantize(8)
    assert_array_equal(
        model.preprocess(palette), model.preprocess(np.asarray(palette.convert("RGB")))
    )


def test_a_folder_is_a_batch(device, samples):
    run = convscope.load("lenet5", device=device).run(samples / "digits")
    assert [run.top(1, item)[0].label for item in range(10)] == list("0123456789")


def test_nhwc_arrays_keep_the_models_own_order(device, make_model):
    nodes = [
        ("Transpose", "x", "t", {"perm": [0, 3, 1, 2]}),
        ("Conv", "t w", "c"),
        ("Transpose", "c", "y", {"perm": [0, 2, 3, 1]}),
    ]
    w = RANDOM.standard_normal((5, 3, 1, 1))
    x = RANDOM.standard_normal((2, 6, 7, 3))
    run = convscope.load(make_model([1, 6, 7, 3], nodes, w=w), device=device).run(x)
    assert_allclose(run["x"], x, atol=1e-6)
    assert_allclose(run["y"], x @ w[:, :, 0, 0].T, atol=1e-5)


def test_an_open_size_follows_the_tensor(device, make_model):
    model = convscope.load(
        make_model(["n", 3, "h", "w"], [("Neg", "x", "y")]), size=8, device=device
    )
    for shape in ((1, 3, 8, 8), (1, 3, 5, 9), (4, 3, 7, 7)):
        x = RANDOM.standard_normal(shape).astype(np.float32)
        assert_array_equal(model.run(x).output, -x)


def test_an_array_outlives_its_run_and_its_model(device, make_model):
    model = convscope.load(make_model([1, 1, 600, 600], [("Neg", "x", "y")]), device=device)
    x = np.ones((1, 1, 600, 600), np.float32)
    first = model.run(x)["y"]
    for factor in range(2, 6):
        model.run(factor * x)
    del model
    gc.collect()
    assert_array_equal(first, -x)
    assert not first.flags.writeable


def test_large_arrays_are_views_and_small_ones_do_not_hold_the_arena(make_model):
    model = convscope.load(
        make_model([1, 1, 600, 600], [("Neg", "x", "n"), ("GlobalAveragePool", "n", "y")]),
        device="cpu",
    )
    run = model.run(np.ones((1, 1, 600, 600)))
    assert np.shares_memory(run["n"], np.from_dlpack(run.dlpack("n")))
    assert not np.shares_memory(run["y"], np.from_dlpack(run.dlpack("y")))


def test_only_the_layers_asked_for_are_kept(device, reference):
    wanted = reference("lenet5")
    run = convscope.load("lenet5", device=device).run(wanted["input"], layers=["conv2"])
    assert run.names == ["conv2"] and "conv1" not in run
    assert_allclose(run["conv2"], wanted["conv2"], atol=1e-4)


def test_threads_may_share_a_model(device, linear):
    model = convscope.load(linear(WEIGHTS), device=device)
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda turn: model.run(X[turn % 5]).output[0], range(200)))
    assert_allclose(outputs, np.tile(SCORES, (40, 1)), atol=1e-5)


def test_a_pickle_needs_none_of_the_files(device, linear, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    onnx.save(linear(WEIGHTS), folder / "m.onnx", save_as_external_data=True, size_threshold=0)
    (folder / "m.txt").write_text("ant\nbee\ncat\n")
    model = convscope.load(folder / "m.onnx", preset="0..1", device=device)
    for file in folder.iterdir():
        file.unlink()
    copy = pickle.loads(pickle.dumps(model))
    pixels = RANDOM.integers(0, 256, (4, 4), np.uint8)
    assert_allclose(copy.run(pixels).output[0], pixels.ravel() / 255 @ WEIGHTS, atol=1e-5)
    assert (copy.labels, copy.device) == (["ant", "bee", "cat"], device)


def test_a_model_in_memory_takes_nothing_from_the_working_folder(linear, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "labels.txt").write_text("ant\nbee\ncat\n")
    (tmp_path / "model.convscope.json").write_text(json.dumps({"preprocessing": {"preset": "raw"}}))
    model = convscope.load(linear(WEIGHTS))
    assert (model.labels, model.preprocessing) == ([], None)
    onnx.save(linear(WEIGHTS), "outer.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(convscope.InputError, match="load the model by its path"):
        convscope.load((tmp_path / "outer.onnx").read_bytes())


@pytest.mark.parametrize(
    ("x", "words"),
    [
        (np.zeros((4, 4), np.uint8), "give a preset="),
        (np.zeros((1, 1, 4, 5)), "is 1x1x4x5, and model takes 1x1x4x4"),
        (np.zeros((0, 1, 4, 4)), "empty"),
        (np.zeros((4, 4), np.int64), "int64"),
        (np.zeros((9, 9, 9), np.uint8), "1 to 4 channels"),
        ({"image": X}, "input is 'x'"),
        ("absent.png", "absent.png: no such file"),
        ([], "no inputs"),
        (None, "NoneType"),
    ],
)
def test_a_bad_input_names_its_cause(linear, x, words):
    with pytest.raises(convscope.InputError, match=re.escape(words)):
        convscope.load(linear(WEIGHTS)).run(x)


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        (b"text", {}, "not an ONNX model"),
        ("absent", {}, "lenet5"),
        (3, {}, "this is int"),
        ("lenet5", {"device": "tpu"}, "not 'tpu'"),
        ("lenet5", {"fit": "squash"}, "fit is one of crop"),
        ("lenet5", {"labels": ["a", "b"]}, "10"),
    ],
)
def test_a_bad_model_or_setting_names_its_cause(source, settings, words):
    with pytest.raises(convscope.InputError, match=re.escape(words)):
        convscope.load(source, **settings)


def test_a_mean_for_the_wrong_scale_is_corrected_in_keywords(samples):
    model = convscope.load("lenet5", mean=0.5, deviation=0.25)
    with pytest.raises(convscope.InputError, match=re.escape("use mean=127.5 deviation=63.75")):
        model.run(samples / "digits/3.png")


def test_a_misspelt_layer_or_setting_lists_the_right_ones(reference):
    with pytest.raises(KeyError, match="conv1"):
        convscope.load("lenet5").run(reference("lenet5")["input"])["cnv1"]
    with pytest.raises(TypeError, match="deviation"):
        convscope.load("lenet5", std=1)
