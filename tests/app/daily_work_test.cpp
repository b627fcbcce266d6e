// Checkpoints, undo, and finding one's way about.
#include <fmt/core.h>

#include "app/shell/dialogs/search.hpp"
#include "engine/base/assets.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/io/npz.hpp"
#include "engine/model/card/card.hpp"
#include "tests/app/workspace_fixture.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::ElementsAre;
using testing::IsEmpty;

class DailyWork : public WorkspaceFixture {
protected:
    /// Of one network with two classes, and no card.
    Path checkpoint(const Path& name, float weight) const {
        const Scratch elsewhere;
        const Path file = write_model(
            elsewhere, "1 3 4 4",
            filled("w", "2 3 1 1", 6, weight) + node("Conv", "x w", "conv") +
                node("Relu", "conv", "relu") + node("GlobalAveragePool", "relu", "pool") +
                node("Flatten", "pool", "y"));
        return scratch.write(name, read_file(file));
    }
    Path white() const {
        write_png(scratch / "white.png", Image{4, 4, 3, std::vector<std::uint8_t>(48, 255)});
        return scratch / "white.png";
    }
    static ModelSettings settings() {
        return {.mean = {{127.5F}},
                .deviation = {{63.75F}},
                .output = OutputKind::Logits,
                .labels = Labels{{"ant", "bee"}}};
    }
    void open_first(const ModelSettings& card = {}) {
        RunOptions options{checkpoint("1/net.onnx", 1), DeviceChoice::Cpu, {white()}};
        options.settings = card == ModelSettings{} ? settings() : card;
        options.card = card;
        workspace = std::make_unique<Workspace>(options, ViewSettings{});
        settle();
    }
    std::vector<std::string> found(std::string_view typed) const {
        std::vector<std::string> names;
        for (const SearchHit& hit :
             search(scene(), workspace->commands, typed, SearchHit::Kind::Layer))
            names.push_back(hit.name);
        return names;
    }
};

// White is fed as (255 − 127.5) / 63.75 = 2, so each output is 3 · 2 · weight.
TEST_P(DailyWork, TheNextCheckpointKeepsThePlaceThePinsTheLabelsAndThePreprocessing) {
    open_first();
    workspace->selection.select_by_name("conv", 1);
    press("P");
    press("[");
    drop(checkpoint("2/net.onnx", 2));
    EXPECT_EQ(std::tuple(layer(), workspace->selection.channel(), scene().edits.pinned),
              std::tuple("conv", 1, std::optional(white())));
    EXPECT_EQ(scene().model().label(1), "bee");
    EXPECT_THAT(output(), ElementsAre(12, 12 * 0.75));
}

TEST_P(DailyWork, ACheckpointsOwnCardOutranksWhatIsPassedOn) {
    open_first();
    scratch.write("2/net.convscope.json",
                  card_text({.mean = {{0.0F}}, .deviation = {{255.0F}}}, {}));
    drop(checkpoint("2/net.onnx", 2));
    EXPECT_THAT(output(), ElementsAre(6, 6));
}

TEST_P(DailyWork, AnotherNetworkInheritsNothing) {
    open_first();
    drop(write_model(scratch, "1 3 4 4", node("Relu", "x", "y")));
    EXPECT_TRUE(scene().prompt);
}

TEST_P(DailyWork, OneCardServesManyCheckpointsOnTheCommandLine) {
    const Path card = scratch.write("card.json", card_text(settings(), {}));
    for (const int weight : {1, 2}) {
        const Path file = checkpoint(fmt::format("{}.onnx", weight), static_cast<float>(weight));
        const Outcome outcome = convscope(
            {"--export", scratch / "out.npz", "--force", "--model", file, "--card", card, white()});
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_THAT(read_npz(scratch / "out.npz").at("y").tensor.values,
                    ElementsAre(6 * weight, 6 * weight));
    }
}

TEST_P(DailyWork, AFollowedModelIsLoadedAgainOnceItIsWhole) {
    open_first();
    workspace->selection.select_by_name("conv", 1);
    press("Ctrl+F5");
    scratch.write("1/net.onnx", "half written");
    run_until([this] { return !notice().empty(); });
    EXPECT_THAT(output(), ElementsAre(6, 6));
    checkpoint("1/net.onnx", 3);
    run_until([this] { return output()[0] != 6; });
    EXPECT_THAT(output(), ElementsAre(18, 18));
    EXPECT_EQ(std::tuple(layer(), workspace->selection.channel(), notice()),
              std::tuple("conv", 1, ""));
}

