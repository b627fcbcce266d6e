// Seeded random networks, planned in every way, against the double-precision reference kernels.
#include <random>

#include <fmt/format.h>

#include "engine/model/model.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

constexpr int kGraphs = 150;

/// Each layer reads any earlier map, so branches part and meet.
class RandomGraph {
public:
    explicit RandomGraph(unsigned seed) : dice_(seed) {
        maps_.push_back({"x", between(1, 9), between(3, 26), between(3, 26)});
        for (int layers = between(2, 12); layers > 0; --layers) add_layer();
        const Map& last = maps_.back();
        const int classes = between(1, 40);
        body_ += node("Flatten", last.name, "flat");
        const std::string weights =
            numbers({classes, last.channels * last.height * last.width}, -0.1F, 0.1F);
        body_ += node("Gemm", "flat " + weights, "y", int_attribute("transB", 1));
    }

    Path write(const Scratch& scratch) const {
        const Map& input = maps_.front();
        return write_model(
            scratch, fmt::format("1 {} {} {}", input.channels, input.height, input.width), body_);
    }

    int between(int low, int high) { return low + static_cast<int>(dice_() % (high - low + 1)); }
    float amount(float low, float high) { return low + (high - low) * between(0, 1000) / 1000; }

private:
    struct Map {
        std::string name;
        int channels;
        int height;
        int width;
    };

    std::string numbers(const Shape& shape, float low, float high) {
        std::string name = fmt::format("w{}", body_.size());
        std::string values;
        for (auto left = element_count(shape); left > 0; --left)
            values += fmt::format("{:.4f} ", amount(low, high));
        body_ += floats(name, fmt::format("{}", fmt::join(shape, " ")), values);
        return name;
    }

    /// Chooses a window that fits, and gives `map` the size that results.
    std::string window(Map& map, Shape& kernel, bool may_dilate) {
        Shape strides;
        Shape dilations;
        Shape pads;
        for (int* size : {&map.height, &map.width}) {
            const int taps = between(1, std::min(*size, 5));
            const int dilation = may_dilate && 2 * taps - 1 <= *size ? between(1, 2) : 1;
            kernel.push_back(taps);
            dilations.push_back(dilation);
            pads.push_back(between(0, taps - 1));
            strides.push_back(between(1, 3) == 3 ? between(2, 3) : 1);
            *size = static_cast<int>(
                (*size + 2 * pads.back() - (taps - 1) * dilation - 1) / strides.back() + 1);
        }
        const auto ints = [](const char* name, const Shape& values) {
            return ints_attribute(name, fmt::format("{}", fmt::join(values, " ")));
        };
        return ints("kernel_shape", kernel) + ints("strides", strides) +
               ints("pads", {pads[0], pads[1], pads[0], pads[1]}) +
               (may_dilate ? ints("dilations", dilations) : "");
    }

    void convolve(const Map& from, Map& to) {
        int groups = between(1, 2) == 1 ? 1 : between(1, from.channels);
        while (from.channels % groups != 0) ++groups;
        to.channels = groups * between(1, std::max(24 / groups, 1));
        Shape filters{to.channels, from.channels / groups};
        Shape kernel;
        const std::string attributes = window(to, kernel, true) + int_attribute("group", groups);
        filters.insert(filters.end(), kernel.begin(), kernel.end());
        std::string inputs = from.name + " " + numbers(filters, -0.4F, 0.4F);
        inputs += " " + numbers({to.channels}, -1, 1);
        body_ += node("Conv", inputs, to.name, attributes);
    }

    void join(const Map& from, Map& to, bool concatenates) {
        const auto other = std::ranges::find_if(maps_, [&](const Map& map) {
            return map.height == from.height && map.width == from.width &&
                   (concatenates || map.channels == from.channels);
        });
        const std::string inputs = from.name + " " + other->name;
        if (concatenates) to.channels += other->channels;
        body_ += concatenates ? node("Concat", inputs, to.name, int_attribute("axis", 1))
                              : node(between(0, 1) == 0 ? "Add" : "Mul", inputs, to.name);
    }

    void add_layer() {
        constexpr std::array kUnaryOps{"Relu", "Relu",      "Relu",   "Sigmoid",
                                       "Tanh", "LeakyRelu", "Softmax"};
        const int last = static_cast<int>(maps_.size()) - 1;
        const Map from = maps_[between(0, 3) == 0 ? between(0, last) : last];
        Map to = from;
        to.name = fmt::format("t{}", maps_.size());
        const int kind = between(0, 11);
        if (kind < 3) {
            convolve(from, to);
        } else if (kind < 6) {
            body_ += node(kUnaryOps[between(0, kUnaryOps.size() - 1)], from.name, to.name);
        } else if (kind < 8) {
            Shape kernel;
            body_ += node(kind == 6 ? "MaxPool" : "AveragePool", from.name, to.name,
                          window(to, kernel, kind == 6));
        } else if (kind < 10) {
            join(from, to, kind == 8);
        } else if (kind == 10) {
            std::string inputs = from.name;
            for (int i = 0; i < 4; ++i) inputs += " " + numbers({from.channels}, 0.2F, 1.5F);
            body_ += node("BatchNormalization", inputs, to.name);
        } else {
            body_ += node("Transpose", from.name, to.name, ints_attribute("perm", "0 1 3 2"));
            std::swap(to.height, to.width);
        }
        maps_.push_back(to);
    }

    std::mt19937 dice_;
    std::vector<Map> maps_;
    std::string body_;
};

using RandomGraphs = OnDevice;

TEST_P(RandomGraphs, MatchTheReferenceWhateverIsKeptOrBatched) {
    const Scratch scratch;
    for (int seed = 1; seed <= kGraphs; ++seed) {
        RandomGraph random(seed);
        const std::shared_ptr<const Graph> graph = load_model(random.write(scratch)).graph;
        const int batch = random.between(1, 3);
        Floats input(batch * graph->tensors[Graph::kInput].count());
        for (float& value : input) value = random.amount(-2, 2);
        std::vector<TensorId> kept;
        for (TensorId tensor = 0; tensor < graph->tensor_count(); ++tensor) {
            if (seed % 2 == 0 || random.between(0, 3) == 0 || tensor == graph->outputs[0])
                kept.push_back(tensor);
        }
        const auto wanted =
            Runner(make_plan(graph, DeviceKind::Reference, {.batch = batch})).run(input);
        const auto got =
            Runner(make_plan(graph, GetParam(), {.batch = batch, .keep = kept})).run(input);
        for (const TensorId tensor : kept) {
            const Floats values = wanted->read(tensor).values;
            const float limit = 1e-4F * largest_finite_magnitude(values) + 1e-6F;
            ASSERT_THAT(got->read(tensor).values,
                        testing::Pointwise(testing::FloatNear(limit), values))
                << "seed " << seed << ", " << graph->tensors[tensor].name;
        }
    }
}

INSTANTIATE_ON(RandomGraphs, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
