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
    /// A loop with this bound is unrolled, so a GPU keeps its sums in registers.
    constexpr bool has(int channel) const { return channel < 3 && channel < channels; }

    /// In cycles a pixel. The constant term counts as the lowest; and for a hue as lower still,
    /// since the weak colour components would leave a colour detector's picture nearly grey.
    CONVSCOPE_SCALAR float frequency(int component, int v, int u) const {
        const float lowest = u + v == 0 && component > 0 ? 0.3F : 1;
        const float down = static_cast<float>(std::min(v, height - v)) / height;
        const float across = static_cast<float>(std::min(u, width - u)) / width;
        return std::max(std::sqrt(down * down + across * across), lowest / std::max(height, width));
    }
};

/// pixels = sigmoid(colours * components), in 0..1
struct PaintCanvases {
    Canvases canvases;
    const float* components;
    float* pixels;

    constexpr int count() const { return canvases.size(); }
    constexpr int columns() const { return canvases.width; }
    CONVSCOPE_SCALAR void operator()(int row, int u) const {
        const int i = row * columns() + u;
        const int plane = canvases.plane();
        const int channel = row / canvases.height % canvases.channels;
        float sum = 0;
        for (int k = 0; canvases.has(k); ++k)
            sum += canvases.colours[3 * channel + k] * components[i + (k - channel) * plane];
        pixels[i] = 1 / (1 + std::exp(-sum));
    }
    /// With the vector library's exponential.
    void run_on_cpu() const;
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

    constexpr int cell_height() const { return height / cells; }
    constexpr int cell_width() const { return width / cells; }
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
    constexpr int columns() const { return batch.width; }
    CONVSCOPE_SCALAR void operator()(int row, int x) const {
        const Canvases& all = batch.canvases;
        const int cell_height = batch.cell_height();
        const int cell_width = batch.cell_width();
        const int item = row / batch.height;
        const int y = row % batch.height;
        const int down = y / cell_height;
        const int across = x < cell_width ? 0 : x / cell_width;
        const int view = batch.first + (item * batch.cells + down) * batch.cells + across;
        const int canvas = batch.views_each == 1 ? view : view / batch.views_each;
        std::array<float, 3> sums{};
        if (view < batch.view_count() && down < batch.cells && across < batch.cells)
            sums = sample(batch.views[view], pixels + canvas * all.channels * all.plane(),
                          x - across * cell_width, y - down * cell_height);
        const std::uint64_t bits = random.after(row * columns() + x);
        for (int c = 0; all.has(c); ++c) {
            const auto draw = static_cast<std::int16_t>(bits >> 16 * c);
            const float pixel = outside + sums[c] + noise * 0x1p-15F * draw;
            inputs[((item * all.channels + c) * batch.height + y) * batch.width + x] =
                pixel * batch.gain[c] + batch.offset[c];
        }
    }

