#include "kernels/common/packed.hpp"

#include <stdexcept>

namespace convscope::kernels {

int PackedNetwork::add(int size, Coding coding, std::initializer_list<int> sources,
                       Activation activation) {
    PackedLayer layer{size, coding, activation, 0, words, bytes, floats};
    if (layer_count == kMostLayers || words + layer.words() > kMostWords)
        throw std::length_error("the packed network is too large");
    for (const int source : sources) {
        layer.sources |= 1U << source;
        const PackedLayer& from = layers[source];
        (from.coding == Coding::Float ? layer.floats_each : layer.bytes_each) += from.size;
    }
    if (layer.sources == 0) {
        input_words += layer.words();
    } else {
        ++layer.floats_each;
    }
    words += layer.words();
    bytes += size * layer.bytes_each;
    floats += size * layer.floats_each;
    layers[layer_count] = layer;
    return layer_count++;
}

void score([[maybe_unused]] DeviceKind device, const Scoring& scoring,
           [[maybe_unused]] CUstream_st* stream) {
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda) return cuda::score(scoring, stream);
#endif
    cpu::score(scoring);
}

}  // namespace convscope::kernels
