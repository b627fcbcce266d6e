#pragma once

#include <future>

#include "engine/data/dataset.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope {

/// How a data set is run.
struct PassOptions {
    DeviceKind device = DeviceKind::Cpu;
    Precision precision = Precision::Full;
    std::vector<Ablation> ablations;

    bool operator==(const PassOptions&) const = default;
};

/// Runs a data set a batch at a time. The model and the data set must outlive it.
class BatchRunner {
public:
    BatchRunner(const Model& model, const Dataset& dataset, PassOptions options,
                std::vector<TensorId> wanted);

    struct Batch {
        int end = 0;             ///< The first item of the next batch.
        std::vector<int> items;  ///< Those that could be read, in the snapshot's order.
        std::shared_ptr<const Snapshot> snapshot;
    };
    Batch run_from(int first, const LeftOut& left_out);

private:
    struct Inputs {
        int end = 0;
        Floats values;
        std::vector<int> items;
        std::vector<std::string> causes;  ///< Why the others could not be read.
    };
    Inputs read_from(int first, Floats values) const;

    const Model& model_;
    const Dataset& dataset_;
    PassOptions options_;
    Runner runner_;
    Floats spare_;
    int next_first_ = -1;
    std::future<Inputs> next_;  ///< Read while a GPU runs the batch before.
};

}  // namespace convscope
