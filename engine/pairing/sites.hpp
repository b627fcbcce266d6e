// A site is one value of a network, however it is rounded: a tensor together with the quantiser,
// dequantiser or cast that follows it. Sites are what two forms of a model have in common.
#pragma once

#include <optional>
#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope {

/// Where a site lies, in terms that renaming, fusing and quantising leave as they are.
struct SitePlace {
    enum class Role : std::uint8_t {
        Input,
        Unfinished,  ///< A batch norm, bias or scale follows, which another form may have fused.
        Affine,      ///< The result of a layer with weights, after those.
        Activation,
        Other,
    };

    int depth = 0;             ///< The most layers with weights on a path from the input.
    std::int64_t weights = 0;  ///< How many the last of those has.
    Role role = Role::Other;
    std::size_t kind = 0;  ///< Tells the operators of Unfinished and Other apart.

    bool is_in_block_of(const SitePlace& other) const {
        return depth == other.depth && weights == other.weights;
    }
    bool operator==(const SitePlace&) const = default;
};

struct Site {
    std::vector<TensorId> tensors;  ///< The unrounded one first. Later layers read the last.
    TensorId named = 0;             ///< The last of them that the file names.
    SitePlace place;
    std::optional<Quantisation> grid;      ///< Set if the last tensor holds levels.
    std::optional<TensorId> levels;        ///< Its quantiser's output.
    std::optional<kernels::UnaryOp> clip;  ///< A ReLU or Clip that is folded into that.

    TensorId last() const { return tensors.back(); }
    /// From the last tensor's values to what they stand for, and back without rounding.
    Floats real(Floats stored) const;
    Floats stored(Floats real) const;
};

/// In running order, from the input.
std::vector<Site> sites_of(const Graph& graph);

/// Whether two thirds of each one's layers with weights have a like one in the other.
bool are_alike(const Graph& one, const Graph& other);

}  // namespace convscope
