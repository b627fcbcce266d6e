#include <bit>

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/base/time_left.hpp"
#include "engine/data/class_finder.hpp"
#include "engine/data/evaluation.hpp"
#include "engine/data/feature_space.hpp"
#include "engine/data/inputs.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/model/predictions.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

TEST(Evaluations, CountEachClassAndEachConfusion) {
    const std::vector labels{2, 0, 2, 2, 0, 1, 1};
    std::vector<ScoreRow> rows;
    for (const int predicted : {0, 0, 2, 2, 0, 2})
        rows.push_back({.is_read = true, .predicted = predicted, .loss = 3});
    rows.emplace_back();
    const Evaluation result = evaluation_of(rows, labels);
    EXPECT_EQ(std::tuple(result.count, result.left_out, result.loss), std::tuple(6, 1, 3.0));
    EXPECT_DOUBLE_EQ(result.top1, 4.0 / 6);
    EXPECT_EQ(result.confusion,
              (std::vector<ConfusionCell>{{0, 0, 2}, {1, 2, 1}, {2, 0, 1}, {2, 2, 2}}));
    EXPECT_EQ(result.most_confused(), (std::vector<ConfusionCell>{{1, 2, 1}, {2, 0, 1}}));
    std::vector<std::pair<double, double>> figures;
    figures.reserve(result.classes.size());
    for (const ClassResult& each : result.classes)
        figures.emplace_back(each.precision(), each.recall());
    EXPECT_THAT(figures, ElementsAre(std::pair(2.0 / 3, 1.0), std::pair(0.0, 0.0),
                                     std::pair(2.0 / 3, 2.0 / 3)));
}

TEST(Evaluations, TheLossIsTheCrossEntropyEvenWhereTheProbabilityUnderflows) {
    const Scratch scratch;
    const Path file = write_model(scratch, "1 3", node("Identity", "x", "y"));
    const auto loss = [&](OutputKind kind, const std::vector<float>& output, int label) {
        return loss_for(output, load_model(file, {.output = kind}), label);
    };
    EXPECT_FLOAT_EQ(loss(OutputKind::Logits, {0, 0, std::log(2.0F)}, 0), std::log(4.0F));
    EXPECT_FLOAT_EQ(loss(OutputKind::Logits, {-300, 0, 200}, 0), 500);
    EXPECT_FLOAT_EQ(loss(OutputKind::Probabilities, {0.5F, 0.25F, 0.25F}, 1), std::log(4.0F));
    EXPECT_FLOAT_EQ(loss(OutputKind::Multilabel, {9, 0, 9}, 1), std::log(2.0F));
    EXPECT_FLOAT_EQ(loss(OutputKind::Scores, {1, 4, 2}, 2), 2);
}

TEST(Inputs, ListsAndIdxFilesStandForTheirPictures) {
    const Scratch scratch;
    const Path one = scratch.copy(sample("digits/1.png"), "a 1.png");
    const Path two = scratch.copy(sample("digits/2.png"), "b.png");
    for (const std::string& text : {"a 1.png\nb.png\n"s, "a 1.png,cat\r\nb.png,dog"s,
                                    "My set\nLabel;Path\n\ncat;a 1.png\ndog;b.png"s}) {
        EXPECT_THAT(expand_inputs(std::array{scratch.write("list.txt", text)}),
                    ElementsAre(one, two))
            << text;
    }
    const Path samples = scratch.write("samples.txt", "12\n200\n");
    EXPECT_THAT(expand_inputs(std::array{samples}), ElementsAre(samples));

    const Path idx =
        scratch.write("set/t10k-images-idx3-ubyte", "\0\0\x08\3\0\0\0\2\0\0\0\1\0\0\0\2\1\2\3\4"s);
    const std::vector<Path> pictures = expand_inputs(std::array{scratch / "set"});
    EXPECT_THAT(pictures, ElementsAre(idx.string() + "#0", idx.string() + "#1"));
    EXPECT_THAT(read_image(pictures[1]).samples, ElementsAre(3, 4));
    EXPECT_THAT([&] { read_image(idx.string() + "#2"); }, refuses_with("has 2 images"));
}

