#pragma once

#include "app/core/open_set.hpp"
#include "engine/compare/model_diff.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {

/// The open input through both models.
struct PictureDiff {
    PairedPass pass;
    ModelDiff diff;
    std::array<Tensor, 2> inputs;
};

struct BothExplained {
    std::string summary;
    std::vector<Picture> pictures;
    float peak = 0;
};

struct DiffWish {
    std::string other_model;  ///< Empty if there is none.
    std::set<TensorId> kept_in_float;
    bool is_shown = false;
    bool wants_set = false;
    bool wants_explanations = false;
};

/// All that the diff view has worked out in the background.
class DiffTasks {
public:
    explicit DiffTasks(const ViewContext& context);

    void update(const DiffWish& wish);
    void reset();
    bool is_running() const;
    /// Why the other model could not be loaded or run.
    const std::string& error() const {
        return other_.error().empty() ? picture_.error() : other_.error();
    }

    // Each is null until there is one.
    const std::shared_ptr<const PictureDiff>& picture() const { return picture_.result(); }
    const std::shared_ptr<const ModelDiff>& of_set() const { return set_diff_.result(); }
    const std::shared_ptr<const BothExplained>& explained() const { return explained_.result(); }
    const std::string& explanation_error() const { return explained_.error(); }

    const OpenSet& set() const { return set_; }
    const std::string& set_error() const {
        return set_.error().empty() ? set_diff_.error() : set_.error();
    }
    double set_progress() const { return set_diff_.progress(); }
    bool is_comparing_set() const { return set_diff_.is_running(); }
    void stop_set() { set_diff_.cancel(); }
    void resume_set() { ++restarts_; }

private:
    /// What the worker keeps for one pair of models. Only it touches the parts that are made late.
    struct Bench {
        std::shared_ptr<const LoadedModel> model;
        std::shared_ptr<const Model> other;
        PassOptions pass;  ///< Without ablations.
        std::optional<PairRunner> runner;
        std::array<std::optional<ExplainContext>, 2> contexts;
    };
    struct SetRun {
        std::shared_ptr<Bench> bench;
        std::shared_ptr<const OpenedSet> set;
        PairOptions options;
        std::optional<SetComparer> comparer;
    };
    using OtherTask = BackgroundTask<std::pair<std::shared_ptr<const LoadedModel>, std::string>,
                                     std::shared_ptr<const Model>>;
    using PictureTask = BackgroundTask<
        std::tuple<std::shared_ptr<Bench>, std::shared_ptr<const FedInput>, PairOptions>,
        std::shared_ptr<const PictureDiff>>;
    using SetTask =
        BackgroundTask<std::pair<std::shared_ptr<SetRun>, int>, std::shared_ptr<const ModelDiff>>;
    using ExplainTask =
        BackgroundTask<std::pair<std::shared_ptr<const PictureDiff>, ExplainRequest>,
                       std::shared_ptr<const BothExplained>>;

    void drop_results();
    void update_picture(const PairOptions& options);
    void update_set(const PairOptions& options, bool is_wanted);
    void update_explanations();

    ViewContext context_;
    OpenSet set_{context_};
    std::shared_ptr<Bench> bench_;
    std::shared_ptr<SetRun> set_run_;  ///< It outlasts a stop.
    int restarts_ = 0;
    OtherTask other_;
    PictureTask picture_;
    SetTask set_diff_;
    ExplainTask explained_;
};

}  // namespace convscope::app
