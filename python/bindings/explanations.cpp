#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/explain/methods/registry.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/model/held_inputs.hpp"
#include "engine/model/input.hpp"
#include "engine/model/tasks/task_result.hpp"
#include "engine/render/figure.hpp"
#include "python/bindings/bindings.hpp"

namespace convscope::python {
namespace {

struct Explained {
    std::shared_ptr<Session> session;
    Tensor input;
    ExplainResult result;

    const Model& model() const { return session->model(); }
};

const MethodOption& option_named(const ExplainMethod& method, const std::string& name) {
    std::vector<std::string_view> known;
    for (const MethodOption& option : method.options) {
        if (option.name == name) return option;
        known.push_back(option.name);
    }
    throw InputError(fmt::format("{} has no option '{}'{}{}", method.name, name,
                                 known.empty() ? "" : "; it has ", fmt::join(known, ", ")));
}

/// A scan takes its photos by their paths, and a synthesis needs no input.
Tensor input_to_explain(const Model& model, const std::vector<const Input*>& inputs,
                        ExplainRequest& request) {
    const ExplainInput kind = request.method->input;
    if (kind == ExplainInput::Photos) {
        for (const Input* input : inputs) {
            if (!std::holds_alternative<Path>(input->content))
                throw InputError(fmt::format("{} scans files; give their paths, or a folder",
                                             request.method->name));
            request.photos.push_back(input->name());
        }
        return zeros_for(model);
    }
    if (kind == ExplainInput::Synthesised && model.unstated.values)
        require_preprocessing(model, first_sample_for(model), read_image(first_sample_for(model)));
    if (kind == ExplainInput::Synthesised && inputs.empty())
        return load_input(first_sample_for(model), with_stand_ins(model));
    if (inputs.size() != 1)
        throw InputError(fmt::format("{} explains one input, and there are {}",
                                     request.method->name, inputs.size()));
    return inputs[0]->fed_to(model);
}

Floats embedding_of_other(Session& session, Session::Workers& workers, DeviceKind device,
                          const Input& other) {
    const Model& model = session.model();
    if (model.task != Task::Embed)
        throw InputError(fmt::format("similar_to does not apply to {}, unless task='embed' says so",
                                     model.name));
    const TensorId tensor = embedding_tensor(model);
    Runner& runner = workers.runner(session, device, {.keep = std::vector{tensor}});
    return embedding_in(model, runner.run(other.fed_to(model).values)->read(tensor).values);
}

Explained explain(const std::shared_ptr<Session>& session, const std::vector<const Input*>& inputs,
                  const std::string& method, const std::optional<std::string>& layer,
                  std::optional<int> channel, std::optional<std::pair<int, int>> place,
                  const std::optional<std::string>& class_name,
                  const std::optional<std::string>& versus, std::optional<int> box,
                  const Input* similar_to,
                  const std::map<std::string, std::variant<int, std::string>>& options) {
    return with_workers(*session, [&](Session::Workers& workers, DeviceKind device) {
        const Model& model = session->model();
        ExplainRequest request{.method = find_method(method)};
        for (const auto& [name, value] : options) {
            const MethodOption& option = option_named(*request.method, name);
            const auto* text = std::get_if<std::string>(&value);
            request.options[name] = text ? option.value_named(*text) : std::get<int>(value);
        }
        aim(request, model, {layer, channel, place, class_name, versus});
        require_inputs(model);
        request.task.box = box;
        if (similar_to) {
            request.task.other_embedding =
                embedding_of_other(*session, workers, device, *similar_to);
            request.task.other_name = similar_to->name().filename();
        }
        check_request(model, request);
        Tensor input = input_to_explain(model, inputs, request);
        InterruptCheck check;
        ExplainResult result =
            run_to_end(start_job(workers.explainer(*session, device), request, input),
                       [&](double) { check(); });
        return Explained{session, std::move(input), std::move(result)};
    });
}

nb::dict arrays_in(const Explained& explained) {
    nb::dict arrays;
    for (auto& [name, tensor] : arrays_of(explained.result, explained.model().input()))
        arrays[name.c_str()] = to_numpy(std::move(tensor));
    return arrays;
}

Figure figure_of(const Explained& explained) {
    return without_gil(
        [&] { return render_figure(explained.model(), explained.input, explained.result); });
}

/// The summary, the captioned pictures, the legend and the warnings.
nb::tuple figure_parts(const Explained& explained) {
    Figure figure = figure_of(explained);
    nb::list pictures;
    for (Picture& picture : figure.pictures)
        pictures.append(
            nb::make_tuple(to_text(picture.caption), to_numpy(std::move(picture.image))));
    nb::list legend;
    for (const auto& [rgb, label] : figure.legend)
        legend.append(nb::make_tuple(fmt::format("#{:02x}{:02x}{:02x}", rgb[0], rgb[1], rgb[2]),
                                     to_text(label)));
    nb::list warnings;
    for (const std::string& warning : figure.warnings) warnings.append(to_text(warning));
    return nb::make_tuple(to_text(figure.summary), pictures, legend, warnings);
}

}  // namespace

void bind_explanations(nb::module_& module) {
    using Self = const Explained&;
    nb::class_<Explained>(module, "Explained")
        .def("arrays", arrays_in)
        .def("figure", figure_parts)
        .def("picture", [](Self self) { return to_numpy(as_one_picture(figure_of(self))); })
        .def_prop_ro(
            "layer",
            [](Self self) {
                return to_text(self.model().graph->tensors[self.result.unit.tensor].label());
            })
        .def_prop_ro("channel",
                     [](Self self) {
                         return std::holds_alternative<Heatmap>(self.result.kind)
                                    ? std::nullopt
                                    : std::optional(self.result.unit.channel);
                     })
        .def_prop_ro("target", [](Self self) { return self.result.class_index; });
    module.def("explain", explain, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
               nb::arg().none(), nb::arg().none(), nb::arg());
    module.def("methods", [] {
        nb::dict summaries;
        for (const ExplainMethod& method : explain_methods())
            summaries[to_text(method.name)] = to_text(method.summary);
        return summaries;
    });
}

}  // namespace convscope::python
