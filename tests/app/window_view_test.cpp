#include "app/shell/panels/status_bar.hpp"
#include "app/views/registry.hpp"
#include "engine/base/assets.hpp"
#include "engine/base/text.hpp"
#include "engine/io/npy.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using namespace app;

class WindowView : public WindowFixture {
protected:
    /// LeNet-5 on the input of its stored reference, so that ONNX Runtime says what must be shown.
    void open_reference(const WindowOptions& options = {}) {
        open("lenet5", {scratch.write("seven.npy", encode_npy(reference.at("input").tensor))},
             options);
    }

    /// Each cell of a square map, near its corner, where no number is written.
    void expect_map(const Rect& where, std::span<const float> values, const ColourScale& scale) {
        const Image shown = screen(where);
        const int side = static_cast<int>(std::lround(std::sqrt(values.size())));
        for (int i = 0; i < side * side; ++i) {
            const int row = i / side;
            const std::uint8_t* found =
                shown.at(static_cast<int>((i % side + 0.8) * shown.width / side),
                         static_cast<int>((row + 0.85) * shown.height / side));
            for (int c = 0; c < 3; ++c)
                ASSERT_NEAR(found[c], scale.colour(values[i])[c], 3) << "cell " << i;
        }
    }

    static float peak(std::span<const float> values) {
        return std::max(-std::ranges::min(values), std::ranges::max(values));
    }

    const std::map<std::string, StoredTensor> reference = read_npz(built_in_reference("lenet5"));
};

TEST_P(WindowView, StartsOnAPhotoGoingThroughZfnet) {
    open("zfnet");
    EXPECT_EQ(std::tuple(scene().input.filename(), layer()), std::tuple("cat.jpg", "relu1"));
    for (TensorId tensor = 0; tensor < 23; ++tensor) {
        const Rect cell = rect("layer." + std::to_string(tensor));
        EXPECT_TRUE(rect("strip").contains(cell.origin()) && rect("strip").contains(cell.end()))
            << tensor;
    }
    const Rgb8 fur = pixel(rect("input.picture").centre());
    EXPECT_GT(fur[0], fur[2] + 30);
    EXPECT_TRUE(shows("class.4") && shows("timeline.0") && shows("stage.4") &&
                shows("channel.filter") && shows("histogram"));
}

TEST_P(WindowView, MapsShowOnnxRuntimesValuesOnEitherRange) {
    open_reference();
    click_layer("conv2");
    click("grid.first");
    ASSERT_EQ(std::tuple(layer(), workspace->selection.channel()), std::tuple("conv2", 0));
    key("Up");
    const Floats& conv2 = reference.at("conv2").tensor.values;
    const auto channel = std::span(conv2).last(100);
    expect_map(rect("channel.map"), channel,
               {ColourMap::DivergingDark, -peak(channel), peak(channel)});
    click("range.layer");
    ASSERT_LT(peak(channel), 0.9F * peak(conv2));
    expect_map(rect("channel.map"), channel, {ColourMap::DivergingDark, -peak(conv2), peak(conv2)});

    key("Right");
    key("c");
    key("z");
    const Floats& relu2 = reference.at("relu2").tensor.values;
    move_to({600, 10});
    const Rect tile = rect("grid.chosen");
    ASSERT_GT(tile.width, 300);
    expect_map(tile, std::span(relu2).last(100), {ColourMap::Ocean, 0, peak(relu2)});
}

TEST_P(WindowView, SortingPutsTheStrongestUnitFirst) {
    open_reference();
    click_layer("relu3");
    click("sort.peak");
    click("grid.first");
    const Floats& relu3 = reference.at("relu3").tensor.values;
    EXPECT_EQ(workspace->selection.channel(), std::ranges::max_element(relu3) - relu3.begin());
    key("Down");
    EXPECT_EQ(
        std::ranges::count_if(
            relu3, [&](float value) { return value > relu3[workspace->selection.channel()]; }),
        1);
}

TEST_P(WindowView, TheWheelZoomsAtTheCursorAndADragPans) {
    open_reference();
    click_layer("conv2");
    const Rect before = rect("grid.chosen");
    const int channel = workspace->selection.channel();
    move_to(before.centre());
    EXPECT_TRUE(shows("tooltip"));
    xdotool({"click", "--repeat", "4", "--delay", "0", "4"});
    EXPECT_GT(rect("grid.chosen").width, 2.5 * before.width);
    EXPECT_TRUE(rect("grid.chosen").contains(before.centre()));

    const Rect zoomed = rect("grid.chosen");
    const float by = before.centre().x < rect("grid").centre().x ? -60 : 60;
    xdotool({"mousedown", "1"});
    move_to(before.centre() + Point{by, 0});
    xdotool({"mouseup", "1"});
    EXPECT_NEAR(rect("grid.chosen").left, zoomed.left + by, 2);
    EXPECT_EQ(workspace->selection.channel(), channel);
    click("zoom.fit");
    EXPECT_EQ(rect("grid.chosen").width, before.width);
}

