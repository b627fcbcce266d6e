#include "engine/verify/compare.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace convscope {
namespace {

std::string position_of(std::size_t index, const Shape& shape) {
    Shape position(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
        position[axis] = static_cast<std::int64_t>(index % shape[axis]);
    }
    return fmt::format("[{}]", fmt::join(position, ", "));
}

}  // namespace

TensorCheck compare(const std::string& name, const Tensor& actual, const StoredTensor& reference,
                    const Tolerance& tolerance) {
    const Floats& expected = reference.tensor.values;
    const double relative = tolerance.relative.value_or(
        reference.was_half ? Tolerance::kHalfRelative : Tolerance::kFloatRelative);
    TensorCheck check{
        .name = name,
        .shape = actual.shape,
        .limit = std::max(relative * largest_finite_magnitude(expected), tolerance.absolute),
        .reference_was_half = reference.was_half};
    if (actual.shape != reference.tensor.shape) {
        check.failure =
            fmt::format("the shape is {}, and the reference's is {}", format_shape(actual.shape),
                        format_shape(reference.tensor.shape));
        return check;
    }

    double error = 0;
    std::size_t worst = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (std::isnan(actual.values[i]) || std::isnan(expected[i])) {
            check.failure =
                fmt::format("NaN in the {} at {}", std::isnan(expected[i]) ? "reference" : "result",
                            position_of(i, actual.shape));
            return check;
        }
        if (actual.values[i] == expected[i]) continue;
        const double difference = std::abs(double{actual.values[i]} - expected[i]);
        if (difference > error) {
            error = difference;
            worst = i;
        }
    }
    check.error = error;
    if (error > check.limit) {
        check.failure =
            fmt::format("the value at {} is {:.7g}, and the reference has {:.7g}",
                        position_of(worst, actual.shape), actual.values[worst], expected[worst]);
    }
    return check;
}

}  // namespace convscope
