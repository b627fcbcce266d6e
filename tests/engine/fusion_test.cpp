// Which layers a plan runs in one kernel, and that their values stay those of the layers alone.
#include <fmt/format.h>

#include "engine/runtime/plan/attention.hpp"
#include "kernels/registry.hpp"
#include "tests/support/onnx_runs.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;

std::string random_constant(const std::string& name, const Shape& shape, float spread = 0.2F) {
    return floats(
        name, fmt::format("{}", fmt::join(shape, " ")),
        fmt::format("{}",
                    fmt::join(random_floats(element_count(shape), name.size(), spread), " ")));
}

std::string reshaped(const std::string& from, const std::string& to, const Shape& shape) {
    return int64s(to + "_shape", std::to_string(shape.size()),
                  fmt::format("{}", fmt::join(shape, " "))) +
           node("Reshape", fmt::format("{} {}_shape", from, to), to);
}

std::string permuted(const std::string& from, const std::string& to, const std::string& order) {
    return node("Transpose", from, to, ints_attribute("perm", order));
}

/// EfficientNet's block, for "1 20 12 12", with a pool after it.
std::string inverted_residual() {
    const std::string same = ints_attribute("pads", "1 1 1 1");
    return random_constant("w", {28, 20, 3, 3}, 0.1F) + node("Conv", "x w", "wide", same) +
           node("Sigmoid", "wide", "share") + node("Mul", "wide share", "silu") +
           random_constant("wd", {28, 1, 3, 3}) +
           node("Conv", "silu wd", "deep", same + int_attribute("group", 28)) +
           node("Relu", "deep", "relu") + node("GlobalAveragePool", "relu", "mean") +
           random_constant("wse", {28, 28, 1, 1}) + node("Conv", "mean wse", "excited") +
           node("Sigmoid", "excited", "gate") + node("Mul", "gate relu", "gated") +
           random_constant("wproj", {28, 28, 3, 3}) + node("Conv", "gated wproj", "narrow", same) +
           node("Add", "silu narrow", "sum") +
           node("MaxPool", "sum", "pool", ints_attribute("kernel_shape", "2 2")) +
           node("Tanh", "pool", "y");
}

/// As timm spells it, for "1 70 96": one tensor holds q, k and v for two heads of 16.
std::string packed_attention() {
    std::string body = node("Tanh", "x", "qkv") + reshaped("qkv", "split", {1, 70, 3, 2, 16}) +
                       permuted("split", "stack", "2 0 3 1 4");
    int index = 0;
    for (const std::string name : {"q", "k", "v"})
        body += int64s(name + "i", "", std::to_string(index++)) +
                node("Gather", fmt::format("stack {}i", name), name);
    return body + floats("scale", "", "0.8") + node("Mul", "q scale", "scaled") +
           permuted("k", "keys", "0 1 3 2") + node("MatMul", "scaled keys", "scores") +
           node("Softmax", "scores", "shares") + node("MatMul", "shares v", "mixed") +
           permuted("mixed", "joined", "0 2 1 3") + reshaped("joined", "tokens", {1, 70, 32}) +
           node("Relu", "tokens", "y");
}

/// As transformers spells it, for "1 210 128", with fewer queries than keys.
std::string separate_attention() {
    return int64s("zero", "1", "0") + int64s("nine", "1", "9") + int64s("one", "1", "1") +
           node("Slice", "x zero nine one", "few") + node("Tanh", "few", "query") +
           node("Relu", "x", "key") + reshaped("query", "q4", {1, 9, 2, 64}) +
           permuted("q4", "q", "0 2 1 3") + reshaped("key", "k4", {1, 210, 2, 64}) +
           permuted("k4", "keys", "0 2 3 1") + reshaped("x", "v4", {1, 210, 2, 64}) +
           permuted("v4", "v", "0 2 1 3") + node("MatMul", "q keys", "products") +
           floats("root", "", "3") + node("Div", "products root", "scores") +
           node("Softmax", "scores", "shares") + node("MatMul", "shares v", "y");
}

class Fusion : public OnnxRuns {
protected:
    std::shared_ptr<const Graph> graph_of(const std::string& sizes, const std::string& body) const {
        return std::make_shared<Graph>(load(sizes, body));
    }

    std::vector<std::shared_ptr<const Graph>> attentions() const {
        return {graph_of("1 70 96", packed_attention()),
                graph_of("1 210 128", separate_attention())};
    }

