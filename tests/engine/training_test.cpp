#include <cmath>

#include "engine/explain/request.hpp"
#include "engine/runtime/runner.hpp"
#include "engine/train/saving.hpp"
#include "engine/train/trainer.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

constexpr std::array kLenets{"lenet5", "lenet-simard", "lenet-residual"};

class Training : public OnDevice {
protected:
    /// Noise, so that no window of a pool has a tie.
    static std::shared_ptr<DataSplit> noise_split(const Model& model, int count) {
        Examples examples{model.input().shape, random_floats(count * model.input().count(), 5)};
        for (int i = 0; i < count; ++i) examples.labels.push_back(i * 3 % 10);
        return std::make_shared<DataSplit>(examples, examples);
    }

    static const Parameters& layer_of(const Model& model, TensorId tensor) {
        return *parameters_of(model.graph->producer(tensor)->op);
    }

    /// From the reference kernels, which share no code with the trainer's.
    static double mean_loss(const Model& model, const LayerParameters& changed,
                            const Examples& examples) {
        Runner runner(make_plan(with_parameters(*model.graph, changed), DeviceKind::Reference));
        double sum = 0;
        for (int i = 0; i < examples.count(); ++i) {
            const Floats logits =
                runner.run(examples.item(i).values)->read(logits_of(model)).values;
            double exponentials = 0;
            double softplus = 0;
            for (const double logit : logits) {
                exponentials += std::exp(logit);
                softplus += std::log1p(std::exp(logit));
            }
            sum += (model.card.output == OutputKind::Scores ? softplus : std::log(exponentials)) -
                   logits[examples.labels[i]];
        }
        return sum / examples.count();
    }
};

TEST_P(Training, WeightGradientsMatchFiniteDifferences) {
    constexpr float kStep = 2e-3F;
    for (const char* name : kLenets) {
        const Model blank = load_model(name);
        const auto split = noise_split(blank, 3);
        Trainer trainer(blank, GetParam(), split, {.batch = 20});
        const Model model = trainer.model();
        trainer.advance(1);
        for (const auto& [tensor, gradients] : trainer.gradients()) {
            const StoredLayer& stored = model.stored_layers.at(model.graph->tensors[tensor].name);
            for (const auto part : {&Parameters::weights, &Parameters::bias}) {
                const Floats& claimed = (gradients.*part)->values;
                const std::int64_t distinct = element_count(
                    (part == &Parameters::weights ? stored.weights : stored.bias).value().shape);
                const float largest = largest_finite_magnitude(claimed);
                const auto steepest = std::ranges::max_element(claimed) - claimed.begin();
                for (const std::int64_t index :
                     {std::int64_t{0}, distinct - 1, steepest % distinct}) {
                    const auto loss_at = [&, at = tensor](float step) {
                        Parameters moved = layer_of(model, at);
                        Tensor values = *(moved.*part);
                        for (auto i = index; i < std::ssize(values.values); i += distinct)
                            values.values[i] += step;
                        moved.*part = std::make_shared<Tensor>(std::move(values));
                        return mean_loss(model, {{at, moved}}, split->training);
                    };
                    // A ReLU's kink within the step costs a few percent, and float32 the floor.
                    EXPECT_NEAR(claimed[index], (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep),
                                0.04 * largest + 1e-4)
                        << name << " " << model.graph->tensors[tensor].name << " " << index;
                }
            }
        }
    }
}

TEST_P(Training, StepsFollowTheRulesOfSgdAndAdam) {
    const Model blank = load_model("lenet5");
    const TensorId layer = blank.find_layer("fc5");
    for (const Optimiser optimiser : {Optimiser::Sgd, Optimiser::Adam}) {
        Trainer trainer(blank, GetParam(), noise_split(blank, 40),
                        {.optimiser = optimiser, .rate = 0.01F, .momentum = 0.5F, .batch = 20});
        Floats expected = layer_of(trainer.model(), layer).bias->values;
        std::vector<double> first(10);
        std::vector<double> second(10);
        for (int step = 1; step <= 3; ++step) {
            trainer.advance(1);
            const Floats gradient = trainer.gradients().at(layer).bias->values;
            for (int i = 0; i < 10; ++i) {
                const double g = gradient[i];
                first[i] =
                    optimiser == Optimiser::Sgd ? 0.5 * first[i] + g : 0.9 * first[i] + 0.1 * g;
                second[i] = 0.999 * second[i] + 0.001 * g * g;
                const double adam = first[i] / (1 - std::pow(0.9, step)) /
                                    std::sqrt(second[i] / (1 - std::pow(0.999, step)));
                expected[i] -=
                    static_cast<float>(0.01 * (optimiser == Optimiser::Sgd ? first[i] : adam));
            }
        }
        EXPECT_TRUE(close_to(layer_of(trainer.model(), layer).bias->values, expected, 1e-4F));
    }
}

TEST_P(Training, EachLenetLearnsTheSampleDigitsAndSurvivesSaving) {
    const Scratch scratch;
    for (const char* name : kLenets) {
        const Model blank = load_model(name);
        const auto split = std::make_shared<DataSplit>(load_split(kSampleDigits, blank));
        Trainer trainer(blank, GetParam(), split,
                        {.rate = name == kLenets[2] ? 0.02F : 0.003F, .batch = 32});
        EXPECT_LT(trainer.evaluate().metrics.accuracy, 0.3) << name;
        for (int epoch = 0; epoch < 4; ++epoch) trainer.advance(1000);
        EXPECT_GT(trainer.evaluate().metrics.accuracy, 0.8) << name;

        const Model trained = trainer.model();
        save_trained(trained, scratch / "trained.onnx");
        const auto output = [&](const Model& model) {
            Runner runner(make_plan(model.graph, GetParam()));
            return runner.run(split->test.item(0).values)->read(model.output()).values;
        };
        EXPECT_EQ(output(load_model(scratch / "trained.onnx")), output(trained)) << name;
        EXPECT_NE(output(blank), output(trained)) << name;
    }
}

TEST_P(Training, ASeedRepeatsARunHoweverItsStepsAreCut) {
    const Model blank = load_model("lenet5");
    const auto run = [&](int seed, const std::vector<int>& cuts) {
        Trainer trainer(blank, GetParam(), noise_split(blank, 200),
                        {.batch = 32, .shift = 2, .seed = seed});
        for (const int steps : cuts) trainer.advance(steps);
        return layer_of(trainer.model(), blank.find_layer("conv1")).weights->values;
    };
    EXPECT_EQ(run(7, {7, 3}), run(7, {1, 2, 4, 1, 2}));
    EXPECT_NE(run(7, {7, 3}), run(8, {7, 3}));
}

TEST_P(Training, ADivergingRunStopsAndSaysSo) {
    const Model blank = load_model("lenet5");
    Trainer trainer(blank, GetParam(), noise_split(blank, 400),
                    {.optimiser = Optimiser::Sgd, .rate = 1000.0F, .batch = 16});
    EXPECT_THAT([&] { trainer.advance(25); }, refuses_with("training diverged at step"));
}

INSTANTIATE_ON(Training, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