TEST_P(WindowView, StagesAndKernelsLeadToTheirLayers) {
    open("lenet5");
    const int channel = workspace->selection.channel();
    click("stage.3");
    EXPECT_EQ(std::tuple(layer(), workspace->selection.channel()), std::tuple("pool1", channel));

    // Which bars are wide enough to click depends on this machine's timings.
    const std::array layers{"relu1", "pool1", "relu2", "pool2", "relu3", "relu4", "fc5", "prob"};
    int bar = std::ssize(layers) - 1;
    const auto can_be_clicked = [this](const std::string& id) {
        return shows(id) && rect(id).width >= 4;
    };
    while (bar > 0 && !can_be_clicked("timeline." + std::to_string(bar))) --bar;
    click("timeline." + std::to_string(bar));
    EXPECT_EQ(layer(), layers[bar]);
    click("kernels.table");
    click("kernel.3");
    EXPECT_EQ(layer(), "pool2");
}

TEST_P(WindowView, NanIsMagentaAndTheOverlayLiesWhereTheValueDoes) {
    Tensor input{{1, 1, 28, 28}, Floats(784, 0.0F)};
    input.values[5 * 28 + 20] = 1;
    input.values[22 * 28 + 3] = kNan;
    open(write_model(scratch, "1 1 28 28", node("Relu", "x", "y")),
         {scratch.write("dot.npy", encode_npy(input))});
    key("Escape");
    const auto at = [&](const std::string& id, float y, float x) {
        return pixel(rect(id).origin() +
                     Point{(x + 0.5F) * rect(id).width / 28, (y + 0.5F) * rect(id).height / 28});
    };
    EXPECT_EQ(at("channel.map", 22, 3), kNonFiniteColour);
    EXPECT_EQ(at("channel.map", 5, 20), ColourScale{}.colour(1));
    click("view.overlay");
    EXPECT_GT(at("overlay", 5, 20)[0], at("overlay", 5, 20)[2] + 30);
    EXPECT_EQ(at("overlay", 20, 20), (Rgb8{0, 0, 0}));
}

TEST_P(WindowView, ADeadChannelIsStruckThrough) {
    open(write_model(scratch, "1 1 8 8", node("Relu", "x", "y")),
         {scratch.write("low.npy", encode_npy({{8, 8}, Floats(64, -1.0F)}))});
    const Rect map = rect("channel.map");
    EXPECT_EQ(pixel(map.origin() + Point{3, 3}), ColourScale{}.colour(0));
    EXPECT_GT(std::ranges::max(screen(map.inset(map.width / 2 - 3)).samples), 60);
}

TEST_P(WindowView, EveryViewAndZoomCommandChangesTheScreen) {
    open("lenet5");
    click_layer("relu2");
    int tried = 0;
    for (const Command& command : workspace->commands.all()) {
        if (command.menu != "View" && command.menu != "Display") continue;
        if (command.id.starts_with("strip.")) continue;  // LeNet-5 has no modules.
        if (command.id == "sort.change") continue;       // There is no other pass.
        if (command.id == "view.tokens" || command.id == "view.result")
            continue;  // For other models.
        ++tried;
        workspace->settings = {.view = command.id == "view.maps" ? "filters" : "maps",
                               .order = command.id == "sort.index" ? Order::Peak : Order::Index,
                               .show_kernel_table = false};
        workspace->selection.camera = {.zoom = 2};
        workspace->selection.timeline = {.length = 0.5};
        const Rect panels{0, 40, 1280, 650};
        move_to({610, 10});
        const Image before = screen(panels);
        choose(command.id);
        move_to({600, 10});
        EXPECT_TRUE(screen(panels) != before) << command.id;
    }
    EXPECT_GE(tried, 27);
}

TEST_P(WindowView, EveryMenuFitsBelowTheBarWhenPresenting) {
    open("lenet5");
    key("F11");
    for (const std::string_view menu : kMenus) {
        const Point title = rect("menu." + ascii_lowercase(menu)).centre();
        click(title);
        int entries = 0;
        for (const auto& [id, place] : application->landmarks()) {
            if (!id.starts_with("command.")) continue;
            ++entries;
            EXPECT_TRUE(place.top >= title.y && place.bottom() <= 720) << id;
        }
        EXPECT_GT(entries, 0) << menu;
        click(title);
    }
}

TEST_P(WindowView, EveryLayerDrawsInEveryViewAtTheSmallestSize) {
    open("zfnet", {}, {.size = Window::kSmallest});
    const Rect whole{0, 0, Window::kSmallest.width + 1, Window::kSmallest.height + 1};
    for (const ViewType& type : view_types()) {
        for (TensorId tensor = 0; tensor < scene().graph().tensor_count(); ++tensor) {
            workspace->settings.view = type.id;
            workspace->selection.select_layer(tensor);
            application->show();
            ASSERT_EQ(glGetError(), GL_NO_ERROR);
            for (const auto& [id, place] : application->landmarks()) {
                // The strip and the graph scroll at this size.
                if (id.starts_with("layer.") || id.starts_with("graph.")) continue;
                ASSERT_TRUE(place.height > 0 && whole.contains(place.origin()) &&
                            whole.contains(place.end()))
                    << id << " at " << layer() << " in " << type.id;
            }
        }
    }
}

TEST_P(WindowView, NothingIsDrawnWhileNothingHappens) {
    open("lenet5");
    key("ctrl+o");
    for (int i = 0; i < 5; ++i) EXPECT_FALSE(application->step(0.1));
}

TEST_P(WindowView, TheStatusSaysHowMapsReachTheScreen) {
    open("lenet5", {}, {.allow_interop = false});
    EXPECT_EQ(upload_status(application->atlas()),
              GetParam() == DeviceKind::Cuda ? "Host copy, as --no-interop was given"
                                             : "Host copy, as the network runs on the CPU");
}

INSTANTIATE_ON(WindowView, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
