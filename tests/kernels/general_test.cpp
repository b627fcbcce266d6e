// The operators whose operands need a range, or that have several: every variant, forward and
// back, against the reference.
#include <deque>

#include "kernels/registry.hpp"
#include "tests/kernels/guarded_buffer.hpp"
#include "tests/support/devices.hpp"

namespace convscope::test {
namespace {

using namespace kernels;

class General : public OnDevice {
protected:
    /// The operands are spread about `centre`.
    static void expect_match(const Problem& problem, const std::vector<int>& operand_sizes,
                             float centre = 0, float spread = 2) {
        std::vector<Floats> operands;
        for (const int size : operand_sizes) {
            for (float& value :
                 operands.emplace_back(random_floats(size, 7 + operands.size(), spread)))
                value += centre;
        }
        expect_match_on(problem, operands, std::ssize(operands));
    }

    /// The first `with_gradient` operands have one.
    static void expect_match_on(const Problem& problem, const std::vector<Floats>& operands,
                                std::int64_t with_gradient) {
        const std::int64_t outputs = footprint(problem).outputs;
        const Pass forward{problem, operands, operands[0], {}, outputs};
        const Floats output = forward.expect_match(variants_for);
        for (int i = 0; i < with_gradient; ++i) {
            Pass{problem, operands, random_floats(outputs, 4), output, std::ssize(operands[i]), i}
                .expect_match(backward_variants_for);
        }
    }

private:
    struct Pass {
        const Problem& problem;
        const std::vector<Floats>& operands;
        Floats input;
        Floats forward_output;
        std::int64_t results;
        int operand = 0;

        Floats run(DeviceKind device, const Variant& variant) const {
            std::deque<GuardedBuffer> all;
            const auto on_device = [&](const Floats& values) {
                return all.emplace_back(device, values).data();
            };
            std::vector<const float*> pointers;
            pointers.reserve(operands.size());
            for (const Floats& values : operands) pointers.push_back(on_device(values));
            GuardedBuffer output(device, Floats(results, -12345.0F));
            GuardedBuffer workspace(device, Floats(variant.workspace_floats, kNan));
            variant.run({.input = on_device(input),
                         .weights = on_device(random_floats(footprint(problem).weights, 2)),
                         .bias = on_device(random_floats(footprint(problem).biases, 3)),
                         .output = output.data(),
                         .workspace = workspace.data(),
                         .forward_input = pointers[0],
                         .forward_output = on_device(forward_output),
                         .operands = pointers.data(),
                         .operand = operand});
            workspace.read();
            return output.read();
        }

