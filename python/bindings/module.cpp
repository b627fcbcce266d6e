#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/model/input.hpp"
#include "engine/onnx/builder/unsupported.hpp"
#include "kernels/cuda/runtime/error.hpp"
#include "python/bindings/bindings.hpp"

namespace convscope::python {
namespace {

void raise(const char* kind, const std::string& message) {
    const nb::object error =
        nb::module_::import_("convscope._errors").attr("from_engine")(kind, to_text(message));
    PyErr_SetObject(error.type().ptr(), error.ptr());
}

/// What is not caught here is left to nanobind, which makes MemoryError and RuntimeError.
void translate(const std::exception_ptr& thrown, void* /*payload*/) try {
    std::rethrow_exception(thrown);
} catch (const UnstatedPreprocessing& error) {
    std::vector<std::string_view> names;
    for (const Preset& preset : presets()) names.push_back(preset.name);
    const std::string choices = fmt::format("; the presets are {}", fmt::join(names, ", "));
    raise("input", error_line(error) + (error.details().model.unstated.values ? choices : ""));
} catch (const UnsupportedModel& error) {
    raise("input", error_line(error) +
                       (error.usable_layers() > 0 ? "; partial=True loads the layers before" : ""));
} catch (const InputError& error) {
    raise("input", error_line(error));
} catch (const kernels::cuda::CudaError& error) {
    raise("machine", error_line(error) + "; device='cpu' does without the GPU");
} catch (const MachineError& error) {
    raise("machine", error_line(error));
}

}  // namespace

void InterruptCheck::operator()() {
    // Taking the GIL from a busy thread costs 5 ms.
    constexpr std::chrono::milliseconds kInterval{100};
    if (Clock::now() - last_ < kInterval) return;
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    last_ = Clock::now();
}

}  // namespace convscope::python

NB_MODULE(_native, module) {
    using namespace convscope::python;
    // A notebook keeps its last outputs until the interpreter has gone.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(translate);
    module.attr("version") = CONVSCOPE_VERSION;
    bind_inputs(module);
    bind_models(module);
    bind_runs(module);
    bind_explanations(module);
    bind_checks(module);
}
