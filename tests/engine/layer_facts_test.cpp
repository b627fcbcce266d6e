#include "engine/graph/layer_facts.hpp"

#include "engine/model/model.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

LayerFacts facts_of_one(const std::string& sizes, const std::string& body) {
    const Scratch scratch;
    const Graph graph = OnnxFile(write_model(scratch, sizes, body)).import({}).graph;
    return facts_about(graph, graph.outputs.front());
}

// Zeiler and Fergus, figure 3: 96 filters of 7×7 at stride 2 give maps of 110×110.
TEST(LayerFacts, OfZfnetsFirstLayerAreThePapers) {
    const Model model = load_model("zfnet");
    EXPECT_EQ(facts_about(*model.graph, model.graph->find_layer("conv1").value()).line(true),
              "Kernel 7×7 · stride 2 · padding 1 · 96·(3·7·7 + 1) = 14,208 parameters · "
              "output size floor((224 + 2·1 − 7) / 2) + 1 = 110");
}

TEST(LayerFacts, CountGroupsAndDilationAndUnevenPadding) {
    const LayerFacts facts = facts_of_one(
        "1 4 9 9", filled("w", "6 2 3 3", 108, 1) +
                       node("Conv", "x w", "y",
                            int_attribute("group", 2) + ints_attribute("dilations", "2 2") +
                                ints_attribute("pads", "0 0 1 1")));
    EXPECT_EQ(facts.window, "Kernel 3×3 · stride 1 · padding (0, 1) · dilation 2");
    EXPECT_EQ(facts.parameter_formula, "6·2·3·3");
    EXPECT_EQ(facts.parameters, "108 parameters");
    EXPECT_EQ(facts.output, "output size (9 + (0 + 1) − (2·2 + 1)) / 1 + 1 = 6");
}

TEST(LayerFacts, RoundAsThePoolDoes) {
    const auto output = [](int ceil_mode) {
        return facts_of_one("1 1 8 8", node("MaxPool", "x", "y",
                                            ints_attribute("kernel_shape", "3 3") +
                                                ints_attribute("strides", "2 2") +
                                                int_attribute("ceil_mode", ceil_mode)))
            .output;
    };
    EXPECT_EQ(output(0), "output size floor((8 + 2·0 − 3) / 2) + 1 = 3");
    EXPECT_EQ(output(1), "output size ceil((8 + 2·0 − 3) / 2) + 1 = 4");
}

TEST(LayerFacts, OfATransposedConvolutionGrow) {
    EXPECT_EQ(facts_of_one("1 1 5 5", filled("w", "1 1 3 3", 9, 1) +
                                          node("ConvTranspose", "x w", "y",
                                               ints_attribute("strides", "2 2") +
                                                   ints_attribute("pads", "1 1 1 1") +
                                                   ints_attribute("output_padding", "1 1")))
                  .output,
              "output size (5 − 1)·2 − 2·1 + 3 + 1 = 10");
}

}  // namespace
}  // namespace convscope::test
