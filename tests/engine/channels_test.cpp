// What a layer has learnt: synthesis, portraits and circuits.
#include <numbers>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/explain/channels/circuit.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/render/pictures.hpp"
#include "engine/render/portraits.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/explaining.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

using testing::Each;
using testing::FloatNear;

std::string pointwise(const std::string& from, const std::string& to, const std::string& sizes,
                      const std::string& weights) {
    return floats(to + ".w", sizes + " 1 1", weights) +
           node("Conv", from + " " + to + ".w", to + ".sum") + node("Relu", to + ".sum", to);
}

Floats noise_of(int count, std::uint64_t seed) {
    Floats values(count);
    std::ranges::generate(values,
                          [random = kernels::Random{seed}]() mutable { return random.normal(); });
    return values;
}

double mean_colour(const Image& image, int colour) {
    double sum = 0;
    for (std::size_t i = colour; i < image.samples.size(); i += 3) sum += image.samples[i];
    return sum / (image.width * image.height);
}

class Channels : public OnDevice {
protected:
    /// Its channels fire on the first colour over the last, on the reverse, and on darkness.
    ExplainContext colour_detectors(ChannelOrder order = ChannelOrder::Rgb) const {
        const std::string body = pointwise("x", "y", "3 3", "1 0 -1  -1 0 1  -1 -1 -1");
        return {
            load_model(write_model(scratch, "1 3 64 64", body), {.preset = "0..1", .order = order}),
            GetParam()};
    }

    const Scratch scratch;
    const PrivateCache cache;
};

TEST_P(Channels, GatheringIsTheAdjointOfShowing) {
    // <show(p), g> = <p, gather(g)>. Pixels of a half make the sigmoid's slope a quarter.
    const std::unique_ptr<Device> device = make_device(GetParam());
    const std::vector<kernels::CanvasView> views{
        {1.09F, 0.15F, 0.4F, -1.3F}, {0.89F, -0.13F, -0.7F, 0.6F}, {1, 0, 0, 0}, {0.9F, 0, 2.5F, 1},
        {1.1F, 0, -2, -2},           {0.95F, 0.1F, 1, 1}};
    const auto placed = device->share(views);
    const kernels::ViewedBatch batch{
        {3, 3, 7, 9, {1, 0, 0, 0, 1, 0, 0, 0, 1}}, 2, 15, 19, 2, 2, 0, placed.get(), {1, 2, 3}};
    const int inputs = 2 * 3 * 15 * 19;
    const Floats pixels = noise_of(batch.canvases.size(), 1);
    const Floats gradient = noise_of(inputs, 2);
    const Floats halves(pixels.size(), 0.5F);
    const auto shown = device->allocate<float>(inputs);
    const auto gathered = device->allocate<float>(pixels.size());
    const std::array held{device->share(pixels), device->share(gradient), device->share(halves)};
    device->run_each(kernels::ShowViews{batch, 0, 0, {}, held[0].get(), shown.get()});
    device->run_each(kernels::GatherViews{batch, held[1].get(), held[2].get(), gathered.get()});
    const double forward = dot(device->read<float, Floats>(shown.get(), inputs), gradient);
    EXPECT_GT(std::abs(forward), 1);
    EXPECT_NEAR(4 * dot(device->read<float, Floats>(gathered.get(), pixels.size()), pixels),
                forward, 1e-3);
}

TEST_P(Channels, APixelIsTheSigmoidOfItsMixedComponents) {
    const std::unique_ptr<Device> device = make_device(GetParam());
    const kernels::Canvases all{2, 3, 97, 101, {1, 2, 3, -1, 0, 1, 2, 0.5F, -1}};
    const Floats components = noise_of(all.size(), 1);
    Floats expected(all.size());
    for (int i = 0; i < all.size(); ++i) {
        const int channel = i / all.plane() % 3;
        double sum = 0;
        for (int k = 0; k < 3; ++k)
            sum += all.colours[3 * channel + k] * components[i + (k - channel) * all.plane()];
        expected[i] = static_cast<float>((1 + std::tanh(sum / 2)) / 2);
    }
    const auto held = device->share(components);
    const auto pixels = device->allocate<float>(all.size());
    device->run_each(kernels::PaintCanvases{all, held.get(), pixels.get()});
    EXPECT_THAT((device->read<float, Floats>(pixels.get(), all.size())),
                testing::Pointwise(testing::FloatNear(1e-5F), expected));
}

