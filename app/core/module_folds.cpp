#include "app/core/module_folds.hpp"

#include <algorithm>

namespace convscope::app {
namespace {

// About as many cells as fit a window side by side.
constexpr int kMostUnfolded = 24;

std::vector<ModuleSpan> modules_of(const Graph& graph) {
    std::vector<ModuleSpan> all;
    std::vector<std::size_t> open;  // For each depth, the run that the tensor before was in.
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        const std::vector<std::string>& paths = graph.tensors[tensor].modules;
        std::size_t depth = 0;
        for (; depth < std::min(open.size(), paths.size()) && all[open[depth]].path == paths[depth];
             ++depth)
            all[open[depth]].last = tensor;
        open.resize(depth);
        for (; depth < paths.size(); ++depth) {
            open.push_back(all.size());
            all.push_back({paths[depth], tensor, tensor});
        }
    }
    // A module that holds just one other would take a click that shows nothing new.
    const auto repeats = std::ranges::unique(
        all, {}, [](const ModuleSpan& module) { return std::pair(module.first, module.last); });
    all.erase(repeats.begin(), repeats.end());
    std::erase_if(all, [](const ModuleSpan& module) { return module.size() < 2; });
    return all;
}

}  // namespace

void ModuleFolds::follow(const std::shared_ptr<const Graph>& graph) {
    if (graph_.lock() == graph) return;
    graph_ = graph;
    tensors_ = graph->tensor_count();
    std::vector<ModuleSpan> modules = modules_of(*graph);
    const bool are_same =
        std::ranges::equal(modules, modules_, {}, &ModuleSpan::path, &ModuleSpan::path);
    modules_ = std::move(modules);
    are_same ? list_cells() : fold_all(tensors_ > kMostUnfolded);
}

void ModuleFolds::fold(const ModuleSpan& module, bool folds) {
    if (folds) {
        folded_.insert(module.path);
    } else {
        folded_.erase(module.path);
    }
    list_cells();
}

void ModuleFolds::fold_all(bool folds) {
    folded_.clear();
    // A module that is most of the network, such as `features`, would hide all of its structure.
    for (const ModuleSpan& module : modules_) {
        if (folds && 3 * module.size() <= 2 * tensors_) folded_.insert(module.path);
    }
    list_cells();
}

void ModuleFolds::reveal(TensorId tensor) {
    for (const ModuleSpan& module : modules_) {
        if (module.contains(tensor)) folded_.erase(module.path);
    }
    list_cells();
}

void ModuleFolds::list_cells() {
    cells_.clear();
    open_.clear();
    TensorId next = 0;
    const auto add_until = [&](TensorId end) {
        for (; next < end; ++next) cells_.push_back({next});
    };
    for (const ModuleSpan& module : modules_) {
        if (module.first < next) continue;
        add_until(module.first);
        if (is_folded(module)) {
            cells_.push_back({module.last, &module});
            next = module.last + 1;
        } else {
            open_.push_back(&module);
        }
    }
    add_until(tensors_);
}

}  // namespace convscope::app
