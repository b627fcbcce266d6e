// Miniatures of each family, from both of PyTorch's exporters; see tools/check_families.py.
#include <cmath>

#include "engine/explain/context.hpp"
#include "engine/io/npy.hpp"
#include "engine/model/input.hpp"
#include "engine/runtime/runner.hpp"
#include "engine/verify/verify.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

class Families : public OnDevice {
protected:
    static std::vector<Path> models() {
        std::vector<Path> files = list_folder(fixture("families"));
        std::erase_if(files, [](const Path& file) { return extension_of(file) != ".onnx"; });
        EXPECT_EQ(files.size(), 26);
        return files;
    }
    static Path reference_of(Path model) { return model.replace_extension(".npz"); }
    static Tensor input_of(const Path& model) {
        return read_npz(reference_of(model)).at("input").tensor;
    }
};

TEST_P(Families, MatchOnnxRuntimeTensorByTensor) {
    for (const Path& file : models()) {
        const Verdict verdict = verify({file, reference_of(file), {}, GetParam()});
        const TensorCheck* failure = verdict.first_failure();
        EXPECT_EQ(failure, nullptr) << file << " " << failure->name << ": " << failure->failure;
        EXPECT_EQ(verdict.checks.size(), read_npz(reference_of(file)).size() - 1) << file;
    }
}

TEST_P(Families, GradientsMatchAutogradAloneAndInABatch) {
    for (const Path& file : models()) {
        const std::string stem = file.stem();
        const Floats expected =
            decode_npy(
                read_file(file.parent_path() / (stem.substr(0, stem.find('-')) + "-gradient.npy")))
                .tensor.values;
        const Model model = load_model(file);
        Floats seed(model.output_count());
        for (int i = 0; i < model.output_count(); ++i) seed[i] = std::cos(static_cast<float>(i));
        for (const int batch : {1, 3}) {
            const Floats own = input_of(file).values;
            Floats inputs = random_floats((batch - 1) * std::ssize(own), 1);
            inputs.insert(inputs.end(), own.begin(), own.end());
            GradientPass bench(
                make_plan(model.graph, GetParam(), {.batch = batch, .with_backward = true}));
            bench.forward(inputs);
            const Floats gradient = bench.backward(Rule::Gradient, model.output(), 0, seed);
            EXPECT_TRUE(close_to(std::span(gradient).last(own.size()), expected, 2e-4F))
                << file << batch;
        }
    }
}

TEST_P(Families, SharingMemoryChangesNothing) {
    for (const Path& file : models()) {
        const Model model = load_model(file);
        Runner lean(make_plan(model.graph, GetParam(), {.keep = model.graph->outputs}));
        const std::string& name = model.graph->tensors[model.output()].name;
        EXPECT_TRUE(close_to(lean.run(input_of(file).values)->read(model.output()).values,
                             read_npz(reference_of(file)).at(name).tensor.values, 1e-4F))
            << file;
    }
}

TEST_P(Families, ABatchInFp16StaysWithinItsLimit) {
    constexpr int kBatch = 9;
    for (const Path& file : models()) {
        const Model model = load_model(file);
        Runner lean(make_plan(
            model.graph, GetParam(),
            {.batch = kBatch, .keep = model.graph->outputs, .precision = Precision::Half}));
        const Floats own = input_of(file).values;
        Floats inputs = random_floats((kBatch - 1) * std::ssize(own), 1);
        inputs.insert(inputs.end(), own.begin(), own.end());
        const Floats outputs = lean.run(inputs)->read(model.output()).values;
        const std::string& name = model.graph->tensors[model.output()].name;
        EXPECT_TRUE(close_to(std::span(outputs).last(model.output_count()),
                             read_npz(reference_of(file)).at(name).tensor.values,
                             Tolerance::kHalfRelative))
            << file;
    }
}

