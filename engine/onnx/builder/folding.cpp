#include "engine/onnx/builder/folding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/graph/lowering.hpp"
#include "engine/onnx/builder/shapes.hpp"
#include "engine/onnx/builder/unsupported.hpp"
#include "kernels/registry.hpp"

namespace convscope::onnx_import {
namespace {

Tensor compute(const Node& node, std::vector<const float*> operands, const Shape& input,
               const Shape& output) {
    // An empty constant's pointer is null, but kernels still do pointer arithmetic on it.
    static constexpr float kNothing = 0;
    std::ranges::replace(operands, nullptr, &kNothing);
    Tensor result = Tensor::with_shape(output);
    const auto problem = lower(node, input, output, 1);
    if (!problem) {
        std::copy_n(operands[0], result.values.size(), result.values.begin());
        return result;
    }
    const kernels::Variant variant =
        kernels::variants_for(kernels::DeviceKind::Cpu, *problem).back();
    Floats workspace(variant.workspace_floats);
    kernels::Buffers buffers{.input = operands[0],
                             .output = result.values.data(),
                             .workspace = workspace.data(),
                             .operands = operands.data()};
    std::vector<float> packed;
    if (const Parameters* learned = parameters_of(node.op)) {
        if (variant.packing) packed = (*variant.packing)(learned->weights->values.data());
        buffers.weights = variant.packing ? packed.data() : learned->weights->values.data();
        buffers.bias = learned->bias->values.data();
    }
    variant.run(buffers);
    return result;
}

bool only_moves(const Operator& op) {
    if (const auto* resample = std::get_if<op::Resample>(&op)) {
        return std::ranges::all_of(*resample->maps, [](const kernels::AxisMap& map) {
            return std::ssize(map.taps) == map.outputs() &&
                   std::ranges::adjacent_find(map.starts) == map.starts.end();
        });
    }
    return is_one_of<op::Reshape, op::Permute, op::Concat>(op);
}

/// Runs the kernel on the integers' indices and then looks them up, so that they stay exact.
Shape move_integers(const Node& node, const Values& operands, const Shape& output) {
    Shape all;
    std::vector<Floats> places;
    std::vector<const float*> pointers;
    for (const Value& operand : operands) {
        Floats& own = places.emplace_back(table_size(operand.shape));
        std::iota(own.begin(), own.end(), all.size());
        pointers.push_back(own.data());
        const Shape& integers = *operand.constant.integers;
        all.insert(all.end(), integers.begin(), integers.end());
    }
    if (std::ssize(all) > kLargestExactFloat) throw Unsupported("on so many integers");
    Shape moved;
    moved.reserve(table_size(output));
    for (const float place : compute(node, pointers, operands[0].shape, output).values) {
        moved.push_back(all[static_cast<std::size_t>(place)]);
    }
    return moved;
}

std::int64_t combine(kernels::Arithmetic arithmetic, std::int64_t a, std::int64_t b) {
    using enum kernels::Arithmetic;
    // As unsigned numbers they wrap round, where signed ones would be undefined.
    const auto left = static_cast<std::uint64_t>(a);
    const auto right = static_cast<std::uint64_t>(b);
    switch (arithmetic) {
        case Add: return static_cast<std::int64_t>(left + right);
        case Sub: return static_cast<std::int64_t>(left - right);
        case Mul: return static_cast<std::int64_t>(left * right);
        case Div:
            if (b == 0) throw InputError("it divides an integer by zero");
            return b == -1 ? static_cast<std::int64_t>(-left) : a / b;
        case Pow: return saturated(std::pow(static_cast<double>(a), static_cast<double>(b)));
        case Max: return std::max(a, b);
        case Min: return std::min(a, b);
        case KeepIf: return b != 0 ? a : 0;
        case KeepUnless: return b != 0 ? 0 : a;
        case Equal: return a == b ? 1 : 0;
        case Less: return a < b ? 1 : 0;
        case LessOrEqual: return a <= b ? 1 : 0;
        case Mod:
        case FMod: {
            if (b == 0) throw InputError("it divides an integer by zero");
            const std::int64_t rest = b == -1 ? 0 : a % b;
            return arithmetic == Mod && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
        }
        case PRelu: break;
    }
    throw Unsupported("on integers");
}

Shape combine_integers(const op::Binary& binary, const Shape& a, const Shape& b,
                       std::int64_t count) {
    Shape results(table_size({count}));
    for (int i = 0; i < count; ++i) {
        results[i] = combine(binary.arithmetic, a[binary.indexers[0].offset(i)],
                             b[binary.indexers[1].offset(i)]);
    }
    return results;
}

}  // namespace

Value fold(const Node& node, const Values& operands, const Value& form) {
    const bool is_exact = std::ranges::all_of(
        operands, [](const Value& operand) { return operand.constant.integers != nullptr; });
    if (is_exact && only_moves(node.op)) {
        return Value::of_integers(form.shape, move_integers(node, operands, form.shape), form.type);
    }
    if (const auto* binary = std::get_if<op::Binary>(&node.op);
        binary && is_exact && !form.is_float()) {
        return Value::of_integers(form.shape,
                                  combine_integers(*binary, *operands[0].constant.integers,
                                                   *operands[1].constant.integers, form.count()),
                                  form.type);
    }
    std::vector<const float*> pointers;
    for (const Value& operand : operands)
        pointers.push_back(operand.constant.tensor->values.data());
    const Constant result = Constant::of(compute(node, pointers, operands[0].shape, form.shape));
    if (form.is_float() || only_moves(node.op)) return Value::of(result).typed(form.type);
    return Value::of_integers(form.shape, result.as_integers(), form.type);
}

}  // namespace convscope::onnx_import
