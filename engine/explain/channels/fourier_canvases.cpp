#include "engine/explain/channels/fourier_canvases.hpp"

#include <numbers>

#include "kernels/registry.hpp"

namespace convscope {
namespace {

/// The orthonormal Hartley matrix, which is symmetric and its own inverse.
std::shared_ptr<float> hartley_matrix(const Device& device, int size) {
    std::vector<float> wave(size);
    for (int i = 0; i < size; ++i) {
        const double angle = 2 * std::numbers::pi * i / size;
        wave[i] = static_cast<float>((std::cos(angle) + std::sin(angle)) / std::sqrt(size));
    }
    std::vector<float> matrix(std::size_t{1} * size * size);
    float* value = matrix.data();
    for (int row = 0; row < size; ++row) {
        // phase = row * column % size
        for (int column = 0, phase = 0; column < size; ++column) {
            *value++ = wave[phase];
            phase += phase + row < size ? row : row - size;
        }
    }
    return device.upload(matrix);
}

}  // namespace

FourierCanvases::FourierCanvases(const Device& device, const kernels::Canvases& shape, float start)
    : device_(device),
      shape_(shape),
      row_waves_(hartley_matrix(device, shape.width)),
      column_waves_(shape.height == shape.width ? row_waves_
                                                : hartley_matrix(device, shape.height)) {
    const auto shipped = [&](const kernels::ProductProblem& product) {
        return kernels::variants_for(device.kind(), product).back();
    };
    const int planes = shape.count * shape.channels;
    along_rows_ = shipped({1, planes * shape.height, shape.width, shape.width});
    along_columns_ = shipped({planes, shape.height, shape.height, shape.width, {1, planes}});
    workspace_ = device.borrow<float>(
        std::max(along_rows_.workspace_floats, along_columns_.workspace_floats) + 1);
    for (Memory* memory : {&spectrum_, &means_, &squares_, &gradient_, &components_, &pixels_})
        *memory = device.borrow<float>(shape.size());
    for (int plane = 0; plane < planes && start != 0; ++plane) {
        const int first = plane * shape.plane();
        device.write(spectrum_.get() + first,
                     std::array{start * std::sqrt(1.0F * shape.plane()) *
                                shape.frequency(plane % shape.channels, 0, 0)});
    }
    update(0);
}

/// In place.
void FourierCanvases::transform(const Memory& values, const Memory& scratch) {
    const auto multiply = [this](const kernels::Variant& product,
                                 std::array<const float*, 2> operands, const Memory& output) {
        product.run({.output = output.get(),
                     .workspace = workspace_.get(),
                     .stream = device_.stream(),
                     .operands = operands.data()});
    };
    multiply(along_rows_, {values.get(), row_waves_.get()}, scratch);
    multiply(along_columns_, {column_waves_.get(), scratch.get()}, values);
}

/// Moves the spectrum by the transformed gradient, and paints it.
void FourierCanvases::update(float rate) {
    device_.run_each(kernels::AscendSpectrum{shape_, rate, gradient_.get(), means_.get(),
                                             squares_.get(), spectrum_.get(), components_.get()});
    transform(components_, gradient_);
    device_.run_each(kernels::PaintCanvases{shape_, components_.get(), pixels_.get()});
}

void FourierCanvases::ascend(float rate) {
    using Adam = kernels::AscendSpectrum;
    ++steps_;
    const auto unbiased = static_cast<float>(std::sqrt(1 - std::pow(Adam::kSecondDecay, steps_)) /
                                             (1 - std::pow(Adam::kFirstDecay, steps_)));
    transform(gradient_, components_);
    update(rate * unbiased);
}

bool FourierCanvases::has_moved() const {
    return std::ranges::any_of(device_.read(squares_.get(), shape_.size()),
                               [](float value) { return value != 0; });
}

}  // namespace convscope
