#include <ranges>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/compare/model_pair.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/card/library_config.hpp"
#include "engine/model/held_inputs.hpp"
#include "engine/model/input.hpp"
#include "engine/model/saving.hpp"
#include "engine/verify/reference.hpp"
#include "python/bindings/bindings.hpp"

namespace convscope::python {
namespace {

using Held = std::map<std::string, Tensor>;

/// `card` holds the keyword arguments, in the card's format.
RunOptions options_from(const std::string& card, const std::optional<Path>& card_file,
                        const std::string& device, const std::string& precision, bool is_partial) {
    const std::map<std::string, DeviceChoice> devices{{"auto", DeviceChoice::Auto},
                                                      {"cpu", DeviceChoice::Cpu},
                                                      {"cuda", DeviceChoice::Cuda},
                                                      {"cuda:0", DeviceChoice::Cuda}};
    if (!devices.contains(device))
        throw InputError(fmt::format(
            "device is 'auto', 'cpu' or 'cuda', and not '{}'; CUDA_VISIBLE_DEVICES chooses the GPU",
            device));
    if (precision != "fp32" && precision != "fp16")
        throw InputError(fmt::format("precision is 'fp32' or 'fp16', and not '{}'", precision));
    ModelSettings given = parse_card(card, std::filesystem::current_path());
    given.labels_are_stored = false;
    return {.device = devices.at(device),
            .settings = card_file ? given.over(read_card(*card_file)) : given,
            .is_partial = is_partial,
            .precision = precision == "fp16" ? Precision::Half : Precision::Full};
}

/// The file may be replaced or deleted, and the model must still pickle.
OnnxFile whole(const OnnxFile& source) {
    return source.self_contained(kLargestFileBytes / 2).value_or(source);
}

std::shared_ptr<Session> load_from(const std::function<OnnxFile()>& read, const std::string& name,
                                   const RunOptions& options, const std::optional<Shape>& shape,
                                   const Session* beside, const Held& held = {}) {
    return without_gil([&] {
        const OnnxFile source = whole(read());
        const ImportOptions import{
            .held = held, .input_shape = shape, .is_partial = options.is_partial};
        Model model = beside ? load_other_model(source, name, beside->model(),
                                                beside->options().settings, import)
                             : load_model(source, name, options.settings, import);
        return std::make_shared<Session>(source, std::move(model), options);
    });
}

Held held_by(const Model& model) {
    Held held;
    for (const HeldInput& input : model.held) {
        if (!input.is_missing) held[input.name] = *input.values;
    }
    return held;
}

/// The session itself, if it holds those values already.
std::shared_ptr<Session> holding(const std::shared_ptr<Session>& session,
                                 const std::map<std::string, const Input*>& inputs) {
    const Model& model = session->model();
    Held held = held_by(model);
    bool is_same = true;
    for (const HeldInput& input : model.held) {
        const auto given = inputs.find(input.name);
        if (given == inputs.end()) continue;
        Tensor values = without_gil([&] { return given->second->held_by(model, input); });
        is_same &= !input.is_missing && values.shape == input.values->shape &&
                   values.values == input.values->values;
        held[input.name] = std::move(values);
    }
    if (is_same) return session;
    const auto shape = model.has_open_size ? std::optional(model.input().shape) : std::nullopt;
    return load_from([&] { return session->source(); }, model.name, session->options(), shape,
                     nullptr, held);
}

nb::dict held_arrays(const Session& session) {
    nb::dict arrays;
    for (auto& [name, values] : held_by(session.model()))
        arrays[to_text(name)] = to_numpy(std::move(values));
    return arrays;
}

nb::bytes onnx_of(const Session& session) {
    const std::string bytes = without_gil([&] {
        const std::optional<OnnxFile> source = session.source().self_contained(0);
        if (!source) throw FileError(session.model().file, "its external data is over 1 GiB");
        return source->bytes_with({}, card_text(portable_settings(session.model()), "."), true);
    });
    return nb::bytes(bytes.data(), bytes.size());
}

template <class Texts>
nb::list list_of(const Texts& texts) {
    nb::list list;
    for (const std::string& text : texts) list.append(to_text(text));
    return list;
}

nb::list names_in(const Session& session) {
    const Graph& graph = *session.model().graph;
    nb::list names;
    for (const TensorId tensor : named_tensors(graph))
        names.append(to_text(graph.tensors[tensor].label()));
    return names;
}

std::optional<std::string> timm_card(const std::string& config,
                                     const std::optional<std::pair<int, int>>& size) {
    const auto parsed = parse_timm_config(
        config, size ? std::optional(PictureSize{size->first, size->second}) : std::nullopt);
    return parsed ? std::optional(card_text(parsed->settings, ".")) : std::nullopt;
}

}  // namespace

void bind_models(nb::module_& module) {
    using Self = const Session&;
    nb::class_<RunOptions>(module, "Options")
        .def(nb::new_(&options_from), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
    nb::class_<Session>(module, "Session")
        .def_static(
            "from_file",
            [](const Path& name, const RunOptions& options, const std::optional<Shape>& shape,
               const Session* beside) {
                return load_from([&] { return OnnxFile(locate_model(name)); }, name, options, shape,
                                 beside);
            },
            nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
        .def_static(
            "from_bytes",
            [](const nb::bytes& bytes, const std::string& name, const RunOptions& options,
               const std::optional<Shape>& shape, const Session* beside) {
                const std::string_view view(bytes.c_str(), bytes.size());
                return load_from([&] { return OnnxFile::in_memory(name, view); }, name, options,
                                 shape, beside);
            },
            nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
        .def("for_shape",
             [](Self self, const Shape& shape) {
                 RunOptions options = self.options();
                 options.settings.size.reset();
                 return load_from([&] { return self.source(); }, self.model().name, options, shape,
                                  nullptr, held_by(self.model()));
             })
        .def("holding", holding)
        .def("held", held_arrays)
        .def("to_onnx", onnx_of)
        .def("find",
             [](Self self, const std::string& name) { return self.model().find_layer(name); })
        .def("is_input_shape",
             [](Self self, const Shape& shape) { return is_input_shape(shape, self.model()); })
        .def("feed",
             [](Self self, const Input& input) {
                 return to_numpy(without_gil([&] {
                     return self.model().input().in_model_order(input.fed_to(self.model()));
                 }));
             })
        .def("device",
             [](Self self) { return device_key(without_gil([&] { return self.device(); })); })
        .def_prop_ro("name", [](Self self) { return to_text(self.model().name); })
        .def_prop_ro("title", [](Self self) { return to_text(self.model().card.title); })
        .def_prop_ro("names", names_in)
        .def_prop_ro("labels", [](Self self) { return list_of(self.model().card.labels.names); })
        .def_prop_ro("warnings",
                     [](Self self) {
                         // A run without the other inputs is refused, so no zeros stand in.
                         Model model = self.model();
                         model.held.clear();
                         return list_of(model.warnings());
                     })
        .def_prop_ro("input_name", [](Self self) { return to_text(self.model().input().name); })
        .def_prop_ro(
            "other_inputs",
            [](Self self) {
                return list_of(self.model().held | std::views::transform(&HeldInput::name));
            })
        .def_prop_ro("declared_outputs",
                     [](Self self) { return list_of(self.model().graph->declared_outputs); })
        .def_prop_ro("tail_names",
                     [](Self self) {
                         const auto& tail = self.model().graph->tail;
                         return tail ? list_of(tail->names) : nb::list();
                     })
        .def_prop_ro("ends_in_tail", [](Self self) { return self.model().ends_in_tail(); })
        .def_prop_ro(
            "task",
            [](Self self) {
                const Task task = self.model().task;
                return task == Task::Unknown
                           ? std::nullopt
                           : std::optional(std::string(kTaskNames[static_cast<int>(task)]));
            })
        .def_prop_ro("input_shape", [](Self self) { return self.model().input().shape; })
        .def_prop_ro("output", [](Self self) { return self.model().output(); })
        .def_prop_ro("outputs", [](Self self) { return self.model().graph->outputs; })
        .def_prop_ro("parameter_count", [](Self self) { return self.model().parameter_count(); })
        .def_prop_ro("has_open_size", [](Self self) { return self.model().has_open_size; })
        .def_prop_ro("takes_integers", [](Self self) { return self.model().graph->takes_integers; })
        .def_prop_ro("takes_bytes", [](Self self) { return self.model().graph->takes_bytes; })
        .def_prop_ro("preprocessing", [](Self self) {
            const Model& model = self.model();
            const bool is_stated = model.takes_images() && !model.unstated.values;
            return is_stated ? std::optional(describe(model.card.preprocessing)) : std::nullopt;
        });
    module.def("timm_card", timm_card, nb::arg(), nb::arg().none());
}

}  // namespace convscope::python
