#include <algorithm>

#include "engine/graph/axes/roles.hpp"
#include "engine/graph/structure.hpp"

namespace convscope {
namespace {

// A detector's rows of four numbers for a box are no tokens.
constexpr int kFewestTokenChannels = 5;

/// How many tokens it would hold, with its last axis as their channels. Zero if it cannot.
int token_count(const TensorDesc& tensor) {
    if (tensor.shape.size() < 2 || tensor.is_channels_last || tensor.count() == 0) return 0;
    return static_cast<int>(tensor.count() / tensor.shape.back());
}

/// Whether the node turns [rows][columns] into [columns][rows].
bool transposes(const Node& node, int rows, int columns) {
    const auto* permute = std::get_if<op::Permute>(&node.op);
    return permute != nullptr &&
           simplified(permute->strided) == kernels::simplified({2, {columns, rows}, {1, columns}});
}

class TokenMarker {
public:
    explicit TokenMarker(Graph& graph)
        : graph_(graph), tensors_(graph.tensors), follows_input_(following_input(graph)) {}

    void visit(Node& node) {
        if (!follows_input_[node.output]) return;
        fold_into_maps(node);
        TensorDesc& made = tensors_[node.output];
        if (token_count(made) == 0) return;
        if (is_one_of<op::Normalise, op::Dense>(node.op))
            mark_back(node.inputs[0], merged_patches(node.inputs[0]));
        for (const TensorId input : node.inputs) {
            if (!made.tokens && keeps_tokens(node, input)) made.tokens = tensors_[input].tokens;
        }
        if (!made.tokens) made.tokens = from_maps(node);
        if (!made.tokens) made.tokens = joined(node);
        if (!made.tokens) made.tokens = sliced(node);
        // A residual sum shows that the other branch has come back to the same tokens.
        for (const TensorId input : node.inputs) {
            if (keeps_tokens(node, input)) mark_back(input, made.tokens);
        }
    }

private:
    /// Whether each token of the output comes from the same token of `input`.
    bool keeps_tokens(const Node& node, TensorId input) const {
        const int count = token_count(tensors_[node.output]);
        if (count != token_count(tensors_[input])) return false;
        if (const auto* concat = std::get_if<op::Concat>(&node.op)) return concat->runs == count;
        if (const auto* resample = std::get_if<op::Resample>(&node.op))
            return resample->maps->size() == 1 && resample->maps->front().input.outer == count;
        return is_one_of<op::Dense, op::Normalise, op::Unary, op::Relu, op::Scale, op::Softmax,
                         op::Binary, op::Reshape>(node.op);
    }

    void mark_back(TensorId tensor, const std::optional<TokenGrid>& grid) {
        while (grid && !tensors_[tensor].tokens && tensor != Graph::kInput &&
               follows_input_[tensor]) {
            tensors_[tensor].tokens = grid;
            const Node& node = *graph_.producer(tensor);
            if (node.inputs.size() > 1 || !keeps_tokens(node, node.inputs[0])) return;
            tensor = node.inputs[0];
        }
    }

    std::optional<TokenGrid> from_maps(const Node& node) {
        const std::int64_t channels = tensors_[node.output].shape.back();
        if (!is_one_of<op::Permute>(node.op) || channels < kFewestTokenChannels)
            return std::nullopt;
        for (TensorId source = node.inputs[0];; source = graph_.producer(source)->inputs[0]) {
            const MapLayout maps = tensors_[source].layout();
            if (!tensors_[source].tokens && maps.channels == channels && maps.depth == 1 &&
                maps.height > 1 && transposes(node, maps.channels, maps.plane()) &&
                has_maps(graph_, source)) {
                for (TensorId flat = node.inputs[0]; flat != source;
                     flat = graph_.producer(flat)->inputs[0])
                    show_as_maps(flat, maps);
                return TokenGrid{0, maps.height, maps.width, source};
            }
            if (!graph_.made_by<op::Reshape>(source)) return std::nullopt;
        }
    }

