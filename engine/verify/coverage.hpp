#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/verify/guided_run.hpp"

namespace convscope {

/// The channels of a ReLU that were zero for every input. A wrong weight that reads them, and most
/// wrong weights that feed them, cannot show in any later tensor.
struct Unexercised {
    std::string name;
    int count = 0;
    int channels = 0;
};

class Coverage {
public:
    explicit Coverage(const Graph& graph);

    /// Records the active channels. Call it for each tensor that a kernel has written.
    void note(const GuidedRun& run, TensorId written);

    /// Returns an entry for every rectifier, in execution order.
    std::vector<Unexercised> unexercised() const;

private:
    const Graph& graph_;
    std::map<TensorId, std::vector<bool>> is_exercised_;
};

}  // namespace convscope
