#include "engine/explain/channels/synthesis.hpp"

#include <chrono>
#include <numbers>
#include <utility>

#include "engine/explain/backprop.hpp"
#include "engine/graph/last_maps.hpp"
#include "engine/graph/rectifiers.hpp"
#include "engine/graph/structure.hpp"

namespace convscope {
namespace {

/// A square root of the covariance of ImageNet's colours (Olah et al., 2017), as [RGB][component].
constexpr std::array kColourMix{0.26F, 0.09F, 0.02F, 0.27F, 0.0F, -0.05F, 0.27F, -0.09F, 0.03F};
constexpr float kColourGain = 0.76F;
constexpr float kGreyGain = 0.6F;
// A digit grows slowly out of black, or its background would fill with blots.
constexpr float kDarkStart = -4;
constexpr float kDigitTravel = 4.4F;    // The sum of its steps.
constexpr float kLargestShift = 0.05F;  // Of a view's side.
constexpr float kLargestTileShift = 0.2F;
constexpr float kLargestZoom = 0.1F;
constexpr float kLargestTurn = 8 * std::numbers::pi_v<float> / 180;
constexpr float kFirstNoise = 0.1F;
/// With less, a place where the channel is off would stay off.
constexpr float kLeak = 0.3F;
/// Where only part of a map counts, more would draw that part's outline.
constexpr float kLeakInCells = 0.01F;

bool is_for_digits(const Model& model) {
    return model.card.preprocessing.framing.fit == Fit::Digit;
}

/// The layer's pre-activation, if only pooling and rounding lie between it and its rectifier.
TensorId before_rectifier(const Graph& graph, TensorId layer) {
    const std::vector<Rectifier> rectifiers = rectifiers_of(graph);
    TensorId tensor = before_pooling(graph, layer);
    const Rectifier* rectifier = nullptr;
    while ((rectifier = rectifier_ending_at(rectifiers, tensor)) == nullptr) {
        if (graph.made_by<op::Reshape>(tensor) == nullptr &&
            before_rounding(graph, tensor) == tensor)
            return layer;
        tensor = graph.producer(tensor)->inputs[0];
    }
    const auto channels = [&](TensorId of) { return graph.tensors[of].layout().channels; };
    return channels(rectifier->input) == channels(layer) ? rectifier->input : layer;
}

/// Along each axis. A cell has about 6 of the map's places, and at least 28 pixels.
int cells_for(const Graph& graph, TensorId layer) {
    if (graph.tensors[layer].tokens || !placement_on_input(graph, layer)) return 1;
    const auto side = [&](TensorId tensor) {
        const MapLayout layout = graph.tensors[tensor].layout();
        return std::min(layout.height, layout.width);
    };
    return std::max(std::min(kernels::divide_up(side(layer) - 1, 5), side(Graph::kInput) / 28), 1);
}

/// The places along one axis of a map that lie over the inner two thirds of a cell.
std::vector<int> places_over(const AxisPlacement& axis, int places, int cell, int cell_pixels) {
    const double middle = (cell + 0.5) * cell_pixels;
    std::vector<int> inner;
    for (int i = 0; i < places; ++i) {
        if (std::abs(axis.first + i * axis.step - middle) <=
            std::max(cell_pixels / 3.0, axis.step / 2))
            inner.push_back(i);
    }
    return inner;
}

/// One step's views. Those of a large canvas tile it, and shift together, so that all of it is seen
/// equally often.
void add_random_views(std::vector<kernels::CanvasView>& views, kernels::Random& random,
                      const kernels::ViewedBatch& batch, int sides) {
    const auto within = [&random](float reach) { return reach * (2 * random.share() - 1); };
    const float right = sides > 1 ? within(kLargestTileShift) : 0;
    const float down = sides > 1 ? within(kLargestTileShift) : 0;
    const int height = batch.height / batch.cells;
    const int width = batch.width / batch.cells;
    for (int i = 0; i < batch.view_count(); ++i) {
        const auto centre = [&](int tile, float shift, int pixels) {
            return (tile + 0.5F + shift + within(kLargestShift)) * pixels - 0.5F;
        };
        const float zoom = 1 + within(kLargestZoom);
        const float turn = within(kLargestTurn);
        kernels::CanvasView view{zoom * std::cos(turn), zoom * std::sin(turn)};
        view.left = centre(i % sides, right, width) -
                    (view.cosine * (width - 1) - view.sine * (height - 1)) / 2;
        view.top = centre(i / sides % sides, down, height) -
                   (view.sine * (width - 1) + view.cosine * (height - 1)) / 2;
        views.push_back(view);
    }
}

}  // namespace

Synthesis::Synthesis(SynthesisSetting setting, const Target& target, int sides)
    : setting_(std::move(setting)), objective_(target.tensor) {
    start_alone(target, sides);
}

Synthesis::Synthesis(SynthesisSetting setting, TensorId layer, int channel, int sides)
    : setting_(std::move(setting)) {
    aim_at_channels_of(layer);
    start_alone(channel_target(*model().graph, objective_, channel), sides);
}

Synthesis::Synthesis(SynthesisSetting setting, TensorId layer, std::span<const int> channels)
    : setting_(std::move(setting)) {
    constexpr int kMostItems = 32;
    aim_at_channels_of(layer);
    const Graph& graph = *model().graph;
    const int cells = batch_.cells = cells_for(graph, objective_);
    if (cells > 1) leak_ = kLeakInCells;
    const auto wanted = static_cast<int>(channels.size());
    plan_pass(std::min(kernels::divide_up(wanted, cells * cells), kMostItems));
    batch_.canvases.count = std::min(wanted, batch_.capacity());

    const TensorDesc& desc = graph.tensors[objective_];
    const MapLayout map = desc.layout();
    const ValueOrder order = desc.order();
    const Placement at = placement_on_input(graph, objective_).value_or(Placement{});
    Floats weights(batch_.items * desc.count(), 0.0F);
    for (int i = 0; i < canvas_count(); ++i) {
        float* item = &weights[i / (cells * cells) * desc.count()];
        for (int place = 0; cells == 1 && place < map.plane(); ++place)
            item[order.index_of(channels[i], place)] = 1;
        if (cells == 1) continue;
        for (const int y :
             places_over(at.y, map.height, i / cells % cells, batch_.height / cells)) {
            for (const int x : places_over(at.x, map.width, i % cells, batch_.width / cells))
                item[order.index_of(channels[i], y * map.width + x)] = 1;
        }
    }
    start(weights, 1);
}

/// A map is rectified: the sum of a linear filter's is nearly the same for every picture.
void Synthesis::aim_at_channels_of(TensorId layer) {
    const Graph& graph = *model().graph;
    objective_ = before_rectifier(graph, layer);
    if (!graph.tensors[objective_].layout().is_vector()) leak_ = kLeak;
}

void Synthesis::plan_pass(int items) {
    constexpr std::int64_t kGpuFloats = 300 << 20;
    constexpr std::int64_t kHostFloats = 4 << 20;
    require_gradient(*model().graph, {objective_});
    ExplainContext& context = setting_.context;
    pass_ = context.up_to(objective_, items,
                          context.device() == DeviceKind::Cuda ? kGpuFloats : kHostFloats);
    std::erase_if(setting_.ablations,
                  [this](const Ablation& each) { return each.tensor > objective_; });
    batch_.items = pass_->plan().batch;
    batch_.height = model().input_size().height;
    batch_.width = model().input_size().width;
}

void Synthesis::start_alone(const Target& target, int sides) {
    batch_.views_each = sides * sides;
    plan_pass(batch_.views_each);
    const std::int64_t each = model().graph->tensors[objective_].count();
    Floats weights(batch_.items * each, 0.0F);
    for (int item = 0; item < batch_.items; ++item)
        std::ranges::copy(target.weights, weights.begin() + item * each + target.first);
    start(weights, sides);
}

void Synthesis::start(const Floats& weights, int sides) {
    const Preprocessing& steps = model().card.preprocessing;
    kernels::Canvases& canvases = batch_.canvases;
    canvases.channels = model().input().layout().channels;
    canvases.height = sides * (batch_.height / batch_.cells);
    canvases.width = sides * (batch_.width / batch_.cells);
    for (int c = 0; c < canvases.channels; ++c) {
        batch_.gain[c] = 255 / steps.deviation[c];
        batch_.offset[c] = -steps.mean[c] / steps.deviation[c];
        const int colour = steps.order == ChannelOrder::Bgr ? 2 - c : c;
        for (int k = 0; k < 3; ++k)
            canvases.colours[3 * c + k] = kColourGain * kColourMix[3 * colour + k];
    }
    if (canvases.channels == 1) canvases.colours = {kGreyGain};

    const Device& device = pass_->device();
    canvases_.emplace(device, canvases, is_for_digits(model()) ? kDarkStart : 0);
    weights_ = device.upload(weights);
    std::vector<kernels::CanvasView> views;
    kernels::Random random;
    for (int i = 0; i < setting_.steps; ++i) add_random_views(views, random, batch_, sides);
    views_ = device.upload(views);
}

void Synthesis::step() {
    GradientPass& pass = *pass_;
    FourierCanvases& canvases = canvases_.value();
    const Device& device = pass.device();
    const Plan& plan = pass.plan();
    float* arena = pass.execution().data();
    const auto seed = [&](float* gradient) {
        device.run_each(kernels::SeedAscent{
            static_cast<int>(plan.count(objective_)), plan.graph->tensors[objective_].zero(), leak_,
            weights_.get(), arena + plan.offsets[objective_], gradient});
    };
    const bool is_digit = is_for_digits(model());
    const auto left = static_cast<float>(1 - progress());

    const float* pixels = canvases.pixels();
    kernels::ViewedBatch batch = batch_;
    batch.views = views_.get() + std::size_t{1} * done_ * batch.view_count();
    for (; batch.first < batch.view_count(); batch.first += batch.capacity()) {
        device.run_each(kernels::ShowViews{batch, is_digit ? 0 : 0.5F, kFirstNoise * left,
                                           kernels::Random{}.branch(done_).branch(batch.first),
                                           pixels, arena + plan.offsets[Graph::kInput]});
        const float* gradients = pass.enqueue_gradient(objective_, seed);
        if (!gradients) return;
        device.run_each(kernels::GatherViews{batch, gradients, pixels, canvases.gradient()});
    }
    // Fewer steps must be longer ones. The last are short, so that the noise settles.
    const float rate = std::min(0.9F / std::sqrt(static_cast<float>(setting_.steps)), 0.25F);
    const float damping = is_digit ? std::min(kDigitTravel / (rate * setting_.steps), 1.0F) : 1;
    canvases.ascend(damping * rate * std::min(4 * left, 1.0F));
}

bool Synthesis::advance() {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point end = Clock::now() + std::chrono::milliseconds(40);
    const int each = kernels::divide_up(setting_.steps, kStages);
    pass_->ablate(setting_.ablations);  // Another synthesis may share the pass.
    do {
        step();
        ++done_;
    } while (done_ < setting_.steps && done_ % each != 0 && Clock::now() < end);
    return done_ < setting_.steps;
}

std::vector<Tensor> Synthesis::pictures() {
    const kernels::Canvases& all = batch_.canvases;
    const Device& device = pass_->device();
    const int size = all.channels * all.plane();
    std::vector<Tensor> inputs(all.count);
    const float* pixels = canvases_.value().pixels();
    for (Tensor& input : inputs) {
        input = {{1, all.channels, all.height, all.width},
                 device.read<float, Floats>(std::exchange(pixels, pixels + size), size)};
        for (int c = 0; c < all.channels; ++c) {
            const float gain = batch_.gain[c];
            const float offset = batch_.offset[c];
            for (float& value : std::span(input.values).subspan(c * all.plane(), all.plane()))
                value = value * gain + offset;
        }
    }
    return inputs;
}

}  // namespace convscope