TEST_P(Channels, AViewsNoiseIsUniformAndEachValuesOwn) {
    const std::unique_ptr<Device> device = make_device(GetParam());
    constexpr int kPlane = 200 * 200;
    const std::vector<kernels::CanvasView> views(1);
    const Floats black(3, 0.0F);
    const auto placed = device->share(views);
    const auto pixels = device->share(black);
    const auto shown = device->allocate<float>(3 * kPlane);
    const kernels::ViewedBatch batch{{}, 1, 200, 200, 1, 1, 0, placed.get(), {1, 1, 1}};
    device->run_each(kernels::ShowViews{batch, 0, 0.5F, {7}, pixels.get(), shown.get()});
    const Floats noise = device->read<float, Floats>(shown.get(), 3 * kPlane);
    const auto mean_product = [&](int apart) {
        return std::inner_product(noise.begin() + apart, noise.end(), noise.begin(), 0.0) /
               (3 * kPlane - apart);
    };
    // Between -1/2 and 1/2 the variance is 1/12. These means have a deviation of 4e-4 at most.
    EXPECT_NEAR(mean_product(0), 1.0 / 12, 2e-3);
    for (const int apart : {1, 200, kPlane, 2 * kPlane}) EXPECT_NEAR(mean_product(apart), 0, 2e-3);
}

TEST(Canvases, ScatteringGivesWhatGatheringDoes) {
    const std::vector<kernels::CanvasView> views{
        {1.09F, 0.15F, 0.4F, -1.3F}, {0.89F, -0.13F, -0.7F, 6.6F}, {1, 0, 0, 0}, {0.9F, 0, 2.5F, 1},
        {1.1F, 0, -2, -2},           {0.95F, 0.1F, 60, 70}};
    const std::array<float, 9> colours{1, 2, 3, -1, 0, 1, 2, 0.5F, -1};
    // Small cells; and a canvas that threads share, with its views in two batches.
    for (kernels::ViewedBatch batch :
         {kernels::ViewedBatch{{3, 3, 7, 9, colours}, 2, 15, 19, 2, 2, 0, views.data(), {1, 2, 3}},
          {{6, 1, 7, 9, colours}, 1, 21, 27, 3, 1, 0, views.data(), {2}},
          {{1, 3, 141, 150, colours}, 4, 100, 110, 1, 6, 0, views.data(), {1, 2, 3}}}) {
        Floats pixels = noise_of(batch.canvases.size(), 1);
        for (float& pixel : pixels) pixel = 0.5F + 0.3F * std::tanh(pixel);
        const Floats gradient =
            noise_of(batch.items * batch.canvases.channels * batch.height * batch.width, 2);
        Floats gathered(pixels.size(), 7.0F);
        Floats scattered(pixels.size(), 8.0F);
        for (; batch.first < batch.view_count(); batch.first += batch.capacity()) {
            kernels::GatherViews work{batch, gradient.data(), pixels.data(), gathered.data()};
            kernels::run_each(DeviceKind::Reference, work, nullptr);
            work.components = scattered.data();
            work.run_on_cpu();
        }
        EXPECT_GT(std::ranges::max(gathered), 0.3F);
        EXPECT_THAT(scattered, testing::Pointwise(testing::FloatNear(1e-3F), gathered));
    }
}

TEST_P(Channels, AdamsFirstStepMovesAWaveByTheRateOverItsFrequency) {
    const std::unique_ptr<Device> device = make_device(GetParam());
    FourierCanvases canvases(*device, {1, 1, 2, 1});
    device->write(canvases.gradient(), Floats{1, -1});
    canvases.ascend(0.1F);
    // 0.1 / f, where f is half a cycle a pixel, over the square root of the two pixels.
    const float logit = 0.2F / std::numbers::sqrt2_v<float>;
    const Floats pixels = device->read<float, Floats>(canvases.pixels(), 2);
    EXPECT_NEAR(std::log(pixels[0] / (1 - pixels[0])) - std::log(pixels[1] / (1 - pixels[1])),
                2 * logit, 1e-5);
}

TEST_P(Channels, AnObliqueWaveComesBackWithNoMirrorImage) {
    // The gradient is 1 + cas(phase). The flat part halves the wave's step, and counts as one cycle
    // along the longer side.
    const std::unique_ptr<Device> device = make_device(GetParam());
    for (const auto [height, width, v, u] :
         {std::array{5, 6, 1, -2}, {6, 5, 3, 1}, {8, 8, -3, 0}, {132, 136, 7, -40}}) {
        const int size = height * width;
        Floats waves(size);
        Floats gradient(size);
        for (int i = 0; i < size; ++i) {
            const int y = i / width;
            const double phase =
                2 * std::numbers::pi * (1.0 * v * y / height + 1.0 * u * (i % width) / width);
            waves[i] = static_cast<float>(std::cos(phase) + std::sin(phase));
            gradient[i] = 1 + waves[i];
        }
        FourierCanvases canvases(*device, {1, 1, height, width});
        device->write(canvases.gradient(), gradient);
        canvases.ascend(0.5F);
        const Floats pixels = device->read<float, Floats>(canvases.pixels(), size);
        const double frequency = std::hypot(1.0 * v / height, 1.0 * u / width);
        for (int i = 0; i < size; ++i) {
            ASSERT_NEAR(
                std::log(pixels[i] / (1 - pixels[i])),
                (0.5 * std::max(height, width) + 0.25 * waves[i] / frequency) / std::sqrt(size),
                1e-4)
                << height << "x" << width << " at " << i;
        }
    }
}

