#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/graph/graph.hpp"

namespace convscope::app {

/// A run of tensors that one PyTorch module makes.
struct ModuleSpan {
    std::string path;
    TensorId first = 0;
    TensorId last = 0;

    int size() const { return last - first + 1; }
    bool contains(TensorId tensor) const { return tensor >= first && tensor <= last; }
};

/// Which modules of a network are shown as one cell each.
class ModuleFolds {
public:
    /// Starts afresh if the graph has other modules: a long network folded, a short one not.
    void follow(const std::shared_ptr<const Graph>& graph);

    /// Those of two tensors or more, each before the ones within it.
    std::span<const ModuleSpan> modules() const { return modules_; }
    bool is_folded(const ModuleSpan& module) const { return folded_.contains(module.path); }
    void fold(const ModuleSpan& module, bool folds);
    void fold_all(bool folds);
    /// Unfolds all that hide the tensor.
    void reveal(TensorId tensor);

    /// A tensor, or a folded module.
    struct Cell {
        TensorId tensor = 0;  ///< Of a module, its last.
        const ModuleSpan* module = nullptr;
    };
    const std::vector<Cell>& cells() const { return cells_; }
    /// The unfolded modules that no folded one hides.
    const std::vector<const ModuleSpan*>& open_modules() const { return open_; }

private:
    void list_cells();

    std::weak_ptr<const Graph> graph_;
    int tensors_ = 0;
    std::vector<ModuleSpan> modules_;
    std::set<std::string> folded_;
    std::vector<Cell> cells_;
    std::vector<const ModuleSpan*> open_;
};

}  // namespace convscope::app
