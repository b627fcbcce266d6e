#include <cmath>

#include "app/views/connections/connections_view.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

using namespace app;

class WindowConnections : public WindowFixture {
protected:
    void open_connections(const std::string& model) {
        open(model);
        move_to({600, 10});
        choose("view.connections");
    }

    const ConnectionsView& connections() const { return view<ConnectionsView>("connections"); }
    TensorId id(const std::string& name) const { return scene().graph().find(name).value(); }
    const PlacedColumn& column(const std::string& name) const {
        return connections().network().columns[connections().network().index_of(id(name)).value()];
    }
};

TEST_P(WindowConnections, AllOfLenetIsInSightAndAClickOpensAUnitsArithmetic) {
    open_connections("lenet5");
    EXPECT_EQ(connections().network().columns.size(), 13);
    EXPECT_TRUE(std::ranges::all_of(connections().network().columns, &PlacedColumn::shows_all));
    EXPECT_EQ(connections().trace()->unit, workspace->selection.unit());

    const Unit unit{id("conv2"), 11, 4 * 10 + 5};
    const Point place = column("conv2").cell(unit).value().centre();
    move_to(place);
    EXPECT_EQ(connections().trace()->unit, unit);
    EXPECT_EQ(connections().picture().count, 6 * 5 * 5);
    EXPECT_NEAR(rect("connections.field").width, column("input").stack.width * 14 / 28, 0.01);
    for (int i = 0; i < 5; ++i) EXPECT_FALSE(application->step(0.05));

    move_to({600, 10});
    EXPECT_EQ(connections().trace()->unit, workspace->selection.unit());
    click("connections.links.weight");
    move_to(place);
    EXPECT_EQ(connections().picture().drawn, 6 * 5 * 5);
    click(place);
    EXPECT_EQ(workspace->settings.view, "arithmetic");
    EXPECT_EQ(workspace->selection.unit(), unit);
}

TEST_P(WindowConnections, SourcesComeIntoSightAndStayWhileTheCursorGoesToThem) {
    open_connections("zfnet");
    const std::vector<int> own = column("relu4").channels;
    const std::vector<int> before = column("relu3").channels;
    const Rect tile = column("relu4").tile(2);
    move_to(tile.centre());
    EXPECT_EQ(column("relu4").channels, own);
    const std::vector<int> sources = column("relu3").channels;
    EXPECT_NE(sources, before);
    const int strongest = connections().trace()->nearest.all.front().from.channel;
    const Rect source = column("relu3").tile(column("relu3").slot_of(strongest).value());

    move_to({(source.right() + tile.left) / 2, source.centre().y});
    move_to(source.centre());
    EXPECT_EQ(column("relu3").channels, sources);
    EXPECT_EQ(connections().trace()->unit.tensor, id("relu3"));
    EXPECT_EQ(connections().trace()->unit.channel, strongest);
}

TEST_P(WindowConnections, AnAblatedChannelContributesNothing) {
    open_connections("lenet5");
    workspace->selection.go_to({id("conv2"), 0, 45});
    const auto carried_by_channel_2 = [this] {
        settle();
        double sum = 0;
        for (const Link& link : connections().trace()->nearest.all)
            sum += link.from.channel == 2 ? std::abs(link.contribution) : 0;
        return sum;
    };
    move_to({610, 10});
    EXPECT_GT(carried_by_channel_2(), 0);
    workspace->document.edit({.ablations = {{id("relu1"), 2, 0}}});
    EXPECT_EQ(carried_by_channel_2(), 0);
}

TEST_P(WindowConnections, OddModelsDrawAtEveryLayerInBothViews) {
    const std::vector<std::pair<std::string, std::string>> models{
        {"1 3", node("Relu", "x", "y")},
        {"1 2",
         node("Div", "x x", "nan") + node("MatMul", "nan w", "y") + floats("w", "2 2", "1 2 3 4")},
        {"1 2 5000", node("Conv", "x w", "y") + floats("w", "1 2 1", "1 2")},
        {"1 4", node("Slice", "x zero zero one", "none") +
                    node("Concat", "none x", "y", int_attribute("axis", 1)) +
                    int64s("zero", "1", "0") + int64s("one", "1", "1")}};
    for (const auto& [sizes, body] : models) {
        open(write_model(scratch, sizes, body));
        for (TensorId tensor = 0; tensor < scene().graph().tensor_count(); ++tensor) {
            SCOPED_TRACE(sizes + " " + scene().name(tensor));
            workspace->selection.select_layer(tensor);
            for (const char* command : {"arithmetic.backward", "view.connections"}) {
                workspace->commands.run(command);
                move_to({600.0F + tensor, command[0] == 'a' ? 10.0F : 11.0F});
            }
            EXPECT_EQ(shows("connections.focus"), scene().graph().tensors[tensor].count() > 0);
            EXPECT_FALSE(workspace->document.notice().value_or(Notice{}).is_error) << notice();
        }
    }
}

INSTANTIATE_ON(WindowConnections, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
