#include "engine/model/evaluation.hpp"

#include <fmt/core.h>

#include "engine/model/predictions.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

TEST(Predictions, SoftmaxIsAppliedOnlyToLogits) {
    const Floats output{0.25F, 0.75F};
    EXPECT_NEAR(top_predictions(output, OutputKind::Logits, 5)[0].probability, 0.62246, 1e-5);
    EXPECT_EQ(top_predictions(output, OutputKind::Probabilities, 5)[0].probability, 0.75F);
    EXPECT_EQ(top_predictions(output, OutputKind::Scores, 5).size(), 2);
}

TEST(Predictions, TiesGoToTheLowerIndexAndNanComesLast) {
    std::vector<int> order;
    for (const Prediction& p : top_predictions(Floats{kNan, 1, 2, 1}, OutputKind::Scores, 4))
        order.push_back(p.index);
    EXPECT_THAT(order, ElementsAre(2, 1, 3, 0));
}

class Datasets : public testing::Test {
protected:
    Datasets() {
        scratch.copy(sample("digits/3.png"), "my digits/a 1.png");
        scratch.copy(sample("digits/8.png"), "my digits/b.png");
    }
    std::vector<int> labels_of(const std::string& list) const {
        return open_dataset(scratch.write("list.txt", list), model).labels;
    }

    Scratch scratch;
    Model model = load_model("lenet5");
};

TEST_F(Datasets, AListReadsTheSameHoweverItWasSaved) {
    for (
        const std::string& list : {
            "my digits/a 1.png 3\nmy digits/b.png 8"s,
            "./my digits/a 1.png, 3\n\n# note\nmy digits/b.png, 8\n\n"s,
            "\xEF\xBB\xBFpath,label\r\nmy digits/a 1.png,3\r\nmy digits/b.png,8\r\n,\r\n"s,
            "My digits;\r\"path\";\"label\"\r\"my digits/a 1.png\";\"3\";\r\"my digits/b.png\";8.0;\r"s,
            "my digits\\a 1.png\t3\nmy digits\\b.png\t8\n"s,
        }) {
        EXPECT_THAT(labels_of(list), ElementsAre(3, 8)) << list;
    }
    std::string utf16 = "\xFF\xFE";
    for (const char c : "my digits/b.png\t8\r\n"s) utf16 += {c, '\0'};
    EXPECT_THAT(labels_of(utf16), ElementsAre(8));
}

TEST_F(Datasets, AListsFaultsAreNamedByLine) {
    EXPECT_THAT([&] { labels_of("my digits/b.png,8\nmy digits/b.png,10"); },
                refuses_with("list.txt: line 2: '10' is neither"));
    EXPECT_THAT([&] { labels_of("my digits/b.png,eight"); }, refuses_with("line 1: 'eight'"));
    EXPECT_THAT([&] { labels_of("gone.png,8"); }, refuses_with("gone.png: no such file"));
    EXPECT_THAT([&] { labels_of("b.png"); }, refuses_with("line 1: a path and a label are needed"));
    EXPECT_THAT([&] { labels_of("path,label\n"); }, refuses_with("no labelled images"));
}

TEST_F(Datasets, ClassFoldersGoByLabelIdOrNumber) {
    model.card.labels.names = {"zero", "Siamese cat", "crane", "crane"};
    model.card.labels.ids = {"n00", "n01", "n02", "n03"};
    for (const char* name : {"9", "n03", "siamese_cat"})
        scratch.copy(sample("digits/1.png"), Path("set") / name / "a.PNG");
    scratch.write("set/9/notes.txt", "not an image");
    EXPECT_THAT(open_dataset(scratch / "set", model).labels, ElementsAre(9, 3, 1));
    scratch.copy(sample("digits/1.png"), "set/crane/a.png");
    EXPECT_THAT([&] { open_dataset(scratch / "set", model); },
                refuses_with("several classes are called 'crane'"));
}

TEST_F(Datasets, IdxDigitsAreFedAsTheyAre) {
    std::string images = "\0\0\x08\3\0\0\0\1\0\0\0\x1c\0\0\0\x1c\x33"s + std::string(783, '\0');
    scratch.write("t10k-images.idx3-ubyte", images);
    scratch.write("t10k-labels.idx1-ubyte", "\0\0\x08\1\0\0\0\1\7"s);
    const Dataset dataset = open_dataset(scratch.path(), model);
    EXPECT_THAT(dataset.labels, ElementsAre(7));
    EXPECT_EQ(dataset.load(0).values[0], 0.2F);
    images.pop_back();
    scratch.write("t10k-images.idx3-ubyte", images);
    EXPECT_THAT([&] { open_dataset(scratch.path(), model); },
                refuses_with("idx3-ubyte: the IDX file is truncated"));
}

using Evaluating = OnDevice;

TEST_P(Evaluating, CountsHitsAcrossAShortLastBatch) {
    const Scratch scratch;
    const Model model = load_model("lenet5");
    std::string list;
    for (int i = 0; i < 300; ++i) {
        list += fmt::format("{},{}\n", sample(fmt::format("digits/{}.png", i % 10)).string(),
                            (i < 270 ? i : i + 1) % 10);
    }
    const Accuracy accuracy =
        evaluate(model, GetParam(), open_dataset(scratch.write("list", list), model), [](int) {});
    EXPECT_EQ(accuracy.count, 300);
    EXPECT_DOUBLE_EQ(accuracy.top1, 0.9);
}

TEST_P(Evaluating, Lenet5ScoresWhatItsCardSaysOnMnist) {
    SKIP_IF_ABSENT(outside_data("mnist"));
    const Model model = load_model("lenet5");
    const Accuracy accuracy =
        evaluate(model, GetParam(), open_dataset(outside_data("mnist"), model), [](int) {});
    EXPECT_EQ(accuracy.count, 10'000);
    EXPECT_GE(accuracy.top1, 0.992);
    EXPECT_THAT(model.card.accuracy,
                testing::StartsWith(fmt::format("{:.2f}%", 100 * accuracy.top1)));
}

INSTANTIATE_ON(Evaluating, Device::Cpu, Device::Cuda);

}  // namespace
}  // namespace convscope::test
