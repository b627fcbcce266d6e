"""Look inside convolutional networks.

model = convscope.load(net, example)   # a torch.nn.Module; or an ONNX model alone
run = model.run("photo.jpg")           # every layer: run["layer2"], run.top(5)
model.explain("photo.jpg", "gradcam")
convscope.show(net, "photo.jpg")       # the window, on the desktop or in the notebook
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _openmp
from ._errors import Error, InputError, LayerError, MachineError

# These need NumPy, which takes three times as long to import as the rest, so each is imported when
# it is first named.
_ON_DEMAND = {
    "_comparison": ("Comparison", "LayerPair", "compare"),
    "_explanation": ("Explanation", "methods"),
    "_figure": ("save_figure",),
    "_loading": ("Settings", "load"),
    "_model": ("Model",),
    "_run": ("Detection", "Mask", "Picture", "Prediction", "Run", "Segment"),
    "_window": ("Window", "show"),
}

if TYPE_CHECKING:
    from . import testing
    from ._comparison import Comparison, LayerPair, compare
    from ._explanation import Explanation, methods
    from ._figure import save_figure
    from ._loading import Settings, load
    from ._model import Model
    from ._run import Detection, Mask, Picture, Prediction, Run, Segment
    from ._window import Window, show
else:

    def __getattr__(name: str) -> object:
        if name == "testing":
            return import_module(".testing", __name__)
        for module, names in _ON_DEMAND.items():
            if name in names:
                return globals().setdefault(
                    name, getattr(import_module(f".{module}", __name__), name)
                )
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__: str = _openmp.native.version

__all__ = [
    "Comparison",
    "Detection",
    "Error",
    "Explanation",
    "InputError",
    "LayerError",
    "LayerPair",
    "MachineError",
    "Mask",
    "Model",
    "Picture",
    "Prediction",
    "Run",
    "Segment",
    "Settings",
    "Window",
    "compare",
    "load",
    "methods",
    "save_figure",
    "show",
    "testing",
]
