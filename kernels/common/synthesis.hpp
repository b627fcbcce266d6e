// The steps of feature visualisation, from a canvas's spectrum to the network's input and back.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/common/random.hpp"

namespace convscope::kernels {

/// Pictures that are optimised together, as [count][channels][height][width].
struct Canvases {
    int count = 1;
    int channels = 3;
    int height = 1;
    int width = 1;
    /// From decorrelated colours to the input's channels, as [channel][component].
    std::array<float, 9> colours{1};

    constexpr int plane() const { return height * width; }
    constexpr int size() const { return count * channels * plane(); }

    /// In cycles a pixel. The constant term counts as the lowest; and for a hue as lower still,
    /// since the weak colour components would leave a colour detector's picture nearly grey.
    CONVSCOPE_SCALAR float frequency(int index) const {
        const int u = index % width;
        const int v = index / width % height;
        const float lowest = u + v == 0 && index / plane() % channels > 0 ? 0.3F : 1;
        const float down = static_cast<float>(std::min(v, height - v)) / height;
        const float across = static_cast<float>(std::min(u, width - u)) / width;
        return std::max(std::sqrt(down * down + across * across), lowest / std::max(height, width));
    }

    /// Turns two 1-D Hartley transforms into the 2-D one: (T[v,u] + T[-v,u] + T[v,-u] - T[-v,-u])
    /// / 2.
    CONVSCOPE_SCALAR float wave(const float* values, int index) const {
        const int u = index % width;
        const int v = index / width % height;
        const int minus_u = (width - u) % width;
        const int minus_v = (height - v) % height;
        const float* own = values + (index - v * width - u);
        return (own[v * width + u] + own[minus_v * width + u] + own[v * width + minus_u] -
                own[minus_v * width + minus_u]) /
               2;
    }
};

/// output = wave(spectrum) / frequency
struct WeighSpectrum {
    Canvases canvases;
    const float* spectrum;
    float* output;

    constexpr int count() const { return canvases.size(); }
    CONVSCOPE_SCALAR void operator()(int i) const {
        output[i] = canvases.wave(spectrum, i) / canvases.frequency(i);
    }
};

/// pixels = sigmoid(colours * components), in 0..1
struct PaintCanvases {
    Canvases canvases;
    const float* components;
    float* pixels;

    constexpr int count() const { return canvases.size(); }
    CONVSCOPE_SCALAR void operator()(int i) const {
        const int plane = canvases.plane();
        const int channel = i / plane % canvases.channels;
        float sum = 0;
        for (int k = 0; k < canvases.channels; ++k)
            sum += canvases.colours[3 * channel + k] * components[i + (k - channel) * plane];
        pixels[i] = 1 / (1 + std::exp(-sum));
    }
};

/// A turned, scaled and shifted view: the cell's pixel (x, y) shows the canvas at
/// (left + cosine * x - sine * y, top + sine * x + cosine * y).
struct CanvasView {
    float cosine = 1;
    float sine = 0;
    float left = 0;
    float top = 0;
};

/// A batch of inputs, each cut into `cells` x `cells` views of canvases.
struct ViewedBatch {
    Canvases canvases;
    int items = 1;
    int height = 1;
    int width = 1;
    int cells = 1;
    int views_each = 1;  ///< Of one canvas; they follow each other.
    int first = 0;       ///< The view in the batch's first cell.
    const CanvasView* views = nullptr;
    /// input = pixel * gain + offset
    std::array<float, 3> gain{};
    std::array<float, 3> offset{};

    constexpr int capacity() const { return items * cells * cells; }
    constexpr int view_count() const { return canvases.count * views_each; }
};

/// Fills the batch with its views, bilinearly, and adds uniform noise.
struct ShowViews {
    ViewedBatch batch;
    float outside;  ///< The pixel beyond a canvas.
    float noise;
    Random random;
    const float* pixels;
    float* inputs;

    constexpr int count() const { return batch.items * batch.height * batch.width; }
    CONVSCOPE_SCALAR void operator()(int i) const {
        const Canvases& all = batch.canvases;
        const int plane = batch.height * batch.width;
        const int cell_height = batch.height / batch.cells;
        const int cell_width = batch.width / batch.cells;
        const int y = i % plane / batch.width;
        const int x = i % batch.width;
        const int view = batch.first + (i / plane * batch.cells + y / cell_height) * batch.cells +
                         x / cell_width;
        std::array<float, 3> sums{};
        if (view < batch.view_count() && y / cell_height < batch.cells &&
            x / cell_width < batch.cells)
            sums = sample(view, x % cell_width, y % cell_height);
        Random own = random.branch(i);
        for (int c = 0; c < all.channels; ++c) {
            const float pixel = outside + sums[c] + noise * (2 * own.share() - 1);
            inputs[(i / plane * all.channels + c) * plane + i % plane] =
                pixel * batch.gain[c] + batch.offset[c];
        }
    }

