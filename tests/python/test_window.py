import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import onnx
import pytest
from nbclient import NotebookClient

import convscope
from convscope import _window

EXAMPLES = Path(__file__).parents[2] / "examples/notebooks"
ONES = np.ones((1, 1, 4, 4))


def until(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.05)


def favouring(index):
    return np.eye(3)[[index] * 16]


class Browser:
    """Stands where jupyter_rfb's JavaScript does, with its messages."""

    def __init__(self, window):
        self.window = window
        self.frames = []
        self.ratio = 1
        window._screen.send = lambda message, buffers: self.frames.append(
            (message["mimetype"], buffers[0])
        )

    def send(self, kind, **fields):
        self.window._screen._rfb_handle_msg(None, {"type": kind, "modifiers": [], **fields}, [])

    def click(self, control):
        until(lambda: control in self.window._state()["controls"])
        left, top, width, height = self.window._state()["controls"][control]
        place = {
            "x": (left + width / 2) / self.ratio,
            "y": (top + height / 2) / self.ratio,
            "button": 1,
        }
        for kind in ("pointer_move", "pointer_down", "pointer_up"):
            self.send(kind, **place)
        self.send("pointer_move", x=1, y=1)

    def press(self, *keys, modifiers=()):
        for key in keys:
            self.send("key_down", key=key, modifiers=list(modifiers))
            self.send("key_up", key=key)

    def expect(self, **wanted):
        until(
            lambda: (
                wanted.items()
                <= {
                    key: value for key, value in self.window._state().items() if key in wanted
                }.items()
            )
        )


@pytest.fixture(autouse=True)
def close_windows(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    yield
    for window in _window._latest.values():
        window._process.end()


def test_new_weights_arrive_in_the_same_window_at_the_same_place(display, device, linear):
    window = convscope.show(linear(favouring(0)), ONES, layer="f", channel=5, device=device)
    assert window._state()["top"] == 0
    for index in (1, 2, 0, 2):
        assert convscope.show(linear(favouring(index)), ONES) is window
    state = window._state()
    assert (state["top"], state["layer"], state["channel"], state["device"]) == (2, "f", 5, device)
    window.close()
    assert window.wait(60)
    assert convscope.show(linear(favouring(1)), ONES, device=device)._state()["top"] == 1


def test_a_new_input_arrives_too(display, samples):
    window = convscope.show("lenet5", samples / "digits/3.png")
    assert window._state()["top"] == 3
    convscope.show(
        "lenet5",
        convscope.load("lenet5").preprocess(samples / "digits/8.png"),
        view="filters",
        layer="conv2",
    )
    state = window._state()
    assert (state["top"], state["view"], state["layer"]) == (8, "filters", "conv2")


def test_a_model_is_shown_with_its_other_inputs(linear):
    model = onnx.ModelProto()
    model.CopyFrom(linear(np.ones((16, 3))))
    last = model.graph.node[-1]
    model.graph.node.append(onnx.helper.make_node("Add", ["scores", "prior"], last.output))
    last.output[0] = "scores"
    model.graph.input.append(onnx.helper.make_tensor_value_info("prior", 1, [1, 3]))
    fed = model.graph.input[0].name
    for index in (2, 1):
        window = convscope.show(model, {fed: ONES, "prior": np.eye(3)[[index]]}, host="notebook")
        assert window._state()["top"] == index


def test_tensors_have_thumbnails(linear):
    x = np.zeros((2, 1, 4, 4))
    x[1, 0, :, 2:] = 5
    window = convscope.show(linear(favouring(0)), x, host="notebook", window_size=(1300, 800))
    Browser(window).expect(width=1300)
    state = window._state()
    left, top, width, height = map(int, state["controls"]["thumbnail.1"])
    row = state["pixels"][top + height // 2]
    assert row[left + width // 5].max() < 20 and row[left + 4 * width // 5].min() > 235


def test_a_window_that_cannot_open_says_why_and_leaves_nothing(tmp_path):
    with pytest.raises(convscope.MachineError, match="no display"):
        convscope.show("lenet5")
    with pytest.raises(convscope.InputError, match="no view mops"):
        convscope.show("lenet5", host="notebook", view="mops")
    assert not list((tmp_path / "temporary").iterdir())


def test_the_embedded_window_takes_clicks_keys_and_sizes(device, samples):
    browser = Browser(
        convscope.show("lenet5", samples / "digits/3.png", host="notebook", device=device)
    )
    browser.expect(top=3, interop=device == "cuda")
    browser.click("input.next")
    browser.expect(top=4)
    browser.press("/", *"conv22", "Backspace", "Enter")
    browser.expect(layer="conv2")
    browser.ratio = 2
    browser.send("resize", width=900, height=500, ratio=2)
    browser.expect(width=1800, height=1000)
    browser.click("input.previous")
    browser.expect(top=3)
    for width in (700, 3):
        browser.send("resize", width=width, height=width, ratio=1)
        browser.expect(width=width)


def test_a_still_frame_is_lossless_and_then_nothing_is_sent(samples):
    browser = Browser(convscope.show("lenet5", samples / "digits/3.png", host="notebook"))
    browser.click("input.next")
    browser.expect(top=4)

    def is_quiet():
        count = len(browser.frames)
        time.sleep(1.5)
        return len(browser.frames) == count > 0

    until(is_quiet)
    assert is_quiet()
    assert browser.frames[0][0] == "image/jpeg" and browser.frames[-1][0] == "image/png"


def test_a_saved_view_takes_along_what_python_handed_over(linear, tmp_path):
    window = convscope.show(linear(favouring(2)), ONES, host="notebook")
    browser = Browser(window)
    browser.press("S", modifiers=["Control", "Shift"])
    until(lambda: "field" in window._state()["controls"])
    browser.press("a", modifiers=["Control"])
    browser.press(*str(tmp_path / "kept.convview"), "Enter")
    until((tmp_path / "kept.convview").exists)
    window._process.end()
    assert not list((tmp_path / "temporary").iterdir())
    [view] = json.loads((tmp_path / "kept.convview").read_text())["views"]
    run = convscope.load(tmp_path / view["model"]).run(tmp_path / view["input"])
    assert run.output.tolist() == [[0, 0, 16]]


def test_an_embedded_window_ends_with_its_kernel(tmp_path):
    source = """
import convscope, time
convscope.show("lenet5", host="notebook")
print("open", flush=True)
time.sleep(100)
"""
    with subprocess.Popen(
        [sys.executable, "-c", source], stdout=subprocess.PIPE, text=True
    ) as kernel:
        next(line for line in kernel.stdout if line == "open\n")
        assert list((tmp_path / "temporary").iterdir())
        os.kill(kernel.pid, signal.SIGKILL)
    until(lambda: not list((tmp_path / "temporary").iterdir()))


def test_a_window_on_the_desktop_outlives_its_script(display, run_script, tmp_path):
    process = int(
        run_script("import convscope; print(convscope.show('lenet5')._process._child.pid)")
    )
    time.sleep(1)
    assert list((tmp_path / "temporary").iterdir())
    os.kill(process, signal.SIGTERM)
    until(lambda: not list((tmp_path / "temporary").iterdir()))


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(EXAMPLES / "first_look.ipynb", 4)
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    pages = [
        output["data"]["text/html"] for output in outputs if "text/html" in output.get("data", {})
    ]
    assert len(pages) == 4 and "espresso" in pages[0]
    assert "image/png" in outputs[-1]["data"]
