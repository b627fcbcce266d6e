// What training adds to the forward and backward passes. The small kernels go to run_each.
#pragma once

#include "kernels/common/elementwise.hpp"
#include "kernels/common/variant.hpp"

namespace convscope::kernels {

/// One item of a batch: an example, its label, and its shift in pixels.
struct Pick {
    static constexpr int kFiller = -1;

    int example = 0;
    int label = kFiller;  ///< A filler pads the last batch, and has zero gradient.
    int down = 0;
    int right = 0;
};

/// Copies the picked examples into the input, shifted with replicate padding. An index is a row.
struct GatherBatch {
    int batch;
    int planes;
    int height;
    int width;
    const float* examples;
    const Pick* picks;
    float* input;

    CONVSCOPE_SCALAR int count() const { return batch * planes * height; }
    CONVSCOPE_SCALAR static int within(int place, int size) {
        return place < 0 ? 0 : place - (place < size ? 0 : place - size + 1);
    }
    CONVSCOPE_SCALAR void operator()(int row) const {
        const Pick pick = picks[row / (planes * height)];
        const int plane = pick.example * planes + row / height % planes;
        const float* from =
            examples + (plane * height + within(row % height - pick.down, height)) * width;
        for (int x = 0; x < width; ++x)
            input[row * width + x] = from[within(x - pick.right, width)];
    }
};

enum class Loss : std::uint8_t {
    Softmax,   ///< -log softmax(logits)[label]
    Logistic,  ///< sum(c) softplus(logit[c]) - logit[label]: binary cross-entropy per class.
};

struct ExampleLoss {
    float loss = 0;
    int predicted = 0;
};

/// Each item's loss and top class, and the gradient of `scale` times the summed loss.
struct BatchLoss {
    int batch;
    int classes;
    Loss loss;
    float scale;
    const Pick* picks;
    const float* all_logits;
    float* gradients;
    ExampleLoss* results;

    CONVSCOPE_SCALAR int count() const { return batch; }
    CONVSCOPE_SCALAR void operator()(int item) const {
        const float* logits = all_logits + item * classes;
        const int label = picks[item].label;
        int top = 0;
        for (int c = 1; c < classes; ++c) top = logits[c] > logits[top] ? c : top;
        const bool is_softmax = loss == Loss::Softmax;
        float total = 0;
        for (int c = 0; c < classes; ++c)
            total += is_softmax ? std::exp(logits[c] - logits[top]) : softplus(logits[c]);
        for (int c = 0; c < classes; ++c) {
            const float chance =
                is_softmax ? std::exp(logits[c] - logits[top]) / total : logistic(logits[c]);
            gradients[item * classes + c] =
                label == Pick::kFiller ? 0 : scale * (chance - one_if(c == label));
        }
        if (label == Pick::kFiller) return;
        results[item] = {
            is_softmax ? std::log(total) + (logits[top] - logits[label]) : total - logits[label],
            top};
    }
};

enum class Optimiser : std::uint8_t { Sgd, Adam };

/// SGD:  m = momentum * m + g;  w -= rate * m
/// Adam (Kingma and Ba, 2015):  m and v are running means of g and g^2;  w -= rate * m / sqrt(v)
struct UpdateRule {
    static constexpr float kAdamFirst = 0.9F;
    static constexpr float kAdamSecond = 0.999F;

    Optimiser optimiser = Optimiser::Adam;
    float rate = 0;
    float momentum = 0;
    /// Adam's bias corrections for its first and second moments: 1 - beta^steps.
    float first_bias_correction = 1;
    float second_bias_correction = 1;
};

/// Adds each value's parts to its total, in order.
struct AddParts {
    int values;
    int parts;
    bool starts;  ///< The totals start from zero.
    const float* partials;
    float* totals;

    CONVSCOPE_SCALAR int count() const { return values; }
    CONVSCOPE_SCALAR void operator()(int i) const {
        float sum = starts ? 0 : totals[i];
        for (std::int64_t part = 0; part < parts; ++part) sum += partials[part * values + i];
        totals[i] = sum;
    }
};

/// Adds up each weight's partial gradients in a fixed order, and takes one step. The weights may be
/// `copies` copies of one set of `distinct` values, which then share their gradients.
struct UpdateWeights {
    UpdateRule rule;
    int distinct;
    int copies;
    int parts;
    int part_stride;
    const float* partials;
    float* weights;
    float* gradients;
    float* first;
    float* second;

    CONVSCOPE_SCALAR int count() const { return distinct; }
    CONVSCOPE_SCALAR void operator()(int i) const {
        float g = 0;
        for (int copy = 0; copy < copies; ++copy) {
            // Sum in AddParts' order, so that the result is the same with or without it.
            float sum = 0;
            for (std::int64_t part = 0; part < parts; ++part)
                sum += partials[part * part_stride + copy * distinct + i];
            g += sum;
        }
        float step = 0;
        if (rule.optimiser == Optimiser::Sgd) {
            step = first[i] = rule.momentum * first[i] + g;
        } else {
            first[i] += (1 - UpdateRule::kAdamFirst) * (g - first[i]);
            second[i] += (1 - UpdateRule::kAdamSecond) * (g * g - second[i]);
            step = first[i] / rule.first_bias_correction /
                   (std::sqrt(second[i] / rule.second_bias_correction) + 1e-8F);
        }
        // The moments of a dead unit would decay into denormal numbers, which are very slow.
        if (std::abs(first[i]) < 1e-30F) first[i] = 0;
        if (second[i] < 1e-30F) second[i] = 0;
        const float moved = weights[i] - rule.rate * step;
        for (int copy = 0; copy < copies; ++copy) {
            weights[copy * distinct + i] = moved;
            gradients[copy * distinct + i] = g;
        }
    }
};

/// Finds the gradient of a layer's weights and biases from `input`, the gradient of its output, and
/// `forward_input`. `output` receives `parts` partial sums, each the weights and then the biases.
struct WeightGradient {
    std::function<void(const Buffers&)> run;
    int parts = 1;
    std::int64_t workspace_floats = 0;
};

/// `layer` is a convolution or a dense layer.
WeightGradient weight_gradient(DeviceKind device, const Problem& layer);

namespace cpu {
WeightGradient weight_gradient(const ConvProblem& conv);
WeightGradient weight_gradient(const DenseProblem& dense);
}  // namespace cpu

namespace cuda {
WeightGradient weight_gradient(const ConvProblem& conv);
WeightGradient weight_gradient(const DenseProblem& dense);
}  // namespace cuda

}  // namespace convscope::kernels
