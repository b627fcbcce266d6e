// Comparing and verifying. Each returns its report as JSON, as text, and as one line.
#include <algorithm>

#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/compare/report.hpp"
#include "engine/data/inputs.hpp"
#include "engine/model/input.hpp"
#include "engine/verify/report.hpp"
#include "python/bindings/bindings.hpp"

namespace convscope::python {
namespace {

using Json = nlohmann::ordered_json;
using Report = std::array<std::string, 3>;

Report report_from(const Json& json, std::string text, std::string summary) {
    return {json.dump(-1, ' ', false, Json::error_handler_t::replace), std::move(text),
            std::move(summary)};
}

nb::tuple to_tuple(const Report& report) {
    return nb::make_tuple(to_text(report[0]), to_text(report[1]), to_text(report[2]));
}

/// Paths are opened together, as on the command line, so that class folders and lists bring labels.
Dataset dataset_of(const std::vector<const Input*>& inputs, const Model& model, bool are_files) {
    std::vector<Path> names;
    names.reserve(inputs.size());
    for (const Input* input : inputs)
        names.push_back(are_files ? input->name() : Path(std::to_string(names.size())));
    return are_files ? open_inputs(names, model).dataset : Dataset{names};
}

nb::tuple compare_models(Session& session, const Session& other,
                         const std::vector<const Input*>& inputs, std::optional<double> min_snr,
                         const std::vector<std::string>& kept_in_float) {
    return to_tuple(with_workers(session, [&](Session::Workers&, DeviceKind device) {
        const Model& model = session.model();
        const bool are_files = std::ranges::all_of(inputs, [](const Input* input) {
            return std::holds_alternative<Path>(input->content);
        });
        const Dataset dataset = dataset_of(inputs, model, are_files);
        PairOptions options{{device, session.options().precision}};
        for (const std::string& layer : kept_in_float)
            options.kept_in_float.insert(model.find_layer(layer));
        const auto load = [&](int item, const Model& fed) {
            return are_files ? load_input(dataset.files[item], fed) : inputs[item]->fed_to(fed);
        };
        std::vector<std::string> causes;
        SetComparer comparer(model, other.model(), dataset, load, options,
                             [&](const std::string& cause) { causes.push_back(cause); });
        for (InterruptCheck check; comparer.advance();) check();

        const ModelDiff& diff = comparer.diff();
        const double least = min_snr.value_or(diff.pair->usual_min_snr());
        const CompareReport report{diff, dataset.files, device, least, diff.first_departure(least)};
        Json json = json_report(report);
        // Python knows tensors by their module paths.
        for (int i = 0; i < std::ssize(diff.pair->layers); ++i)
            json["tensors"][i].update(
                {{"name", diff.pair->ours(i).label()}, {"other", diff.pair->theirs(i).label()}});
        if (report.departure)
            json["first_departure"] = model.graph->tensors[report.departure->tensor].label();
        json["causes"] = causes;
        return report_from(json, text_report(report), summary_of(report));
    }));
}

nb::tuple verify_model(const Path& model, const Path& reference, const RunOptions& options,
                       std::optional<double> relative, std::optional<double> absolute) {
    return to_tuple(without_gil([&] {
        Verification check{{.model = model,
                            .reference = reference,
                            .device = choose_device(options.device),
                            .tolerance = {.relative = relative, .absolute = absolute},
                            .after_each_input = InterruptCheck()}};
        const GuestScope guest;  // Only now is it known whether there is a GPU to switch to.
        check.verdict = verify(check.request);
        return report_from(json_report(check), text_report(check), summary_of(check.verdict));
    }));
}

/// Each input's arrays are asked for in turn, so that only one input's are in memory.
void write_arrays(const Path& file, const nb::iterable& items, bool is_forced) {
    require_writable(file);
    if (std::error_code ignored; !is_forced && std::filesystem::exists(file, ignored) &&
                                 std::filesystem::file_size(file) > 0)
        require_own(file, FileKind::Reference);
    write_npz(file, FileKind::Reference, [&](const AppendTensor& append) {
        for (const nb::handle item : items) {
            for (const auto& [name, array] :
                 nb::cast<std::vector<std::pair<std::string, FloatArray>>>(item))
                append(name, copy_to_host(array));
        }
    });
}

}  // namespace

void bind_checks(nb::module_& module) {
    module.def("compare", compare_models, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg());
    module.def("verify", verify_model, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg().none());
    module.def("write_reference", write_arrays);
}

}  // namespace convscope::python