TEST_P(DailyWork, EditsOfEveryKindAreUndoneInOrderAndRedone) {
    open_first();
    workspace->selection.select_by_name("conv", 0);
    workspace->document.edit_weights({{{workspace->selection.layer(), 1, 0}, 5}});
    settle();
    press("X");
    workspace->document.use_settings(ModelSettings{.mean = {{0.0F}}}.over(settings()));
    settle();
    const std::vector<Floats> states{{6, 6}, {6, 14}, {0, 14}, {0, 28}};
    for (int i = 3; i >= 0; --i) {
        EXPECT_EQ(output(), states[i]) << i;
        press("Ctrl+Z");
    }
    EXPECT_FALSE(workspace->commands.can_run("undo"));
    for (int i = 1; i <= 3; ++i) {
        press("Ctrl+Shift+Z");
        EXPECT_EQ(output(), states[i]) << i;
    }
}

TEST_P(DailyWork, EditedWeightsAreNotDroppedUnasked) {
    open_first();
    workspace->document.edit_weights({{{scene().graph().find_layer("conv").value(), 1, 0}, 5}});
    settle();
    drop(checkpoint("2/net.onnx", 2));
    EXPECT_EQ(workspace->dialogs.open, Dialog::Unsaved);
    EXPECT_THAT(output(), ElementsAre(6, 14));
    workspace->safeguard.discard();
    settle();
    EXPECT_THAT(output(), ElementsAre(12, 12));
}

TEST_P(DailyWork, TopNineScansTheOpenFolder) {
    const PrivateCache cache;
    for (const char* name : {"1.png", "7.png"})
        scratch.copy(sample("digits") / name, Path("mine") / name);
    open("lenet5", {scratch / "mine"}, {.method = "top9"});
    press("4");
    ASSERT_TRUE(explainer().figure());
    EXPECT_THAT(explainer().figure()->summary, testing::HasSubstr(" 2 "));
}

TEST_P(DailyWork, OneSearchFindsLayersClassesAndCommands) {
    open("zfnet");
    EXPECT_EQ(found("POOL5").front(), "pool5");
    EXPECT_EQ(found("cat egyptian").front(), "Egyptian cat");
    EXPECT_EQ(found("light theme").front(), "Light theme");
    EXPECT_THAT(found("no such thing"), IsEmpty());
}

TEST_P(DailyWork, TheStripFoldsByModulePath) {
    open(fixture("families/resnet-script.onnx"));
    ModuleFolds& folds = workspace->folds;
    const auto folded = [&] {
        std::vector<std::string> paths;
        for (const ModuleFolds::Cell& cell : folds.cells()) {
            if (cell.module) paths.push_back(cell.module->path);
        }
        return paths;
    };
    folds.fold_all(true);
    EXPECT_THAT(folded(), ElementsAre("2", "3"));
    folds.reveal(scene().graph().find_layer("3.bn1").value());
    EXPECT_THAT(folded(), ElementsAre("2", "3.downsample"));
    folds.fold_all(false);
    EXPECT_EQ(std::ssize(folds.cells()), scene().graph().tensor_count());
}

TEST_P(DailyWork, AModelThatNamesOnlyItsLeafModulesFoldsToo) {
    open(write_model(scratch, "1 5",
                     node("Relu", "x", "a", "name: '/block.0/Relu'") + node("Add", "a x", "b") +
                         node("Tanh", "b", "c", "name: '/block.1/Tanh'") + node("Neg", "c", "y")));
    ASSERT_EQ(workspace->folds.modules().size(), 1);
    const ModuleSpan& block = workspace->folds.modules().front();
    EXPECT_EQ(std::tuple(block.path, scene().name(block.first), scene().name(block.last)),
              std::tuple("block", "a", "c"));
}

TEST_P(DailyWork, WhatHasOpenedIsRecentInTheNextRun) {
    open("lenet5");
    workspace->recents.keep_in(scratch / "recent.json");
    const Path model = scratch.copy(model_file("lenet5"), "mine.onnx");
    const Path one = scratch.copy(sample("digits/1.png"), "1.png");
    const Path seven = scratch.copy(sample("digits/7.png"), "7.png");
    for (const Path& path :
         {one, seven, model, scratch.write("bad.png", "no"), one, sample("digits/2.png")})
        drop(path);
    Recents later;
    later.keep_in(scratch / "recent.json");
    EXPECT_THAT(later.files(), ElementsAre(one, seven));
    EXPECT_THAT(later.models(), ElementsAre(model));
}

TEST_P(DailyWork, AHeadingReturnsToItsLastViewThatSuitsTheModel) {
    open("lenet5");
    press("2");
    press("6");
    workspace->commands.run("heading.layer");
    EXPECT_EQ(workspace->settings.view, "filters");
    press("6");
    drop(write_model(scratch, "1 5", node("Relu", "x", "y")));
    workspace->commands.run("heading.layer");
    EXPECT_EQ(workspace->settings.view, "maps");
    EXPECT_FALSE(workspace->commands.can_run("view.distort"));
}

INSTANTIATE_ON(DailyWork, DeviceKind::Cpu);

}  // namespace
}  // namespace convscope::test
