#pragma once

#include <chrono>

#include "engine/data/batch_runner.hpp"
#include "engine/data/scores.hpp"

namespace convscope {

struct ScoreOptions {
    PassOptions pass;
    std::optional<TensorId> layer;  ///< Whose features to keep.
    bool uses_cache = false;

    bool operator==(const ScoreOptions&) const = default;
};

/// Scores a data set a batch at a time, and goes on from where the cache left off. The model and
/// the data set must outlive it.
class Scorer {
public:
    Scorer(const Model& model, const Dataset& dataset, ScoreOptions options, LeftOut left_out);
    Scorer(const Scorer&) = delete;
    Scorer& operator=(const Scorer&) = delete;
    ~Scorer() { save(); }

    /// Returns whether there is more to do. Throws an InputError if an output is no prediction.
    bool advance();
    const Scores& scores() const { return scores_; }

private:
    using Clock = std::chrono::steady_clock;

    void resume();
    void add_rows(const BatchRunner::Batch& batch);
    void add_features(const BatchRunner::Batch& batch, TensorId layer);
    void save() noexcept;

    const Model& model_;
    const Dataset& dataset_;
    ScoreOptions options_;
    LeftOut left_out_;
    std::shared_ptr<Scores::Arrays> arrays_ = std::make_shared<Scores::Arrays>();
    Scores scores_;
    std::optional<BatchRunner> runner_;
    Path cache_;
    int saved_ = 0;
    Clock::time_point saved_at_ = Clock::now();
};

}  // namespace convscope