TEST_P(Channels, AColourDetectorGetsItsColourInFull) {
    ExplainContext context = colour_detectors();
    const Tensor map =
        explain(
            context,
            {.method = find_method("maximize"), .layer = context.model().output(), .channel = 0},
            {})
            .map;
    const Image picture = fed_picture(map, context.model().card.preprocessing);
    EXPECT_GT(mean_colour(picture, 0) - mean_colour(picture, 2), 0.8 * 255);
}

TEST_P(Channels, ALargeCanvasIsFilledToItsCorners) {
    ExplainContext context = colour_detectors();
    const ExplainResult result = explain(context,
                                         {.method = find_method("maximize"),
                                          .layer = context.model().output(),
                                          .channel = 2,
                                          .options = {{"canvas", 2}, {"steps", 96}}},
                                         {});
    const Tensor map = arrays_of(result, context.model().input()).front().second;
    ASSERT_EQ(map.shape, (Shape{1, 3, 128, 128}));
    const Image picture = fed_picture(map, context.model().card.preprocessing);
    for (const int top : {0, 96}) {
        for (const int left : {0, 96})
            EXPECT_LT(mean_colour(cropped(picture, {top, left, top + 31, left + 31}, 0), 1), 100)
                << top << " " << left;
    }
}

TEST_P(Channels, PreviewsThatShareAnInputAreEachOfTheirOwnChannel) {
    for (const ChannelOrder order : {ChannelOrder::Rgb, ChannelOrder::Bgr}) {
        ExplainContext context = colour_detectors(order);
        const TensorId layer = context.model().output();
        PortraitMaker maker(context, {}, {});
        while (maker.advance({{{layer, 2}, {layer, 0}, {layer, 1}}, false})) {
        }
        const auto mean = [&](int channel, int colour) {
            return mean_colour(*maker.portraits().at({layer, channel}).preview,
                               order == ChannelOrder::Rgb ? colour : 2 - colour);
        };
        EXPECT_EQ(maker.portraits().at({layer, 0}).preview->width, 24);
        EXPECT_GT(mean(0, 0), mean(0, 2) + 20);
        EXPECT_GT(mean(1, 2), mean(1, 0) + 20);
        EXPECT_LT(mean(2, 1), 80);
    }
}

TEST_P(Channels, PreviewsComeBackFromTheCacheUnlessChannelsAreAblated) {
    ExplainContext context = colour_detectors();
    const PortraitWishes wishes{{{context.model().output(), 0}}, false};
    PortraitMaker first(context, {}, {});
    while (first.advance(wishes)) {
    }
    PortraitMaker second(context, {}, {});
    EXPECT_FALSE(second.advance(wishes));
    EXPECT_EQ(*second.portraits().at(wishes.channels[0]).preview,
              *first.portraits().at(wishes.channels[0]).preview);
    EXPECT_TRUE(PortraitMaker(context, {}, {{Graph::kInput, 1, 0}}).advance(wishes));
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(cache_folder() / "previews")) {
        if (entry.is_regular_file()) write_file(entry.path(), "damaged");
    }
    EXPECT_TRUE(PortraitMaker(context, {}, {}).advance(wishes));
}

TEST_P(Channels, PreviewsOfTheModelsUsedLongestAgoMakeRoom) {
    const Path previews = cache_folder() / "previews";
    for (int age = 1; age <= 200; ++age) {
        const Path folder = previews / fmt::format("1-{}", age);
        make_private_folder(folder);
        write_file(folder / "0-0.png", "");
        std::filesystem::last_write_time(
            folder, std::filesystem::file_time_type::clock::now() - std::chrono::hours(age));
    }
    ExplainContext context = colour_detectors();
    PortraitMaker maker(context, {}, {});
    while (maker.advance({{{context.model().output(), 0}}, false})) {
    }
    EXPECT_EQ(list_folder(previews).size(), 200);
    EXPECT_TRUE(is_folder(previews / "1-199"));
    EXPECT_FALSE(is_folder(previews / "1-200"));
}

