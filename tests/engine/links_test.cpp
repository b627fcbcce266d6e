#include <cmath>
#include <numeric>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "engine/arithmetic/columns.hpp"
#include "engine/arithmetic/link_trace.hpp"
#include "engine/model/input.hpp"
#include "engine/runtime/gradient_pass.hpp"
#include "tests/support/onnx_runs.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// A link's source as its index, its weight and its contribution.
using LinkRow = std::tuple<int, float, float>;

class NetworkLinks : public OnnxRuns {
protected:
    void feed(std::shared_ptr<const Graph> network, const Floats& input,
              const std::vector<Ablation>& ablations = {}) {
        graph = std::move(network);
        values = std::make_shared<PassValues>(
            Runner(make_plan(graph, GetParam())).inspect(input, ablations), ablations);
    }
    void feed(const std::string& sizes, const std::string& body, const Floats& input) {
        feed(std::make_shared<Graph>(load(sizes, body)), input);
    }

    TensorId id(const std::string& name) const { return graph->find(name).value(); }

    std::vector<LinkRow> rows(const Links& links, Link::Kind kind) const {
        std::vector<LinkRow> found;
        for (const Link& link : links.all) {
            if (link.kind == kind)
                found.emplace_back(values->index_of(link.from), link.weight, link.contribution);
        }
        return found;
    }

    LinkTrace trace(const Unit& unit, LinkMeasure measure) const {
        std::set<TensorId> shown;
        for (const Column& column : columns_of(*graph, graph->tensor_count() - 1, unit.tensor, 15))
            shown.insert(column.tensor);
        LinkTracer tracer({values, shown}, unit, measure);
        while (tracer.advance()) {
        }
        return tracer.trace();
    }

    /// With no column between, the links into the last filters are their gradient at the input.
    void expect_links_are_the_gradient(const Model& model, bool is_ablated) {
        TensorId last = model.graph->tensor_count() - 1;
        while (!has_filters(model.graph->producer(last)->op)) --last;
        TensorId first = 1;
        while (!has_filters(model.graph->producer(first)->op)) ++first;
        const std::vector<Ablation> ablations =
            is_ablated ? std::vector<Ablation>{{first, 0, 0}, {first, 1, 2.5F}}
                       : std::vector<Ablation>{};
        const Floats input = load_input(first_sample_for(model), model).values;
        feed(model.graph, input, ablations);
        const Unit unit{last, 0, graph->tensors[last].layout().plane() / 2};
        const Links links = LinkFinder(values, {Graph::kInput, last}).links_into(unit);
        ASSERT_TRUE(links.is_exact);
        Floats found(input.size(), 0.0F);
        for (const Link& link : links.all) found[values->index_of(link.from)] += link.weight;

        GradientPass pass(make_plan(graph, GetParam(), {.with_backward = true}));
        pass.ablate(ablations);
        pass.forward(input);
        const Floats wanted = pass.backward(Rule::Gradient, last, unit.position, Floats{1});
        const float peak = largest_finite_magnitude(wanted);
        ASSERT_GT(peak, 0);
        EXPECT_THAT(found, testing::Pointwise(testing::FloatNear(1e-3F * peak), wanted));
    }

    std::shared_ptr<const Graph> graph;
    std::shared_ptr<PassValues> values;
};

Model family_member(const std::string& name) {
    return load_model(fixture("families") / (name + ".onnx"),
                      {.fit = Fit::Crop, .preset = "torchvision"});
}

TEST_P(NetworkLinks, AreAFiltersWeightsOverItsPatchEvenIfTheUnitIsOff) {
    feed("1 1 2 3",
         node("Conv", "x w", "c") + node("Relu", "c", "y") + floats("w", "1 1 2 2", "1 -2 3 -4"),
         {1, 2, 3, 4, 5, 6});
    const Unit unit{id("y"), 0, 1};
    ASSERT_EQ(values->at(unit), 0);
    EXPECT_THAT(rows(LinkFinder(values, {0, id("y")}).links_into(unit), Link::Kind::Weighted),
                UnorderedElementsAre(LinkRow{1, 1, 2}, LinkRow{2, -2, -6}, LinkRow{4, 3, 15},
                                     LinkRow{5, -4, -24}));
    EXPECT_THAT(rows(LinkFinder(values, {0, id("c"), id("y")}).links_into(unit), Link::Kind::Plain),
                ElementsAre(LinkRow{1, 1, -13}));
}

