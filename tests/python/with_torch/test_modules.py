import copy
import threading

import numpy as np
import onnx
import pytest
import timm
import torch
import torchvision
from numpy.testing import assert_allclose
from PIL import Image
from torch import nn

import convscope
from convscope import _exporters


class Net(nn.Module):
    """Its modules have the names that the exporter gives to other tensors."""

    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.Dropout()
        )
        self.conv2d = nn.Conv2d(4, 4, 3, stride=2)
        self.first = nn.Linear(36, 8)
        self.linear = nn.Linear(8, 5)

    def forward(self, x):
        return self.linear(self.first(self.conv2d(self.features(x)).flatten(1)).relu())


@pytest.fixture
def net():
    torch.manual_seed(0)
    net = Net()
    net(3 * torch.randn(8, 3, 10, 10) + 1)
    return net


@pytest.fixture
def x():
    return torch.randn(3, 3, 10, 10, generator=torch.Generator().manual_seed(1))


def hooked(net, x):
    net = copy.deepcopy(net).cpu().eval()
    found = {}
    for name, module in list(net.named_modules())[1:]:
        module.register_forward_hook(
            lambda _, __, output, name=name: found.update({name: output.detach().clone()})
        )
    net(x)
    return found


def test_each_path_gives_its_modules_output(device, net, x):
    run = convscope.load(net.to(device), x.to(device), device=device).run(x.to(device))
    for name, wanted in hooked(net, x).items():
        assert_allclose(run[name], wanted, atol=1e-5, err_msg=name)


def test_the_module_is_left_as_it_was(device, net, x):
    net.to(device).train().features[1].eval()
    net.lock = threading.Lock()
    seen = []
    net.conv2d.register_forward_hook(lambda _, __, output: seen.append(output.detach().numpy()))

    def state():
        modules = [
            (m.training, list(m._forward_hooks.items()), list(m._forward_pre_hooks))
            for m in net.modules()
        ]
        return (
            modules,
            [(value.device, value.tolist()) for value in net.state_dict().values()],
            torch.get_rng_state().tolist(),
        )

    before = state()
    convscope.load(net, x)
    assert state() == before
    assert len(seen) == 1


def test_hooks_that_change_the_result_count(net, x):
    from torch.nn.utils import prune

    prune.l1_unstructured(net.conv2d, "weight", 0.5)
    net.first.register_forward_hook(lambda _, __, output: 2 * output)
    assert_allclose(convscope.load(net, x).run(x).output, net.eval()(x).detach(), atol=1e-5)


def test_wrappers_and_other_precisions_keep_their_paths(net, x):
    for wrapped in (
        nn.DataParallel(copy.deepcopy(net)),
        torch.compile(net),
        copy.deepcopy(net).double(),
    ):
        with torch.inference_mode():
            assert_allclose(
                convscope.load(wrapped, x).run(x)["features"], hooked(net, x)["features"], atol=1e-5
            )


def test_a_module_that_gives_another_result_each_time_is_refused(x):
    class Counting(nn.Module):
        calls = 0

        def forward(self, x):
            self.calls += 1
            return x * self.calls

    with pytest.raises(convscope.InputError, match="another output than the module"):
        convscope.load(Counting(), x)


def test_a_module_that_branches_on_its_values_is_refused(x):
    class Branching(nn.Module):
        def forward(self, x):
            return x.relu() if x.sum() > 0 else -x

    with pytest.raises(convscope.InputError, match="depends on the input's values"):
        convscope.load(Branching(), x)


def test_a_picture_needs_its_preprocessing_stated(net, x, samples):
    with pytest.raises(convscope.InputError, match="give a preset="):
        convscope.load(net, x).run(samples / "photos/cat.jpg")
    with pytest.raises(convscope.InputError, match="fails on an input of 1x3x20x20"):
        convscope.load(net, size=20)


def test_timm_brings_its_preprocessing_and_labels(device, samples):
    net = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    photo = Image.open(samples / "photos/coffee.jpg")
    fed = timm.data.create_transform(**timm.data.resolve_model_data_config(net))(photo)[None]
    run = convscope.load(net, photo, device=device).run(photo)
    assert_allclose(run["input"], fed, atol=0.02)
    [best] = run.top(1)
    assert best.label == "espresso"
    assert best.probability == pytest.approx(net(fed).softmax(1)[0, 967].item(), abs=0.01)