    void show_as_maps(TensorId tensor, const MapLayout& maps) {
        if (tensors_[tensor].layout() != maps && !tensors_[tensor].is_channels_last)
            tensors_[tensor].unflattened = maps;
        if (tensors_[tensor].layout() == maps)
            graph_.nodes[tensor - 1].field_map = ReceptiveFieldMap{};
    }

    /// Tokens that become feature maps again, for a convolution, keep their place on the picture.
    void fold_into_maps(const Node& node) {
        const TensorDesc& input = tensors_[node.inputs[0]];
        const MapLayout maps = input.layout();
        const bool unfolds = input.tokens && transposes(node, maps.plane(), maps.channels);
        const bool reshapes = input.unflattened && is_one_of<op::Reshape>(node.op) &&
                              tensors_[node.output].layout() == maps;
        if (unfolds || reshapes) show_as_maps(node.output, maps);
    }

    /// Class or register tokens are set before or after one grid.
    std::optional<TokenGrid> joined(const Node& node) const {
        const auto* concat = std::get_if<op::Concat>(&node.op);
        if (concat == nullptr || concat->runs != 1) return std::nullopt;
        const std::int64_t channels = tensors_[node.output].shape.back();
        std::optional<TokenGrid> grid;
        auto input = node.inputs.begin();
        for (int part = 0; part < std::ssize(concat->parts); ++part) {
            if (node.constants[part]) continue;
            const TensorDesc& own = tensors_[*input++];
            if (!own.tokens) continue;
            if (grid || own.shape.back() != channels) return std::nullopt;
            grid = own.tokens;
            grid->first += static_cast<int>(concat->start_of(part) / channels);
        }
        return grid;
    }

    /// Such tokens are cut away.
    std::optional<TokenGrid> sliced(const Node& node) const {
        const auto* resample = std::get_if<op::Resample>(&node.op);
        const TensorDesc& input = tensors_[node.inputs[0]];
        if (resample == nullptr || !input.tokens || resample->maps->size() != 1)
            return std::nullopt;
        const kernels::AxisMap& map = resample->maps->front();
        if (map.input.length != token_count(input) || map.input.inner != input.shape.back() ||
            std::ssize(map.taps) != map.outputs())
            return std::nullopt;
        for (int i = 0; i < map.outputs(); ++i) {
            if (map.taps[i].source != map.taps[0].source + i) return std::nullopt;
        }
        TokenGrid grid = *input.tokens;
        grid.first -= map.taps[0].source;
        return grid.first >= 0 && grid.first + grid.count() <= map.outputs() ? std::optional(grid)
                                                                             : std::nullopt;
    }

    /// Swin's patch merging moves each 2x2 tokens into one, with four times the channels.
    std::optional<TokenGrid> merged_patches(TensorId tensor) const {
        const TensorDesc& merged = tensors_[tensor];
        while (!tensors_[tensor].tokens) {
            const Node* node = graph_.producer(tensor);
            if (!node || !is_one_of<op::Reshape, op::Permute, op::Concat, op::Resample>(node->op))
                return std::nullopt;
            tensor = node->inputs[0];
        }
        TokenGrid grid = tensors_[tensor].tokens.value();
        grid = {0, (grid.height + 1) / 2, (grid.width + 1) / 2, grid.maps, 2 * grid.merged};
        const bool fits = token_count(merged) == grid.count() &&
                          merged.shape.back() == 4 * tensors_[tensor].shape.back();
        return fits ? std::optional(grid) : std::nullopt;
    }

    Graph& graph_;
    std::vector<TensorDesc>& tensors_;
    std::vector<bool> follows_input_;
};

}  // namespace

void mark_tokens(Graph& graph) {
    TokenMarker marker(graph);
    for (Node& node : graph.nodes) marker.visit(node);
}

}  // namespace convscope
