"""Loads the engine, with the OpenMP setting that the program gives itself.

libgomp reads its environment once, as it is loaded. A wheel has a copy of its own, under other
symbol names, so the setting reaches no other library. Any other build shares PyTorch's.
"""

import os
from pathlib import Path

_is_own = any(Path(__file__).parent.with_suffix(".libs").glob("libgomp*"))
_sets_spins = _is_own and not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys()
if _sets_spins:
    os.putenv("GOMP_SPINCOUNT", "20000")
try:
    from . import _native as native
finally:
    if _sets_spins:
        os.unsetenv("GOMP_SPINCOUNT")

__all__ = ["native"]
