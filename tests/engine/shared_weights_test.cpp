// One initializer that several layers read, each of which may want it in another order.
#include <fmt/format.h>

#include "tests/support/onnx_runs.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

class SharedWeights : public OnnxRuns {
protected:
    static std::string filters(const std::string& sizes, int count) {
        return floats("w", sizes, fmt::format("{}", fmt::join(random_floats(count, 1), " ")));
    }

    void expect_as_the_reference(const std::string& sizes, const std::string& body) const {
        const auto graph = std::make_shared<const Graph>(load(sizes, body));
        std::vector<SharedTensor> weights;
        for (const Node& layer : graph->nodes) {
            if (const Parameters* own = parameters_of(layer.op)) weights.push_back(own->weights);
        }
        ASSERT_EQ(weights.size(), 2);
        ASSERT_EQ(weights[0], weights[1]);

        const Floats input = random_floats(graph->tensors[Graph::kInput].count(), 2);
        const auto expected = Runner(make_plan(graph, DeviceKind::Reference)).run(input);
        for (const Precision precision : {Precision::Full, Precision::Half}) {
            const auto actual =
                Runner(make_plan(graph, GetParam(), {.precision = precision})).run(input);
            for (TensorId tensor = 0; tensor < graph->tensor_count(); ++tensor) {
                EXPECT_TRUE(
                    close_to(actual->read(tensor).values, expected->read(tensor).values, 1e-2F))
                    << graph->tensors[tensor].name << " in " << precision_key(precision);
            }
        }
    }
};

TEST_P(SharedWeights, ServeTwoDilations) {
    expect_as_the_reference(
        "1 3 64 64",
        filters("32 3 3 3", 32 * 27) + node("Conv", "x w", "a", ints_attribute("pads", "1 1 1 1")) +
            node("Conv", "x w", "b",
                 ints_attribute("pads", "2 2 2 2") + ints_attribute("dilations", "2 2")) +
            node("Add", "a b", "y"));
}

TEST_P(SharedWeights, ServeTwoNumbersOfGroups) {
    // With so few filters, neither layer goes to the tensor cores.
    expect_as_the_reference("1 12 192 192",
                            filters("12 12 3 3", 12 * 108) + node("Conv", "x w", "a") +
                                node("Concat", "x x", "twice", int_attribute("axis", 1)) +
                                node("Conv", "twice w", "b", int_attribute("group", 2)) +
                                node("Add", "a b", "y"));
}

INSTANTIATE_ON(SharedWeights, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
