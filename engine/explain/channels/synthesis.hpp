// Feature visualisation: gradient ascent on Fourier canvases, which the network sees under a new
// shift, scale and rotation at every step. All of a step runs on the device.
#pragma once

#include <optional>

#include "engine/explain/channels/fourier_canvases.hpp"
#include "engine/model/target.hpp"
#include "engine/runtime/gradient_pass.hpp"

namespace convscope {

struct SynthesisSetting {
    Model model;
    DeviceKind device = DeviceKind::Cpu;
    std::vector<Ablation> ablations;
    int steps = 1;
};

class Synthesis {
public:
    /// One canvas for a target or a channel, whose side is `sides` times the input's.
    Synthesis(SynthesisSetting setting, const Target& target, int sides);
    Synthesis(SynthesisSetting setting, TensorId layer, int channel, int sides);
    /// Small canvases for as many of the channels as one pass holds, from the first on. Where the
    /// layer has maps, several lie side by side in each input.
    Synthesis(SynthesisSetting setting, TensorId layer, std::span<const int> channels);

    int canvas_count() const { return batch_.canvases.count; }
    double progress() const { return static_cast<double>(done_) / setting_.steps; }
    /// Steps for some tens of milliseconds. Returns whether there are more.
    bool advance();
    bool has_moved() const { return canvases_.value().has_moved(); }
    /// Each canvas as an input, 1xCxHxW.
    std::vector<Tensor> pictures();

private:
    void aim_at_channels_of(TensorId layer);
    void plan_pass(int items);
    void start(const Floats& weights, int sides);
    void start_alone(const Target& target, int sides);
    void step();

    SynthesisSetting setting_;
    TensorId objective_ = 0;
    float leak_ = 1;
    std::optional<GradientPass> pass_;
    kernels::ViewedBatch batch_;
    std::optional<FourierCanvases> canvases_;
    std::shared_ptr<float> weights_;
    std::shared_ptr<kernels::CanvasView> views_;  ///< Of every step.
    int done_ = 0;
};

}  // namespace convscope
