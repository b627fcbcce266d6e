#include "engine/evolve/fitness_problem.hpp"

#include "engine/data/data_split.hpp"
#include "engine/runtime/batching.hpp"
#include "engine/runtime/gradient_pass.hpp"

namespace convscope {
namespace {

using kernels::Coding;

constexpr int kLogicBits = 2;
constexpr int kHiddenSigns = 8;
constexpr int kFeatures = 84;
constexpr int kMostDigits = 8000;

Cases truth_table(FitnessProblem task) {
    constexpr int kShift = kernels::kWordBits - kLogicBits;
    Cases table;
    for (std::uint32_t a = 0; a < 1U << kLogicBits; ++a) {
        for (std::uint32_t b = 0; b < 1U << kLogicBits; ++b) {
            table.inputs.insert(table.inputs.end(), {a << kShift, b << kShift});
            const std::array answers{a & b, a | b, a ^ b};
            table.answers.push_back(answers[static_cast<int>(task)] << kShift);
        }
    }
    return table;
}

Cases binarised(GradientPass& pass, TensorId features, const Examples& examples, int count) {
    constexpr int kWords = kernels::divide_up(kFeatures, kernels::kWordBits);
    Cases cases{std::vector<std::uint32_t>(count * kWords),
                {examples.labels.begin(), examples.labels.begin() + count}};
    const std::int64_t each = element_count(examples.shape);
    for (int first = 0; first < count; first += pass.plan().batch) {
        const int items = std::min(pass.plan().batch, count - first);
        pass.forward(std::span(examples.values).subspan(first * each, items * each));
        const Floats values = pass.values(features);
        for (int i = 0; i < items * kFeatures; ++i) {
            const int word = (first + i / kFeatures) * kWords + i % kFeatures / kernels::kWordBits;
            if (values[i] > 0) cases.inputs[word] |= kernels::bit_of(i % kFeatures);
        }
    }
    return cases;
}

}  // namespace

int FitnessCases::full_score(const Cases& of) const {
    return of.count() * network.best_score();
}

kernels::PackedNetwork network_for(FitnessProblem task) {
    kernels::PackedNetwork network;
    if (task == FitnessProblem::Digits) {
        network.add(10, Coding::Float, {network.add(kFeatures, Coding::Bit)});
        return network;
    }
    const int a = network.add(kLogicBits, Coding::Bit);
    const int b = network.add(kLogicBits, Coding::Bit);
    if (task == FitnessProblem::Xor) {
        network.add(kLogicBits, Coding::Bit, {network.add(kHiddenSigns, Coding::Sign, {a, b})});
    } else {
        network.add(kLogicBits, Coding::Bit, {a, b});
    }
    return network;
}

FitnessCases make_fitness_cases(FitnessProblem task, DeviceKind device, const Path& digits) {
    if (task != FitnessProblem::Digits)
        return {task, network_for(task), truth_table(task), truth_table(task)};
    const Model lenet = load_model("lenet5");
    const DataSplit split = load_split(digits, lenet);
    const TensorId features = lenet.find_layer("relu4");
    GradientPass pass(make_fitting_plan(lenet.graph, device, {.batch = 250, .keep = {{features}}}));
    return {
        task, network_for(task),
        binarised(pass, features, split.training, std::min(split.training.count(), kMostDigits)),
        binarised(pass, features, split.test, split.test.count()), split.left_out};
}

}  // namespace convscope
