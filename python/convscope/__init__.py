"""Look inside convolutional networks.

model = convscope.load(net, example)   # a torch.nn.Module; or an ONNX model alone
run = model.run("photo.jpg")           # every layer: run["layer2"], run.top(5)
model.explain("photo.jpg", "gradcam")
convscope.show(net, "photo.jpg")       # the window, on the desktop or in the notebook
"""

from . import _openmp  # noqa: I001 - it must be the one that loads the engine

from . import testing
from ._comparison import Comparison, LayerPair, compare
from ._errors import Error, InputError, LayerError, MachineError
from ._explanation import Explanation, methods
from ._loading import Settings, load
from ._model import Model
from ._run import Picture, Prediction, Run
from ._window import Window, show

__version__: str = _openmp.native.version

__all__ = [
    "Comparison",
    "Error",
    "Explanation",
    "InputError",
    "LayerError",
    "LayerPair",
    "MachineError",
    "Model",
    "Picture",
    "Prediction",
    "Run",
    "Settings",
    "Window",
    "compare",
    "load",
    "methods",
    "show",
    "testing",
]
