#include "engine/graph/description.hpp"

#include <array>
#include <map>

#include <fmt/core.h>

namespace convscope {
namespace {

struct Description {
    std::string title;
    std::string sentence;
};

std::string stride_phrase(const kernels::Axis& y, const kernels::Axis& x) {
    if (y.stride != x.stride) return fmt::format("with stride {} by {}", y.stride, x.stride);
    return fmt::format("with stride {}", y.stride);
}

/// The descriptions of operators whose ONNX name says more than the kernel that runs them.
const Description* description_of_type(const std::string& type) {
    static const Description resize{"Resize", "Scales each map to a new size; nothing is learned."};
    static const Description part{"Slice", "Keeps only part of its input."};
    static const Description repeat{"Repeat", "Repeats its input along some axes."};
    static const std::map<std::string, Description> all{
        {"Attention",
         {"Attention",
          "Gives each token a mean of the others, weighted by how well they match it."}},
        {"AveragePool", {"Average pool", "Replaces each window by the mean of its values."}},
        {"Crop", part},
        {"CumSum", {"Cumulative sum", "Adds each value to all those before it."}},
        {"DepthToSpace", {"Depth to space", "Interleaves groups of channels into larger maps."}},
        {"DequantizeLinear", {"Dequantise", "Turns whole-number levels back into real values."}},
        {"Dropout", {"Dropout", "Silences units at random in training, and does nothing here."}},
        {"Elu", {"ELU", "Keeps positive values, and bends negative ones towards a floor."}},
        {"Erf", {"Erf", "The error function, an S-shaped curve; usually a step of a GELU."}},
        {"Expand", repeat},
        {"Gather", {"Gather", "Picks entries along one axis by their numbers."}},
        {"Gelu", {"GELU", "A smooth ReLU: weighs each value by the normal distribution below it."}},
        {"GlobalAveragePool", {"Global average", "Replaces each whole map by its mean."}},
        {"GlobalMaxPool", {"Global max", "Replaces each whole map by its largest value."}},
        {"GridSample", {"Grid sample", "Reads its input at places that the network has computed."}},
        {"GroupNormalization",
         {"Group norm",
          "Gives each group of maps a mean of 0 and a standard deviation of 1, then a learned gain "
          "and "
          "bias."}},
        {"HardSigmoid", {"Hard sigmoid", "A straight ramp from 0 to 1: a cheap sigmoid."}},
        {"HardSwish", {"Hard swish", "A nearly smooth ReLU: each value times its hard sigmoid."}},
        {"ImageScaler", {"Image scaler", "Scales the picture, and adds a bias to each channel."}},
        {"Input", {"Input", "Another input of the model, which stays as it is given."}},
        {"InstanceNormalization",
         {"Instance norm",
          "Gives each map a mean of 0 and a standard deviation of 1, then a learned gain and "
          "bias."}},
        {"LayerNormalization",
         {"Layer norm",
          "Gives the features at each place a mean of 0 and a standard deviation of 1, then a "
          "learned gain "
          "and bias."}},
        {"LeakyRelu", {"Leaky ReLU", "Keeps positive values, and shrinks negative ones."}},
        {"LpPool", {"Lp pool", "Replaces each window by its p-norm."}},
        {"PRelu", {"PReLU", "Keeps positive values, and scales negative ones by a learned slope."}},
        {"Pad", {"Pad", "Adds a border round its input."}},
        {"Resize", resize},
        {"RoiAlign", {"RoI align", "Cuts each region out of the maps, at one size."}},
        {"ScaledTanh",
         {"Scaled tanh", "Squeezes each value along an S-shaped curve that is even about zero."}},
        {"Sigmoid", {"Sigmoid", "Squeezes each value into 0 to 1 along an S-shaped curve."}},
        {"Slice", part},
        {"SpaceToDepth", {"Space to depth", "Deals each map out into several smaller ones."}},
        {"Split", part},
        {"Tanh", {"Tanh", "Squeezes each value into −1 to 1 along an S-shaped curve."}},
        {"Tile", repeat},
        {"Upsample", resize},
        {"Where", {"Where", "Takes each value from one of two branches, by a condition."}},
        {"ZipMap", {"Class names", "Gives each score its class's name; nothing is computed."}},
    };
    const auto found = all.find(type);
    return found == all.end() ? nullptr : &found->second;
}

struct Describer {
    const Node& node;

