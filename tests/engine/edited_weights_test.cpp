// Weights that the user has changed: what they compute, and the files that hold them.

#include "engine/graph/classic_filters.hpp"
#include "engine/model/saving.hpp"
#include "tests/support/onnx_runs.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;

class EditedWeights : public OnnxRuns {
protected:
    /// What the model gives with the edits, which must also be what its saved file gives.
    Floats run_edited(const std::string& sizes, const std::string& body, const Floats& input,
                      const std::function<WeightEdits(const Filters&)>& edit) const {
        Model model = load_model(write_model(scratch, sizes, body));
        const WeightEdits edits = edit(Filters::of(*model.graph, model.output()).value());
        model.graph = with_edits(*model.graph, edits);
        save_model(model, scratch / "edited.onnx");
        Floats output = run(*model.graph, input);
        EXPECT_EQ(run(*load_model(scratch / "edited.onnx").graph, input), output);
        return output;
    }
    static auto setting(int channel, int index, float value) {
        return [=](const Filters& filters) {
            return WeightEdits{{{filters.layer(), channel, index}, value}};
        };
    }
};

TEST_P(EditedWeights, ClassicFiltersGiveTheTextbooksSums) {
    const auto with = [this](ClassicFilter filter) {
        const std::string body =
            filled("w", "1 1 3 3", 9, 7) + floats("b", "1", "5") + node("Conv", "x w b", "y");
        return run_edited(
            "1 1 3 3", body, {1, 2, 3, 4, 14, 6, 7, 8, 9}, [=](const Filters& filters) {
                return edits_for_kernel(filters, 0, std::array{0}, classic_kernel(filter, 3, 3));
            })[0];
    };
    EXPECT_FLOAT_EQ(with(ClassicFilter::VerticalEdge), (3 - 1) + 2 * (6 - 4) + (9 - 7));
    EXPECT_FLOAT_EQ(with(ClassicFilter::HorizontalEdge), (7 - 1) + 2 * (8 - 2) + (9 - 3));
    EXPECT_FLOAT_EQ(with(ClassicFilter::Blur), 6);
    EXPECT_FLOAT_EQ(with(ClassicFilter::Sharpen), 5 * 14 - 2 - 4 - 6 - 8);
}

TEST_P(EditedWeights, OfADenseLayerAreFoundHoweverItsMatrixLies) {
    const Floats input{1, 10, 100};
    for (const std::string& body :
         {floats("w", "3 2", "1 1 1 1 1 1") + node("MatMul", "x w", "y"),
          floats("w", "2 3", "1 1 1 1 1 1") + node("Gemm", "x w", "y", int_attribute("transB", 1)),
          floats("w", "3 2", "2 2 2 2 2 2") +
              node("Gemm", "x w", "y", float_attribute("alpha", 0.5F))})
        EXPECT_THAT(run_edited("1 3", body, input, setting(1, 2, 3)), ElementsAre(111, 311));
}

TEST_P(EditedWeights, OfATransposedConvolutionBelongToItsOutputChannel) {
    const std::string body = filled("w", "2 2 1 2", 8, 0) + node("ConvTranspose", "x w", "y");
    // Index 3 is the second tap of the kernel for input 1.
    EXPECT_THAT(run_edited("1 2 1 1", body, {1, 10}, setting(0, 3, 2)), ElementsAre(0, 20, 0, 0));
}

TEST_P(EditedWeights, OfOneLayerLeaveAnotherThatSharesItsInitializer) {
    const std::string body =
        floats("w", "1 1 1 1", "2") + node("Conv", "x w", "h") + node("Conv", "h w", "y");
    EXPECT_THAT(run_edited("1 1 1 1", body, {1}, setting(0, 0, 5)), ElementsAre(10));
}

TEST_P(EditedWeights, AreSavedExactlyWhereTheFileQuantisedThem) {
    constexpr int kInt8 = 3;
    const std::string body = small_integers("q", kInt8, "1 2 1 1", "2 4") + floats("s", "", "0.5") +
                             node("DequantizeLinear", "q s", "w") + node("Conv", "x w", "y");
    EXPECT_THAT(run_edited("1 2 1 1", body, {1, 1}, setting(0, 0, 100.25F)), ElementsAre(102.25F));
}

INSTANTIATE_ON(EditedWeights, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
