// Work that takes long gives way, and comes to the same result.
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include <fmt/core.h>
#include <omp.h>

#include "app/views/profiler/variant_profile.hpp"
#include "app/views/train/training_run.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using namespace app;

class SlowWork : public OnDevice {
protected:
    static Trainer trainer_of(const std::string& name) {
        const Model model = load_model(name);
        Examples examples{model.input().shape, random_floats(150 * model.input().count(), 5)};
        for (int i = 0; i < 150; ++i) examples.labels.push_back(i % 10);
        return {model, GetParam(), std::make_shared<DataSplit>(examples, examples), {.batch = 100}};
    }

    static Floats weights_of(const Trainer& trainer) {
        Floats all;
        const Model model = trainer.model();
        for (const Node& layer : model.graph->nodes) {
            if (const Parameters* own = parameters_of(layer.op))
                all.insert(all.end(), own->weights->values.begin(), own->weights->values.end());
        }
        return all;
    }

    const kernels::Interrupt always = [] { return true; };
};

TEST_P(SlowWork, TrainingThatStopsAfterEveryKernelGivesTheSameWeights) {
    Trainer steady = trainer_of("lenet5");
    Trainer fitful = trainer_of("lenet5");
    const Floats start = weights_of(fitful);
    EXPECT_TRUE(fitful.advance(2, always).empty());
    EXPECT_FALSE(fitful.run_validation(150, always));
    EXPECT_EQ(weights_of(fitful), start);
    EXPECT_EQ(fitful.evaluate().metrics.loss, steady.evaluate().metrics.loss);

    steady.advance(2);
    while (fitful.steps_done() < 2) fitful.advance(2, always);
    EXPECT_EQ(weights_of(fitful), weights_of(steady));
    EXPECT_NE(weights_of(fitful), start);
    while (!fitful.run_validation(150, always)) {
    }
    EXPECT_EQ(fitful.evaluate().metrics.loss, steady.evaluate().metrics.loss);
}

TEST_P(SlowWork, TrainingGivesTheSameWeightsOnAnyNumberOfThreads) {
    const int usual = omp_get_max_threads();
    for (const char* name : {"lenet5", "lenet-simard", "lenet-residual"}) {
        const auto on = [name](int threads) {
            omp_set_num_threads(threads);
            Trainer trainer = trainer_of(name);
            trainer.advance(2);
            return weights_of(trainer);
        };
        EXPECT_EQ(on(1), on(8)) << name;
        EXPECT_EQ(on(3), on(8)) << name;
    }
    omp_set_num_threads(usual);
}

TEST_P(SlowWork, AnInterruptedTrialLeavesNoWrongResult) {
    const Model model = load_model("lenet5");
    Runner runner(make_plan(model.graph, GetParam()));
    KernelBenchmark benchmark(runner.run(random_floats(model.input().count(), 1)), 0);
    for (int timing = 0; timing < benchmark.variant_count(); ++timing) {
        EXPECT_FALSE(benchmark.run(timing, always));
        EXPECT_TRUE(benchmark.run(timing, [] { return false; }).value().check.passed());
    }
}

INSTANTIATE_ON(SlowWork, DeviceKind::Cpu, DeviceKind::Cuda);

void poll_until(Document& document, const std::function<bool()>& is_done) {
    for (document.scheduler().poll(); !is_done(); document.scheduler().poll())
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

/// A classifier of grey pictures, with a thin convolution and then `layers` wide ones.
RunOptions wide_model(const Scratch& scratch, int side, int channels, int layers) {
    const std::string c = std::to_string(channels);
    const std::string pads = ints_attribute("pads", "1 1 1 1");
    std::string body = filled("thin", c + " 1 3 3", channels * 9, 0.1F) +
                       filled("last", c + " 10", channels * 10, 0.1F) +
                       node("Conv", "x thin", "t0", pads);
    for (int i = 0; i < layers; ++i) {
        body += filled(fmt::format("w{}", i), fmt::format("{0} {0} 3 3", channels),
                       channels * channels * 9, 0.001F) +
                node("Conv", fmt::format("t{0} w{0}", i), fmt::format("t{}", i + 1), pads);
    }
    body += node("GlobalAveragePool", "t" + std::to_string(layers), "mean") +
            node("Flatten", "mean", "flat") + node("Gemm", "flat last", "scores") +
            node("Softmax", "scores", "y");
    const std::string sides = std::to_string(side) + " " + std::to_string(side);
    return {.model = write_model(scratch, "1 1 " + sides, body),
            .device = DeviceChoice::Cpu,
            .inputs = {sample("digits/7.png")},
            .settings = {.preset = "0..1"}};
}

TEST(SlowWorkInADocument, TrainingLetsOtherJobsThroughAndCanBeEnded) {
    const Scratch scratch;
    Document document(wide_model(scratch, 28, 128, 4));
    TrainingRun training(document);
    training.start();
    std::atomic<int> turns = 0;
    document.scheduler().worker().repeat([&] { return ++turns < 3; });
    poll_until(document, [&] { return turns == 3; });
    EXPECT_EQ(training.error(), "");
    EXPECT_EQ(training.report(), nullptr);
    EXPECT_TRUE(training.is_working());
    training.end();
    document.wait();
    EXPECT_FALSE(training.is_working());
}

TEST(SlowWorkInADocument, AKernelBenchmarkGivesWayToARequest) {
    const Scratch scratch;
    Document document(wide_model(scratch, 448, 128, 1));
    VariantProfile profiler(document);
    profiler.update(1);
    poll_until(document, [&] { return profiler.ceilings() != nullptr; });
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    document.run_again();
    document.wait();
    EXPECT_TRUE(profiler.timings().empty());
    EXPECT_TRUE(profiler.is_running());
}

}  // namespace
}  // namespace convscope::test
