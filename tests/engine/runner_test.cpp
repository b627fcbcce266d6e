#include "engine/runtime/runner.hpp"

#include <future>

#include "engine/base/worker.hpp"
#include "engine/model/model.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

class Running : public OnDevice {
protected:
    Plan plan(const PlanOptions& options = {}) const {
        return make_plan(model.graph, GetParam(), options);
    }
    std::span<const float> expected(const std::string& name, int item) const {
        const Floats& values = reference.at(name).tensor.values;
        return std::span(values).subspan(item * values.size() / 3, values.size() / 3);
    }

    const Model model = load_model("lenet5");
    const std::map<std::string, StoredTensor> reference = read_npz(fixture("lenet5-batch.npz"));
};

TEST_P(Running, ASnapshotOutlastsLaterRunsAndItsRunner) {
    std::shared_ptr<const Snapshot> first;
    {
        Runner runner(plan());
        first = runner.run(expected("input", 0));
        for (int item = 1; item < 3; ++item) {
            EXPECT_TRUE(close_to(runner.run(expected("input", item))->read(model.output()).values,
                                 expected("prob", item)));
        }
    }
    for (TensorId tensor = 0; tensor < model.graph->tensor_count(); ++tensor) {
        const std::string& name = model.graph->tensors[tensor].name;
        EXPECT_TRUE(close_to(first->read(tensor).values, expected(name, 0))) << name;
    }
}

TEST_P(Running, AnEmptyTensorCanBePadded) {
    const Scratch scratch;
    const Model padding =
        load_model(write_model(scratch, "1 2 0",
                               int64s("pads", "6", "0 1 0 0 0 2") + floats("fill", "", "7") +
                                   node("Pad", "x pads fill", "y")));
    const Tensor padded =
        Runner(make_plan(padding.graph, GetParam())).run(Floats{})->read(padding.output());
    EXPECT_EQ(padded.shape, (Shape{1, 3, 2}));
    EXPECT_EQ(padded.values, Floats(6, 7));
}

TEST_P(Running, AReleasedArenaIsUsedAgain) {
    Runner runner(plan());
    const auto held = runner.run(expected("input", 0));
    const float* released = runner.run(expected("input", 0))->execution().data();
    EXPECT_NE(released, held->execution().data());
    EXPECT_EQ(runner.run(expected("input", 1))->execution().data(), released);
}

TEST_P(Running, AnyOneTensorCanBeKeptWhileTheRestShareMemory) {
    for (TensorId tensor = 0; tensor < model.graph->tensor_count(); ++tensor) {
        const std::string& name = model.graph->tensors[tensor].name;
        Runner runner(plan({.batch = 3, .keep = std::vector{tensor}}));
        const Tensor kept = runner.run(reference.at("input").tensor.values)->read(tensor);
        EXPECT_EQ(kept.shape, reference.at(name).tensor.shape) << name;
        EXPECT_TRUE(close_to(kept.values, reference.at(name).tensor.values)) << name;
        EXPECT_LT(runner.plan().arena_floats, plan({.batch = 3}).arena_floats) << name;
    }
}

TEST_P(Running, ATensorThatWasNotKeptCannotBeRead) {
    Runner runner(plan({.keep = model.graph->outputs}));
    EXPECT_THROW(runner.run(expected("input", 0))->read(1), std::logic_error);
}

TEST_P(Running, FusionSparesSumsThatAnotherLayerReads) {
    const Scratch scratch;
    const Model forked = load_model(write_model(
        scratch, "1 1",
        floats("w", "1 2", "-1 1") + floats("v", "2 1", "10 1") + node("MatMul", "x w", "sums") +
            node("Relu", "sums", "unused") + node("MatMul", "sums v", "y")));
    Runner runner(make_plan(forked.graph, GetParam(), {.keep = forked.graph->outputs}));
    EXPECT_EQ(runner.run(Floats{1})->read(forked.output()).values, Floats{-9});
}

TEST_P(Running, InspectionTimesEachStepAndSummarisesEachChannel) {
    const auto snapshot = Runner(plan()).inspect(expected("input", 0));
    EXPECT_EQ(snapshot->plan().steps.front().name, "conv1+relu1");
    EXPECT_THAT(snapshot->timings().steps,
                testing::AllOf(testing::SizeIs(8), testing::Each(testing::Gt(0))));
    const auto statistics = snapshot->statistics(model.graph->find("conv2").value());
    ASSERT_EQ(statistics.size(), 16);
    EXPECT_NEAR(statistics[15].max, std::ranges::max(expected("conv2", 0).last(100)), 1e-4);
    for (TensorId tensor = 0; tensor < model.graph->tensor_count(); ++tensor) {
        const std::string& name = model.graph->tensors[tensor].name;
        const auto [low, high] = std::ranges::minmax(expected(name, 0));
        EXPECT_NEAR(snapshot->summary(tensor).low, std::min(low, 0.0F), 1e-3) << name;
        EXPECT_NEAR(snapshot->summary(tensor).high, std::max(high, 0.0F), 1e-3) << name;
    }
}

INSTANTIATE_ON(Running, DeviceKind::Cpu, DeviceKind::Cuda);

TEST(Worker, TheNewestRequestWinsAndNoJobIsLost) {
    std::string order;
    std::promise<void> started;
    std::promise<void> release;
    std::promise<void> served;
    {
        Worker worker;
        worker.queue([&] {
            started.set_value();
            release.get_future().wait();
        });
        started.get_future().wait();
        worker.queue([&] { served.set_value(); });
        worker.queue([&] { order += "1"; });
        worker.request([&] { order += "old"; });
        worker.request([&] { order += "new"; });
        release.set_value();
        served.get_future().wait();
        worker.queue([&] { order += "2"; });
    }
    EXPECT_EQ(order, "new12");
}

}  // namespace
}  // namespace convscope::test
