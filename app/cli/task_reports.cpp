#include "app/cli/task_reports.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {

void check_task_flags(const Options& options, const Model& model) {
    const auto require = [&](bool is_given, Task task, std::string_view flag,
                             std::string_view remedy) {
        if (is_given && model.task != task)
            throw InputError(fmt::format("{} does not apply to {}, unless {} says so", flag,
                                         model.name, remedy));
    };
    require(options.confidence.has_value(), Task::Detect, "--confidence", "--head");
    require(options.overlap.has_value(), Task::Detect, "--overlap", "--head");
    require(options.similar_to.has_value(), Task::Embed, "--similar-to", "--task embed");
    require(options.mode == Mode::Predict && !options.out.empty(), Task::Segment, "--out",
            "--task segment");
}

Floats other_embedding(const Options& options, const Model& model) {
    if (!options.similar_to) return {};
    const Tensor input = load_input(*options.similar_to, model);
    const PassOptions pass = pass_options_for(options.launch, model);
    const TensorId tensor = embedding_tensor(model);
    Runner runner(make_plan(
        model.graph, pass.device,
        {.keep = tensors_to_keep({tensor}, pass.ablations), .precision = pass.precision}));
    return embedding_in(model, runner.run(input.values, pass.ablations)->read(tensor).values);
}

Json task_fields(const Options& options, const Model& model, const TaskResult& result,
                 std::optional<PictureSize> picture, const Floats& other) {
    Json fields = Json::object();
    if (model.detector) {
        const FramedPart part = framed_part(model, picture);
        Json& boxes = fields["boxes"] = Json::array();
        for (const Detection& each :
             detections_among(result.candidates, options.thresholds_for(model))) {
            const Box box = part.on_picture(each.box);
            boxes.push_back({{"index", each.index},
                             {"label", model.label(each.index)},
                             {"score", each.score},
                             {"box", {box.left, box.top, box.right, box.bottom}}});
        }
    }
    for (const ClassShare& each : result.mask.segments)
        fields["segments"].push_back({{"index", each.index},
                                      {"label", model.label(each.index)},
                                      {"share", each.share},
                                      {"confidence", each.confidence}});
    if (!other.empty()) fields["similarity"] = cosine_similarity(result.embedding, other);
    return fields;
}

void print_task_fields(const Json& fields) {
    const auto print_row = [](const Json& row, const char* share, const std::string& rest) {
        print("  {:>6.1f}%  {} ({}){}\n", 100 * row[share].get<double>(),
              printable(row["label"].get<std::string>()), row["index"].get<int>(), rest);
    };
    if (fields.contains("boxes") && fields["boxes"].empty()) print("  no boxes\n");
    for (const Json& row : fields.value("boxes", Json::array()))
        print_row(
            row, "score",
            fmt::format(" at {:.0f}", fmt::join(row["box"].get<std::vector<double>>(), ", ")));
    for (const Json& row : fields.value("segments", Json::array()))
        print_row(row, "share", " of the pixels");
    if (fields.contains("similarity"))
        print("  cosine similarity {:.4f}\n", fields["similarity"].get<double>());
}

}  // namespace convscope::app