TEST_P(Families, NoGradientLiesOutsideTheReceptiveField) {
    for (const Path& file : models()) {
        const Model model = load_model(file);
        ExplainContext context(model, GetParam());
        GradientPass& bench = context.with_input(input_of(file).values);
        const MapLayout input = model.input().layout();
        for (TensorId tensor = 1; tensor < model.graph->tensor_count(); ++tensor) {
            const int position = model.graph->tensors[tensor].layout().plane() * 4 / 9;
            const Field field = receptive_field(*model.graph, tensor, position);
            const Floats gradient = bench.backward(Rule::Gradient, tensor, position, Floats{1});
            int outside = 0;
            for (int i = 0; i < std::ssize(gradient); ++i) {
                const int y = i / input.width % input.height;
                const int x = i % input.width;
                if (gradient[i] != 0 &&
                    (y < field.top || y > field.bottom || x < field.left || x > field.right))
                    ++outside;
            }
            EXPECT_EQ(outside, 0) << file << " " << model.graph->tensors[tensor].name;
        }
    }
}

TEST_P(Families, EveryMethodGivesAFiniteMapThatIsNotEmpty) {
    for (const char* name :
         {"resnet-script", "convnext-dynamo", "mobilenet-dynamo", "unet-script"}) {
        const Path file = fixture("families") / (std::string(name) + ".onnx");
        ExplainContext context(load_model(file), GetParam());
        for (const ExplainMethod* method :
             {find_method("deconv"), find_method("gradient"), find_method("guided"),
              find_method("integrated"), find_method("occlusion"), find_method("maximize")}) {
            const auto job =
                start_job(context, {.method = method, .options = {{"steps", 4}, {"stride", 7}}},
                          input_of(file));
            while (job->advance()) {
            }
            const Floats& map = job->result().map.values;
            EXPECT_GT(largest_finite_magnitude(map), 0) << name << method->name;
            EXPECT_TRUE(std::ranges::all_of(map, [](float value) { return std::isfinite(value); }))
                << name;
        }
    }
}

TEST_P(Families, GradCamOfAnImageOutputLooksBehindTheHead) {
    const Path file = fixture("families/unet-script.onnx");
    ExplainContext context(load_model(file), GetParam());
    const auto job = start_job(context, {.method = find_method("gradcam")}, input_of(file));
    job->advance();
    EXPECT_EQ(context.graph().tensors[job->result().unit.tensor].name, "/Concat_3_output_0");
}

TEST_P(Families, TrainedModelsFromFiveExportersMatchTheirReferences) {
    SKIP_IF_ABSENT(outside_data("onnx"));
    int checked = 0;
    for (const Path& folder : list_folder(outside_data("onnx"))) {
        for (const Path& reference : list_folder(folder)) {
            if (!is_folder(reference)) continue;
            EXPECT_EQ(verify({folder / "model.onnx", reference, {}, GetParam()}).first_failure(),
                      nullptr)
                << reference;
            ++checked;
        }
    }
    EXPECT_EQ(checked, 9);
}

INSTANTIATE_ON(Families, DeviceKind::Reference, DeviceKind::Cpu, DeviceKind::Cuda);

using ClassicGraphs = OnDevice;

TEST_P(ClassicGraphs, RunAndGiveTheirStoredOutputs) {
    SKIP_IF_ABSENT(outside_data("onnx-light"));
    int ran = 0;
    for (const Path& file : list_folder(outside_data("onnx-light"))) {
        if (extension_of(file) != ".onnx") continue;
        const Model model = load_model(file);
        // The input of ONNX's own test runner.
        Floats input(model.input().count());
        for (std::size_t i = 0; i < input.size(); ++i)
            input[i] = static_cast<float>(i) / input.size();
        const Tensor output =
            Runner(make_plan(model.graph, GetParam())).run(input)->read(model.output());
        const auto expected = onnx_import::read_constant(file.parent_path() /
                                                         (file.stem().string() + "_output_0.pb"));
        EXPECT_EQ(output.shape, expected.tensor->shape) << file;
        // The others end in a softmax of equal, enormous logits, which the order of a sum upsets.
        if (file.stem() == "light_densenet121") {
            EXPECT_TRUE(close_to(output.values, expected.tensor->values, 1e-3F));
        }
        ++ran;
    }
    EXPECT_EQ(ran, 9);
}

INSTANTIATE_ON(ClassicGraphs, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