TEST_P(NetworkLinks, OfAMaxPoolComeFromItsWindowAndOnlyTheWinnerCounts) {
    feed("1 1 2 2", node("MaxPool", "x", "y", ints_attribute("kernel_shape", "2 2")), {1, 7, 3, 4});
    EXPECT_THAT(
        rows(LinkFinder(values, {0, 1}).links_into({1, 0, 0}), Link::Kind::Plain),
        ElementsAre(LinkRow{1, 1, 7}, LinkRow{0, 0, 0}, LinkRow{2, 0, 0}, LinkRow{3, 0, 0}));
}

TEST_P(NetworkLinks, TellASkipFromThePathsThatAreOpenInItsBranch) {
    // h = relu(2 x0 + x1, -x0) = (5, 0), and y0 = 3 h0 + 10 h1 + x0.
    feed("1 2",
         node("MatMul", "x a", "p") + node("Relu", "p", "h") + node("MatMul", "h b", "q") +
             node("Add", "q x", "y") + floats("a", "2 2", "2 -1 1 0") +
             floats("b", "2 2", "3 0 10 0"),
         {2, 1});
    const Links links = LinkFinder(values, {0, id("y")}).links_into({id("y"), 0, 0});
    EXPECT_THAT(rows(links, Link::Kind::Skip), ElementsAre(LinkRow{0, 1, 2}));
    EXPECT_THAT(rows(links, Link::Kind::Weighted),
                UnorderedElementsAre(LinkRow{0, 6, 12}, LinkRow{1, 3, 3}));
    EXPECT_EQ(values->at({id("y"), 0, 0}), 2 + 12 + 3);
}

TEST_P(NetworkLinks, HoldTheDivisorOfANormalisationStill) {
    // The mean is 2, and the standard deviation 1.
    feed(std::make_shared<Graph>(
             load("1 2",
                  node("LayerNormalization", "x g", "y", float_attribute("epsilon", 3)) +
                      floats("g", "2", "5 6"),
                  17)),
         {1, 3});
    EXPECT_THAT(
        rows(LinkFinder(values, {0, id("y")}).links_into({id("y"), 1, 0}), Link::Kind::Weighted),
        ElementsAre(LinkRow{1, 3, 9}));
}

TEST_P(NetworkLinks, AcrossWholeNetworksAgreeWithTheBackwardKernels) {
    for (const std::string family :
         {"lenet", "resnet", "densenet", "googlenet", "mobilenet", "efficientnet", "shufflenet"}) {
        SCOPED_TRACE(family);
        for (const bool is_ablated : {false, true})
            expect_links_are_the_gradient(family_member(family + "-dynamo"), is_ablated);
    }
    expect_links_are_the_gradient(load_model("lenet-residual"), true);
}

TEST_P(NetworkLinks, ThroughUpsamplingAgreeWithTheBackwardKernels) {
    const std::string body = floats("a", "2 3 1 1", "1 -2 3 2 1 1") + node("Conv", "x a", "c") +
                             floats("b", "2 1 2 2", "1 2 3 4 -5 6 -7 8") +
                             node("ConvTranspose", "c b", "t", ints_attribute("strides", "2 2")) +
                             floats("s", "4", "1 1 1.5 1.5") + floats("r", "0", "") +
                             node("Resize", "t r s", "u", text_attribute("mode", "linear")) +
                             floats("d", "1 1 2 2", "1 2 3 5") + node("Conv", "u d", "y");
    expect_links_are_the_gradient(load_model(write_model(scratch, "1 3 6 6", body),
                                             {.fit = Fit::Crop, .preset = "torchvision"}),
                                  true);
}

