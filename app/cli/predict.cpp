#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/cli/modes.hpp"
#include "app/cli/task_reports.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/data/inputs.hpp"
#include "engine/model/task_choice.hpp"
#include "engine/render/mask_file.hpp"

namespace convscope::app {
namespace {

Json top_as_json(const Model& model, std::span<const Prediction> top) {
    Json classes = Json::array();
    for (const Prediction& prediction : top) {
        classes.push_back(
            {{"index", prediction.index},
             {"label", model.gives_classes() ? model.label(prediction.index)
                                             : fmt::format("value {}", prediction.index)},
             {"probability", prediction.probability}});
    }
    return classes;
}

std::string choices_of_task(const Model& model) {
    std::vector<std::string> flags;
    for (const ModelSettings& choice : task_choices(model)) flags.push_back(flags_of_task(choice));
    if (flags.empty() || model.task != Task::Unknown) return "";
    return fmt::format("; to say what it is, give {}", fmt::join(flags, " or "));
}

std::string why_no_classes(const Model& model) {
    const TensorDesc& output = model.graph->tensors[model.output()];
    return fmt::format(
        "'{}' is {}, and not classes; these are its largest values, and --export writes them all{}",
        output.name, model.task == Task::Embed ? "an embedding" : format_shape(output.shape),
        model.card.is_embedding ? "; with --labels or --output-kind logits, they are classes"
                                : choices_of_task(model));
}

class Predictor {
public:
    explicit Predictor(const Options& options)
        : options_(options),
          model_(load_model_aloud(options.launch)),
          ablations_(ablations_in(model_, options.launch.ablations)) {
        check_task_flags(options, model_);
        if (model_.ends_in_tail() && !model_.detector)
            throw InputError(fmt::format(
                "the size of the output of {} depends on the data; --export writes it{}",
                model_.name, choices_of_task(model_)));
        other_ = other_embedding(options, model_);
    }

    void predict(const Path& file) {
        std::variant<Tensor, Image> read = read_input(file, model_);
        const Image* image = std::get_if<Image>(&read);
        const auto picture =
            image ? std::optional(PictureSize{image->width, image->height}) : std::nullopt;
        const Tensor input =
            image ? as_input(*image, file, model_) : std::get<Tensor>(std::move(read));
        const std::shared_ptr<const Snapshot> run = runner().run(input.values, ablations_);
        const std::vector<Prediction> top = top_of(file, *run);
        const float least = model_.detector ? options_.thresholds_for(model_).confidence : 0;
        const TaskResult result =
            naming_file(file, [&] { return decode(model_, input, reader_of(*run), least); });
        const Json fields = task_fields(options_, model_, result, picture, other_);
        if (!options_.out.empty())
            write_mask(options_.out, mask_arrays(model_, result.mask, picture));
        if (options_.json) {
            Json json{{"input", file.string()}, {"top", top_as_json(model_, top)}};
            json.update(fields);
            return print_json(json);
        }
        print_predictions(file, model_, fields.empty() ? top : std::span<const Prediction>());
        print_task_fields(fields);
    }

private:
    /// Made once there is something to run.
    Runner& runner() {
        if (runner_) return *runner_;
        if (!model_.has_classes() && other_.empty()) tell(why_no_classes(model_));
        return runner_.emplace(
            make_plan(model_.graph, choose_device_aloud(options_.launch),
                      {.keep = tensors_to_keep(tensors_to_decode(model_), ablations_),
                       .precision = options_.launch.precision}));
    }

    std::vector<Prediction> top_of(const Path& file, const Snapshot& run) const {
        if (model_.ends_in_tail()) return {};
        const Tensor output =
            model_.graph->tensors[model_.output()].in_model_order(run.read(model_.output()));
        if (const auto fault = output_fault(output.values, model_)) throw FileError(file, *fault);
        return top_predictions(output.values, model_, options_.launch.top);
    }

    const Options& options_;
    Model model_;
    std::vector<Ablation> ablations_;
    Floats other_;
    std::optional<Runner> runner_;
};

}  // namespace

ExitStatus run_predict(const Options& options) {
    const std::vector<Path> files = expand_inputs(options.launch.inputs);
    if (!options.out.empty() && files.size() > 1)
        throw InputError("--out writes the mask of one INPUT");
    Predictor predictor(options);
    std::size_t left_out = 0;
    for (const Path& file : files) {
        if (std::ferror(stdout) != 0) break;
        try {
            predictor.predict(file);
        } catch (const FileError& error) {
            // One bad file in a folder should not cost the user the others.
            tell(error.what());
            ++left_out;
        }
    }
    if (files.size() > 1) tell_left_out(left_out);
    return left_out == 0 ? ExitStatus::Fine : ExitStatus::BadInput;
}

}  // namespace convscope::app
