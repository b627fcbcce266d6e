// Every variant with epilogues after it, against the reference kernels one layer at a time.
#include <deque>

#include "kernels/registry.hpp"
#include "tests/kernels/guarded_buffer.hpp"
#include "tests/support/devices.hpp"

namespace convscope::test {
namespace {

using namespace kernels;
using Kind = EpilogueStep::Kind;
using Operand = EpilogueStep::Operand;

EpilogueStep with_operand(Arithmetic arithmetic, Operand operand, bool is_swapped = false) {
    return {Kind::Binary, operand, arithmetic, is_swapped};
}

EpilogueStep with_function(Function function) {
    return {.kind = Kind::Unary, .unary_op = {function, 0.7F, 0.4F, -1, 2}};
}

class Epilogues : public OnDevice {
protected:
    /// The stored results, one after another. Bit i of `stored` is set if step i has one.
    static Floats run(DeviceKind device, const Variant& variant, const Problem& problem,
                      std::vector<EpilogueStep> steps, unsigned stored) {
        std::deque<GuardedBuffer> all;
        const auto on_device = [&](std::span<const float> values) {
            return all.emplace_back(device, values).data();
        };
        const Footprint size = footprint(problem);
        const Floats weights = random_floats(size.weights, 2, 0.2F);
        Epilogue epilogue{output_maps(problem), static_cast<int>(steps.size())};
        std::deque<GuardedBuffer> results;
        for (int i = 0; i < epilogue.count; ++i) {
            steps[i].values = on_device(random_floats(size.outputs, 10 + i));
            steps[i].shifts = on_device(random_floats(epilogue.maps.length, 20 + i));
            if ((stored >> i & 1) != 0 || i + 1 == epilogue.count)
                steps[i].result.nchw =
                    results.emplace_back(device, Floats(size.outputs, kNan)).data();
            epilogue.steps[i] = steps[i];
        }
        followed_by_epilogue(device, variant)
            .run({.input = on_device(random_floats(size.inputs, 1)),
                  .weights = variant.packing ? on_device((*variant.packing)(weights.data()))
                                             : on_device(weights),
                  .bias = on_device(random_floats(size.biases, 3)),
                  .output = results.front().data(),
                  .workspace = on_device(Floats(variant.workspace_floats, kNan)),
                  .epilogue = &epilogue});
        Floats joined;
        for (GuardedBuffer& result : results)
            std::ranges::copy(result.read(), std::back_inserter(joined));
        for (GuardedBuffer& buffer : all) buffer.read();
        return joined;
    }

    static void expect_match(const Problem& problem, const std::vector<EpilogueStep>& steps) {
        for (const unsigned stored : {0U, 0b1010U, ~0U}) {
            const Floats expected =
                run(DeviceKind::Reference, variants_for(DeviceKind::Reference, problem).at(0),
                    problem, steps, stored);
            for (const Variant& variant : variants_for(GetParam(), problem)) {
                EXPECT_TRUE(close_to(run(GetParam(), variant, problem, steps, stored), expected,
                                     variant.precision == Precision::Half ? 2e-3F : 1e-5F))
                    << variant.name << " of problem " << problem.index() << ", storing " << stored;
            }
        }
    }
};

TEST_P(Epilogues, FollowEveryKernelWithEveryKindOfOperand) {
    const Axis same{17, 17, 3, 1, 1};
    const std::vector<EpilogueStep> steps{{.is_recalled = true},
                                          with_function(Function::Sigmoid),
                                          with_operand(Arithmetic::Mul, Operand::Recalled),
                                          {Kind::Scale, Operand::EachChannel},
                                          with_operand(Arithmetic::Sub, Operand::Whole, true),
                                          with_operand(Arithmetic::Mul, Operand::EachPlane),
                                          with_operand(Arithmetic::PRelu, Operand::EachChannel),
                                          with_operand(Arithmetic::Div, Operand::OneValue)};
    for (const Problem& problem : std::vector<Problem>{
             ChainProblem{{2, 11, 1500}}, ChainProblem{{70, 24, 1}}, ChainProblem{{9, 301, 1}},
             ConvProblem{2, 35, 37, 1, same, same},
             ConvProblem{2, 32, 40, 1, same, same, Precision::Half},
             ConvProblem{1, 2, 3, 1, same, same}, ConvProblem{2, 12, 12, 12, same, same},
             ConvProblem{2, 16, 16, 4, same, same}, DenseProblem{2, 1100, 1001},
             DenseProblem{50, 40, 72}, NormaliseProblem{{2, 44, 9}},
             MaxPoolProblem{50, same, same, {}, 25}})
        expect_match(problem, steps);
}

TEST_P(Epilogues, ApplyEachOfTheirFunctions) {
    const ChainProblem chain{{2, 11, 35}};
    for (const Function function : kEpilogueFunctions) {
        SCOPED_TRACE(static_cast<int>(function));
        expect_match(chain, {with_function(function)});
    }
    expect_match(chain, {with_operand(Arithmetic::Add, Operand::Whole), {Kind::Relu}});
}

TEST_P(Epilogues, OverflowAsFloat16Does) {
    const EpilogueStep magnified{
        .kind = Kind::Unary, .overflows = true, .unary_op = {Function::Linear, 1e5F}};
    const ChainProblem chain{{1, 8, 20}};
    const Floats values =
        run(GetParam(), variants_for(GetParam(), chain).back(), chain, {magnified}, 0);
    const Floats input = random_floats(chain.output_count(), 1);
    for (std::size_t i = 0; i < input.size(); ++i)
        EXPECT_EQ(values[i], input[i] * (std::abs(input[i]) >= 0.6552F ? kInfinity : 1e5F));
}

INSTANTIATE_ON(Epilogues, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
