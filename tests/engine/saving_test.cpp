// Trained networks, cards, and the paths that they hold.
#include "engine/train/saving.hpp"

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/base/relative_path.hpp"
#include "engine/model/card/card.hpp"
#include "engine/runtime/runner.hpp"
#include "engine/train/trainer.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class SavingTrained : public OnDevice {
protected:
    static Model trained(const Model& model) {
        const Examples examples{
            model.input().shape, random_floats(4 * model.input().count(), 5), {0, 1, 1, 0}};
        Trainer trainer(model, GetParam(), std::make_shared<DataSplit>(examples, examples), {});
        trainer.advance(1);
        return trainer.model();
    }

    static Floats output(const Model& model) {
        Runner runner(make_plan(model.graph, GetParam()));
        return runner.run(random_floats(model.input().count(), 9))->read(model.output()).values;
    }

    Model saved(const Model& model) const {
        save_trained(model, elsewhere / "trained.onnx");
        return load_model(elsewhere / "trained.onnx");
    }

    Scratch scratch;
    Scratch elsewhere;
};

TEST_P(SavingTrained, NeedsNothingOfASourceThatHasChangedOrGone) {
    const Path file = scratch.copy(model_file("lenet5"), "mine.onnx");
    const Model model = trained(load_model(file));
    fs::remove(file);
    scratch.copy(model_file("lenet-simard"), "mine.onnx");
    EXPECT_EQ(output(saved(model)), output(model));
    fs::remove(file);
    EXPECT_EQ(output(saved(model)), output(model));
}

TEST_P(SavingTrained, HoldsWhatWasInSideFiles) {
    const auto beside = [](const char* name, const char* sizes, int offset) {
        return fmt::format(
            "name: '{}' data_type: 1 {} data_location: EXTERNAL external_data {{ key: 'location' "
            "value: 'w.bin' }} external_data {{ key: 'offset' value: '{}' }}",
            name, sizes, offset);
    };
    const Floats stored = random_floats(13, 3);
    scratch.write("w.bin", {reinterpret_cast<const char*>(stored.data()), 13 * sizeof(float)});
    const Model blank = load_model(write_model(
        scratch, "1 1 2 2",
        fmt::format("initializer {{ {} }} initializer {{ {} }}", beside("w", "dims: 4 dims: 2", 0),
                    beside("scale", "dims: 4", 32)) +
            node("Constant", "", "shift",
                 fmt::format("attribute {{ name: 'value' type: TENSOR t {{ {} }} }}",
                             beside("shift", "dims: 1", 48))) +
            node("Flatten", "x", "a") + node("Mul", "a scale", "b") + node("Add", "b shift", "c") +
            node("Tanh", "c", "d") + node("Gemm", "d w", "y")));
    fs::remove(scratch / "w.bin");
    const Model model = trained(blank);
    EXPECT_EQ(output(saved(model)), output(model));
    EXPECT_NE(output(blank), output(model));
}

INSTANTIATE_ON(SavingTrained, DeviceKind::Cpu, DeviceKind::Cuda);

class SavingChoices : public testing::Test {
protected:
    Scratch scratch;
    const Path file = write_model(scratch, "1 3 2 2",
                                  node("Flatten", "x", "a") + node("GlobalAveragePool", "x", "y"));
};

TEST_F(SavingChoices, KeepsWhatTheCardHasGainedSinceTheModelWasLoaded) {
    scratch.write("model.convscope.json", R"({"labels": ["a", "b", "c"]})");
    const Model model = load_model(file);
    scratch.write("model.convscope.json", R"({"labels": ["red", "green", "blue"]})");
    save_choices(model, {.fit = Fit::Pad});
    EXPECT_EQ(read_card_beside(file), (ModelSettings{.fit = Fit::Pad,
                                                     .labels = Labels{{"red", "green", "blue"}},
                                                     .labels_are_stored = true}));
}

TEST_F(SavingChoices, NeitherWipesNorMisplacesTheLabelsOfAnotherOutput) {
    scratch.write("model.convscope.json", R"({"labels": ["a", "b", "c"]})");
    const Model model = load_model(file);
    EXPECT_THAT([&] { save_choices(model, {.output_name = "a"}); },
                refuses_with("its labels are for another output than 'a'"));
    EXPECT_THAT(load_model(file).card.labels.names, ElementsAre("a", "b", "c"));
    save_choices(model, {.output_name = "a", .labels = Labels{}});
    EXPECT_EQ(load_model(file).output_count(), 12);
}

TEST(RelativePath, ClimbsLeastAndKeepsLinksOnTheWayDown) {
    const Scratch scratch;
    const Path far = scratch.write("far/a.png", "x");
    const Path views = scratch.write("work/views/v", "x").parent_path();
    EXPECT_EQ(relative_path(scratch.write("work/photos/b.png", "x"), views), "../photos/b.png");
    EXPECT_EQ(relative_path(far, views), "../../far/a.png");

    fs::create_symlink(far, views / "c.png");
    fs::create_directory_symlink(far.parent_path(), views / "linked");
    fs::create_directory_symlink(views, scratch / "shortcut");
    EXPECT_EQ(relative_path(views / "c.png", scratch / "shortcut"), "c.png");
    EXPECT_EQ(relative_path(scratch / "shortcut/linked/a.png", views), "linked/a.png");
    EXPECT_EQ(relative_path(scratch / "shortcut/../photos/b.png", views), "../photos/b.png");
    EXPECT_EQ(relative_path(views / "", views), ".");
}

}  // namespace
}  // namespace convscope::test
