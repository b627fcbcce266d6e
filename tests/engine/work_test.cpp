#include <memory>
#include <string>

#include "engine/model/model.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

using CountedWork = OnDevice;

TEST_P(CountedWork, LeavesOutTheZerosThatADenseKernelSkips) {
    constexpr int kSide = 1024;  // A GPU skips nothing in a smaller layer.
    const Scratch scratch;
    // The layers after the dense one take over the memory of its input, unless that is kept.
    const Model model = load_model(write_model(scratch, "1 1024",
                                               node("Relu", "x", "a") + node("MatMul", "a w", "b") +
                                                   node("Sin", "b", "c") + node("Cos", "c", "y") +
                                                   filled("w", "1024 1024", kSide * kSide, 1)));
    for (const int batch : {1, 2}) {
        // The first item has inputs 0 to 99, and the second 50 to 149.
        Floats input(batch * kSide, -1.0F);
        for (int item = 0; item < batch; ++item)
            std::fill_n(input.begin() + item * (kSide + 50), 100, 1.0F);
        PlanOptions options{.batch = batch};
        if (batch > 1) options.keep = model.graph->outputs;
        Runner runner(make_plan(model.graph, GetParam(), options));
        ASSERT_EQ(runner.plan().steps.at(1).variant.name, "skip zeros");

        const int rows = batch == 1 ? 100 : 150;
        for (const Work& work :
             {runner.benchmark(input, 0).work.at(1), runner.inspect(input)->timings().work.at(1)}) {
            EXPECT_EQ(work.operations, 2 * 100 * batch * kSide);
            // The rows of weights, the bias, and each item's input and output.
            EXPECT_EQ(work.bytes, 4 * kSide * (rows + 1 + 2 * batch));
        }
    }
}

INSTANTIATE_ON(CountedWork, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
