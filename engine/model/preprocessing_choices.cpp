#include "engine/model/preprocessing_choices.hpp"

#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

constexpr int kClassesShown = 3;

void try_out(PreprocessingChoice& choice, const Model& model, const Preprocessing& steps,
             const Image& picture, Runner* runner) {
    const Tensor input = preprocess(picture, steps, model.input().layout().as_picture());
    choice.fed = fed_picture(input, steps);
    if (runner == nullptr || !model.gives_classes()) return;
    const Floats output = runner->run(input.values)->read(model.output()).values;
    if (!output_fault(output, model)) choice.top = top_predictions(output, model, kClassesShown);
}

}  // namespace

std::vector<PreprocessingChoice> choices_for(const Model& model, const Image& picture,
                                             Runner& runner) {
    std::vector<PreprocessingChoice> fits{{}};
    if (lacks_fit(model, picture)) {
        fits = {{"digit",
                 "Handwriting: the ink is boxed and centred, as in MNIST",
                 {.fit = Fit::Digit}},
                {"crop", "Anything else: the centre is kept as it is", {.fit = Fit::Crop}}};
    }
    const Preprocessing& own = model.card.preprocessing;
    std::vector<PreprocessingChoice> choices;
    for (PreprocessingChoice& fit : fits) {
        Preprocessing steps = own;
        steps.framing.fit = fit.settings.fit.value_or(own.framing.fit);
        if (!model.unstated.values) {
            try_out(choices.emplace_back(fit), model, steps, picture, &runner);
            continue;
        }
        for (const Preset& preset : presets()) {
            if (model.graph->takes_bytes && preset.name != "raw") continue;
            Preprocessing with_preset = preset.for_channels(model.input().layout().channels);
            with_preset.framing = steps.framing;
            if (preset.name == kDigitPreset && !fit.settings.fit && model.has_default_fit)
                with_preset.framing.fit = Fit::Digit;
            PreprocessingChoice choice{
                std::string(preset.name),
                std::string(preset.users),
                {.fit = fit.settings.fit, .preset = std::string(preset.name)}};
            // The placeholder preprocessing is RGB unless the order was stated.
            if (own.order == ChannelOrder::Bgr)
                choice.settings.order = with_preset.order = own.order;
            try_out(choices.emplace_back(std::move(choice)), model, with_preset, picture, &runner);
        }
    }
    return choices;
}

std::vector<PreprocessingChoice> range_choices_for(const Model& model, const Path& file,
                                                   SampleRange found, Runner& runner) {
    std::vector<PreprocessingChoice> choices{{"Each picture's own",
                                              "From its least sample to its largest",
                                              {.sample_range = SampleRange::each()}}};
    const auto add = [&](SampleRange range, std::string use) {
        if (choices.back().settings.sample_range == range) choices.pop_back();
        choices.push_back({fmt::format("{:.6g} to {:.6g}", range.low, range.high),
                           std::move(use),
                           {.sample_range = range}});
    };
    if (found.low < found.high) add(found, "This picture's, for every picture");
    constexpr double kLargest16 = 65535;
    if (found.low >= 0 && found.high <= kLargest16) {
        const int bits =
            std::max<int>(8, std::bit_width(static_cast<unsigned>(std::ceil(found.high))));
        if (bits < 16) add({0, std::exp2(bits) - 1}, fmt::format("All of {} bits", bits));
        add({0, kLargest16}, "All of 16 bits");
    }
    for (PreprocessingChoice& choice : choices) {
        const Image picture = read_image(file, choice.settings.sample_range);
        try_out(choice, model, model.card.preprocessing, picture,
                lacks_preprocessing(model, picture) ? nullptr : &runner);
    }
    return choices;
}

}  // namespace convscope
