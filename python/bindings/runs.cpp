#include <algorithm>
#include <atomic>

#include <fmt/core.h>

#include "engine/arithmetic/columns.hpp"
#include "engine/base/errors.hpp"
#include "engine/model/held_inputs.hpp"
#include "engine/model/input.hpp"
#include "engine/model/predictions.hpp"
#include "engine/model/tasks/task_result.hpp"
#include "engine/render/feature_sheet.hpp"
#include "engine/verify/reference.hpp"
#include "python/bindings/pass.hpp"

namespace convscope::python {
namespace {

using Kept = std::optional<std::vector<TensorId>>;

/// A GPU's tensor has been given back by a library whose queued work may still read it.
std::atomic<bool> may_be_read = false;

/// `feed` gives the batch in the stored order, and may use the floats that it is given.
template <class Feed>
Pass run_batch(const std::shared_ptr<Session>& session, int items, Kept kept, Feed feed) {
    using Clock = std::chrono::steady_clock;
    const Model& model = session->model();
    require_inputs(model);
    if (kept) {
        std::ranges::copy(tensors_to_decode(model), std::back_inserter(*kept));
        kept->push_back(model.output());
        if (model.task == Task::Segment) kept->push_back(Graph::kInput);
    }
    return with_workers(*session, [&](Session::Workers& workers, DeviceKind device) {
        const Precision precision = session->options().precision;
        if (precision == Precision::Half && device != DeviceKind::Cuda)
            throw MachineError("precision='fp16' needs CUDA, as the CPU computes in fp32");
        Runner& runner = workers.runner(*session, device,
                                        {.batch = items, .keep = kept, .precision = precision});
        InterruptCheck check;
        Floats spare;
        const std::span<const float> input = feed(device, spare, check);
        if (device == DeviceKind::Cuda && may_be_read.exchange(false)) wait_for_all_streams();
        const Clock::time_point start = Clock::now();
        Pass pass{session, runner.run_watched(input, std::ref(check))};
        pass.call_microseconds =
            std::chrono::duration<double, std::micro>(Clock::now() - start).count();
        return pass;
    });
}

Pass run_array(const std::shared_ptr<Session>& session, const FloatArray& array, int items,
               Kept kept) {
    return run_batch(
        session, items, std::move(kept), [&](DeviceKind device, Floats& spare, InterruptCheck&) {
            const TensorDesc& input = session->model().input();
            if (input.is_channels_last || (is_on_gpu(array) && device != DeviceKind::Cuda)) {
                spare = input
                            .in_stored_order(
                                {stacked_shape(input.shape, items), copy_to_host(array).values})
                            .values;
                return std::span<const float>(spare);
            }
            if (is_on_gpu(array)) wait_for_default_stream();
            return std::span(array.data(), array.size());
        });
}

Pass run_inputs(const std::shared_ptr<Session>& session, const std::vector<const Input*>& inputs,
                Kept kept) {
    const auto count = static_cast<int>(inputs.size());
    std::vector<std::optional<PictureSize>> pictures(inputs.size());
    Pass pass = run_batch(
        session, count, std::move(kept), [&](DeviceKind, Floats& batch, InterruptCheck& check) {
            constexpr int kAtOnce = 64;
            const Model& model = session->model();
            const auto fed = [&](int item) {
                if (!model.detector && model.task != Task::Segment)
                    return inputs[item]->fed_to(model);
                auto [tensor, picture] = inputs[item]->framed_for(model);
                pictures[item] = picture;
                return std::move(tensor);
            };
            // One picture is resized on all threads.
            if (count == 1) batch = fed(0).values;
            for (int first = 0; count > 1 && first < count; first += kAtOnce) {
                const int some = std::min(kAtOnce, count - first);
                Floats part(some * model.input().count());
                const auto load = [&](int item) { return fed(first + item); };
                for (const std::exception_ptr& error : load_in_parallel(some, load, part)) {
                    if (error) std::rethrow_exception(error);
                }
                batch.insert(batch.end(), part.begin(), part.end());
                check();
            }
            return std::span<const float>(batch);
        });
    pass.pictures = std::move(pictures);
    return pass;
}

/// The tensor where it lies in the arena, in the model's own shape. NHWC is NCHW with other
/// strides.
template <class Array>
nb::object view_of(const Pass& pass, TensorId tensor) {
    using Lease = std::shared_ptr<const Snapshot>;
    const TensorDesc& info = pass.kept(tensor);
    Shape shape = pass.plan().shape(tensor);
    Shape strides = strides_of(shape);
    if (info.is_channels_last) {
        for (Shape* axes : {&shape, &strides})
            std::rotate(axes->end() - 3, axes->end() - 2, axes->end());
    }
    const nb::capsule owner(new Lease(pass.snapshot), [](void* memory) noexcept {
        const std::unique_ptr<Lease> lease(static_cast<Lease*>(memory));
        if ((*lease)->plan().device == DeviceKind::Cuda) may_be_read = true;
    });
    const std::vector<std::size_t> sizes(shape.begin(), shape.end());
    // NOLINTNEXTLINE(*-const-cast): DLPack has a flag for that, and not every consumer takes it.
    auto* values =
        const_cast<float*>(pass.snapshot->execution().data()) + pass.plan().offsets[tensor];
    const int device =
        pass.plan().device == DeviceKind::Cuda ? nb::device::cuda::value : nb::device::cpu::value;
    return Array(values, sizes.size(), sizes.data(), owner, strides.data(), nb::dtype<float>(),
                 device)
        .cast();
}

bool can_be_viewed(const Pass& pass, const TensorDesc& info) {
    return !info.is_channels_last ||
           (!info.unflattened && (info.shape.size() == 4 || pass.plan().batch == 1));
}

nb::object copy_of(const Pass& pass, TensorId tensor) {
    const TensorDesc& info = pass.kept(tensor);
    return to_numpy(without_gil([&] { return info.in_model_order(pass.snapshot->read(tensor)); }));
}

nb::object array_of(const Pass& pass, TensorId tensor) {
    // A view keeps the whole arena, so a loop that collects one small layer gets copies.
    constexpr std::int64_t kSmall = 1 << 18;
    const TensorDesc& info = pass.kept(tensor);
    const bool is_small_part =
        pass.plan().count(tensor) < kSmall && pass.plan().arena_floats > kSmall;
    if (pass.plan().device != DeviceKind::Cuda && can_be_viewed(pass, info) && !is_small_part)
        return view_of<nb::ndarray<nb::numpy, const float>>(pass, tensor);
    return copy_of(pass, tensor);
}

nb::object dlpack_of(const Pass& pass, TensorId tensor) {
    const TensorDesc& info = pass.kept(tensor);
    if (can_be_viewed(pass, info)) return view_of<nb::ndarray<nb::array_api, float>>(pass, tensor);
    return copy_of(pass, tensor);
}

nb::list top_of(const Pass& pass, int count, int item) {
    const Model& model = pass.model();
    if (!model.gives_classes()) {
        throw InputError(fmt::format("{} gives {}, which is not a score for each class", model.name,
                                     format_shape(model.graph->tensors[model.output()].shape)));
    }
    const Floats output = pass.values_of(model.output(), item);
    if (const auto fault = output_fault(output, model)) throw InputError(*fault);
    nb::list top;
    for (const Prediction& each : top_predictions(output, model, std::max(count, 0))) {
        top.append(nb::make_tuple(each.index, to_text(model.label(each.index)), each.probability,
                                  format_confidence(each, model.card.output)));
    }
    return top;
}

nb::object sheet_of(const Pass& pass, TensorId tensor, int item, int columns, int most) {
    return to_numpy(without_gil([&] {
        const TensorDesc& info = pass.kept(tensor);
        Floats values = pass.values_of(tensor, item);
        if (tensor == Graph::kInput && pass.model().takes_images())
            return picture_of({info.stored_shape(), std::move(values)}, pass.model());
        return feature_sheet(values, info, std::max(columns, 1), std::max(most, 1));
    }));
}

/// The names of the tensors that stand for the network.
nb::list outline_of(const Pass& pass, int most) {
    const Graph& graph = *pass.model().graph;
    nb::list names;
    for (const Column& column : columns_of(graph, pass.model().output(), Graph::kInput, most))
        names.append(to_text(graph.tensors[column.tensor].label()));
    return names;
}

}  // namespace

void bind_runs(nb::module_& module) {
    nb::class_<Pass> passes(module, "Pass");
    bind_results(passes);
    passes.def("array", array_of)
        .def("dlpack", dlpack_of)
        .def("top", top_of)
        .def("sheet", sheet_of)
        .def("outline", outline_of)
        .def("shape",
             [](const Pass& pass, TensorId tensor) {
                 return stacked_shape(pass.kept(tensor).shape, pass.plan().batch);
             })
        .def_prop_ro("items", [](const Pass& pass) { return pass.plan().batch; })
        .def_prop_ro("microseconds",
                     [](const Pass& pass) { return pass.snapshot->timings().total; })
        .def_ro("call_microseconds", &Pass::call_microseconds);
    module.def("run_array", run_array, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
    module.def("run_inputs", run_inputs, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace convscope::python
