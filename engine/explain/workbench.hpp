#pragma once

#include <memory>
#include <span>

#include "engine/run/backend.hpp"

namespace convscope {

/// A plan with one arena of its own, for work that reads and writes between steps.
class Workbench {
public:
    explicit Workbench(Plan plan);
    Workbench(const Workbench&) = delete;
    Workbench& operator=(const Workbench&) = delete;
    ~Workbench() = default;

    const Plan& plan() const { return plan_; }
    Arena& arena() { return *arena_; }

    /// `inputs` may hold fewer items than the batch; the results for the rest mean nothing.
    void forward(std::span<const float> inputs);

    Floats values(TensorId tensor) const;
    /// One channel of each item of the batch.
    Floats channel(TensorId tensor, int channel) const;

    /// Starts from a gradient that is `seed` at `first` in each item of `from`, and zero elsewhere.
    /// Returns the gradient of `to`, which must lie on the way to the input.
    Floats backward(Rule rule, TensorId from, int first, std::span<const float> seed,
                    TensorId to = Graph::kInput);

private:
    Plan plan_;
    std::unique_ptr<Backend> backend_;
    std::unique_ptr<Arena> arena_;
};

}  // namespace convscope