def test_torchvision_brings_those_of_the_weights_that_it_has(samples, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    photo = Image.open(samples / "photos/coffee.jpg")
    kinds = torchvision.models.MobileNet_V2_Weights
    net = torchvision.models.mobilenet_v2()
    model = convscope.load(net)
    assert_allclose(model.preprocess(photo)[0], kinds.DEFAULT.transforms()(photo), atol=0.02)
    assert model.labels[967] == "espresso"

    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save(
        net.state_dict(), tmp_path / "hub/checkpoints" / kinds.IMAGENET1K_V1.url.split("/")[-1]
    )
    net.classifier[1] = nn.Linear(1280, 3)
    model = convscope.load(net)
    assert_allclose(model.preprocess(photo)[0], kinds.IMAGENET1K_V1.transforms()(photo), atol=0.02)
    assert model.labels == []


def test_tensors_go_in_and_out_by_dlpack(device, net, x):
    model = convscope.load(net, x, device=device)
    run = model.run(x.to(device).contiguous(memory_format=torch.channels_last).requires_grad_())
    first, second = (torch.from_dlpack(run.dlpack("features")) for _ in range(2))
    assert first.device.type == device and first.data_ptr() == second.data_ptr()
    del run
    model.run(2 * x.to(device))
    assert_allclose(first.cpu(), hooked(net, x)["features"], atol=1e-5)


def test_work_that_is_queued_on_another_stream_is_waited_for(device, net, x):
    if device == "cpu":
        pytest.skip("no GPU: it is the CPU's turn")
    model, wanted = convscope.load(net, x, device=device), hooked(net, x)["linear"]
    source = x.cuda()
    model.run(0 * source)
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            late = torch.zeros_like(source)
            torch.cuda._sleep(10**8)
            output = torch.from_dlpack(model.run(late.copy_(source)).dlpack("linear"))
            torch.cuda._sleep(10**8)
            kept = output.clone()
            del output
        model.run(0 * x)
        torch.cuda.synchronize()
        assert_allclose(kept.cpu(), wanted, atol=1e-5)
    assert_allclose(convscope.load(model, device="cpu").run(source).output, wanted, atol=1e-5)


class Scored(torch.utils.data.Dataset):
    def __init__(self, model, x):
        self.model, self.x = model, x

    def __len__(self):
        return len(self.x)

    def __getitem__(self, index):
        return self.model.run(self.x[index]).output[0].copy()


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loaders_workers_can_use_a_model(net, x, start, monkeypatch):
    # A worker sends its batch through a socket there, whose path may have 107 bytes at most.
    monkeypatch.delenv("TMPDIR")
    model = convscope.load(net, x)
    model.run(x)
    [scores] = torch.utils.data.DataLoader(
        Scored(model, x), 3, num_workers=1, multiprocessing_context=start, timeout=100
    )
    assert_allclose(scores, hooked(net, x)["linear"], atol=1e-5)


@pytest.mark.parametrize("order", ["torch, convscope", "convscope, torch"])
def test_pytorch_may_be_imported_before_or_after(run_script, device, order):
    printed = run_script(f"""
import {order}
torch.set_num_threads(3)
x = torch.ones(1, 3, 224, 224, device="{device}")
run = convscope.load("zfnet", device="{device}").run(x)
print(torch.get_num_threads(), int((x @ x).max()), round(float(run.output.sum()), 3))
""")
    assert printed == "3 224 1.0"


def test_gradcam_is_captums(device, net, x):
    from captum.attr import LayerGradCam

    wanted = LayerGradCam(net.eval(), net.conv2d).attribute(x[:1], 2, relu_attributions=True)
    found = convscope.load(net, x, device=device).explain(
        x[:1].to(device), target=2, layer="conv2d"
    )
    assert wanted.max() > 0
    assert_allclose(found.map, wanted[0, 0].detach(), atol=1e-6)


def test_a_training_loop_is_shown_with_one_export(net, x, monkeypatch):
    exports = []
    real = _exporters._by_torch_export
    monkeypatch.setattr(
        _exporters, "_by_torch_export", lambda *parts: exports.append(1) or real(*parts)
    )
    optimiser = torch.optim.SGD(net.parameters(), 0.1)
    for target in (1, 4, 2):
        for _ in range(30):
            optimiser.zero_grad()
            nn.functional.cross_entropy(net(x), torch.full((3,), target)).backward()
            optimiser.step()
        window = convscope.show(net, x[:1], host="notebook")
        assert window._state()["top"] == target
    assert len(exports) == 1 and net.training

    # Neither the weights nor the structure tell of this change.
    net.linear.register_forward_hook(lambda _, __, output: -output)
    assert (
        convscope.show(net, x[:1], host="notebook")._state()["top"]
        == hooked(net, x[:1])["linear"].argmax()
    )
    window._process.end()


def test_an_export_holds_none_of_the_users_source(net, x):
    assert b"test_modules" not in convscope.load(net, x).to_onnx()


def test_a_comparison_names_the_module_that_changed(net, x):
    other = copy.deepcopy(net)
    other.first.weight.data[0] *= -1
    assert convscope.compare(net, other, x).first_departure == "first"


@pytest.mark.parametrize("dynamo", [True, False])
def test_assert_matches_names_the_first_layer_that_departs(device, net, x, tmp_path, dynamo):
    file = tmp_path / "model.onnx"
    torch.onnx.export(net.eval(), (x[:1],), file, dynamo=dynamo)
    convscope.testing.assert_matches(net.to(device), file, x, device=device)
    convscope.testing.assert_matches(net, onnx.load(file), x, layers=["features"], device=device)
    for name in ("linear", "first", "conv2d"):
        net.get_submodule(name).weight.data[0] *= 1.01
        with pytest.raises(AssertionError, match=f"first at {name}:"):
            convscope.testing.assert_matches(net, file, x, device=device)


def test_a_reference_holds_pytorchs_values_and_replaces_only_its_like(net, x, tmp_path):
    file = tmp_path / "reference.npz"
    np.savez(file, mine=[1])
    with pytest.raises(convscope.InputError, match="force=True"):
        convscope.testing.save_reference(net, x, file)
    assert list(np.load(file)) == ["mine"]
    convscope.testing.save_reference(net, x, file, force=True)
    convscope.testing.save_reference(net, x, file, layers=["features"])
    stored, wanted = np.load(file), hooked(net, x) | {"input": x}
    assert list(stored) == ["input", "features", "linear"]
    for name in stored:
        assert_allclose(stored[name], wanted[name], atol=1e-5)


def test_a_module_with_several_inputs_takes_a_dict():
    class Pair(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = nn.Conv2d(3, 2, 3)

        def forward(self, template, search):
            return self.conv(search) * self.conv(template).mean()

    net = Pair()
    first, second = (
        {"search": torch.randn(1, 3, 9, 9), "template": torch.randn(1, 3, 5, 5)} for _ in range(2)
    )
    model = convscope.load(net, first)
    assert_allclose(model.run(second).output, net(**second).detach(), atol=1e-5)
    assert_allclose(model.run(first["search"]).output, net(**first).detach(), atol=1e-5)


def test_torchvisions_detector_and_segmenter_give_their_own_results():
    from torchvision import models

    torch.manual_seed(0)
    x = torch.rand(1, 3, 96, 96)
    options = {"weights_backbone": None, "num_classes": 4}
    sizes = {"min_size": 96, "max_size": 96, "score_thresh": 0.1, "detections_per_img": 5}
    detector = models.detection.fcos_resnet50_fpn(**options, **sizes).eval()
    [wanted] = detector(x)
    boxes = convscope.load(detector, x).run(x).boxes(confidence=0)
    assert [box.index for box in boxes] == wanted["labels"].tolist()
    assert_allclose([box.box for box in boxes], wanted["boxes"].detach(), atol=1e-2)

    segmenter = models.segmentation.lraspp_mobilenet_v3_large(**options).eval()
    mask = convscope.load(segmenter, x).run(x).mask()
    assert (mask.classes == segmenter(x)["out"][0].argmax(0).numpy()).mean() > 0.999
