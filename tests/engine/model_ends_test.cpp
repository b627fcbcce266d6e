// Inputs that are pictures in another shape, and outputs that name their classes.
#include <numeric>

#include "engine/graph/structure.hpp"
#include "tests/support/onnx_runs.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;

Floats counted(int count) {
    Floats values(count);
    std::iota(values.begin(), values.end(), 0.0F);
    return values;
}

std::string reshaped(const std::string& from, const std::string& to, int rank,
                     const std::string& sizes) {
    return int64s(to + "_shape", std::to_string(rank), sizes) +
           node("Reshape", from + " " + to + "_shape", to);
}

std::string transposed(const std::string& from, const std::string& to, const std::string& order) {
    return node("Transpose", from, to, ints_attribute("perm", order));
}

/// Makes "c" from "maps": red + 100 * green + 10000 * blue.
std::string colour_conv() {
    return floats("w", "1 3 1 1", "1 100 10000") + node("Conv", "maps w", "c");
}

std::string doubling_conv(const std::string& input) {
    return floats("w", "1 1 1 1", "2") + node("Conv", input + " w", "c");
}

class ModelEnds : public OnnxRuns {
protected:
    static void expect_picture(const Graph& graph, const MapLayout& layout) {
        EXPECT_TRUE(graph.tensors[Graph::kInput].is_picture());
        EXPECT_EQ(graph.tensors[Graph::kInput].layout(), layout);
        EXPECT_TRUE(placement_on_input(graph, graph.find("c").value()).has_value());
    }
};

TEST_P(ModelEnds, AFixedBatchIsTakenOutOfShapesAndConstants) {
    const std::string body = doubling_conv("x") + reshaped("c", "rows", 2, "4 -1") +
                             filled("token", "4 1", 4, 9) +
                             node("Concat", "rows token", "joined", int_attribute("axis", 1)) +
                             reshaped("joined", "y", 3, "4 1 5");
    const Graph graph = load("4 1 2 2", body);
    expect_picture(graph, {1, 2, 2});
    EXPECT_EQ(graph.tensors[graph.find("c").value()].shape, (Shape{1, 1, 2, 2}));
    EXPECT_THAT(run(graph, {1, 2, 3, 4}), ElementsAre(2, 4, 6, 8, 9));
    EXPECT_EQ(load("4 1 2 2", body, 13, {.input_shape = Shape{1, 1, 2, 2}}).tensors[0].shape[0], 1);
    EXPECT_EQ(load("4 1 2 2", body, 13, {.input_shape = Shape{4, 1, 2, 2}}).tensors[0].shape[0], 4);
}

TEST_P(ModelEnds, ABatchThatCannotBeTakenOutIsFilledWithCopies) {
    const Graph graph =
        load("3 1 2 2", doubling_conv("x") + transposed("c", "t", "2 3 0 1") +
                            reshaped("t", "rows", 2, "4 3") + transposed("rows", "y", "1 0"));
    expect_picture(graph, {1, 2, 2});
    EXPECT_THAT(run(graph, {1, 2, 3, 4}), ElementsAre(2, 4, 6, 8));
}

TEST_P(ModelEnds, ThreeGreyPicturesAreNotOneInColour) {
    const Graph graph = load("3 2 2", reshaped("x", "maps", 4, "3 1 2 2") + doubling_conv("maps") +
                                          node("Flatten", "c", "y"));
    expect_picture(graph, {1, 2, 2});
    EXPECT_THAT(run(graph, {1, 2, 3, 4}), ElementsAre(2, 4, 6, 8));
}

