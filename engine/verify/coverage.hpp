#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/verify/guided_run.hpp"

namespace convscope {

/// The channels of a ReLU that were zero for every input. The weights that read them, and most
/// changes to those that make them, leave no trace in any later tensor.
struct Unexercised {
    std::string name;
    int count = 0;
    int channels = 0;
};

class Coverage {
public:
    explicit Coverage(const Graph& graph);

    /// For each tensor that a kernel has written.
    void note(const GuidedRun& run, TensorId written);

    /// For every rectifier, in running order.
    std::vector<Unexercised> unexercised() const;

private:
    const Graph& graph_;
    std::map<TensorId, std::vector<bool>> is_exercised_;
};

}  // namespace convscope