    /// Less `outside`.
    CONVSCOPE_SCALAR std::array<float, 3> sample(int view, int x, int y) const {
        const Canvases& all = batch.canvases;
        const CanvasView& at = batch.views[view];
        const float* canvas = pixels + view / batch.views_each * all.channels * all.plane();
        const float across = at.left + at.cosine * x - at.sine * y;
        const float down = at.top + at.sine * x + at.cosine * y;
        const auto left = static_cast<int>(std::floor(across));
        const auto top = static_cast<int>(std::floor(down));
        std::array<float, 3> sums{};
        for (int v = std::max(top, 0); v < std::min(top + 2, all.height); ++v) {
            for (int u = std::max(left, 0); u < std::min(left + 2, all.width); ++u) {
                const float weight = (1 - std::abs(across - u)) * (1 - std::abs(down - v));
                for (int c = 0; c < all.channels; ++c)
                    sums[c] += weight * (canvas[c * all.plane() + v * all.width + u] - outside);
            }
        }
        return sums;
    }
};

/// The adjoint of ShowViews and PaintCanvases. Each pixel gathers its own terms, so that their
/// order is fixed. A batch that is not the first adds to `components`.
struct GatherViews {
    ViewedBatch batch;
    const float* input_gradients;
    const float* pixels;
    float* components;

    constexpr int count() const { return batch.canvases.count * batch.canvases.plane(); }
    CONVSCOPE_SCALAR void operator()(int i) const {
        const Canvases& all = batch.canvases;
        const int canvas = i / all.plane();
        const int end = std::min((canvas + 1) * batch.views_each, batch.first + batch.capacity());
        std::array<float, 3> sums{};
        for (int view = std::max(canvas * batch.views_each, batch.first); view < end; ++view)
            gather(view, i % all.width, i % all.plane() / all.width, sums);
        const int first = canvas * all.channels * all.plane() + i % all.plane();
        for (int c = 0; c < all.channels; ++c) {
            const float pixel = pixels[first + c * all.plane()];
            const float gradient = std::isfinite(sums[c]) ? sums[c] * batch.gain[c] : 0;
            // A saturated pixel could otherwise never come back.
            const float least = (gradient > 0) == (pixel < 0.5F) ? 0.04F : 0;
            sums[c] = gradient * std::max(pixel * (1 - pixel), least);
        }
        for (int k = 0; k < all.channels; ++k) {
            float total = batch.first == 0 ? 0 : components[first + k * all.plane()];
            for (int c = 0; c < all.channels; ++c) total += all.colours[3 * c + k] * sums[c];
            components[first + k * all.plane()] = total;
        }
    }

    /// A view enlarges by less than 1.4, so the 4 x 4 nearest pixels hold all that read (u, v).
    CONVSCOPE_SCALAR void gather(int view, int u, int v, std::array<float, 3>& sums) const {
        const CanvasView& at = batch.views[view];
        const int channels = batch.canvases.channels;
        const int plane = batch.height * batch.width;
        const int cell_height = batch.height / batch.cells;
        const int cell_width = batch.width / batch.cells;
        const int cell = view - batch.first;
        const float* gradients = input_gradients +
                                 cell / (batch.cells * batch.cells) * channels * plane +
                                 cell / batch.cells % batch.cells * cell_height * batch.width +
                                 cell % batch.cells * cell_width;
        const float square = at.cosine * at.cosine + at.sine * at.sine;
        const float right = u - at.left;
        const float below = v - at.top;
        const auto left =
            static_cast<int>(std::floor((at.cosine * right + at.sine * below) / square)) - 1;
        const auto top =
            static_cast<int>(std::floor((at.cosine * below - at.sine * right) / square)) - 1;
        for (int y = std::max(top, 0); y < std::min(top + 4, cell_height); ++y) {
            for (int x = std::max(left, 0); x < std::min(left + 4, cell_width); ++x) {
                const float across = 1 - std::abs(at.cosine * x - at.sine * y - right);
                const float down = 1 - std::abs(at.sine * x + at.cosine * y - below);
                if (across <= 0 || down <= 0) continue;
                for (int c = 0; c < channels; ++c)
                    sums[c] += across * down * gradients[c * plane + y * batch.width + x];
            }
        }
    }
};

/// The gradient of sum(weights * leaky_relu(values - zero)), with the slope `leak` below zero.
struct SeedAscent {
    int size;
    float zero;
    float leak;
    const float* weights;
    const float* values;
    float* gradient;

    constexpr int count() const { return size; }
    CONVSCOPE_SCALAR void operator()(int i) const {
        gradient[i] = weights[i] * (values[i] > zero ? 1 : leak);
    }
};

/// One step of Adam up wave(transformed); it is blind to the factor 1 / frequency. `rate` includes
/// the correction of the bias.
struct AscendSpectrum {
    static constexpr float kFirstDecay = 0.9F;
    static constexpr float kSecondDecay = 0.99F;

    Canvases canvases;
    float rate;
    const float* transformed;
    float* means;
    float* squares;
    float* spectrum;

    constexpr int count() const { return canvases.size(); }
    CONVSCOPE_SCALAR void operator()(int i) const {
        const float gradient = canvases.wave(transformed, i);
        if (!std::isfinite(gradient * gradient)) return;
        means[i] = kFirstDecay * means[i] + (1 - kFirstDecay) * gradient;
        squares[i] = kSecondDecay * squares[i] + (1 - kSecondDecay) * gradient * gradient;
        // Where the gradient is mostly flat, Adam would blow its faint ripples up into speckles.
        const int plane = canvases.plane();
        const float* own =
            transformed + i / (canvases.channels * plane) * canvases.channels * plane;
        float flat = 0;
        for (int k = 0; k < canvases.channels && i % plane != 0; ++k)
            flat += std::abs(own[k * plane]);
        if (squares[i] > 0 && std::isfinite(flat))
            spectrum[i] += rate * means[i] / (std::sqrt(squares[i]) + 0.1F * flat);
    }
};

}  // namespace convscope::kernels