TEST_P(Channels, SynthesesThatShareAPassDoNotDisturbEachOther) {
    ExplainContext context = colour_detectors();
    const auto request_for = [&](int channel, std::vector<Ablation> ablations) {
        return ExplainRequest{.method = find_method("maximize"),
                              .layer = context.model().output(),
                              .channel = channel,
                              .ablations = std::move(ablations)};
    };
    const Floats alone = explain(context, request_for(0, {}), {}).map.values;
    const auto first = start_job(context, request_for(0, {}), {});
    const auto second = start_job(context, request_for(1, {{Graph::kInput, 0, 0}}), {});
    while (first->advance()) second->advance();
    EXPECT_EQ(first->result().map.values, alone);
    EXPECT_NE(second->result().map.values, alone);
}

TEST_P(Channels, ThePatchesAreOfThePhotoThatHasTheColour) {
    ExplainContext context = colour_detectors();
    for (const int colour : {0, 2}) {
        Image photo = Image::black(64, 64, 3);
        for (std::size_t i = colour; i < photo.samples.size(); i += 3) photo.samples[i] = 200;
        scratch.write(fmt::format("photos/{}.png", colour), encode_png(photo));
    }
    const TensorId layer = context.model().output();
    PortraitMaker maker(context, {scratch / "photos"}, {});
    while (maker.advance({{{layer, 1}, {layer, 2}}, true, false})) {
    }
    const Image& blue = *maker.portraits().at({layer, 1}).patches;
    EXPECT_THAT(std::vector(blue.at(5, 5), blue.at(6, 5)), testing::ElementsAre(0, 0, 200));
    EXPECT_THAT(maker.portraits().at({layer, 2}).patches->samples, testing::IsEmpty());
    EXPECT_EQ(maker.photo_count(), 2);
}

TEST_P(Channels, ALinksEffectIsTheFallInTheLaterMean) {
    // With x = 1: a = (1, 2, 0), b = (3 a0 - a1, a1) = (1, 2), y = (5 b0, b1 - b0, b1) = (5, 1, 2).
    const std::string body = pointwise("x", "a", "3 1", "1 2 -1") +
                             pointwise("a", "b", "2 3", "3 -1 7  0 1 0") +
                             pointwise("b", "y", "3 2", "5 0  -1 1  0 1");
    ExplainContext context(load_model(write_model(scratch, "1 1 2 2", body), {.preset = "0..1"}),
                           GetParam());
    const Model& model = context.model();
    CircuitTracer tracer(context, {{1, 1, 2, 2}, {1, 1, 1, 1}}, {}, model.find_layer("b"), 0);
    while (tracer.advance()) {
    }
    const auto link = [](int channel, float effect) {
        return testing::FieldsAre(channel, FloatNear(effect, 1e-5F));
    };
    const Circuit& circuit = tracer.circuit();
    EXPECT_FLOAT_EQ(circuit.mean, 1);
    // Without a0, the ReLU stops b0 at zero; the gradient alone would say 3.
    EXPECT_THAT(
        circuit.before.value(),
        testing::FieldsAre(model.find_layer("a"), testing::ElementsAre(link(1, -2), link(0, 1))));
    EXPECT_THAT(
        circuit.after.value(),
        testing::FieldsAre(model.find_layer("y"), testing::ElementsAre(link(0, 5), link(1, -1))));
}

INSTANTIATE_ON(Channels, DeviceKind::Cpu, DeviceKind::Cuda);

TEST(Stages, AResidualBlockIsOneStep) {
    const Scratch scratch;
    const std::string body = pointwise("x", "stem", "1 1", "1") +
                             pointwise("stem", "inner", "1 1", "1") + floats("w", "1 1 1 1", "1") +
                             node("Conv", "inner w", "branch") + node("Add", "branch stem", "sum") +
                             node("Relu", "sum", "block") + pointwise("block", "y", "1 1", "1");
    const Model model = load_model(write_model(scratch, "1 1 2 2", body), {.preset = "0..1"});
    const auto before = [&](const std::string& name) {
        return stage_before(*model.graph, model.find_layer(name));
    };
    const auto after = [&](const std::string& name) {
        return stage_after(model, model.find_layer(name));
    };
    EXPECT_THAT((std::array{before("block"), before("inner")}), Each(model.find_layer("stem")));
    EXPECT_THAT((std::array{after("stem"), after("inner")}), Each(model.find_layer("block")));
    EXPECT_EQ(before("y"), model.find_layer("block"));
    EXPECT_THAT((std::array{before("stem"), after("y")}), Each(std::nullopt));
}

}  // namespace
}  // namespace convscope::test
