"""Clicks through the embedded window in JupyterLab, in Chromium.

It needs the package installed in this Python, and `chromium` on the path. JupyterLab listens on the
loopback address, behind a token, for as long as this runs.
"""

import argparse
import contextlib
import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from playwright.sync_api import Page, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
VIEW = "img.renderview-view"
# The window's own account of itself goes through a file, so that the page is only ever looked at.
REPORTER = """
import json, os, threading, time
def report():
    while True:
        if os.path.exists("ask"):
            state = convscope._window._latest[True]._state()
            del state["pixels"]
            with open("state.json", "w") as file:
                json.dump(state, file)
            os.remove("ask")
        time.sleep(0.05)
threading.Thread(target=report, daemon=True).start()
"""


@contextlib.contextmanager
def jupyterlab(folder: Path) -> Iterator[str]:
    """Yields its address, with NOTEBOOK in place of a notebook's name."""
    token = secrets.token_hex()
    own = {
        name: str(folder / ".own")
        for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "XDG_CONFIG_HOME")
    }
    # JupyterLab would ask about news, on top of the window.
    settings = folder / ".own/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key} | own
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *("--expose-app-in-browser", "--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(
        command, cwd=folder, env=environment | {"JUPYTER_TOKEN": token}, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not (found := list(folder.glob(".own/jpserver-*-open.html"))):
                if server.poll() is not None:
                    sys.exit("JupyterLab did not start")
                time.sleep(0.2)
            url = json.loads(Path(str(found[0]).replace("-open.html", ".json")).read_text())["url"]
            yield f"{url}lab/tree/NOTEBOOK?token={token}&reset"
        finally:
            server.terminate()


class Lab:
    def __init__(self, page: Page, folder: Path, pictures: Path | None) -> None:
        self.page, self.folder, self.pictures = page, folder, pictures
        self.frames = 0
        page.on("websocket", lambda socket: socket.on("framereceived", self.count))

    def count(self, payload: bytes | str) -> None:
        self.frames += isinstance(payload, bytes) and b"framebufferdata" in payload

    def open(self, url: str, name: str) -> None:
        """Runs all cells of that example, with the reporter after the first."""
        notebook = nbformat.read(ROOT / "examples/notebooks" / name, 4)
        notebook.cells.insert(
            2, nbformat.v4.new_code_cell(REPORTER, metadata={"jupyter": {"source_hidden": True}})
        )
        nbformat.write(notebook, self.folder / name)
        self.page.goto(url.replace("NOTEBOOK", name))
        self.page.wait_for_selector("text=/Python 3.*Idle/")
        self.command("application:toggle-left-area")
        self.command("notebook:run-all-cells")

    def command(self, name: str) -> None:
        self.page.evaluate("name => { window.jupyterapp.commands.execute(name) }", name)

    def until(self, what: str, condition: Callable[[], object]) -> None:
        end = time.monotonic() + 120
        while not condition():
            if time.monotonic() > end:
                self.photograph("failure")
                sys.exit(f"FAILED: {what}")
            self.page.wait_for_timeout(200)
        print("ok:", what, flush=True)

    def state(self) -> dict[str, Any]:
        (self.folder / "ask").touch()
        end = time.monotonic() + 120
        while (self.folder / "ask").exists() and time.monotonic() < end:
            self.page.wait_for_timeout(50)
        return dict(json.loads((self.folder / "state.json").read_text()))

    def place_of(self, control: str) -> tuple[float, float]:
        self.page.locator(VIEW).scroll_into_view_if_needed()
        state, box = self.state(), self.page.locator(VIEW).bounding_box()
        assert box
        left, top, width, height = state["controls"][control]
        scale = box["width"] / state["width"]
        return box["x"] + scale * (left + width / 2), box["y"] + scale * (top + height / 2)

    def click(self, control: str) -> None:
        self.page.mouse.click(*self.place_of(control))

    def on_screen(self) -> NDArray[np.int16]:
        return np.asarray(Image.open(io.BytesIO(self.page.locator(VIEW).screenshot())), np.int16)

    def is_quiet(self) -> bool:
        before = self.frames
        self.page.wait_for_timeout(3000)
        return self.frames == before > 0

    def photograph(self, name: str) -> None:
        if self.pictures:
            self.page.screenshot(path=self.pictures / f"{name}.png")


def click_through(lab: Lab) -> None:
    page = lab.page
    page.wait_for_selector(VIEW)
    page.locator(VIEW).scroll_into_view_if_needed()
    lab.until("frames arrive, and then stop", lab.is_quiet)
    kind = "async view => (await (await fetch(view.src)).blob()).type"
    lab.until("the still frame is a PNG", lambda: page.locator(VIEW).evaluate(kind) == "image/png")
    first = lab.on_screen()
    lab.click("layer.6")
    lab.until("a click chooses a layer", lambda: lab.state()["layer"] == "relu2")
    lab.until("the page shows it", lambda: np.abs(lab.on_screen() - first).mean() > 3)
    page.keyboard.press("ArrowRight")
    lab.until("an arrow key goes to the next", lambda: lab.state()["layer"] == "pool2")
    page.keyboard.type("/relu55")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    lab.until("the search box takes typing", lambda: lab.state()["layer"] == "relu5")

    side = lab.state()["controls"]["grid.first"][2]
    page.mouse.move(*lab.place_of("grid.first"))
    page.mouse.wheel(0, -300)
    lab.until("the wheel zooms", lambda: lab.state()["controls"]["grid.first"][2] > 1.2 * side)
    x, y = lab.place_of("border.left")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y, steps=6)
    page.mouse.up()
    lab.until("a border can be dragged", lambda: lab.place_of("border.left")[0] > x + 40)
    lab.click("class.0")
    lab.until("a prediction is explained", lambda: lab.state()["view"] == "explain")
    lab.until("nothing is sent while nothing changes", lab.is_quiet)
    lab.photograph("explain")

    width = lab.state()["width"]
    page.set_viewport_size({"width": 1200, "height": 950})
    lab.until("it follows the cell's width", lambda: lab.state()["width"] < width - 200)
    lab.click("heading.network")
    lab.until("clicks still land", lambda: lab.state()["view"] in ("connections", "graph"))
    lab.until("it comes to rest", lab.is_quiet)
    lab.photograph("narrow")
    page.set_viewport_size({"width": 1500, "height": 950})
    for index, output in enumerate(page.locator(".jp-OutputArea-output .mathjax_ignore").all()):
        output.scroll_into_view_if_needed()
        lab.photograph(f"output-{index}")


