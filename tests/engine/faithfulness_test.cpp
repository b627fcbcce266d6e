#include "engine/explain/faithfulness/faithfulness.hpp"

#include <numeric>

#include "engine/explain/faithfulness/importance.hpp"
#include "engine/explain/faithfulness/imputation.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/explaining.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

TEST(Faithfulness, ImputationRestoresARampWithinALargeHole) {
    const MapLayout layout{2, 60, 80};
    Floats ramp(std::size_t{2} * layout.plane());
    for (int i = 0; i < std::ssize(ramp); ++i) {
        const auto [y, x] = std::div(i, 80);
        ramp[i] = 0.02F * x - 0.01F * y;
    }
    std::vector<int> hole;
    Floats values = ramp;
    for (int i = 0; i < layout.plane(); ++i) {
        if (i / 80 < 3 || i / 80 > 55 || i % 80 < 2 || i % 80 > 70) continue;
        hole.push_back(i);
        values[i] = values[layout.plane() + i] = 99;
    }
    impute(values, layout, hole, 0);
    EXPECT_TRUE(close_to(values, ramp, 5e-3F));
}

TEST(Faithfulness, RankCorrelationIsSpearmans) {
    // The ranks are 1, 2.5, 2.5, 4 and 1, 3, 2, 4.
    EXPECT_NEAR(rank_correlation({1, 5, 5, 900}, {0, 2, 1, 3}), 4.5 / std::sqrt(4.5 * 5), 1e-9);
    EXPECT_NEAR(rank_correlation({1, 2, 3}, {9, 4, 1}), -1, 1e-9);
    EXPECT_EQ(rank_correlation({1, 2, 3}, {7, 7, 7}), 0);
}

TEST(Faithfulness, EdgesAreSobels) {
    EXPECT_EQ(edge_importance({0, 0, 1, 1, 0, 0, 1, 1}, {1, 2, 4}),
              (Floats{0, 4, 4, 0, 0, 4, 4, 0}));
}

using Rating = OnDevice;

TEST_P(Rating, TheGradientOfALinearScoreDeletesItsLargestTermsFirst) {
    const Scratch scratch;
    std::string weights;
    for (int i = 1; i <= 100; ++i) weights += std::to_string(i) + " 0 ";
    const Model model =
        load_model(write_model(scratch, "1 1 10 10",
                               node("Flatten", "x", "f") + floats("w", "100 2", weights) +
                                   node("MatMul", "f w", "y")),
                   {.output = OutputKind::Scores});
    FaithfulnessRater rater(model, GetParam());
    rater.start({{1, 1, 10, 10}, Floats(100, 1.0F)}, {},
                std::array{find_method("gradient"), find_method("gradcam")});
    while (rater.advance()) {
    }

    const MethodRating& gradient = rater.ratings().at(0);
    const MapScores& scores = gradient.scores.value();
    for (int tenth = 0; tenth <= 10; ++tenth) {
        const int left = 100 - 10 * tenth;
        EXPECT_NEAR(scores.deletion.at(tenth), left * (left + 1) / 2.0, 0.01);
    }
    EXPECT_LT(area_under(scores.deletion),
              area_under(rater.ratings().at(2).scores.value().deletion));
    // A flat input is imputed as it was, but for the noise.
    EXPECT_NEAR(scores.road, 0, 5);
    EXPECT_LT(std::abs(gradient.correlation.value()), 0.3);
    EXPECT_THAT(rater.ratings().at(1).refusal, testing::HasSubstr("has none"));
}

INSTANTIATE_ON(Rating, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
