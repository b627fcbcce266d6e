// What the files of convscope._native share.
#pragma once

#include <chrono>
#include <variant>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "engine/image/codecs/raw_image.hpp"
#include "engine/runtime/device/guest.hpp"
#include "python/bindings/session.hpp"

namespace convscope::python {

namespace nb = nanobind;

/// On the host or on the GPU.
using FloatArray = nb::ndarray<const float, nb::c_contig>;

/// One input, before a model has said how it is fed.
struct Input {
    std::variant<Path, RawImage, Tensor> content;

    /// Its path, or a word for it.
    Path name() const;
    /// In the stored order.
    Tensor fed_to(const Model& model) const;
    /// The same with the size of its picture, which boxes and masks are drawn back to.
    std::pair<Tensor, std::optional<PictureSize>> framed_for(const Model& model) const;
    /// As the values of another input of the model, in the model's own order.
    Tensor held_by(const Model& model, const HeldInput& input) const;
};

/// Calls `work` as a guest, with the GIL released.
template <class Work>
auto without_gil(Work work) {
    const nb::gil_scoped_release released;
    const GuestScope guest;
    return work();
}

/// The same with the session's workers and device, which it has to itself.
template <class Work>
auto with_workers(Session& session, Work work) {
    Session::Workers& workers = session.workers();
    const nb::gil_scoped_release released;
    const DeviceKind device = session.device();
    const GuestScope guest;
    const std::scoped_lock lock(workers.mutex);
    return work(workers, device);
}

/// Throws Python's pending KeyboardInterrupt, in work that has released the GIL.
class InterruptCheck {
public:
    void operator()();

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point last_ = Clock::now();
};

Shape shape_of(const FloatArray& array);
bool is_on_gpu(const FloatArray& array);
/// It needs no GIL.
Tensor copy_to_host(const FloatArray& array);

/// These arrays own their values.
nb::object to_numpy(Tensor tensor);
nb::object to_numpy(Image image);
/// Bytes that are not UTF-8 are replaced.
nb::str to_text(std::string_view text);

void bind_inputs(nb::module_& module);
void bind_models(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_explanations(nb::module_& module);
void bind_checks(nb::module_& module);

}  // namespace convscope::python