TEST_P(ModelEnds, HwcAndFlatInputsArePictures) {
    const std::string less_mean = floats("mean", "3", "0 1 2") + node("Sub", "p mean", "centred");
    const std::string end = colour_conv() + node("Flatten", "c", "y");
    const std::string from_nhwc = transposed("centred", "maps", "0 3 1 2");
    const std::string rest = less_mean + end;
    // Pixel i holds (3i, 3i + 1, 3i + 2).
    Floats expected = counted(10);
    for (float& value : expected) value *= 3 * 10'101;
    for (const auto& [sizes, start] : std::vector<std::pair<std::string, std::string>>{
             {"5 2 3", node("Relu", "x", "p") + transposed("centred", "chw", "2 0 1") +
                           reshaped("chw", "maps", 4, "1 3 5 2")},
             {"5 2 3", reshaped("x", "p", 4, "1 5 2 3") + from_nhwc},
             {"1 30", node("Relu", "x", "r") + reshaped("r", "p", 4, "1 5 2 3") + from_nhwc},
             {"8 30", reshaped("x", "p", 4, "8 5 2 3") + from_nhwc}}) {
        SCOPED_TRACE(start);
        const Graph graph = load(sizes, start + rest);
        expect_picture(graph, {3, 5, 2});
        EXPECT_EQ(run(graph, counted(30)), expected);
        const TensorDesc& input = graph.tensors[Graph::kInput];
        const Tensor stored = input.in_stored_order({input.shape, counted(30)});
        EXPECT_EQ(stored.values[1], 3);
        EXPECT_EQ(input.in_model_order(stored).shape, input.shape);
        EXPECT_EQ(input.in_model_order(stored).values, counted(30));
    }
    const Graph planar = load("N 12", reshaped("x", "maps", 4, "-1 3 2 2") + end);
    expect_picture(planar, {3, 2, 2});
    EXPECT_THAT(run(planar, counted(12)), ElementsAre(80'400, 90'501, 100'602, 110'703));
}

TEST_P(ModelEnds, AnHwcInputMayLeaveItsSizeOpen) {
    const std::string body = transposed("x", "chw", "2 0 1") + int64s("zero", "1", "0") +
                             node("Unsqueeze", "chw zero", "maps") + colour_conv() +
                             node("Relu", "c", "y");
    expect_picture(load("N N 3", body, 13, {.size = PictureSize{8, 6}}), {3, 6, 8});
}

TEST_P(ModelEnds, SequencesAndPlainVectorsAreNoPictures) {
    const Graph points =
        load("8 20 3", transposed("x", "t", "0 2 1") + floats("w", "1 3 1", "1 2 3") +
                           node("Conv", "t w", "y"));
    EXPECT_FALSE(points.tensors[Graph::kInput].is_picture());
    EXPECT_FALSE(load("1 784", node("Relu", "x", "y")).tensors[Graph::kInput].is_picture());
}

TEST_P(ModelEnds, AClassifiersTailGivesItsScoresAndItsNames) {
    const std::string winner =
        node("Relu", "x", "scores") + node("ArgMax", "scores", "best", int_attribute("axis", 1));
    const std::string table =
        "initializer { name: 'names' data_type: 8 dims: 2 string_data: ['cat', 'dog'] } ";
    const std::string label =
        "output { name: 'label' } " +
        node("ArrayFeatureExtractor", "names best", "label", "domain: 'ai.onnx.ml'");
    const auto zip_map = [](const std::string& names) {
        return node("ZipMap", "scores", "y", "domain: 'ai.onnx.ml' attribute { " + names + " }");
    };
    for (const std::string& tail :
         {table + label +
              zip_map("name: 'classlabels_strings' type: STRINGS strings: ['cat', 'dog']"),
          table + node("Gather", "names best", "y")}) {
        const Graph graph = load("1 2", winner + tail);
        EXPECT_THAT(graph.class_names, ElementsAre("cat", "dog"));
        EXPECT_EQ(graph.outputs.size(), 1);
        EXPECT_THAT(run(graph, {0.25, 0.75}), ElementsAre(0.25, 0.75));
    }
    const Graph numbered =
        load("1 2", winner + int64s("names", "2", "3 8") + label +
                        zip_map("name: 'classlabels_int64s' type: INTS ints: [3, 8]"));
    EXPECT_THAT(numbered.class_names, ElementsAre("3", "8"));
}

INSTANTIATE_ON(ModelEnds, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