TEST(Inputs, LabelsThatDoNotSuitTheModelAreLeftOutWithTheCause) {
    const Scratch scratch;
    const Model model = load_model("lenet5");
    scratch.copy(sample("digits/1.png"), "flat/a.png");
    scratch.copy(sample("digits/1.png"), "tree/7/a.png");
    scratch.copy(sample("digits/1.png"), "odd/cat/a.png");
    const auto opened = [&](const char* name) {
        return open_inputs(std::array{scratch / name}, model);
    };
    EXPECT_EQ(opened("flat").why_unlabelled, "");
    EXPECT_THAT(opened("tree").dataset.labels, ElementsAre(7));
    EXPECT_THAT(opened("odd").dataset.labels, ElementsAre());
    EXPECT_THAT(opened("odd").why_unlabelled, testing::HasSubstr("'cat' is neither"));
}

TEST(ClassNames, TheClosestMatchWinsAndATieListsThem) {
    Model model = load_model("lenet5");
    model.card.labels.names = {"cat",
                               "tabby, tabby cat",
                               "Border terrier",
                               "toy terrier",
                               "catamaran",
                               "bulldog",
                               "6",
                               "7",
                               "8",
                               "0"};
    EXPECT_EQ(class_meant_by(model, "CAT"), 0);
    EXPECT_EQ(class_meant_by(model, "tabby"), 1);
    EXPECT_EQ(class_meant_by(model, "border_terrier"), 2);
    EXPECT_EQ(class_meant_by(model, "toy"), 3);
    EXPECT_EQ(class_meant_by(model, "dog"), 5);
    EXPECT_EQ(class_meant_by(model, "0"), 0);
    EXPECT_THAT([&] { class_meant_by(model, "terrier"); },
                refuses_with("Border terrier (2); toy terrier (3)"));
    EXPECT_THAT([&] { class_meant_by(model, "zebra"); }, refuses_with("no label"));
}

TEST(TimeLefts, GoByThePaceSinceTheFirstShare) {
    using std::chrono::seconds;
    TimeLeft left;
    const TimeLeft::Clock::time_point start = TimeLeft::Clock::now();
    EXPECT_EQ(left.at(0.5, start), "");
    EXPECT_EQ(left.at(0.75, start + seconds(10)), "10 s left");
    EXPECT_EQ(left.at(0.625, start + seconds(60)), "3 min left");
}

class ScoredSets : public OnDevice {
protected:
    /// Two channels of two values each.
    void add(const Floats& values) {
        dataset.files.push_back(scratch.write(fmt::format("{}.npy", dataset.size()),
                                              encode_npy({{1, 2, 1, 2}, values})));
    }
    Scores scores_after(const std::string& body, const ScoreOptions& options = {}) {
        model = load_model(write_model(scratch, "1 2 1 2", body));
        return score_all(
            model, dataset,
            {{GetParam(), {}, options.pass.ablations}, model.output(), options.uses_cache});
    }

    PrivateCache cache;
    Scratch scratch;
    Model model;
    Dataset dataset;
};

TEST_P(ScoredSets, KeepEachChannelsMeanAndFindTheDeadAndTheSaturated) {
    add({-1, -2, 7, 3});
    add({-5, 0, 9, 8});
    const Scores scores = scores_after(floats("low", "", "0") + floats("high", "", "6") +
                                       node("Clip", "x low high", "y"));
    EXPECT_TRUE(close_to(scores.arrays->features, std::array{0.0F, 4.5F, 0.0F, 6.0F}));
    EXPECT_TRUE(scores.channels[0].is_dead());
    EXPECT_FALSE(scores.channels[0].is_saturated(2));
    EXPECT_FALSE(scores.channels[1].is_dead());
    EXPECT_EQ(scores.channels[1].saturated, 1.5);
    EXPECT_EQ(scores_after(node("Relu", "x", "y")).channels[1].saturated, 0);
    EXPECT_EQ(scores_after(node("Tanh", "x", "y")).channels[0].saturated, 0.5);
}

TEST_P(ScoredSets, AnAblatedChannelOfLevelsStandsForZero) {
    add({1, 2, 3, 4});
    const std::string quantised = floats("s", "", "0.5") + small_integers("z", 3, "", "-100") +
                                  node("QuantizeLinear", "x s z", "q") +
                                  node("DequantizeLinear", "q s z", "y");
    const Scores scores = scores_after(quantised, {.pass = {.ablations = {{1, 0, 0}, {1, 1, 2}}}});
    EXPECT_TRUE(close_to(scores.arrays->features, std::array{0.0F, 7.0F}));
}

