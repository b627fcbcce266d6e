#include "engine/explain/faithfulness/faithfulness.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/baseline.hpp"
#include "engine/explain/faithfulness/importance.hpp"
#include "engine/explain/faithfulness/imputation.hpp"
#include "engine/explain/methods/registry.hpp"
#include "engine/model/predictions.hpp"
#include "kernels/common/random.hpp"

namespace convscope {
namespace {

// The altered inputs of one map: ROAD's with the most and then the least important pixels removed,
// the deletion curve's, and the insertion curve's.
constexpr int kRoadShares = 5;
constexpr int kCurvePoints = MapScores::kCurveSteps + 1;
constexpr int kAlterations = 2 * kRoadShares + 2 * kCurvePoints;

void alter(std::span<float> values, int alteration, std::span<const int> order,
           const Floats& blurred, const MapLayout& layout) {
    if (alteration < 2 * kRoadShares) {
        const std::size_t count = order.size() * (2 * (alteration % kRoadShares) + 1) / 10;
        return impute(values, layout,
                      alteration < kRoadShares ? order.first(count) : order.last(count));
    }
    const auto [curve, point] = std::div(alteration - 2 * kRoadShares, kCurvePoints);
    const bool is_insertion = curve == 1;
    const std::size_t count = order.size() * point / MapScores::kCurveSteps;
    for (std::size_t first = 0; first < values.size(); first += order.size()) {
        for (const int pixel : is_insertion ? order.subspan(count) : order.first(count))
            values[first + pixel] = is_insertion ? blurred[first + pixel] : 0;
    }
}

MapScores scores_from(std::span<const float> confidences) {
    const auto sum = [&](int first) {
        return std::reduce(&confidences[first], &confidences[first + kRoadShares], 0.0);
    };
    const auto curves = confidences.subspan(2 * kRoadShares);
    return {(sum(kRoadShares) - sum(0)) / kRoadShares / 2,
            {curves.begin(), curves.begin() + kCurvePoints},
            {curves.begin() + kCurvePoints, curves.end()}};
}

/// The later half of its layers get uniform random weights with the deviation of their own.
Model with_later_layers_random(Model model) {
    const Graph& graph = *model.graph;
    std::vector<const Node*> learning;
    for (const Node& node : graph.nodes) {
        if (is_one_of<op::Conv, op::Dense>(node.op)) learning.push_back(&node);
    }
    LayerParameters layers;
    kernels::Random random;
    for (const Node* node : std::span(learning).subspan(learning.size() / 2)) {
        Parameters& own = layers[node->output] = *parameters_of(node->op);
        auto weights = std::make_shared<Tensor>(*own.weights);
        Floats& values = weights->values;
        const auto reach = static_cast<float>(
            std::sqrt(3 * std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                      static_cast<double>(values.size())));
        for (float& value : values) value = reach * (2 * random.share() - 1);
        own.weights = weights;
    }
    model.graph = with_parameters(graph, layers);
    return model;
}

Model rateable(Model model) {
    if (const std::optional<std::string> obstacle = faithfulness_obstacle(model))
        throw InputError(*obstacle);
    return model;
}

}  // namespace

double area_under(std::span<const float> curve) {
    return (std::reduce(curve.begin(), curve.end(), 0.0) - (curve.front() + curve.back()) / 2) /
           static_cast<double>(curve.size() - 1);
}

std::optional<std::string> faithfulness_obstacle(const Model& model) {
    if (model.takes_images() && model.gives_classes() && predicts_classes(model))
        return std::nullopt;
    return fmt::format(
        "faithfulness is measured by a class's confidence, and {} is no classifier of pictures",
        model.name);
}

std::vector<const ExplainMethod*> methods_to_rate(const Model& model) {
    std::vector<const ExplainMethod*> methods;
    for (const ExplainMethod& method : explain_methods()) {
        if ((method.explains_class_of_input() || method.target == TargetKind::None) &&
            !method.obstacle_for(model))
            methods.push_back(&method);
    }
    // The CAMs are quick and come first; occlusion takes a thousand passes and comes last.
    std::ranges::stable_sort(methods, {}, [](const ExplainMethod* method) {
        return std::tuple(method->target != TargetKind::ClassAtLayer, method->question,
                          !method->options.empty());
    });
    return methods;
}

FaithfulnessRater::FaithfulnessRater(const Model& model, DeviceKind device)
    : trained_(rateable(model), device),
      scoring_(model, device),
      randomised_(with_later_layers_random(model), device) {}

void FaithfulnessRater::start(Tensor input, const ExplainRequest& aim,
                              std::span<const ExplainMethod* const> methods) {
    const Model& model = trained_.model();
    const MapLayout layout = model.input().layout();
    job_.reset();
    confidences_.clear();
    input_ = std::move(input);
    blurred_ = baseline_for(model, input_.values, Baseline::Blur);
    aim_ = aim;
    trained_.ablate(aim.ablations);
    scoring_.ablate(aim.ablations);
    const Floats scores = trained_.with_input(input_.values).values(scores_of(model));
    if (const std::optional<std::string> fault = output_fault(scores, model))
        throw InputError(*fault);
    if (!aim_.class_index) aim_.class_index = top_class_in(model, scores);

    ratings_.clear();
    for (const ExplainMethod* method : methods)
        ratings_.push_back({method->name, method->title, method});
    ratings_.push_back(
        {.name = "random", .title = "Random", .importance = random_importance(layout)});
    ratings_.push_back(
        {.name = "edges", .title = "Edges", .importance = edge_importance(input_.values, layout)});
    // The baselines come first, as every other score is read against them.
    const auto count = static_cast<int>(methods.size());
    steps_ = {{count, Stage::Score}, {count + 1, Stage::Score}};
    for (int rating = 0; rating < count; ++rating) {
        for (const Stage stage : {Stage::Explain, Stage::Score, Stage::Randomise})
            steps_.push_back({rating, stage});
    }
    // A map of one pass is shown at once.
    std::ranges::stable_partition(steps_, [&](const Step& step) {
        return step.stage == Stage::Explain && ratings_[step.rating].method->options.empty();
    });
    done_ = 0;
}

bool FaithfulnessRater::advance() {
    const auto [index, stage] = steps_.at(done_);
    MethodRating& rating = ratings_[index];
    bool is_done = true;
    if (rating.refusal.empty() && stage == Stage::Explain) is_done = explain(rating);
    if (rating.refusal.empty() && stage == Stage::Score) is_done = score(rating);
    if (rating.refusal.empty() && stage == Stage::Randomise) is_done = randomise(rating);
    if (is_done) ++done_;
    return done_ < steps_.size();
}

double FaithfulnessRater::progress() const {
    return (static_cast<double>(done_) + (job_ ? job_->progress() : 0)) /
           static_cast<double>(steps_.size());
}

std::optional<Floats> FaithfulnessRater::explain_a_slice(ExplainContext& context,
                                                         const ExplainMethod& method) {
    ExplainRequest request = aim_;
    request.method = &method;
    if (method.target == TargetKind::None) request.class_index.reset();
    std::unique_ptr<ExplainJob> job = job_ ? std::move(job_) : start_job(context, request, input_);
    if (!job->advance()) return importance_of(job->result(), context.model().input().layout());
    job_ = std::move(job);
    return std::nullopt;
}

bool FaithfulnessRater::explain(MethodRating& rating) try {
    using Clock = std::chrono::steady_clock;
    // A first pass sets up its kernels, which would be most of a quick method's time.
    if (!job_ && rating.method->options.empty()) explain_a_slice(trained_, *rating.method);
    if (!job_) trained_.forget_pass();  // So that each method's time has its forward pass.
    const Clock::time_point begun = Clock::now();
    std::optional<Floats> importance = explain_a_slice(trained_, *rating.method);
    rating.seconds += std::chrono::duration<double>(Clock::now() - begun).count();
    if (importance) rating.importance = std::move(*importance);
    return importance.has_value();
} catch (const InputError& error) {
    rating.refusal = error.what();
    return true;
}

bool FaithfulnessRater::score(MethodRating& rating) {
    const Model& model = scoring_.model();
    const TensorId scores = scores_of(model);
    GradientPass& pass = scoring_.for_batches(kAlterations, {.keep = std::vector{scores}});
    if (confidences_.empty()) order_ = pixels_by_importance(rating.importance);
    const auto first = static_cast<int>(confidences_.size());
    const int items = std::min(pass.plan().batch, kAlterations - first);
    const std::size_t size = input_.values.size();
    Floats batch(items * size);
#pragma omp parallel for schedule(dynamic)
    for (int item = 0; item < items; ++item) {
        const std::span<float> values = std::span(batch).subspan(item * size, size);
        std::ranges::copy(input_.values, values.begin());
        alter(values, first + item, order_, blurred_, model.input().layout());
    }
    pass.forward(batch);
    const Floats outputs = pass.values(scores);
    const std::size_t each = outputs.size() / pass.plan().batch;
    for (int item = 0; item < items; ++item)
        confidences_.push_back(
            confidence_in(std::span(outputs).subspan(item * each, each), model, class_index()));
    if (first + items < kAlterations) return false;
    rating.scores = scores_from(std::exchange(confidences_, {}));
    return true;
}

bool FaithfulnessRater::randomise(MethodRating& rating) try {
    const std::optional<Floats> importance = explain_a_slice(randomised_, *rating.method);
    if (importance) rating.correlation = rank_correlation(rating.importance, *importance);
    return importance.has_value();
} catch (const LimitError&) {
    throw;
} catch (const InputError&) {
    // It had a map with the trained weights, so this is a CAM that is now negative everywhere.
    rating.correlation = 0;
    return true;
}

}  // namespace convscope
