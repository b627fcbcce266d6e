// The two smaller LeNets, and the older programs' weight files.
#include <sstream>

#include "engine/data/evaluation.hpp"
#include "engine/io/number_list.hpp"
#include "engine/model/input.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

class Lenets : public OnDevice {
protected:
    static double top1(const Model& model) {
        const Dataset digits = open_dataset(outside_data("mnist"), model);
        return evaluation_of(score_all(model, digits, {{GetParam()}}).rows(), digits.labels).top1;
    }
};

TEST_P(Lenets, ReachTheirAccuracyOnMnist) {
    SKIP_IF_ABSENT(outside_data("mnist"));
    EXPECT_GE(top1(load_model("lenet-simard")), 0.99);
    EXPECT_GE(top1(load_model("lenet-residual")), 0.96);
    EXPECT_EQ(load_model("lenet-residual").parameter_count(), 2403);
}

TEST_P(Lenets, SimardsOwnWeightsGiveTheirPublishedOutputs) {
    SKIP_IF_ABSENT(outside_data("mnist"));
    SKIP_IF_ABSENT(outside_data("simard"));
    const Model model = load_model("lenet-simard", {.weights = outside_data("simard")});
    const Dataset digits = open_dataset(outside_data("mnist"), model);
    const std::string table = read_file(outside_data("simard/expected.csv"));
    const Floats expected = parse_number_list(table.substr(table.find('\n'))).value();
    ASSERT_EQ(expected.size(), 1300);
    Runner runner(make_plan(model.graph, GetParam()));
    for (int row = 0; row < 100; ++row) {
        const Floats out =
            runner.run(load_input(digits.files[row], model).values)->read(model.output()).values;
        for (int i = 0; i < 10; ++i) ASSERT_NEAR(out[i], expected[row * 13 + 3 + i], 1e-4) << row;
    }
    EXPECT_DOUBLE_EQ(top1(model), 0.9915);
}

INSTANTIATE_ON(Lenets, DeviceKind::Cpu, DeviceKind::Cuda);

TEST(OlderWeights, AFileOfTheWrongLengthIsRefusedWithBothCounts) {
    const Scratch scratch;
    scratch.write("lw1.wei", std::string(600, '\0'));
    scratch.write("layer1.txt", "1\r\n2\r\n\r\n3\r\n");
    const auto load = [&](const char* name) {
        return [&scratch, name] { load_model(name, {.weights = scratch.path()}); };
    };
    EXPECT_THAT(
        load("lenet-simard"),
        refuses_with("lw1.wei: it has 600 bytes (150 values), and the layer takes 624 (156)"));
    EXPECT_THAT(load("zfnet"),
                refuses_with("layer1.txt: it has 3 numbers, and the layer takes 14112"));
    EXPECT_THAT(load("lenet5"), refuses_with("--weights is for lenet-simard and zfnet"));
}

TEST(OlderWeights, ZfnetsTextFilesAreReadAsOutInYX) {
    const Scratch scratch;
    constexpr std::array kCounts{96 * 3 * 49,   256 * 96 * 25, 384 * 256 * 9, 384 * 384 * 9,
                                 256 * 384 * 9, 4096 * 9216,   4096 * 4096,   1000 * 4096};
    for (std::size_t layer = 0; layer < kCounts.size(); ++layer) {
        std::string text = "0\n";
        while (std::ssize(text) < 2 * kCounts[layer]) text += text;
        text.resize(2 * kCounts[layer]);
        if (layer == 0) text[2 * (((5 * 3 + 2) * 7 + 1) * 7 + 4)] = '3';
        if (layer == 7) text[2 * (9 * 4096 + 11)] = '5';
        scratch.write("layer" + std::to_string(layer + 1) + ".txt", text);
    }
    const Model model = load_model("zfnet", {.weights = scratch.path()});
    EXPECT_EQ(model.card.preprocessing.deviation.front(), 1);
    Floats input(3 * 224 * 224, 0.0F);
    input[(2 * 224 + 20) * 224 + 43] = 10;  // Under that tap for the output at row 10, column 20.
    Runner runner(make_plan(model.graph, DeviceKind::Cpu));
    const Floats map = runner.run(input)->read_channel(model.find_layer("conv1"), 5);
    EXPECT_EQ(map[10 * 110 + 20], 30);
    EXPECT_EQ(std::ranges::count(map, 0), 110 * 110 - 1);
    const Parameters& last = *parameters_of(model.graph->producer(model.find_layer("fc8"))->op);
    EXPECT_EQ(last.weights->values[11 * 1000 + 9], 5);  // Stored by input.
}

}  // namespace
}  // namespace convscope::test
