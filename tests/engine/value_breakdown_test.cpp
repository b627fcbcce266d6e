#include "engine/arithmetic/value_breakdown.hpp"

#include "engine/model/input.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

/// As a reader would: from the top, with the sign that each label starts with.
double tally_of(const ValueBreakdown& breakdown) {
    double tally = 0;
    for (const auto& [label, value] : breakdown.lines) {
        if (label.starts_with("+")) {
            tally += value;
        } else if (label.starts_with("−")) {
            tally -= value;
        } else if (label.starts_with("×")) {
            tally *= value;
        } else {
            tally = label.starts_with("/") ? tally / value : value;
        }
    }
    return tally;
}

void expect_adds_up(const Snapshot& snapshot, const Unit& unit, float tolerance) {
    const ValueBreakdown breakdown = break_down(snapshot, unit);
    const float value = snapshot.read_channel(unit.tensor, unit.channel)[unit.position];
    EXPECT_EQ(breakdown.stored, value);
    EXPECT_NEAR(breakdown.result, value, tolerance);
    if (breakdown.lines.empty() || breakdown.kind == ValueBreakdown::Kind::Curve ||
        breakdown.lines[0].label == "a")
        return;
    EXPECT_NEAR(tally_of(breakdown), value, tolerance);

    double products = 0;
    for (const Part& part : breakdown.parts) {
        for (const Term& term : part.terms) products += term.value * term.weight;
        const Term& term = part.terms.at(part.terms.size() / 2);
        if (const std::optional<Unit> from = term.source) {
            EXPECT_EQ(term.value,
                      snapshot.read_channel(from->tensor, from->channel)[from->position]);
        }
    }
    if (breakdown.kind == ValueBreakdown::Kind::Filter || breakdown.headings[2] == "= Product") {
        EXPECT_NEAR(products, breakdown.lines.front().value, tolerance);
    }
}

using Arithmetic = OnDevice;

TEST_P(Arithmetic, TheNumbersShownAddUpToTheValueInEveryLayer) {
    std::vector<std::string> models{"zfnet", "lenet5", "lenet-simard", "lenet-residual"};
    for (const Path& file : list_folder(fixture("families"))) {
        if (extension_of(file) == ".onnx") models.push_back(file);
    }
    for (const std::string& name : models) {
        const Model model = load_model(
            name, name.ends_with(".onnx") ? ModelSettings{.fit = Fit::Crop, .preset = "torchvision"}
                                          : ModelSettings{});
        const auto snapshot = Runner(make_plan(model.graph, GetParam()))
                                  .inspect(load_input(first_sample_for(model), model).values);
        for (TensorId tensor = 0; tensor < model.graph->tensor_count(); ++tensor) {
            SCOPED_TRACE(name + " " + model.graph->tensors[tensor].name);
            const MapLayout layout = model.graph->tensors[tensor].layout();
            const float tolerance =
                1e-4F * largest_finite_magnitude(snapshot->read(tensor).values) + 1e-6F;
            const int middle = layout.channels / 2;
            for (const Unit& unit : {Unit{tensor, 0, 0},
                                     {tensor, middle, snapshot->statistics(tensor)[middle].peak},
                                     {tensor, layout.channels - 1, layout.plane() - 1}})
                expect_adds_up(*snapshot, unit, tolerance);
        }
    }
}

INSTANTIATE_ON(Arithmetic, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
