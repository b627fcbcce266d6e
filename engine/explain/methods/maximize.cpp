// Activation maximisation: the picture that excites a class or a channel most.
#include "engine/base/errors.hpp"
#include "engine/explain/channels/synthesis.hpp"
#include "engine/explain/method.hpp"

namespace convscope::methods {
namespace {

constexpr MethodOption kAscentSteps{"steps", "for maximize, the steps (256)", 10'000,
                                    [](const Model&) { return 256; }};
constexpr MethodOption kCanvas{"canvas", "For maximize, the picture's side in inputs (1)",
                               4,        [](const Model&) { return 1; },
                               "Canvas", [](const Model&) { return 4; }};

class MaximizeJob final : public ExplainJob {
public:
    explicit MaximizeJob(const ExplainCall& call)
        : ExplainJob(call.result({}, SynthesisedInput{"The input that excites it"})),
          synthesis_(synthesis_for(call)) {}

    bool advance() override {
        const bool has_more = synthesis_.advance();
        if (!has_more && !synthesis_.has_moved())
            throw InputError("its gradient is zero on every input that was tried");
        result_.progress = synthesis_.progress();
        return has_more;
    }

private:
    void refresh() override { result_.map = std::move(synthesis_.pictures().front()); }

    static Synthesis synthesis_for(const ExplainCall& call) {
        SynthesisSetting setting{call.context, call.request.ablations, call.option(kAscentSteps)};
        if (call.is_about_output()) return {std::move(setting), call.target, call.option(kCanvas)};
        return {std::move(setting), call.unit.tensor, call.unit.channel, call.option(kCanvas)};
    }

    Synthesis synthesis_;
};

std::unique_ptr<ExplainJob> start_maximize(const ExplainCall& call) {
    return std::make_unique<MaximizeJob>(call);
}

}  // namespace

template <>
ExplainMethod describe<struct Maximize>() {
    return {.name = "maximize",
            .title = "Maximise",
            .summary =
                "Activation maximisation: changes a grey picture to excite the class or channel.",
            .question = Question::WhatAChannelLikes,
            .target = TargetKind::ClassOrChannel,
            .input = ExplainInput::Synthesised,
            .options = {kAscentSteps, kCanvas},
            .start = start_maximize};
}

}  // namespace convscope::methods
