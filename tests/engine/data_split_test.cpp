#include <fmt/core.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/model/input.hpp"
#include "engine/train/saving.hpp"
#include "engine/train/trainer.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

TEST(DataSplit, AListThatCyclesThroughItsClassesIsSplitWithinEach) {
    const Scratch scratch;
    std::string list = "gone.png,0\n";
    for (int i = 0; i < 25; ++i)
        list += fmt::format("{},{}\n", sample(fmt::format("digits/{}.png", i % 5)).string(), i % 5);
    const DataSplit split = load_split(scratch.write("list.csv", list), load_model("lenet5"));
    EXPECT_THAT(split.test.labels, ElementsAre(0, 1, 2, 3, 4));
    EXPECT_EQ(std::ranges::count(split.training.labels, 0), 4);
    EXPECT_EQ(split.training.item(7).values, split.test.item(2).values);
    EXPECT_EQ(split.left_out.size(), 1);
}

/// As its card has it, after a run on `data`.
Model trained_on(const Path& data, const std::string& name, const Scratch& scratch,
                 DataSplit& split) {
    const Model model = load_model(name);
    split = load_split(data, model);
    save_trained(
        Trainer(model, kernels::DeviceKind::Cpu, std::make_shared<DataSplit>(split), {}).model(),
        scratch / "trained.onnx");
    return load_model(scratch / "trained.onnx");
}

TEST(DataSplit, ATrainedCardFeedsAPngAsTrainingFedItsIdx) {
    const Scratch scratch;
    Image shirt = Image::black(28, 28, 1);
    for (int i = 0; i < 500; ++i) shirt.samples[i] = 60 + i % 150;
    write_png(scratch / "shirt.png", shirt);
    std::string images = "\0\0\x08\3\0\0\0\5\0\0\0\x1c\0\0\0\x1c"s;
    for (int i = 0; i < 5; ++i) images.append(shirt.samples.begin(), shirt.samples.end());
    scratch.write("train-images.idx3-ubyte", images);
    scratch.write("train-labels.idx1-ubyte", "\0\0\x08\1\0\0\0\5\1\1\1\1\1"s);
    DataSplit split;
    for (const char* name : {"lenet5", "lenet-simard"}) {
        const Model trained = trained_on(scratch.path(), name, scratch, split);
        EXPECT_EQ(load_input(scratch / "shirt.png", trained).values, split.training.item(0).values)
            << name;
    }
}

TEST(DataSplit, DigitsThatMnistFramedKeepTheDigitFit) {
    const Scratch scratch;
    DataSplit split;
    EXPECT_EQ(trained_on(kSampleDigits, "lenet5", scratch, split).card.preprocessing.framing.fit,
              Fit::Digit);
}

}  // namespace
}  // namespace convscope::test
