// The deconvnet (Zeiler and Fergus, 2014): a backward pass in which each ReLU rectifies the signal.
#include "engine/explain/backprop.hpp"

namespace convscope::methods {
namespace {

std::unique_ptr<ExplainJob> start_deconv(const ExplainCall& call) {
    return finished(call.result(call.is_about_output()
                                    ? input_gradient(call, Rule::Deconv)
                                    : deconv(call.context, call.input, call.unit),
                                SignedMap{"Deconv"}));
}

}  // namespace

template <>
ExplainMethod describe<struct Deconv>() {
    return {.name = "deconv",
            .title = "Deconv",
            .summary = "Projects one activation back to the pixels.",
            .question = Question::WhatAChannelLikes,
            .target = TargetKind::Unit,
            .start = start_deconv};
}

}  // namespace convscope::methods
