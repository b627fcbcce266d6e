// Makes a batch of inputs from one, and sums their gradients, so that neither leaves the device.
#pragma once

#include <algorithm>

#include "kernels/common/random.hpp"

namespace convscope::kernels {

struct InputSample {
    float place = 1;   ///< From the baseline (0) to the input (1).
    float weight = 1;  ///< Of its gradient.
};

/// output[n,i] = baseline[i] + place[n] * (input[i] - baseline[i]) + deviation * N(0, 1)
struct SampleInputs {
    int size;
    int items;
    int first;  ///< Noise depends on a sample's number, and so not on the batch size.
    float deviation;
    const InputSample* samples;
    const float* input;
    const float* baseline;
    float* output;

    constexpr int count() const { return size * items; }
    CONVSCOPE_SCALAR void operator()(int index) const {
        const int sample = first + index / size;
        const int i = index % size;
        float value = baseline[i] + samples[sample].place * (input[i] - baseline[i]);
        if (deviation > 0)
            value +=
                deviation * Random{}.branch(static_cast<std::uint64_t>(sample) * size + i).normal();
        output[index] = value;
    }
};

/// Each item's gradient is `weights` from `first` on, and zero elsewhere.
struct SeedTarget {
    int size;
    int items;
    int first;
    int length;
    const float* weights;
    float* gradients;

    constexpr int count() const { return size * items; }
    constexpr int columns() const { return std::max(size, 1); }
    CONVSCOPE_SCALAR void operator()(int item, int i) const {
        gradients[item * size + i] = i >= first && i - first < length ? weights[i - first] : 0;
    }
};

/// sum[i] += sum(n) weight[n] * gradients[n,i], times input[i] - baseline[i] if there is an input
struct AddGradients {
    int size;
    int items;
    const InputSample* samples;
    const float* gradients;
    const float* input;
    const float* baseline;
    float* sum;

    constexpr int count() const { return size; }
    CONVSCOPE_SCALAR void operator()(int i) const {
        float total = 0;
        for (int item = 0; item < items; ++item)
            total += samples[item].weight * gradients[item * size + i];
        sum[i] += input == nullptr ? total : total * (input[i] - baseline[i]);
    }
};

}  // namespace convscope::kernels