TEST_P(NetworkLinks, ATraceLeadsUnbrokenToTheReceptiveField) {
    const Model model = load_model("lenet5");
    feed(model.graph, load_input(first_sample_for(model), model).values);
    for (const LinkMeasure measure : {LinkMeasure::Weight, LinkMeasure::Contribution}) {
        const LinkTrace found = trace({id("relu2"), 3, 4 * 10 + 5}, measure);
        // Rows 4 to 8 of pool1 are rows 8 to 17 of conv1, which pads by 2.
        EXPECT_EQ(found.field, (Field{6, 8, 19, 21}));
        EXPECT_EQ(found.nearest.all.size(), 1 + 6 * 5 * 5);
        int in_input = 0;
        for (const Link& link : found.farther) {
            const bool goes_on = std::ranges::count(found.farther, link.from, &Link::to) > 0;
            EXPECT_EQ(goes_on, link.from.tensor != Graph::kInput);
            if (goes_on) continue;
            ++in_input;
            const auto [row, column] = std::div(link.from.position, 28);
            EXPECT_TRUE(row >= 6 && row <= 19 && column >= 8 && column <= 21);
        }
        EXPECT_GT(in_input, 0);
    }
}

TEST_P(NetworkLinks, ATraceRanksByItsMeasureAndPutsNaNFirst) {
    const std::string body = node("MatMul", "x w", "y") + floats("w", "3 1", "-4 2 1");
    const auto order = [this](LinkMeasure measure) {
        return trace({id("y"), 0, 0}, measure).channels.at(Graph::kInput);
    };
    feed("1 3", body, {1, 3, 9});
    EXPECT_THAT(order(LinkMeasure::Weight), ElementsAre(0, 1, 2));
    EXPECT_THAT(order(LinkMeasure::Contribution), ElementsAre(2, 1, 0));
    feed("1 3", body, {1, NAN, 9});
    EXPECT_THAT(order(LinkMeasure::Contribution), ElementsAre(1, 2, 0));
}

INSTANTIATE_ON(NetworkLinks, DeviceKind::Cpu, DeviceKind::Cuda);

std::string column_names(const Graph& graph, const std::string& chosen, int most) {
    std::string names;
    for (const Column& column :
         columns_of(graph, graph.tensor_count() - 1, graph.find(chosen).value(), most))
        names += (names.empty() ? "" : " ") + graph.tensors[column.tensor].name;
    return names;
}

TEST(NetworkColumns, GiveWayToActivationsAsRoomRunsOutButKeepTheChosenLayer) {
    const auto graph = load_model("lenet5").graph;
    EXPECT_EQ(column_names(*graph, "input", 15),
              "input conv1 relu1 pool1 conv2 relu2 pool2 fc3 relu3 fc4 relu4 fc5 prob");
    EXPECT_EQ(column_names(*graph, "input", 10), "input relu1 pool1 relu2 pool2 relu3 relu4 prob");
    EXPECT_EQ(column_names(*graph, "flatten", 10),
              "input relu1 pool1 relu2 pool2 flatten relu3 relu4 prob");
}

TEST(NetworkColumns, OfAResidualNetworkAreItsBlocksWithTheirSkips) {
    const Scratch scratch;
    std::string body = floats("w", "2 2", "1 2 3 4") + node("MatMul", "x w", "b0");
    for (const auto& [from, to] : {std::pair<std::string, std::string>{"b0", "b1"}, {"b1", "y"}}) {
        body += node("MatMul", from + " w", to + "p") + node("Relu", to + "p", to + "h") +
                node("MatMul", to + "h w", to + "q") +
                node("Add", fmt::format("{}q {}", to, from), to);
    }
    const Graph graph = OnnxFile(write_model(scratch, "1 2", body)).import({}).graph;
    EXPECT_EQ(column_names(graph, "x", 5), "x b0 b1 y");
    EXPECT_EQ(column_names(graph, "x", 6), "x b0 b1h b1 yh y");
    std::vector<int> skips;
    for (const Column& column : columns_of(graph, graph.tensor_count() - 1, 0, 6))
        skips.push_back(column.skip_from.value_or(-1));
    EXPECT_THAT(skips, ElementsAre(-1, -1, -1, 1, -1, 3));
}

}  // namespace
}  // namespace convscope::test
