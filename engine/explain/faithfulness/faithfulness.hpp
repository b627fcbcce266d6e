// Which explanation to believe: what happens to a class's confidence when the pixels that a map
// names are taken away, and whether the map depends on the weights at all.
#pragma once

#include "engine/explain/method.hpp"

namespace convscope {

struct MapScores {
    /// The curves have a point at each tenth of the pixels, from none to all.
    static constexpr int kCurveSteps = 10;

    /// Half of: the confidence with the least important pixels imputed, minus that with the most
    /// important ones; as a mean over 10, 30, 50, 70 and 90% of the pixels. Higher is better.
    double road = 0;
    std::vector<float> deletion;   ///< As the most important pixels turn zero. Lower is better.
    std::vector<float> insertion;  ///< As they return to a blurred input. Higher is better.
};

/// The trapezoidal area under one of those curves, from 0 to 1.
double area_under(std::span<const float> curve);

struct MethodRating {
    /// A map passes the randomisation test if its rank correlation falls below this.
    static constexpr double kMostCorrelation = 0.5;

    std::string_view name;
    std::string_view title;
    const ExplainMethod* method = nullptr;  ///< Null for a baseline.
    std::string refusal;                    ///< Why it has no map, if it has none.
    Floats importance;                      ///< See importance_of. Empty until it is computed.
    double seconds = 0;
    std::optional<MapScores> scores;
    /// With its map when the later half of the layers has random weights (Adebayo et al., 2018).
    std::optional<double> correlation;
};

/// Says why the model's explanations cannot be rated, if they cannot.
std::optional<std::string> faithfulness_obstacle(const Model& model);

/// Those that explain a class of one input of this model.
std::vector<const ExplainMethod*> methods_to_rate(const Model& model);

/// Rates methods beside a random map and an edge detector, in short slices.
class FaithfulnessRater {
public:
    /// Throws an InputError if there is an obstacle.
    FaithfulnessRater(const Model& model, DeviceKind device);

    /// `aim` gives the class and the ablations. The top class is the default.
    void start(Tensor input, const ExplainRequest& aim,
               std::span<const ExplainMethod* const> methods);
    /// Returns whether there is more to do.
    bool advance();

    double progress() const;
    int class_index() const { return aim_.class_index.value(); }
    /// The methods in their order, and then the two baselines.
    const std::vector<MethodRating>& ratings() const { return ratings_; }

private:
    enum class Stage : std::uint8_t { Explain, Score, Randomise };
    struct Step {
        int rating;
        Stage stage;
    };

    /// Gives the map once the job has ended. Throws an InputError if the method refuses.
    std::optional<Floats> explain_a_slice(ExplainContext& context, const ExplainMethod& method);
    /// These return whether their stage is done.
    bool explain(MethodRating& rating);
    bool score(MethodRating& rating);
    bool randomise(MethodRating& rating);

    ExplainContext trained_;
    ExplainContext scoring_;  ///< Apart, so that its plan is not made again after each method.
    ExplainContext randomised_;
    Tensor input_;
    Floats blurred_;
    ExplainRequest aim_;
    std::vector<MethodRating> ratings_;
    std::vector<Step> steps_;
    std::size_t done_ = 0;
    std::unique_ptr<ExplainJob> job_;  // After the contexts that it uses.
    std::vector<int> order_;           ///< Of the pixels of the map that is being scored.
    std::vector<float> confidences_;   ///< Of its altered inputs so far.
};

}  // namespace convscope
