// A channel's nine top activations in some photos, with their deconvnet maps.
#include <cmath>

#include "engine/base/errors.hpp"
#include "engine/explain/backprop.hpp"
#include "engine/explain/channels/patch_scan.hpp"
#include "engine/model/input.hpp"

namespace convscope::methods {
namespace {

class Top9Job final : public ExplainJob {
public:
    // The cache holds the largest values of the unablated network, and is no use for others.
    explicit Top9Job(const ExplainCall& call)
        : ExplainJob(call.result({}, Gallery{})),
          gallery_(std::get<Gallery>(result_.kind)),
          context_(call.context),
          direction_(call.target.weights[0] < 0 ? -1 : 1),
          scan_(context_, call.request.photos,
                call.request.uses_cache && call.request.ablations.empty(),
                direction_ < 0 ? std::optional(call.unit.tensor) : std::nullopt) {
        follow_scan();
    }

    bool advance() override {
        if (scan_.advance()) {
            follow_scan();
            return true;
        }
        const Unit& unit = result_.unit;
        const std::vector<Peak> peaks = scan_.index().best(unit.tensor, unit.channel);
        if (gallery_.patches.size() < peaks.size() && !add_patch(peaks[gallery_.patches.size()])) {
            scan_.start_again();
            gallery_.patches.clear();
            follow_scan();
            return true;
        }
        result_.progress = gallery_.patches.size() < peaks.size() ? 0.99 : 1;
        return result_.progress < 1;
    }

private:
    void follow_scan() {
        gallery_.photos_scanned = scan_.scanned();
        gallery_.skipped = scan_.skipped();
        gallery_.cache_trouble = scan_.cache_trouble();
        result_.progress = 0.99 * scan_.scanned() / scan_.file_count();
    }

    /// Returns false if a cached peak is not found, as when its file has become unreadable or is
    /// decoded differently.
    bool add_patch(const Peak& peak) {
        Unit unit = result_.unit;
        unit.position = peak.position;
        Tensor input;
        try {
            input = load_input(scan_.file(peak.file), context_.model());
        } catch (const InputError&) {
            if (scan_.is_from_cache()) return false;
            throw;
        }
        const Floats values = context_.with_input(input.values).channel(unit.tensor, unit.channel);
        if (scan_.is_from_cache() && std::abs(values[unit.position] - peak.activation) >
                                         0.02F * largest_finite_magnitude(values)) {
            return false;
        }
        gallery_.patches.push_back({scan_.file(peak.file), peak.activation,
                                    receptive_field(context_.graph(), unit.tensor, unit.position),
                                    input, deconv(context_, input, unit, direction_)});
        return true;
    }

    Gallery& gallery_;
    ExplainContext& context_;
    float direction_;  ///< -1 if the class's logit is a unit's negation.
    PatchScan scan_;
};

std::unique_ptr<ExplainJob> start_top9(const ExplainCall& call) {
    return std::make_unique<Top9Job>(call);
}

}  // namespace

template <>
ExplainMethod describe<struct Top9>() {
    return {.name = "top9",
            .title = "Top 9",
            .summary = "The nine patches in a folder of photos that excite the channel most.",
            .question = Question::WhatAChannelLikes,
            .target = TargetKind::Channel,
            .input = ExplainInput::Photos,
            .start = start_top9};
}

}  // namespace convscope::methods
