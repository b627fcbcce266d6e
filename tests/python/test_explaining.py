import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import convscope

RANDOM = np.random.default_rng(2)
X = RANDOM.standard_normal((1, 3, 6, 6)).astype(np.float32)
FILTERS = RANDOM.standard_normal((4, 3, 1, 1))
HEAD = np.abs(RANDOM.standard_normal((4, 2)))
HOSTILE = '<img src=x onerror="alert(1)">'


@pytest.fixture
def network(make_model):
    def make(prefix="", head=HEAD):
        c, r, p, f = (prefix + name for name in "crpf")
        nodes = [
            ("Conv", "x w", c),
            ("Relu", c, r),
            ("GlobalAveragePool", r, p),
            ("Flatten", p, f),
            ("MatMul", f"{f} v", "y"),
        ]
        return make_model([1, 3, 6, 6], nodes, w=FILTERS, v=head)

    return make


def test_gradcam_and_the_gradient_follow_their_formulas(device, network):
    model = convscope.load(network(), labels=["ant", "honey bee"], device=device)
    maps = np.maximum(np.einsum("oc,chw->ohw", FILTERS[:, :, 0, 0], X[0]), 0)
    for target in (1, np.int64(1), "bee"):
        cam = model.explain(X, "gradcam", target=target)
        assert_allclose(cam.map, np.einsum("o,ohw->hw", HEAD[:, 1] / 36, maps), atol=1e-6)
        assert (cam.target, cam.layer) == (1, "r")
    gradient = np.einsum("o,ohw,oc->chw", HEAD[:, 0] / 36, maps > 0, FILTERS[:, :, 0, 0])
    assert_allclose(model.explain(X, "gradient", target=0).map[0], gradient, atol=1e-6)


def test_the_other_cams_follow_their_formulas(device, make_model):
    head = RANDOM.standard_normal((4, 6, 6))
    nodes = [
        ("Conv", "x w", "c"),
        ("Relu", "c", "r"),
        ("Flatten", "r", "f"),
        ("MatMul", "f v", "y"),
    ]
    v = np.stack([head.ravel(), -head.ravel()], 1) / 100
    model = convscope.load(make_model([1, 3, 6, 6], nodes, w=FILTERS, v=v), device=device)
    g, a = head / 100, np.maximum(np.einsum("oc,chw->ohw", FILTERS[:, :, 0, 0], X[0]), 0)
    total = a.sum((1, 2), keepdims=True)
    plus = np.maximum(g, 0) * g**2 / (2 * g**2 + g**3 * total + 1e-6)
    for method, weights in {
        "hirescam": g,
        "layercam": np.maximum(g, 0),
        "xgradcam": (g * a).sum((1, 2), keepdims=True) / total,
        "gradcam++": plus.sum((1, 2), keepdims=True),
    }.items():
        wanted = np.maximum((weights * a).sum(0), 0)
        assert_allclose(model.explain(X, method, target=0).map, wanted, atol=1e-6, err_msg=method)

    centred = a.reshape(4, 36).T - a.mean((1, 2))
    along = (centred @ np.linalg.svd(centred)[2][0]).reshape(6, 6)
    along *= np.sign((along * np.linalg.norm(a, axis=0)).sum())
    assert_allclose(model.explain(X, "eigencam").map, np.maximum(along, 0), atol=1e-2)


def test_a_contrast_is_the_difference_of_two_logits(device, network):
    model = convscope.load(network(), labels=["ant", "bee"], device=device)
    ant, bee = (model.explain(X, "gradient", target=name).map for name in ("ant", "bee"))
    contrast = model.explain(X, "gradient", target="bee", versus="ant")
    assert_allclose(contrast.map, bee - ant, atol=1e-6)
    assert contrast.summary == "bee rather than ant"
    with pytest.raises(convscope.InputError, match="with another"):
        model.explain(X, "gradient", target=1, versus=1)


@pytest.fixture
def squares(device, make_model):
    """Its first score is the sum of the input's squares."""
    nodes = [("Mul", "x x", "s"), ("Flatten", "s", "f"), ("MatMul", "f v", "y")]
    proto = make_model([1, 3, 6, 6], nodes, v=np.ones((108, 1)) * [1, 0])
    return convscope.load(proto, mean=100, deviation=50, device=device)


