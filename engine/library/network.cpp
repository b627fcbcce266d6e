#include <algorithm>

#include <convscope/convscope.hpp>
#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/methods/registry.hpp"
#include "engine/model/held_inputs.hpp"
#include "engine/model/input.hpp"
#include "engine/model/predictions.hpp"
#include "engine/runtime/device/devices.hpp"
#include "engine/runtime/device/guest.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope {
namespace {

/// Translates errors, since the engine's own exception types are not in the public header.
template <class Work>
auto with_public_errors(Work work) try {
    const GuestScope guest;
    return work();
} catch (const std::exception& error) {
    throw Error(error_line(error));
}

DeviceKind device_for(Processor processor) {
    if (processor == Processor::Auto) return choose_device(DeviceChoice::Auto);
    return choose_device(processor == Processor::Cpu ? DeviceChoice::Cpu : DeviceChoice::Cuda);
}

Runner runner_for(const Model& model, Processor processor) {
    require_inputs(model);
    const DeviceKind device = device_for(processor);
    const GuestScope guest;  // Only now is it known whether there is a GPU to switch to.
    return Runner(make_plan(model.graph, device));
}

}  // namespace

struct Network::State {
    Model model;
    Runner runner;
    std::shared_ptr<const Snapshot> last;

    std::optional<ExplainContext> explainer;

    State(Model loaded, Processor processor)
        : model(std::move(loaded)), runner(runner_for(model, processor)) {}

    const Snapshot& last_run() const {
        if (!last) throw InputError("the network has not run yet");
        return *last;
    }
    Tensor read(TensorId tensor) const {
        return model.graph->tensors[tensor].in_model_order(last_run().read(tensor));
    }
};

Network::Network(const std::string& model, Processor processor)
    : state_(with_public_errors(
          [&] { return std::make_unique<State>(load_model(model), processor); })) {}

Network::Network(const void* bytes, std::size_t size, Processor processor)
    : state_(with_public_errors([&] {
          const OnnxFile source =
              OnnxFile::in_memory("model", {static_cast<const char*>(bytes), size});
          return std::make_unique<State>(load_model(source, "model"), processor);
      })) {}

Network::Network(Network&&) noexcept = default;
Network& Network::operator=(Network&&) noexcept = default;
Network::~Network() = default;

std::vector<std::string> Network::tensor_names() const {
    std::vector<std::string> names;
    for (const TensorDesc& tensor : state_->model.graph->tensors) {
        if (!tensor.is_internal) names.push_back(tensor.name);
    }
    return names;
}

void Network::run(const std::filesystem::path& input) {
    state_->last = with_public_errors(
        [&] { return state_->runner.run(load_input(input, state_->model).values); });
}

void Network::run(const Array& input) {
    state_->last = with_public_errors([&] {
        const TensorDesc& wanted = state_->model.input();
        if (input.shape != wanted.shape || std::ssize(input.values) != wanted.count()) {
            throw InputError(fmt::format("the array is {} with {} values, and {} takes {}",
                                         format_shape(input.shape), input.values.size(),
                                         state_->model.name, format_shape(wanted.shape)));
        }
        const Tensor given{input.shape, {input.values.begin(), input.values.end()}};
        return state_->runner.run(wanted.in_stored_order(given).values);
    });
}

Array Network::tensor(const std::string& name) const {
    return with_public_errors([&] {
        const std::optional<TensorId> found = state_->model.graph->find(name);
        if (!found)
            throw InputError(fmt::format("{} has no tensor '{}'", state_->model.name, name));
        const Tensor read = state_->read(*found);
        return Array{read.shape, {read.values.begin(), read.values.end()}};
    });
}

Array Network::explain(const std::string& method, std::optional<int> class_index) {
    return with_public_errors([&] {
        const ExplainRequest request{.method = find_method(method), .class_index = class_index};
        if (request.method->input != ExplainInput::Given)
            throw InputError(method + " does not explain one input");
        const Tensor input = state_->last_run().read(Graph::kInput);
        if (!state_->explainer)
            state_->explainer.emplace(state_->model, state_->runner.plan().device);
        const ExplainResult result = run_to_end(start_job(*state_->explainer, request, input));
        const Tensor map = arrays_of(result, state_->model.input()).front().second;
        return Array{map.shape, {map.values.begin(), map.values.end()}};
    });
}

std::vector<Class> Network::top(int count) const {
    return with_public_errors([&] {
        const Model& model = state_->model;
        const Floats output = state_->read(model.output()).values;
        std::vector<Class> classes;
        if (!model.gives_classes() || count < 1) return classes;
        if (const auto fault = output_fault(output, model)) throw InputError(*fault);
        for (const auto& [index, probability] : top_predictions(output, model, count))
            classes.push_back({index, model.label(index), probability});
        return classes;
    });
}

}  // namespace convscope
