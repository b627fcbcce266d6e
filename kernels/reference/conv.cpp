#include <algorithm>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

double window_sum(const ConvProblem& conv, const float* input, const float* filter, int y, int x) {
    double sum = 0;
    for (int channel = 0; channel < conv.group_inputs(); ++channel) {
        for (int ky = 0; ky < conv.y.kernel; ++ky) {
            for (int kx = 0; kx < conv.x.kernel; ++kx) {
                const int row = conv.y.source(y, ky);
                const int column = conv.x.source(x, kx);
                if (!conv.y.contains(row) || !conv.x.contains(column)) continue;
                const double value = input[(channel * conv.y.input + row) * conv.x.input + column];
                sum += value * filter[(channel * conv.y.kernel + ky) * conv.x.kernel + kx];
            }
        }
    }
    return sum;
}

void spread_over_window(const ConvProblem& conv, double gradient, const float* filter, int y, int x,
                        double* sums) {
    for (int k = 0; k < conv.depth(); ++k) {
        const int row = conv.y.source(y, k % conv.taps() / conv.x.kernel);
        const int column = conv.x.source(x, k % conv.x.kernel);
        if (!conv.y.contains(row) || !conv.x.contains(column)) continue;
        sums[(k / conv.taps() * conv.y.input + row) * conv.x.input + column] +=
            gradient * filter[k];
    }
}

}  // namespace

void run(const ConvProblem& conv, const Buffers& buffers) {
    // Threads share the planes, so that checking a large layer in the window is quick.
#pragma omp parallel for
    for (int plane = 0; plane < conv.batch * conv.out_channels; ++plane) {
        const int channel = plane % conv.out_channels;
        const float* input =
            buffers.input + plane / conv.group_outputs() * conv.group_inputs() * conv.in_plane();
        const float* filter = buffers.weights + channel * conv.depth();
        for (int place = 0; place < conv.out_plane(); ++place) {
            if (place % conv.x.output == 0 && buffers.is_interrupted()) break;
            const double sum =
                window_sum(conv, input, filter, place / conv.x.output, place % conv.x.output);
            buffers.output[plane * conv.out_plane() + place] =
                static_cast<float>(sum + (buffers.bias ? buffers.bias[channel] : 0));
        }
    }
}

void run_backward(const ConvProblem& conv, const Buffers& buffers) {
    std::vector<double> sums(conv.input_count());
    for (int index = 0; index < conv.output_count(); ++index) {
        if (index % conv.x.output == 0 && buffers.is_interrupted()) return;
        const int channel = index / conv.out_plane() % conv.out_channels;
        const int image = index / conv.out_plane() / conv.out_channels;
        const int first_input = channel / conv.group_outputs() * conv.group_inputs();
        spread_over_window(conv, buffers.input[index], buffers.weights + channel * conv.depth(),
                           index / conv.x.output % conv.y.output, index % conv.x.output,
                           &sums[(image * conv.in_channels + first_input) * conv.in_plane()]);
    }
    std::ranges::copy(sums, buffers.output);
}

}  // namespace convscope::kernels::reference
