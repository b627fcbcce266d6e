#include <set>
#include <thread>

#include "app/shell/dialogs/file_browser.hpp"
#include "app/shell/workspace.hpp"
#include "engine/render/colour_maps.hpp"
#include "engine/render/filter_pictures.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using namespace app;

void finish(Workspace& workspace) {
    while (workspace.document.is_busy()) {
        std::this_thread::yield();
        workspace.poll();
    }
}

TEST(Grid, EveryTileFitsAndIsFoundAgain) {
    const Rect canvas{10, 20, 700, 300};
    for (const GridContent& content :
         {GridContent{1, 28, 28}, {96, 110, 110}, {4096, 1, 1}, {7, 100, 3}}) {
        const Grid grid(canvas, content, {});
        ASSERT_EQ(grid.visible_slots().size(), content.tiles);
        for (const int slot : grid.visible_slots()) {
            const Rect tile = grid.tile(slot);
            ASSERT_TRUE(canvas.inset(-1).contains(tile.origin()) &&
                        canvas.inset(-1).contains(tile.end()))
                << slot;
            ASSERT_EQ(grid.slot_at(tile.centre()), slot);
        }
    }
}

TEST(Grid, ZoomKeepsTheAnchorAndPanningStopsAtTheEdge) {
    const Rect canvas{0, 0, 400, 400};
    const GridContent content{16, 50, 50};
    const Point anchor = Grid(canvas, content, {}).tile(6).centre();
    const Grid zoomed(canvas, content, Grid(canvas, content, {}).zoomed(3, anchor));
    EXPECT_NEAR(zoomed.tile(6).centre().x, anchor.x, 1);
    EXPECT_NEAR(zoomed.tile(6).centre().y, anchor.y, 1);
    EXPECT_NEAR(Grid(canvas, content, zoomed.dragged({9999, 9999})).tile(0).left, 0, 7);
}

TEST(ColourMaps, GetLighterWithTheValueOrAwayFromZero) {
    const auto luma = [](ColourMap map, float value) {
        const Rgb8 rgb = ColourScale{map, -1, 1}.colour(value);
        return 0.2126 * rgb[0] + 0.7152 * rgb[1] + 0.0722 * rgb[2];
    };
    for (int step = 1; step <= 10; ++step) {
        const float outer = step / 10.0F;
        const float inner = outer - 0.1F;
        for (const float side : {-1.0F, 1.0F}) {
            EXPECT_GT(luma(ColourMap::DivergingDark, side * outer),
                      luma(ColourMap::DivergingDark, side * inner));
            EXPECT_LT(luma(ColourMap::DivergingLight, side * outer),
                      luma(ColourMap::DivergingLight, side * inner));
            for (const ColourMap map : {ColourMap::Ember, ColourMap::Ocean, ColourMap::Grey}) {
                EXPECT_GT(side * luma(map, side * outer), side * luma(map, side * inner));
            }
        }
    }
    EXPECT_EQ(ColourScale{}.colour(kNan), kNonFiniteColour);
}

TEST(Commands, NoIdAndNoKeyIsUsedTwice) {
    const Workspace workspace({"lenet5", DeviceChoice::Cpu}, {});
    std::set<std::string_view> ids;
    std::set<std::string_view> keys;
    for (const Command& command : workspace.commands.all()) {
        EXPECT_TRUE(ids.insert(command.id).second) << command.id;
        EXPECT_TRUE(command.key.empty() || keys.insert(command.key).second) << command.key;
        EXPECT_TRUE(command.menu.empty() || std::ranges::count(kMenus, command.menu) == 1)
            << command.id;
    }
    EXPECT_GE(keys.size(), 80);
}

TEST(FilterPictures, AColourFilterAndADenseUnitShowTheirOwnWeights) {
    const Scratch scratch;
    const Model model = load_model(write_model(
        scratch, "1 3 1 1",
        floats("w", "2 3 1 1", "0 0 0  2 -2 0") + floats("v", "2 2", "0 1  0 -1") +
            node("Conv", "x w", "c") + node("Flatten", "c", "f") + node("MatMul", "f v", "y")));
    EXPECT_THAT(FilterPictures::of(model, 1).value().picture(1, Theme::Dark).samples,
                testing::ElementsAre(255, 0, 128));
    const Image unit = FilterPictures::of(model, 3).value().picture(1, Theme::Dark);
    EXPECT_GT(unit.at(0, 0)[0], unit.at(0, 0)[2]);  // Orange excites.
    EXPECT_LT(unit.at(1, 0)[0], unit.at(1, 0)[2]);
}