        Floats expect_match(KernelVariants (*variants)(DeviceKind, const Problem&)) const {
            Floats expected =
                run(DeviceKind::Reference, variants(DeviceKind::Reference, problem).at(0));
            for (const Variant& variant : variants(GetParam(), problem)) {
                EXPECT_TRUE(close_to(run(GetParam(), variant), expected, 3e-5F))
                    << variant.name << (forward_output.empty() ? "" : ", back to operand ")
                    << operand;
            }
            return expected;
        }
    };
};

TEST_P(General, EveryFunction) {
    for (int index = 0; index <= static_cast<int>(Function::Wrap); ++index) {
        SCOPED_TRACE(index);
        const auto function = static_cast<Function>(index);
        const bool needs_positive = function == Function::Log || function == Function::Sqrt ||
                                    function == Function::Reciprocal;
        const bool needs_small =
            function == Function::Acos || function == Function::Asin || function == Function::Tan;
        for (const Gate gate : {Gate::Active, Gate::Positive, Gate::ActiveAndPositive}) {
            expect_match(UnaryProblem{777, {function, 0.7F, 0.4F, -1, 2}, gate}, {777},
                         needs_positive ? 12 : 0, needs_small ? 0.2F : 2);
        }
    }
}

TEST_P(General, EveryArithmeticWithEveryKindOfBroadcast) {
    const std::array sizes{3, 5, 70};
    const auto strided = [&](int a, int b, int c) {
        return StridedIndex{3, {sizes[0], sizes[1], sizes[2]}, {a, b, c}};
    };
    const StridedIndex whole = strided(350, 70, 1);
    for (int index = 0; index <= static_cast<int>(Arithmetic::LessOrEqual); ++index) {
        SCOPED_TRACE(index);
        const auto arithmetic = static_cast<Arithmetic>(index);
        const bool needs_positive = arithmetic == Arithmetic::Pow ||
                                    arithmetic == Arithmetic::Div ||
                                    arithmetic == Arithmetic::Mod || arithmetic == Arithmetic::FMod;
        for (const auto& [a, b] : {std::pair(whole, whole),
                                   {whole, strided(0, 1, 0)},
                                   {strided(0, 0, 0), whole},
                                   {strided(70, 0, 1), strided(0, 1, 0)}}) {
            expect_match(BinaryProblem{arithmetic, {a, b}}, {a.extent(), b.extent()},
                         needs_positive ? 2 : 0, 0.3F);
        }
    }
    // Rows of a multiple of four, with an operand for each column, and one for each row.
    expect_match(
        BinaryProblem{Arithmetic::Sub,
                      {StridedIndex{2, {9, 12}, {0, 1}}, StridedIndex{2, {9, 12}, {1, 0}}}},
        {12, 9});
    const StridedIndex long_run{1, {40'000}, {1}};
    expect_match(BinaryProblem{Arithmetic::Mul, {long_run, long_run}}, {40'000, 40'000});
}

TEST_P(General, EveryReduction) {
    for (int index = 0; index <= static_cast<int>(Reduction::LastArgMin); ++index) {
        SCOPED_TRACE(index);
        for (const Rows& rows :
             {Rows{3, 1, 2}, Rows{9, 49, 1}, Rows{9, 196, 1}, Rows{2, 12, 35}, Rows{1, 1100, 1}}) {
            expect_match(ReduceProblem{rows, static_cast<Reduction>(index)}, {rows.count()}, 1,
                         0.05F);
        }
    }
}

TEST_P(General, Normalisation) {
    expect_match(NormaliseProblem{{6, 30, 1}, 1e-5F, 30, 3}, {180});
    expect_match(NormaliseProblem{{2, 1200, 1}, 1e-5F, 400, 2}, {2400}, 5);
    expect_match(NormaliseProblem{{2, 9, 35}, 1e-2F}, {630});
    for (const int length : {96, 200, 768, 1000}) {
        expect_match(NormaliseProblem{{5, length, 1}}, {5 * length}, 3);
        expect_match(NormaliseProblem{{2, length, 7}}, {14 * length}, 3);
    }
    expect_match(LrnProblem{{2, 7, 33}, 5, 0.3F, 0.75F, 2}, {462});
    expect_match(LrnProblem{{1, 3, 4}, 4, 0.5F, 0.6F, 1}, {12});
}

TEST_P(General, ResamplingAlongSeveralAxes) {
    const auto map = [](Rows input, int outputs) {
        AxisMap result{input};
        for (int j = 0; j < outputs; ++j) {
            for (int tap = 0; tap < j % 4; ++tap)
                result.taps.push_back({(j * 3 + tap) % input.length, 0.5F + tap});
            result.end_output();
        }
        return result;
    };
    const std::vector maps{map({1, 4, 99}, 6), map({6, 9, 11}, 20), map({120, 11, 1}, 5)};
    expect_match(ResampleProblem{2, std::make_shared<std::vector<AxisMap>>(maps), 1.5F}, {792});
}

TEST_P(General, JoiningMorePartsThanOneLaunchTakes) {
    ConcatProblem concat{.runs = 3};
    std::vector<int> sizes;
    for (int length = 1; length < 400; length += 21) {
        concat.parts.push_back({length, 3});
        sizes.push_back(3 * length);
    }
    expect_match(concat, sizes);
}

TEST_P(General, StackedProducts) {
    expect_match(ProductProblem{3, 5, 17, 9, {3, 3}}, {255, 459});
    expect_match(ProductProblem{2, 45, 70, 33, {2, 2}}, {6300, 4620});
    expect_match(ProductProblem{2, 35, 165, 40, {2, 2}}, {11550, 13200});
    expect_match(ProductProblem{2, 35, 164, 44, {2, 2}}, {11480, 14432});
}

/// They repeat, and some count from the end.
Floats indices_within(int length, int count) {
    Floats indices(count);
    for (int i = 0; i < count; ++i) indices[i] = static_cast<float>(i * i % (2 * length) - length);
    return indices;
}

TEST_P(General, GatheringAndScattering) {
    for (const Rows& rows : {Rows{1, 9, 1}, Rows{3, 7, 5}, Rows{2, 40, 70}}) {
        const int picked = rows.outer * 11 * rows.inner;
        const Picks picks{rows, 11, StridedIndex{1, {picked}, {1}}, rows.outer};
        const Floats indices = indices_within(rows.length, picked);
        expect_match_on(GatherProblem{picks}, {random_floats(rows.count(), 1), indices}, 1);
        using enum ScatterProblem::Combine;
        for (const auto combine : {Last, Add, Mul, Max, Min})
            expect_match_on(ScatterProblem{picks, combine}, {random_floats(picked, 2), indices}, 1);
    }
}

TEST_P(General, TopKWithTies) {
    for (const auto& [rows, k] :
         {std::pair(Rows{3, 7, 5}, 7), {Rows{2, 1500, 1}, 300}, {Rows{1, 27'000, 1}, 1}}) {
        Floats values = random_floats(rows.count(), 1, 50);
        for (float& value : values) value = std::round(value);
        for (const bool is_largest : {true, false})
            expect_match_on(TopKProblem{rows, k, is_largest}, {values}, 0);
    }
}

INSTANTIATE_ON(General, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