def watch_training(lab: Lab) -> None:
    lab.page.wait_for_selector(VIEW)
    lab.page.locator(VIEW).scroll_into_view_if_needed()
    start = lab.frames
    is_busy = lab.page.locator("text=/Python 3.*Busy/").is_visible
    lab.until("frames arrive while the loop runs", lambda: lab.frames > start + 3 and is_busy())
    lab.click("layer.1")
    lab.until("the loop ends", lambda: lab.page.get_by_text("[5]:").count() > 0 and lab.is_quiet())
    lab.until("the window stays where the user went", lambda: lab.state()["layer"] == "conv1")
    lab.until(
        "there is one window, and no error",
        lambda: (
            lab.page.locator(VIEW).count() == 1
            and lab.page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        ),
    )
    lab.photograph("training")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=Path, help="a folder for screenshots")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for notebook, steps in (
            ("first_look.ipynb", click_through),
            ("watch_training.ipynb", watch_training),
        ):
            with (
                tempfile.TemporaryDirectory() as name,
                jupyterlab(Path(name)) as url,
                browser.new_context(viewport={"width": 1500, "height": 950}) as context,
            ):
                context.set_default_timeout(120_000)
                lab = Lab(context.new_page(), Path(name), options.pictures)
                lab.open(url, notebook)
                steps(lab)


if __name__ == "__main__":
    main()
