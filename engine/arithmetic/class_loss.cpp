#include "engine/arithmetic/class_loss.hpp"

#include <algorithm>
#include <cmath>

namespace convscope {
namespace {

// A sure network has p within 1e-16 of 1, so 1 - p is never found by subtraction.

ClassLoss softmax_loss(std::span<const float> logits, int true_class) {
    const double largest = std::ranges::max(logits);
    const double own = std::exp(logits[true_class] - largest);
    double others = 0;
    for (int i = 0; i < std::ssize(logits); ++i)
        others += i == true_class ? 0 : std::exp(logits[i] - largest);
    const double total = own + others;
    ClassLoss loss{.value = own == 1 ? std::log1p(others)
                                     : std::log(total) + largest - logits[true_class]};
    for (int i = 0; i < std::ssize(logits); ++i) {
        const double p = std::exp(logits[i] - largest) / total;
        loss.logits.push_back(i == true_class ? ClassLoss::Logit{i, p, 1, -others / total}
                                              : ClassLoss::Logit{i, p, 0, p});
    }
    return loss;
}

ClassLoss sigmoid_loss(std::span<const float> logits, int first_class, int true_class) {
    const auto sigmoid = [](double z) { return 1 / (1 + std::exp(-z)); };
    ClassLoss loss{.is_softmax = false};
    for (int i = 0; i < std::ssize(logits); ++i) {
        const bool is_true = first_class + i == true_class;
        const double sign = is_true ? -1 : 1;
        const double miss = sign * logits[i];
        loss.value += std::max(miss, 0.0) + std::log1p(std::exp(-std::abs(miss)));
        loss.logits.push_back(
            {first_class + i, sigmoid(logits[i]), is_true ? 1.0 : 0.0, sign * sigmoid(miss)});
    }
    return loss;
}

}  // namespace

ClassLoss class_loss(const Model& model, std::span<const float> values, int true_class) {
    if (model.card.is_binary) return sigmoid_loss(values, 1, true_class);
    const OutputKind kind = model.card.output;
    return kind == OutputKind::Scores || kind == OutputKind::Multilabel
               ? sigmoid_loss(values, 0, true_class)
               : softmax_loss(values, true_class);
}

}  // namespace convscope
