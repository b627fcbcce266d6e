// The fused operators of transformers. Their steps are tensors too, so each head's weights can be
// looked at.
#include <cmath>

#include <fmt/core.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

/// From [batch, token, head * channel] to [batch, head, token, channel], unless it is that already.
Value by_head(Builder& builder, const Value& value, std::int64_t heads) {
    const Shape& shape = value.shape;
    if (value.rank() == 4) return value;
    if (value.rank() != 3 || heads < 1 || shape[2] % heads != 0)
        throw InputError(
            fmt::format("{} cannot be split into {} heads", format_shape(shape), heads));
    const std::int64_t width = shape[2] / heads;
    return rearrange(builder, value, {shape[0], shape[1], heads, width}, {0, 2, 1, 3},
                     {shape[0], heads, shape[1], width});
}

Value by_token(Builder& builder, const Value& value) {
    const Shape& shape = value.shape;
    return rearrange(builder, value, shape, {0, 2, 1, 3},
                     {shape[0], shape[2], shape[1] * shape[3]});
}

/// In grouped-query attention, neighbouring heads share their keys and values.
Value for_each_head(Builder& builder, const Value& value, std::int64_t heads) {
    const std::int64_t own = value.shape[1];
    if (own == 0 || heads % own != 0)
        throw InputError(fmt::format("{} heads cannot share {}", heads, own));
    return resample(
        builder, value,
        {AxisChange::picking(1, heads, [=](std::int64_t head) { return head / (heads / own); })});
}

/// What is added to the scores [..., query, key], if anything.
std::optional<Value> bias_of(const NodeReader& node, std::int64_t queries, std::int64_t keys) {
    Builder& builder = node.builder();
    std::optional<Value> bias = node.optional_input(3);
    if (bias && bias->type == DataType::Bool)
        bias = where(builder, *bias, Value::of(0), Value::of(-INFINITY));
    if (bias && bias->rank() > 0 && bias->shape.back() > 1 && bias->shape.back() < keys) {
        const auto source = [&](std::int64_t key) { return key < bias->shape.back() ? key : -1; };
        bias = resample(builder, *bias, {AxisChange::picking(bias->rank() - 1, keys, source)},
                        -INFINITY);
    }
    if (!node.flag("is_causal")) return bias;
    const std::int64_t past = node.has_input(4) ? node.input(4).shape.at(2) : 0;
    Tensor causal{{queries, keys}, Floats(table_size({queries, keys}))};
    for (std::int64_t i = 0; i < queries * keys; ++i)
        causal.values[i] = i % keys <= i / keys + past ? 0 : -INFINITY;
    const Value later = Value::of(Constant::of(std::move(causal)));
    return bias ? binary(builder, Arithmetic::Add, *bias, later) : later;
}

void refuse_other_forms(const NodeReader& node) {
    if (node.has_input(6)) throw Unsupported("with a padded cache");
    if (node.integer("left_window_size", -1) >= 0 || node.integer("right_window_size", -1) >= 0)
        throw Unsupported("with a sliding window");
    // Releases of ONNX differ on whether the cap comes before the mask.
    const std::int64_t shown = node.wants_output(3) ? node.integer("qk_matmul_output_mode", 0) : 0;
    if (shown == 1 || shown == 2)
        throw Unsupported("with its capped or masked scores as an output");
    if (node.real("softcap", 0) > 0 && (node.has_input(3) || node.flag("is_causal")))
        throw Unsupported("with a cap and a mask");
}