    static void expect_like_reference(const std::shared_ptr<const Graph>& graph,
                                      const PlanOptions& options,
                                      std::span<const Ablation> ablations = {}) {
        const Floats input = random_floats(options.batch * graph->tensors[0].count(), 1);
        const auto wanted =
            Runner(make_plan(graph, DeviceKind::Reference, {.batch = options.batch}))
                .run(input, ablations);
        Runner runner(make_plan(graph, GetParam(), options));
        // Inspecting ablates after a whole pass, when every copy in NHWC is of the unedited values.
        const auto got = ablations.empty() ? runner.run(input) : runner.inspect(input, ablations);
        for (TensorId tensor = 0; tensor < graph->tensor_count(); ++tensor) {
            if (!runner.plan().kept[tensor]) continue;
            EXPECT_TRUE(close_to(got->read(tensor).values, wanted->read(tensor).values,
                                 runner.plan().precision == Precision::Half ? 5e-3F : 2e-5F))
                << graph->tensors[tensor].name << ", batch " << options.batch;
        }
    }
};

TEST_P(Fusion, AStepNamesAllItsLayers) {
    const Plan plan = make_plan(graph_of("1 20 12 12", inverted_residual()), GetParam());
    std::vector<std::string> names;
    for (const Step& step : std::span(plan.steps).first(6)) names.push_back(step.name);
    EXPECT_THAT(names, ElementsAre("wide+share+silu", "deep+relu", "mean", "excited+gate", "gated",
                                   "narrow+sum"));
}

TEST_P(Fusion, NeitherWhatIsKeptNorTheBatchChangesTheValues) {
    auto graphs = attentions();
    graphs.push_back(graph_of("1 20 12 12", inverted_residual()));
    for (const auto& graph : graphs) {
        for (const Precision precision : {Precision::Full, Precision::Half}) {
            for (const int batch : {1, 70}) {
                expect_like_reference(graph, {.batch = batch, .precision = precision});
                expect_like_reference(
                    graph, {.batch = batch, .keep = graph->outputs, .precision = precision});
            }
            for (TensorId tensor = 1; tensor < graph->tensor_count(); ++tensor)
                expect_like_reference(graph,
                                      {.batch = 2, .keep = {{tensor}}, .precision = precision});
        }
    }
}

TEST_P(Fusion, AnAblationOfAnyLayerReachesAllThatFollow) {
    for (const auto& graph : {graph_of("1 20 12 12", inverted_residual()), attentions()[0]}) {
        for (TensorId tensor = 1; tensor < graph->tensor_count(); ++tensor) {
            SCOPED_TRACE(graph->tensors[tensor].name);
            expect_like_reference(graph, {.precision = Precision::Half},
                                  std::array{Ablation{tensor, 0, -2}});
        }
    }
}

TEST_P(Fusion, AttentionIsFoundHoweverItIsSpelt) {
    for (const auto& graph : attentions()) {
        const Plan plan = make_plan(graph, DeviceKind::Reference, {.batch = 2});
        const std::vector<Attention> found =
            find_attentions(plan, consumers_through_reshapes(*graph));
        ASSERT_EQ(found.size(), 1);
        const auto layers = Runner(plan).run(random_floats(plan.count(Graph::kInput), 1));
        std::vector<const float*> operands;
        for (const TensorId input : found[0].inputs) {
            EXPECT_TRUE(input == Graph::kInput || !graph->made_by<op::Permute>(input));
            operands.push_back(layers->execution().data() + plan.offsets[input]);
        }
        Floats output(plan.count(found[0].output), kNan);
        kernels::variants_for(DeviceKind::Reference, found[0].problem)[0].run(
            {.output = output.data(), .operands = operands.data()});
        EXPECT_TRUE(close_to(output, layers->read(found[0].output).values));

        const Plan half = make_plan(graph, GetParam(), {.precision = Precision::Half});
        EXPECT_EQ(half.inner_steps.size(),
                  GetParam() == DeviceKind::Cuda ? found[0].inner.size() : 0);
    }
}

TEST_P(Fusion, AttentionNeverPassesOverAModulesOutput) {
    Graph graph = load("1 70 96", packed_attention());
    graph.tensors[graph.find("shares").value()].modules = {"softmax"};
    const Plan plan = make_plan(std::make_shared<Graph>(graph), DeviceKind::Reference);
    EXPECT_THAT(find_attentions(plan, consumers_through_reshapes(*plan.graph)), testing::IsEmpty());
}

INSTANTIATE_ON(Fusion, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