    /// Less `outside`.
    CONVSCOPE_SCALAR std::array<float, 3> sample(const CanvasView& at, const float* canvas, int x,
                                                 int y) const {
        const Canvases& all = batch.canvases;
        const float across = at.left + at.cosine * x - at.sine * y;
        const float down = at.top + at.sine * x + at.cosine * y;
        const auto left = static_cast<int>(std::floor(across));
        const auto top = static_cast<int>(std::floor(down));
        std::array<float, 3> sums{};
        const auto add = [&](int v, int u, float weight) {
            if (v < 0 || v >= all.height || u < 0 || u >= all.width) return;
            for (int c = 0; all.has(c); ++c)
                sums[c] += weight * (canvas[c * all.plane() + v * all.width + u] - outside);
        };
        const float right = across - left;
        const float below = down - top;
        add(top, left, (1 - right) * (1 - below));
        add(top, left + 1, right * (1 - below));
        add(top + 1, left, (1 - right) * below);
        add(top + 1, left + 1, right * below);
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
    constexpr int columns() const { return batch.canvases.width; }
    CONVSCOPE_SCALAR void operator()(int row, int u) const {
        const int canvas = row / batch.canvases.height;
        const int v = row % batch.canvases.height;
        const int end = end_view(canvas);
        std::array<float, 3> sums{};
        for (int view = first_view(canvas); view < end; ++view) gather(view, u, v, sums);
        store(canvas, u, v, sums);
    }
    /// Scatters each input pixel's four terms, where gathering tries nine.
    void run_on_cpu() const;

    constexpr int first_view(int canvas) const {
        return std::max(canvas * batch.views_each, batch.first);
    }
    constexpr int end_view(int canvas) const {
        return std::min((canvas + 1) * batch.views_each, batch.first + batch.capacity());
    }

    /// The top left of the view's cell, in the first channel.
    constexpr const float* cell_gradients(int view) const {
        const int plane = batch.height * batch.width;
        const int cell = view - batch.first;
        const int line = batch.cells == 1 ? cell : cell / batch.cells;
        const int item = batch.cells == 1 ? cell : line / batch.cells;
        return input_gradients + item * batch.canvases.channels * plane +
               (line - item * batch.cells) * batch.cell_height() * batch.width +
               (cell - line * batch.cells) * batch.cell_width();
    }

    /// Carries a pixel's sums back through the sigmoid and the colours.
    CONVSCOPE_SCALAR void store(int canvas, int u, int v, std::array<float, 3>& sums) const {
        const Canvases& all = batch.canvases;
        const int first = canvas * all.channels * all.plane() + v * all.width + u;
        for (int c = 0; all.has(c); ++c) {
            const float pixel = pixels[first + c * all.plane()];
            const float gradient = std::isfinite(sums[c]) ? sums[c] * batch.gain[c] : 0;
            // A saturated pixel could otherwise never come back.
            const float least = (gradient > 0) == (pixel < 0.5F) ? 0.04F : 0;
            sums[c] = gradient * std::max(pixel * (1 - pixel), least);
        }
        for (int k = 0; all.has(k); ++k) {
            float total = batch.first == 0 ? 0 : components[first + k * all.plane()];
            for (int c = 0; all.has(c); ++c) total += all.colours[3 * c + k] * sums[c];
            components[first + k * all.plane()] = total;
        }
    }

    /// A view enlarges by less than 1.5 along each axis, so the 3 x 3 nearest pixels hold all that
    /// read (u, v).
    CONVSCOPE_SCALAR void gather(int view, int u, int v, std::array<float, 3>& sums) const {
        const CanvasView& at = batch.views[view];
        const int plane = batch.height * batch.width;
        const int cell_height = batch.cell_height();
        const int cell_width = batch.cell_width();
        const float* gradients = cell_gradients(view);
        const float square = at.cosine * at.cosine + at.sine * at.sine;
        const float right = u - at.left;
        const float below = v - at.top;
        const auto left =
            static_cast<int>(std::floor((at.cosine * right + at.sine * below) / square - 0.5F));
        const auto top =
            static_cast<int>(std::floor((at.cosine * below - at.sine * right) / square - 0.5F));
        // No branch depends on the view, or a GPU would wait for each load.
        const auto ramp = [](float distance) {
            const float weight = 1 - std::abs(distance);
            return (weight + std::abs(weight)) / 2;
        };
        for (int y = top; y < top + 3; ++y) {
            const int row = std::clamp(y, 0, cell_height - 1);
            for (int x = left; x < left + 3; ++x) {
                const int column = std::clamp(x, 0, cell_width - 1);
                const float weight = ramp(at.cosine * x - at.sine * y - right) *
                                     ramp(at.sine * x + at.cosine * y - below) *
                                     (row == y && column == x ? 1.0F : 0.0F);
                for (int c = 0; batch.canvases.has(c); ++c)
                    sums[c] += weight * gradients[c * plane + row * batch.width + column];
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

/// One step of Adam up wave(transformed), which is blind to the factor 1 / frequency; then
/// weighted = wave(spectrum) / frequency. `rate` includes the correction of the bias.
struct AscendSpectrum {
    static constexpr float kFirstDecay = 0.9F;
    static constexpr float kSecondDecay = 0.99F;
    /// At (v, u), (v, -u), (-v, u) and (-v, -u), which share a frequency and may coincide.
    using Four = std::array<float, 4>;

    Canvases canvases;
    float rate;
    const float* transformed;
    float* means;
    float* squares;
    float* spectrum;
    float* weighted;

    /// Turns two 1-D Hartley transforms into the 2-D one.
    static constexpr float wave(const Four& values, int i) {
        return (values[i] + values[i ^ 2] + values[i ^ 1] - values[i ^ 3]) / 2;
    }

    constexpr int rows_each() const { return canvases.height / 2 + 1; }
    constexpr int columns() const { return canvases.width / 2 + 1; }
    constexpr int count() const {
        return canvases.count * canvases.channels * rows_each() * columns();
    }
    CONVSCOPE_SCALAR void operator()(int row, int u) const {
        const int plane = row / rows_each();
        const int v = row % rows_each();
        const int channel = plane % canvases.channels;
        const int line = (plane * canvases.height + v) * canvases.width;
        const int minus_line = v == 0 ? line : line + (canvases.height - 2 * v) * canvases.width;
        const int minus_u = u == 0 ? 0 : canvases.width - u;
        const std::array places{line + u, line + minus_u, minus_line + u, minus_line + minus_u};
        const auto read = [&places](const float* from) {
            return Four{from[places[0]], from[places[1]], from[places[2]], from[places[3]]};
        };
        const Four gradients = read(transformed);
        Four mean = read(means);
        Four square = read(squares);
        Four own = read(spectrum);
        // Where the gradient is mostly flat, Adam would blow its faint ripples up into speckles.
        float flat = 0;
        for (int k = 0; canvases.has(k) && u + v > 0; ++k)
            flat += std::abs(transformed[(plane - channel + k) * canvases.plane()]);
        for (int i = 0; i < 4; ++i) {
            const float gradient = wave(gradients, i);
            if (!std::isfinite(gradient * gradient)) continue;
            mean[i] = kFirstDecay * mean[i] + (1 - kFirstDecay) * gradient;
            square[i] = kSecondDecay * square[i] + (1 - kSecondDecay) * gradient * gradient;
            if (square[i] > 0 && std::isfinite(flat))
                own[i] += rate * mean[i] / (std::sqrt(square[i]) + 0.1F * flat);
        }
        const float weight = 1 / canvases.frequency(channel, v, u);
        for (int i = 0; i < 4; ++i) {
            means[places[i]] = mean[i];
            squares[places[i]] = square[i];
            spectrum[places[i]] = own[i];
            weighted[places[i]] = weight * wave(own, i);
        }
    }
};

}  // namespace convscope::kernels