Values read_attention(const NodeReader& node) {
    refuse_other_forms(node);
    Builder& builder = node.builder();
    const Value queries = by_head(builder, real_input(node), node.integer("q_num_heads", 0));
    const auto with_past = [&](int index) {
        const Value fresh = by_head(builder, node.input(index), node.integer("kv_num_heads", 0));
        return node.has_input(index + 3)
                   ? concat(builder, {by_head(builder, node.input(index + 3), 0), fresh}, 2)
                   : fresh;
    };
    const Value keys = with_past(1);
    const Value values = with_past(2);
    const std::int64_t heads = queries.shape[1];
    const Value products = matmul(
        builder, queries, transpose(builder, for_each_head(builder, keys, heads), {0, 1, 3, 2}));
    const float scale = node.real("scale", 1 / std::sqrt(static_cast<float>(queries.shape[3])));
    const Value scores = unary(builder, products, {Function::Linear, scale});
    const float cap = node.real("softcap", 0);
    Value logits = cap > 0 ? unary(builder, scores, {Function::ScaledTanh, cap, 1 / cap}) : scores;
    const std::optional<Value> bias = bias_of(node, queries.shape[2], keys.shape[2]);
    if (bias) logits = binary(builder, Arithmetic::Add, logits, *bias);
    const kernels::Rows rows = rows_of(builder, logits, 3, 4);
    Value weights = builder.add(op::Softmax{rows.outer, rows.length, rows.inner}, {logits}, logits);
    if (node.has_input(3)) {
        // A query with every key masked attends to nothing.
        const Value peak = reduce(builder, logits, Reduction::Max, {3}, true);
        weights = binary(builder, Arithmetic::KeepUnless, weights,
                         binary(builder, Arithmetic::Equal, peak, Value::of(-INFINITY)));
    }
    const Value mixed = matmul(builder, weights, for_each_head(builder, values, heads));
    return {node.input(0).rank() == 3 ? by_token(builder, mixed) : mixed, keys, values,
            node.integer("qk_matmul_output_mode", 0) == 0 ? scores : weights};
}

/// Turns each pair of channels by an angle that depends on the token's position.
Value read_rotary_embedding(const NodeReader& node) {
    Builder& builder = node.builder();
    const Value input = by_head(builder, real_input(node), node.integer("num_heads", 0));
    const std::int64_t width = input.shape[3];
    const std::int64_t stated = node.integer("rotary_embedding_dim", 0);
    const std::int64_t half = (stated == 0 ? width : stated) / 2;
    if (half < 1 || 2 * half > width) throw InputError("it cannot turn so many channels");
    const auto angles = [&](int index) {
        Value table = node.input(index);
        if (const std::optional<Value> positions = node.optional_input(3);
            positions && table.rank() == 2)
            table =
                gather(builder, table, reshape(builder, *positions, {positions->count(), 1}), 0);
        return reshape(builder, table,
                       {table.count() / std::max<std::int64_t>(input.shape[2] * half, 1), 1,
                        input.shape[2], half});
    };
    const Value cosines = angles(1);
    const Value sines = angles(2);
    const bool is_interleaved = node.flag("interleaved");
    const Value x = slice(builder, input, 3, 0, half, is_interleaved ? 2 : 1);
    const Value y =
        slice(builder, input, 3, is_interleaved ? 1 : half, half, is_interleaved ? 2 : 1);
    const auto turned = [&](Arithmetic sign, const Value& of_x, const Value& of_y) {
        const Value first = binary(builder, Arithmetic::Mul, x, of_x);
        return binary(builder, sign, first, binary(builder, Arithmetic::Mul, y, of_y));
    };
    Values parts{turned(Arithmetic::Sub, cosines, sines), turned(Arithmetic::Add, sines, cosines)};
    if (2 * half < width) parts.push_back(slice(builder, input, 3, 2 * half, width - 2 * half));
    const auto source = [&](std::int64_t i) {
        return is_interleaved && i < 2 * half ? i % 2 * half + i / 2 : i;
    };
    const Value result =
        resample(builder, concat(builder, parts, 3), {AxisChange::picking(3, width, source)});
    return node.input(0).rank() == 3 ? by_token(builder, result) : result;
}

}  // namespace

Readers attention_readers() {
    return {{"Attention", {read_attention}}, {"RotaryEmbedding", single(read_rotary_embedding)}};
}

}  // namespace convscope::onnx_import