@pytest.mark.parametrize(("baseline", "value"), [("zero", 0), ("black", -2), ("white", 3.1)])
def test_integrated_gradients_start_at_their_baseline(squares, baseline, value):
    found = squares.explain(X, "integrated", target=0, baseline=baseline, steps=30).map
    assert_allclose(found, X**2 - value**2, atol=1e-4)


def test_smoothgrad_adds_noise_of_a_share_of_the_range(squares):
    for samples in (1, 100):
        noise = squares.explain(X, "smoothgrad", target=0, samples=samples, sigma=20).map / 2 - X
        wanted = 0.2 * np.ptp(X) / np.sqrt(samples)
        assert noise.std() == pytest.approx(wanted, rel=0.25)
        assert abs(noise.mean()) < 0.35 * wanted


@pytest.mark.parametrize("method", [name for name in convscope.methods() if name != "rollout"])
def test_every_method_draws_itself(device, method, samples, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    x = samples / ("digits" if method == "top9" else "digits/3.png")
    page = convscope.load("lenet5", device=device).explain(x, method)._repr_html_()
    pictures = [
        Image.open(io.BytesIO(base64.b64decode(data)))
        for data in re.findall('base64,([^"]+)', page)
    ]
    assert pictures and all(np.asarray(picture).std() > 0 for picture in pictures)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"method": "gradcum"}, "gradcam"),
        ({"target": 2}, "classes 0 to 1"),
        ({"target": -1}, "from 0"),
        ({"layer": "z"}, "no tensor 'z'"),
        ({"method": "gradient", "layer": "r", "channel": -1}, "channels 0 to 3"),
        ({"method": "gradient", "layer": "r", "at": (0, -1)}, "6 columns"),
        ({"method": "integrated", "steps": 0}, "steps is from 1"),
        ({"method": "integrated", "baseline": "grey"}, "one of zero, black"),
        ({"method": "integrated", "step": 5}, "it has steps"),
    ],
)
def test_a_bad_request_names_its_cause(network, arguments, words):
    with pytest.raises(convscope.InputError, match=words):
        convscope.load(network()).explain(X, **arguments)


def test_a_comparison_finds_the_changed_layer_of_a_renamed_copy(device, network):
    inputs = RANDOM.standard_normal((4, 3, 6, 6))
    model = convscope.load(network(), device=device)
    assert convscope.compare(model, network("other_"), inputs).first_departure is None
    result = convscope.compare(model, network("other_", 1.1 * HEAD), inputs)
    assert result.first_departure == "y"
    # The error is a tenth of the signal.
    assert result.tensors[-1].own_snr_db == pytest.approx(20, abs=0.01)
    assert ("r", "other_r") in [pair[:2] for pair in result.tensors]
    assert result.report["inputs"] == 4


def test_the_other_model_is_fed_as_the_first(device, network, samples):
    result = convscope.compare(
        network(), network("other_"), samples / "photos", preset="torchvision", device=device
    )
    assert (result.first_departure, result.report["inputs"]) == (None, 8)


def test_users_text_stays_text_in_a_notebook(network):
    model = convscope.load(network("<script>"), labels=[HOSTILE, HOSTILE + "2"], title=HOSTILE)
    for result in (
        model.run(X),
        model.explain(X),
        convscope.compare(model, network("<script>", -HEAD), X),
    ):
        page = result._repr_html_()
        assert "&lt;img" in page and "<script" not in page and "<img src=x" not in page


def test_a_figure_is_saved_of_a_model_and_a_tensor_in_memory(device, network, tmp_path):
    model = convscope.load(network(), labels=["ant", HOSTILE], device=device)
    file = convscope.save_figure(
        tmp_path / "why.svg", model, X, method="gradcam", target=1, figure_title="-why"
    )
    texts = [each.text for each in ElementTree.parse(file).iterfind(".//{*}text")]
    assert texts[0] == "-why"
    assert f"{HOSTILE} (class 1), at r" in texts

    grid = tmp_path / "grid.png"
    convscope.save_figure(grid, model, [X, X], methods=["gradient"], figure_size=(640, 480))
    assert Image.open(grid).size == (1280, 960)
    contrast = {"target": 0, "versus": 1, "method_options": {"baseline": "blur"}}
    convscope.save_figure(file, model, X, methods=["integrated"], **contrast)
    assert "ant rather than" in file.read_text()
    with pytest.raises(convscope.InputError, match="applies to none"):
        convscope.save_figure(file, model, X, methods=["gradient"], **contrast)
    with pytest.raises(convscope.InputError, match="must end in"):
        convscope.save_figure(tmp_path / "why.jpg", model, X)
