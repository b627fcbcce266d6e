#include "app/core/module_folds.hpp"

#include <algorithm>

namespace convscope::app {
namespace {

// About as many cells as fit a window side by side.
constexpr int kMostUnfolded = 24;

using Paths = std::vector<std::string>;

/// "layer1.0.bn1" gives "layer1", "layer1.0" and itself.
Paths nesting_of(const TensorDesc& tensor) {
    if (tensor.modules.empty()) return {};
    const std::string& path = tensor.modules.back();
    Paths paths;
    for (auto dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1))
        paths.push_back(path.substr(0, dot));
    paths.push_back(path);
    return paths;
}

/// A model that torch.fx has traced records only its leaf modules, and none for a residual Add. So
/// a tensor with no module is in those that hold both of its neighbours.
std::vector<Paths> nestings_of(const Graph& graph) {
    std::vector<Paths> all;
    std::size_t last = 0;
    for (const TensorDesc& tensor : graph.tensors) {
        all.push_back(nesting_of(tensor));
        if (all.back().empty()) continue;
        const Paths& before = all[last];
        Paths shared(before.begin(), std::ranges::mismatch(before, all.back()).in1);
        // A leaf that is called twice does not hold what lies between its calls.
        if (!shared.empty() && shared.size() == before.size()) shared.pop_back();
        for (++last; last + 1 < all.size(); ++last) all[last] = shared;
        last = all.size() - 1;
    }
    return all;
}

std::vector<ModuleSpan> modules_of(const Graph& graph) {
    const std::vector<Paths> nestings = nestings_of(graph);
    std::vector<ModuleSpan> all;
    std::vector<std::size_t> open;  // For each depth, the run that the tensor before was in.
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        const Paths& paths = nestings[tensor];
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