TEST_P(ScoredSets, ComeFromTheCacheUntilAFileChanges) {
    for (int i = 0; i < 300; ++i) add({static_cast<float>(i), 0, 0, 0});
    model = load_model(write_model(scratch, "1 2 1 2", node("Relu", "x", "y")));
    const ScoreOptions options{{GetParam()}, model.output(), true};
    const auto done_at_start = [&] {
        return Scorer(model, dataset, options, nullptr).scores().done;
    };
    EXPECT_TRUE(Scorer(model, dataset, options, nullptr).advance());
    EXPECT_EQ(done_at_start(), 256);
    const Scores resumed = score_all(model, dataset, options);
    EXPECT_EQ(std::pair(resumed.features_of(10)[0], resumed.features_of(298)[0]),
              std::pair(5.0F, 149.0F));
    EXPECT_EQ(resumed.channels[0].active, 149.5);
    EXPECT_EQ(done_at_start(), 300);

    const Path stored = list_folder(cache_folder() / "scores").at(0);
    write_file(stored, read_file(stored).substr(0, 200));
    EXPECT_EQ(done_at_start(), 0);
    score_all(model, dataset, options);

    // Of the same size and time, as after "cp -p".
    const auto time = std::filesystem::last_write_time(dataset.files[0]);
    scratch.write("0.npy", encode_npy({{1, 2, 1, 2}, {8, 0, 0, 0}}));
    std::filesystem::last_write_time(dataset.files[0], time);
    EXPECT_EQ(score_all(model, dataset, options).features_of(0)[0], 4);
}

INSTANTIATE_ON(ScoredSets, DeviceKind::Cpu, DeviceKind::Cuda);

Scores with_features(const Floats& features, int width) {
    const auto count = static_cast<int>(features.size()) / width;
    return {
        .arrays = std::make_shared<Scores::Arrays>(std::vector(count, ScoreRow{true}), features),
        .done = count,
        .channels = std::vector<ChannelUse>(width)};
}

TEST(FeatureSpace, ThePrincipalComponentsAreThoseThatTheDataWasMadeFrom) {
    // Rows and columns of a Hadamard matrix are orthogonal, so the spreads are the singular values.
    constexpr int kWidth = 32;
    const auto sign = [](unsigned row, unsigned column) {
        return std::popcount(row & column) % 2 == 0 ? 1.0F : -1.0F;
    };
    const auto spread = [](int axis) {
        return axis < 3 ? 10.0F - static_cast<float>(axis) / 2 : 1;
    };
    Floats features;
    for (int item = 0; item < 64; ++item) {
        for (int channel = 0; channel < kWidth; ++channel) {
            float value = 100;
            for (int axis = 0; axis < 20; ++axis)
                value += spread(axis) * sign(item, axis + 1) * sign(channel, axis);
            features.push_back(value);
        }
    }
    const FeatureMap map = principal_components(with_features(features, kWidth));
    const double total = 100 + 90.25 + 81 + 17;
    EXPECT_NEAR(map.explained[0], 100 / total, 1e-4);
    EXPECT_NEAR(map.explained[1], 90.25 / total, 1e-4);
    for (const int axis : {0, 1}) {
        const float first =
            std::copysign(spread(axis) * std::sqrt(1.0F * kWidth), map.places[0][axis]);
        for (int item = 0; item < 64; ++item)
            EXPECT_NEAR(map.places[item][axis], first * sign(item, axis + 1), 0.02);
    }
}

TEST(FeatureSpace, PointsThatCannotBePlacedLeaveTheOthersAlone) {
    const FeatureMap map = principal_components(with_features({1, kNan, 3}, 1));
    EXPECT_EQ(map.places[0], (std::array{-1.0F, 0.0F}));
    EXPECT_TRUE(std::isnan(map.places[1][0]));
    EXPECT_EQ(principal_components(with_features({2, 2, 2, 2}, 2)).places[1],
              (std::array{0.0F, 0.0F}));
}

TEST(FeatureSpace, NeighboursGoByTheCosine) {
    EXPECT_TRUE(close_to(
        similarities_to(with_features({6, 8, 4, -3, 0, 0, 1, 0}, 2), std::array{3.0F, 4.0F}),
        std::array{1.0F, 0.0F, 0.0F, 0.6F}));
}

}  // namespace
}  // namespace convscope::test
