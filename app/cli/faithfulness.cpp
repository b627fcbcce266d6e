// --faithfulness: each method's scores, as means over the inputs
#include "engine/explain/faithfulness/faithfulness.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/data/inputs.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {
namespace {

/// Sums over the inputs for which a method gave a map.
struct RatingSums {
    std::string_view name;
    bool is_baseline = false;
    int count = 0;
    double seconds = 0;
    double road = 0;
    double deletion = 0;
    double insertion = 0;
    double correlation = 0;
    std::string refusal;

    void add(const MethodRating& rating) {
        name = rating.name;
        is_baseline = rating.method == nullptr;
        if (!rating.scores) {
            refusal = rating.refusal;
            return;
        }
        ++count;
        seconds += rating.seconds;
        road += rating.scores->road;
        deletion += area_under(rating.scores->deletion);
        insertion += area_under(rating.scores->insertion);
        correlation += rating.correlation.value_or(0);
    }

    bool passes() const { return correlation / count < MethodRating::kMostCorrelation; }

    Json as_json() const {
        Json json{{"method", name}, {"count", count}};
        if (!refusal.empty()) json["refusal"] = refusal;
        if (count == 0) return json;
        json.update({{"road", road / count},
                     {"deletion", deletion / count},
                     {"insertion", insertion / count}});
        if (!is_baseline)
            json.update({{"seconds", seconds / count},
                         {"correlation", correlation / count},
                         {"passes", passes()}});
        return json;
    }

    void print_row() const {
        if (count == 0) return print("  {:<11} {}\n", name, printable(refusal));
        print("  {:<11} {:>6} {:>7.3f} {:>9.3f} {:>10.3f}", name, count, road / count,
              deletion / count, insertion / count);
        if (is_baseline) return print("  a baseline\n");
        print("  {:<6} ({:>5.2f}) {:>10}\n", passes() ? "passes" : "fails", correlation / count,
              format_duration(1e6 * seconds / count));
    }
};

std::vector<const ExplainMethod*> methods_asked_for(const Options& options, const Model& model) {
    std::vector<const ExplainMethod*> all = methods_to_rate(model);
    for (const ExplainMethod* method : options.methods) {
        if (std::ranges::count(all, method) == 0)
            throw InputError(method->obstacle_for(model).value_or(
                fmt::format("{} gives no map of an input's class", method->name)));
    }
    return options.methods.empty() ? all : options.methods;
}

}  // namespace

ExitStatus run_faithfulness(const Options& options) {
    const std::vector<Path> files = expand_inputs(options.launch.inputs);
    const Model model = load_model_aloud(options.launch);
    const std::vector<const ExplainMethod*> methods = methods_asked_for(options, model);
    ExplainRequest request;
    request.ablations = ablations_in(model, options.launch.ablations);
    aim(request, model, {.class_name = options.class_name});
    FaithfulnessRater rater(model, choose_device_aloud(options.launch));
    std::vector<RatingSums> sums;
    std::size_t skipped = 0;
    for (std::size_t i = 0; i < files.size(); ++i) {
        try {
            Tensor input = load_input(files[i], model);
            naming_file(files[i], [&] { rater.start(std::move(input), request, methods); });
        } catch (const FileError& error) {
            tell(error.what());
            ++skipped;
            continue;
        }
        while (rater.advance())
            show_progress((static_cast<double>(i) + rater.progress()) /
                          static_cast<double>(files.size()));
        sums.resize(rater.ratings().size());
        for (std::size_t row = 0; row < sums.size(); ++row) sums[row].add(rater.ratings()[row]);
    }
    show_progress(1);
    if (files.size() > 1) tell_left_out(skipped);
    std::ranges::stable_sort(sums, std::greater{}, [](const RatingSums& each) {
        return each.count > 0 ? each.road / each.count : -INFINITY;
    });
    if (options.json) {
        Json rows = Json::array();
        for (const RatingSums& each : sums) rows.push_back(each.as_json());
        print_json({{"inputs", files.size() - skipped}, {"skipped", skipped}, {"methods", rows}});
    } else if (!sums.empty()) {
        print("  {:<11} {:>6} {:>7} {:>9} {:>10}  {:<14} {:>10}\n", "method", "inputs", "ROAD",
              "deletion", "insertion", "randomisation", "time");
        for (const RatingSums& each : sums) each.print_row();
        print("Higher is better for ROAD and insertion, and lower for deletion.\n");
    }
    return skipped == 0 ? ExitStatus::Fine : ExitStatus::BadInput;
}

}  // namespace convscope::app