TEST(Document, StepsPastABadFileInAFolder) {
    const Scratch scratch;
    scratch.write("1.png", "broken");
    scratch.copy(sample("digits/2.png"), "2.png");
    scratch.write("3.png", "broken");
    scratch.copy(sample("digits/4.png"), "10.png");
    Workspace workspace({"lenet5", DeviceChoice::Cpu, {scratch.path()}}, {});
    EXPECT_THAT(workspace.document.notice().value().text, testing::HasSubstr("1.png"));
    for (const int shown : {2, 4}) {
        workspace.document.step_input(1);
        finish(workspace);
        EXPECT_EQ(workspace.scene().top[0].index, shown);
        EXPECT_EQ(workspace.document.notice().has_value(), shown == 2);
    }
}

TEST(Document, ABadModelLeavesTheOldOneWorking) {
    const Scratch scratch;
    Workspace workspace({"lenet5", DeviceChoice::Cpu}, {});
    workspace.document.use_model(scratch.write("bad.onnx", "junk"));
    finish(workspace);
    EXPECT_THAT(workspace.document.notice().value().text,
                testing::HasSubstr("bad.onnx: this is not an ONNX model"));
    workspace.document.step_input(1);
    finish(workspace);
    EXPECT_EQ(workspace.scene().top[0].index, 8);
    EXPECT_THAT(workspace.document.models(),
                testing::ElementsAre("lenet-residual", "lenet-simard", "lenet5", "zfnet"));
}

TEST(Document, AnAblationIsNotCarriedToAModelThatIsStillLoading) {
    Workspace workspace({"zfnet", DeviceChoice::Cpu}, {});
    workspace.document.use_model("lenet5");
    workspace.selection.select_by_name("relu1", 0);
    workspace.selection.set_strength(0);
    EXPECT_THAT(workspace.document.edits().ablations, testing::IsEmpty());
    finish(workspace);
    EXPECT_FALSE(workspace.scene().other);
}

TEST(Document, TheUsersOwnPictureStaysWhenTheModelChanges) {
    Workspace workspace({"lenet5", DeviceChoice::Cpu, {fixture("photo.png")}}, {});
    workspace.selection.select_by_name("prob", 9);
    workspace.document.use_model("zfnet");
    finish(workspace);
    EXPECT_EQ(workspace.scene().input, fixture("photo.png"));
    EXPECT_EQ(workspace.scene().name(workspace.selection.layer()), "relu1");
}

TEST(FileBrowser, StaysOpenWithTheCauseIfTheFileCannotBeWritten) {
    const Scratch scratch;
    std::filesystem::create_directory(scratch / "folder.png");
    FileBrowser browser(
        {.kind = FileRequest::Kind::Save, .extensions = {".png"}, .suggested_name = "folder"},
        scratch.path());
    browser.typed = "folder";
    EXPECT_FALSE(browser.accept());
    EXPECT_EQ(browser.complaint(), "folder.png: cannot be written: this is a folder");
    browser.typed = "gone/a";
    EXPECT_FALSE(browser.accept());
    EXPECT_THAT(browser.complaint(), testing::HasSubstr("a.png: cannot be written"));
}

TEST(FileBrowser, AsksBeforeItReplacesAFile) {
    const Scratch scratch;
    scratch.write("inner/old.png", "x");
    FileBrowser browser(
        {.kind = FileRequest::Kind::Save, .extensions = {".png"}, .suggested_name = "old"},
        scratch.path());
    browser.highlight(1);
    EXPECT_EQ(browser.accept(), std::nullopt);
    EXPECT_EQ(std::tuple(browser.folder(), browser.typed),
              std::tuple(scratch / "inner", "old.png"));
    EXPECT_EQ(browser.accept(), std::nullopt);
    EXPECT_THAT(browser.complaint(), testing::HasSubstr("old.png already exists"));
    EXPECT_EQ(browser.accept(), scratch / "inner/old.png");
}

}  // namespace
}  // namespace convscope::test
