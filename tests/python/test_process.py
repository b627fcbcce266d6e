"""What the package does to the process that imports it. Each test has an interpreter of its own."""

import json
import subprocess
import sys


def test_it_imports_only_numpy_and_changes_no_setting(run_script):
    printed = run_script("""
import ctypes, locale, re, sys
import numpy

def state():
    environ = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
    count = next(i for i in range(10**6) if environ[i] is None)
    handlers = re.findall("Sig(?:Blk|Ign|Cgt).*", open("/proc/self/status").read())
    masks = [int(line.split()[1], 16) & 0x7FFFFFFF for line in handlers]  # Without glibc's own.
    keeps_denormals = numpy.float32(1e-40) * 1 > 0
    return sorted(environ[:count]), masks, locale.setlocale(locale.LC_ALL), keeps_denormals

before, modules = state(), set(sys.modules)
import convscope
convscope.load("lenet5").explain(numpy.ones((1, 1, 28, 28)), "gradient")
imported = {name.split(".")[0] for name in set(sys.modules) - modules}
print(state() == before, sorted(imported - sys.stdlib_module_names - {"numpy"}))
""")
    assert printed == "True ['convscope']"


def test_numpy_waits_for_the_first_name_that_needs_it(run_script):
    printed = run_script("""
import sys, convscope
before = "numpy" in sys.modules, set(convscope.__all__) <= set(dir(convscope))
from convscope import *
print(before, "numpy" in sys.modules, callable(testing.assert_matches), hasattr(convscope, "lod"))
""")
    assert printed == "(False, True) True True False"


def test_tensors_lie_at_high_addresses_where_matrix_products_are_quick(run_script):
    # glibc is told to take every block from the heap, which is low in Debian's Python.
    printed = run_script("""
import ctypes, numpy, convscope
M_MMAP_MAX = -4
ctypes.CDLL(None).mallopt(M_MMAP_MAX, 0)
run = convscope.load("zfnet", device="cpu").run(numpy.ones((1, 3, 224, 224)))
print(run["conv1"].ctypes.data > 1 << 40)
""")
    assert printed == "True"


def test_other_threads_run_meanwhile_and_ctrl_c_interrupts(run_script, device):
    # This occlusion has 50,000 passes. The signal can come only from a thread that has had the GIL.
    printed = run_script(f"""
import os, signal, threading, numpy, convscope
signal.signal(signal.SIGINT, signal.default_int_handler)
model = convscope.load("zfnet", device="{device}")
x = numpy.ones((1, 3, 224, 224))
before = model.run(x).output
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    model.explain(x, "occlusion", square=8, stride=1)
except KeyboardInterrupt:
    print((model.run(x).output == before).all())
""")
    assert printed == "True"


def test_a_forked_worker_can_use_a_model_that_has_run(run_script):
    printed = run_script("""
import multiprocessing, numpy, convscope
model = convscope.load("zfnet")
x = numpy.ones((1, 3, 224, 224))
def score(_):
    return model.run(x).output
before = score(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(numpy.allclose(pool.map_async(score, range(2)).get(100), before, atol=1e-5))
""")
    assert printed == "True"


def test_the_command_is_the_program(samples):
    command = [sys.executable, "-m", "convscope", "--model", "lenet5", "--predict", "--json"]
    found = json.loads(subprocess.check_output([*command, samples / "digits/3.png"]))
    assert found["top"][0]["label"] == "3"
    assert (
        subprocess.run([*command, "absent.png"], capture_output=True, check=False).returncode == 2
    )
