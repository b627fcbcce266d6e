// The steps of feature visualisation that have a quicker form on the CPU.
#include <memory>

#include "kernels/common/synthesis.hpp"
#include "kernels/cpu/matmul.hpp"
#include "kernels/cpu/vector.hpp"
#include "kernels/cpu/vector_math.hpp"

namespace convscope::kernels {
namespace {

/// The fourth is unused, so that a pixel is one vector.
using Pixel = std::array<float, 4>;

/// Sums for the rows from `top` of one canvas, in a border of one pixel that takes what falls off.
struct Band {
    int top;
    int rows;
    int width;
    Pixel* sums;

    static int size(int rows, int width) { return (rows + 2) * (width + 2); }
    Pixel& at(int v, int u) const { return sums[(v - top + 1) * (width + 2) + u + 1]; }
};

CONVSCOPE_VECTORISED void add_view(const GatherViews& work, int view, const Band band) {
    const ViewedBatch& batch = work.batch;
    const CanvasView at = batch.views[view];
    const int plane = batch.height * batch.width;
    const int cell_height = batch.cell_height();
    const int cell_width = batch.cell_width();
    const int last = batch.canvases.channels - 1;
    const float* first = work.cell_gradients(view);
    for (int y = 0; y < cell_height; ++y) {
        const float start = at.top + at.cosine * y;
        const float end = start + at.sine * cell_width;
        if (std::max(start, end) < band.top - 2 || std::min(start, end) > band.top + band.rows + 1)
            continue;
        for (int x = 0; x < cell_width; ++x) {
            const float across = at.left + at.cosine * x - at.sine * y;
            const float down = at.top + at.sine * x + at.cosine * y;
            const auto u = static_cast<int>(std::floor(across));
            const auto v = static_cast<int>(std::floor(down));
            if (u < -1 || u >= band.width || v < band.top - 1 || v >= band.top + band.rows)
                continue;
            const float* own = first + y * batch.width + x;
            const Pixel gradient{own[0], own[std::min(last, 1) * plane], own[last * plane], 0};
            const auto add = [&gradient](Pixel& sums, float weight) {
                for (int c = 0; c < 4; ++c) sums[c] += weight * gradient[c];
            };
            const float right = across - u;
            const float below = down - v;
            add(band.at(v, u), (1 - right) * (1 - below));
            add(band.at(v, u + 1), right * (1 - below));
            add(band.at(v + 1, u), (1 - right) * below);
            add(band.at(v + 1, u + 1), right * below);
        }
    }
}

/// `components` is the canvas's first, at the same place as `pixels`.
CONVSCOPE_VECTORISED void paint_run(const Canvases& all, int channel, const float* components,
                                    int count, float* __restrict pixels) {
    std::fill_n(pixels, count, 0.0F);
    for (int k = 0; all.has(k); ++k) {
        const float colour = all.colours[3 * channel + k];
        const float* component = components + k * all.plane();
        for (int i = 0; i < count; ++i) pixels[i] += colour * component[i];
    }
    for (int i = 0; i < count; ++i) pixels[i] = 1 / (1 + expf(-pixels[i]));
}

}  // namespace

void PaintCanvases::run_on_cpu() const {
    const int plane = canvases.plane();
    cpu::for_each_run(count(), plane, [&](int first, int length) {
        const int channel = first / plane % canvases.channels;
        paint_run(canvases, channel, components + first - channel * plane, length, pixels + first);
    });
}

// A pixel's terms come in the same order, however many bands there are.
void GatherViews::run_on_cpu() const {
    const Canvases& all = batch.canvases;
    const int threads = count() > cpu::kWorthThreads ? cpu::thread_count() : 1;
    const int rows = divide_up(all.height, divide_up(threads, all.count));
    const int bands = divide_up(all.height, rows);
    const std::size_t size = Band::size(rows, all.width);
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): each thread clears its own band
    const auto sums = std::make_unique_for_overwrite<Pixel[]>(size * bands * all.count);
#pragma omp parallel for if (threads > 1)
    for (int i = 0; i < all.count * bands; ++i) {
        const int canvas = i / bands;
        const int top = i % bands * rows;
        const Band band{top, std::min(rows, all.height - top), all.width, &sums[i * size]};
        std::fill_n(band.sums, size, Pixel{});
        for (int view = first_view(canvas); view < end_view(canvas); ++view)
            add_view(*this, view, band);
        for (int v = top; v < top + band.rows; ++v) {
            for (int u = 0; u < all.width; ++u) {
                const Pixel& pixel = band.at(v, u);
                std::array own{pixel[0], pixel[1], pixel[2]};
                store(canvas, u, v, own);
            }
        }
    }
}

}  // namespace convscope::kernels