    Description operator()(const op::Conv& conv) const {
        const Shape& shape = conv.parameters.weights->shape;
        const std::string filters =
            fmt::format("{} learned {}×{} filters", shape[0], conv.y.kernel, conv.x.kernel);
        const std::string steps =
            stride_phrase(conv.y, conv.x) +
            (conv.x.dilation > 1 ? fmt::format(" and dilation {}", conv.x.dilation) : "");
        if (conv.groups > 1 && shape[1] == 1) {
            return {
                "Depthwise conv",
                fmt::format("Slides each of {} over one input channel alone, {}.", filters, steps)};
        }
        if (conv.groups > 1) {
            return {"Grouped conv",
                    fmt::format("Slides each of {} over one of {} groups of channels, {}.", filters,
                                conv.groups, steps)};
        }
        return {"Convolution",
                fmt::format("Slides {} over its input {}; each map shows where one filter matches.",
                            filters, steps)};
    }
    Description operator()(const op::TransposedConv& conv) const {
        return {"Transposed conv",
                fmt::format("Each input value stamps learned {}×{} patterns on the output, {}.",
                            conv.y.kernel, conv.x.kernel, stride_phrase(conv.y, conv.x))};
    }
    Description operator()(const op::VolumeConv& conv) const {
        const std::string size =
            fmt::format("{}×{}×{}", conv.z.kernel, conv.y.kernel, conv.x.kernel);
        if (conv.is_transposed)
            return {
                "Transposed conv",
                fmt::format("Each input value stamps learned {} patterns on the output.", size)};
        return {"3-D convolution", fmt::format("Slides {} learned {} filters through the volume.",
                                               conv.parameters.weights->shape[0], size)};
    }
    Description operator()(const op::Gather& /*gather*/) const {
        return {node.type, "Picks values by their indices."};
    }
    Description operator()(const op::Scatter& /*scatter*/) const {
        return {node.type, "Sends each value to the place that its index names."};
    }
    Description operator()(const op::TopK& top) const {
        return {"TopK", fmt::format("The indices of the {} {} of {} values.", top.k,
                                    top.is_largest ? "largest" : "smallest", top.rows.length)};
    }
    Description operator()(const op::Dense& dense) const {
        const Shape& shape = dense.parameters.weights->shape;
        return {"Dense",
                fmt::format("Each of the {} units is a learned, weighted sum of all {} inputs.",
                            shape[1], shape[0])};
    }
    Description operator()(const op::MaxPool& pool) const {
        if (pool.result != kernels::MaxPoolProblem::Result::Value) {
            return {"Pool indices", "Says which input won each window of a max pool."};
        }
        if (node.windows.size() == 3)
            return {"Max pool", "Keeps the largest value of each block of the volume."};
        return {"Max pool",
                fmt::format("Keeps the largest value of each {}×{} window, {}, so that "
                            "small shifts matter less.",
                            pool.y.kernel, pool.x.kernel, stride_phrase(pool.y, pool.x))};
    }
    Description operator()(const op::Lcn& /*lcn*/) const {
        return {
            "LCN",
            "Local contrast normalisation divides each value by the spread of its 3×3 "
            "neighbourhood, where that is above 1, so that no strong edge drowns out the rest."};
    }
    Description operator()(const op::Relu& /*relu*/) const {
        return {"ReLU",
                "Turns negative values into zero, so that only evidence for a feature goes on."};
    }
    Description operator()(const op::Unary& unary) const {
        const kernels::UnaryOp& unary_op = unary.unary_op;
        if (unary_op.function == kernels::Function::Quantise)
            return {"Quantise", "Rounds each value to one of a few whole-number levels."};
        if (unary_op.function != kernels::Function::Clip) {
            return {node.type, fmt::format("Applies {} to each value on its own.", node.type)};
        }
        return {unary_op.low == 0 && unary_op.high == 6 ? "ReLU6" : "Clip",
                fmt::format("Holds each value within {:g} to {:g}.", unary_op.low, unary_op.high)};
    }
    Description operator()(const op::Scale& /*scale*/) const {
        return {"Batch norm",
                "Shifts and scales each channel by amounts that were fixed in training."};
    }
    Description operator()(const op::Normalise& /*norm*/) const {
        return {"Normalise", "Gives its values a mean of 0 and a standard deviation of 1."};
    }
    Description operator()(const op::Softmax& softmax) const {
        if (softmax.is_log)
            return {"Log softmax", "Turns scores into logarithms of probabilities."};
        return {"Softmax", "Turns scores into probabilities that add up to 1."};
    }
    Description operator()(const op::Binary& binary) const {
        constexpr std::array kTitles{"Add",   "Subtract", "Multiply", "Divide",
                                     "Power", "Maximum",  "Minimum",  "PReLU"};
        constexpr std::array kResults{"sum",   "difference", "product", "quotient",
                                      "power", "larger",     "smaller", "PReLU"};
        const auto index = static_cast<std::size_t>(binary.arithmetic);
        if (index >= kTitles.size())
            return {node.type, fmt::format("Applies {} value by value.", node.type)};
        return {kTitles[index],
                fmt::format("Takes the {} of {}, value by value.", kResults[index],
                            node.inputs.size() > 1 ? "two branches" : "its input and a constant")};
    }
    Description operator()(const op::Reduce& reduce) const {
        if (gives_index(reduce.reduction)) {
            return {node.type,
                    fmt::format("Each value says which of {} inputs is the {}.", reduce.rows.length,
                                node.type == "ArgMin" ? "smallest" : "largest")};
        }
        constexpr std::array kResults{
            "sum",     "mean",    "largest",        "smallest",       "product",
            "L1 norm", "L2 norm", "sum of squares", "log of the sum", "log-sum-exp"};
        return {node.type,
                fmt::format("Each value is the {} of {} inputs.",
                            kResults[static_cast<int>(reduce.reduction)], reduce.rows.length)};
    }
    Description operator()(const op::Lrn& lrn) const {
        return {"LRN", fmt::format("Local response normalisation damps each value by the strength "
                                   "of {} neighbouring channels at the same place.",
                                   lrn.size)};
    }
    Description operator()(const op::Permute& /*permute*/) const {
        return {node.type, "Puts the same values in another order."};
    }
    Description operator()(const op::Resample& /*resample*/) const {
        return {node.type, "Picks or blends values along some axes."};
    }
    Description operator()(const op::Concat& concat) const {
        return {"Concat",
                fmt::format("Sets {} branches side by side, unchanged.", concat.parts.size())};
    }
    Description operator()(const op::Product& product) const {
        return {"Matrix product", fmt::format("Multiplies {}×{} by {}×{} matrices.", product.rows,
                                              product.depth, product.depth, product.columns)};
    }
    Description operator()(const op::Reshape& /*reshape*/) const {
        return {node.type == "Flatten" ? "Reshape" : node.type,
                "Lays the same values out again for the next layer; nothing is computed."};
    }
    Description operator()(const op::Constant& /*constant*/) const {
        return {"Constant", "The same for every input."};
    }
};

Description description_of(const Graph& graph, TensorId tensor) {
    const Node* node = graph.producer(tensor);
    if (!node) return {"Input", "The numbers that the network is fed, after preprocessing."};
    if (graph.tensors[tensor].is_internal && !has_filters(node->op)) {
        return {"Part of " + node->type,
                fmt::format("A step on the way to {}'s result; the model has no name for it.",
                            node->type)};
    }
    const Description* known = description_of_type(node->type);
    return known ? *known : std::visit(Describer{*node}, node->op);
}

}  // namespace

std::string format_position(const MapLayout& layout, int position) {
    if (layout.is_signal) return fmt::format("sample {}", position);
    return fmt::format("{}row {}, column {}",
                       layout.depth > 1 ? fmt::format("slice {}, ", position / layout.slice()) : "",
                       position / layout.width % layout.height, position % layout.width);
}

std::string operator_title(const Graph& graph, TensorId tensor) {
    return description_of(graph, tensor).title;
}

std::string operator_sentence(const Graph& graph, TensorId tensor) {
    const TensorDesc& info = graph.tensors[tensor];
    std::string sentence = description_of(graph, tensor).sentence;
    if (const std::optional<TokenGrid>& grid = info.tokens) {
        const int apart = info.order().positions - grid->count();
        return fmt::format("{} The tokens are shown on their {}×{} grid{}.", sentence, grid->height,
                           grid->width,
                           apart == 0 ? "" : fmt::format(", with {} set apart", apart));
    }
    if (!info.is_folded() || info.layout().is_vector()) return sentence;
    return fmt::format("{} Each row of {} is folded into a map.", sentence, info.shape.back());
}

}  // namespace convscope
