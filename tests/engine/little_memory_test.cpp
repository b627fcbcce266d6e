// Work that is done in batches, on a device that has little memory free.
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <numeric>

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include "engine/io/npy.hpp"
#include "engine/runtime/runner.hpp"
#include "engine/train/trainer.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/explaining.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

#if CONVSCOPE_WITH_CUDA
#include "kernels/cuda/runtime/runtime.hpp"
#endif

namespace convscope::test {
namespace {

constexpr std::int64_t kMebibyte = 1 << 20;

/// Gives each layer seeded weights that keep the signal's size.
Model with_seeded_weights(Model model) {
    const Floats noise = random_floats(100'003, 1);
    LayerParameters layers;
    for (const Node& layer : model.graph->nodes) {
        const Parameters* own = parameters_of(layer.op);
        if (!own) continue;
        Tensor weights = Tensor::with_shape(own->weights->shape);
        const std::size_t count = weights.values.size();
        const float spread = std::sqrt(2.0F * own->bias->values.size() / count);
        Floats scaled = noise;
        for (float& value : scaled) value *= spread;
        for (std::size_t i = 0; i < count; i += scaled.size())
            std::copy_n(scaled.data(), std::min(scaled.size(), count - i), &weights.values[i]);
        layers[layer.output] = {std::make_shared<Tensor>(std::move(weights)), own->bias};
    }
    model.graph = with_parameters(*model.graph, layers);
    return model;
}

/// With no biases.
Model vgg16(int side) {
    std::string body;
    std::string last = "x";
    int count = 0;
    const auto add = [&](const std::string& type, const std::string& operand = "",
                         const std::string& attributes = "") {
        const std::string name = fmt::format("t{}", count++);
        body += node(type, last + " " + operand, name, attributes);
        last = name;
    };
    const auto weights = [&](const std::string& rank, const std::string& shape) {
        const std::string name = fmt::format("w{}", count);
        body += int64s(name + "s", rank, shape) + node("ConstantOfShape", name + "s", name);
        return name;
    };
    int inputs = 3;
    for (const auto& [outputs, layers] :
         {std::pair(64, 2), {128, 2}, {256, 3}, {512, 3}, {512, 3}}) {
        for (int layer = 0; layer < layers; ++layer) {
            add("Conv", weights("4", fmt::format("{} {} 3 3", outputs, inputs)),
                ints_attribute("pads", "1 1 1 1"));
            add("Relu");
            inputs = outputs;
        }
        add("MaxPool", "",
            ints_attribute("kernel_shape", "2 2") + ints_attribute("strides", "2 2"));
    }
    add("Flatten");
    for (const int width : {inputs * (side / 32) * (side / 32), 4096}) {
        add("MatMul", weights("2", fmt::format("{} 4096", width)));
        add("Relu");
    }
    const std::string classes = weights("2", "4096 1000");
    body += node("MatMul", last + " " + classes, "scores") + node("Softmax", "scores", "y");
    const Scratch scratch;
    return with_seeded_weights(
        load_model(write_model(scratch, fmt::format("1 3 {0} {0}", side), body)));
}

class LittleMemory : public OnDevice {
protected:
    void TearDown() override { unsetenv("CONVSCOPE_MEMORY_MB"); }

    static bool is_on_gpu() { return GetParam() == DeviceKind::Cuda; }

    /// Takes the rest of the GPU's memory, or caps the host's.
    void leave_free(std::int64_t bytes) {
#if CONVSCOPE_WITH_CUDA
        if (is_on_gpu()) {
            std::size_t free = 0;
            std::size_t total = 0;
            kernels::cuda::check(cudaMemGetInfo(&free, &total), "querying the GPU");
            taken_ = kernels::cuda::allocate<std::byte>(free - std::min<std::size_t>(bytes, free));
            return;
        }
#endif
#if __SANITIZE_ADDRESS__ || __SANITIZE_THREAD__
        GTEST_SKIP() << "a sanitizer holds memory that has been freed";
#endif
        malloc_trim(0);
        std::int64_t pages = 0;
        std::ifstream("/proc/self/statm") >> pages >> pages;
        setenv("CONVSCOPE_MEMORY_MB",
               std::to_string((pages * getpagesize() + bytes) / 1'000'000).c_str(), 1);
    }

private:
    std::shared_ptr<void> taken_;
};

/// VGG-16 on a laptop's GPU; for the CPU, both scaled down.
class LittleMemoryForVgg : public LittleMemory {
protected:
    void SetUp() override {
        SKIP_IF_UNUSABLE(GetParam());
        model = vgg16(is_on_gpu() ? 224 : 32);
        input = {model.input().shape, random_floats(model.input().count(), 2)};
        scores = Runner(make_plan(model.graph, DeviceKind::Cpu))
                     .run(input.values)
                     ->read(model.find_layer("scores"))
                     .values;
        top = static_cast<int>(std::ranges::max_element(scores) - scores.begin());
        leave_free((is_on_gpu() ? 3584 : 64) * kMebibyte);
    }

    Model model;
    Tensor input;
    Floats scores;
    int top = 0;
};

TEST_P(LittleMemoryForVgg, IntegratedGradientsAddUpToTheLogit) {
    ExplainContext context(model, GetParam());
    const ExplainResult result =
        explain(context, {.method = find_method("integrated"), .options = {{"steps", 20}}}, input);
    EXPECT_NEAR(std::reduce(result.map.values.begin(), result.map.values.end(), 0.0), scores[top],
                0.01 * scores[top]);
}

TEST_P(LittleMemoryForVgg, OcclusionCoversEveryCell) {
    ExplainContext context(model, GetParam());
    const int side = model.input().layout().width;
    // Every square hides the whole input, which leaves all 1,000 logits at zero.
    const ExplainResult result = explain(context,
                                         {.method = find_method("occlusion"),
                                          .options = {{"square", 2 * side}, {"stride", side / 8}}},
                                         input);
    EXPECT_TRUE(close_to(result.map.values, Floats(64, 0.001F)));
}

TEST_P(LittleMemoryForVgg, TopNineFindsTheLogit) {
    const Scratch scratch;
    scratch.write("input.npy", encode_npy(input));
    ExplainContext context(model, GetParam());
    const ExplainResult result = explain(context,
                                         {.method = find_method("top9"),
                                          .class_index = top,
                                          .photos = {scratch / "input.npy"},
                                          .uses_cache = false},
                                         input);
    EXPECT_NEAR(gallery_of(result).patches.at(0).activation, scores[top], 1e-3 * scores[top]);
}

INSTANTIATE_ON(LittleMemoryForVgg, DeviceKind::Cpu, DeviceKind::Cuda);

/// `copies` of each of five examples.
std::shared_ptr<DataSplit> repeating_split(const Model& model, int copies) {
    const Floats five = random_floats(5 * model.input().count(), 3);
    Examples examples{model.input().shape};
    for (int copy = 0; copy < copies; ++copy) {
        examples.values.insert(examples.values.end(), five.begin(), five.end());
        examples.labels.insert(examples.labels.end(), {1, 3, 5, 7, 9});
    }
    return std::make_shared<DataSplit>(examples, examples);
}

TEST_P(LittleMemory, AHugeBatchGivesTheMeanGradient) {
    const Model blank = load_model("lenet5");
    Trainer few(blank, GetParam(), repeating_split(blank, 1), {.batch = 5});
    const double loss = few.advance(1).at(0).loss;
    const auto split = repeating_split(blank, 1639);

    leave_free((is_on_gpu() ? 500 : 100) * kMebibyte);
    if (IsSkipped()) return;
    Trainer many(blank, GetParam(), split, {.batch = 65536});
    EXPECT_NEAR(many.advance(1).at(0).loss, loss, 1e-4);
    const LayerParameters gradients = many.gradients();
    for (const auto& [layer, expected] : few.gradients()) {
        EXPECT_TRUE(close_to(gradients.at(layer).weights->values, expected.weights->values, 5e-4F));
        EXPECT_TRUE(close_to(gradients.at(layer).bias->values, expected.bias->values, 5e-4F));
    }
}

INSTANTIATE_ON(LittleMemory, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
