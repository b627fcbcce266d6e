#include "engine/arithmetic/pass_values.hpp"

namespace convscope {

float ablation_factor(const Graph& graph, std::span<const Ablation> ablations, TensorId tensor,
                      int index) {
    float factor = 1;
    for (const Ablation& ablation : ablations) {
        // A reshape shares its source's memory, so ablating it changes the source too.
        if (graph.before_reshapes(ablation.tensor) == tensor &&
            graph.tensors[ablation.tensor].order().channel_at(index) == ablation.channel)
            factor *= ablation.factor;
    }
    return factor;
}

PassValues::PassValues(std::shared_ptr<const Snapshot> snapshot, std::vector<Ablation> ablations)
    : snapshot_(std::move(snapshot)), ablations_(std::move(ablations)) {
    for (const TensorDesc& tensor : graph().tensors) tensors_.push_back({tensor.order()});
}

float PassValues::at(TensorId tensor, int index) {
    constexpr int kLargeMap = 64 * 64;
    auto& [order, pieces] = tensors_[tensor];
    const int plane = order.positions;
    if (plane < kLargeMap || order.is_interleaved) {
        if (pieces.empty()) pieces.push_back(snapshot_->read(tensor).values);
        return pieces.front()[index];
    }
    const int channel = index / plane;
    if (std::ssize(pieces) <= channel) pieces.resize(channel + 1);
    if (pieces[channel].empty()) pieces[channel] = snapshot_->read_channel(tensor, channel);
    return pieces[channel][index % plane];
}

}  // namespace convscope
