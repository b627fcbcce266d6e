// Feature visualisation: gradient ascent on Fourier canvases, which the network sees under a new
// shift, scale and rotation at every step. All of a step runs on the device.
#pragma once

#include <optional>

#include "engine/explain/channels/fourier_canvases.hpp"
#include "engine/explain/context.hpp"
#include "engine/model/target.hpp"

namespace convscope {

struct SynthesisSetting {
    ExplainContext& context;  ///< It must outlive the synthesis.
    std::vector<Ablation> ablations;
    int steps = 1;
};

class Synthesis {
public:
    /// A slice ends at each of these, so that a quick device also shows how the picture forms.
    static constexpr int kStages = 32;

    /// One canvas for a target or a channel, whose side is `sides` times the input's.
    Synthesis(SynthesisSetting setting, const Target& target, int sides);
    Synthesis(SynthesisSetting setting, TensorId layer, int channel, int sides);
    /// Small canvases for as many of the channels as one pass holds, from the first on. Where the
    /// layer has maps, several lie side by side in each input.
    Synthesis(SynthesisSetting setting, TensorId layer, std::span<const int> channels);

    int canvas_count() const { return batch_.canvases.count; }
    double progress() const { return static_cast<double>(done_) / setting_.steps; }
    /// Enqueues steps for some tens of milliseconds at most. Returns whether there are more.
    bool advance();
    bool has_moved() const { return canvases_.value().has_moved(); }
    /// Each canvas as an input, 1xCxHxW.
    std::vector<Tensor> pictures();

private:
    const Model& model() const { return setting_.context.model(); }
    void aim_at_channels_of(TensorId layer);
    void plan_pass(int items);
    void start(const Floats& weights, int sides);
    void start_alone(const Target& target, int sides);
    void step();

    SynthesisSetting setting_;
    TensorId objective_ = 0;
    float leak_ = 1;
    std::shared_ptr<GradientPass> pass_;
    kernels::ViewedBatch batch_;
    std::optional<FourierCanvases> canvases_;
    std::shared_ptr<float> weights_;
    std::shared_ptr<kernels::CanvasView> views_;  ///< Of every step.
    int done_ = 0;
};

}  // namespace convscope
