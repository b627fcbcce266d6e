// Weight packing: the memory layouts that kernel variants want, on any device.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <type_traits>
#include <typeindex>
#include <utility>
#include <vector>

namespace convscope::kernels {

/// Rearranges weights, on the host, into the layout that a kernel expects.
class Packing {
public:
    using Key = std::pair<std::type_index, std::string>;

    /// An `Order` is a functor that holds only integers and is called with the weights. Its type
    /// and its bytes therefore determine the result.
    template <class Order>
        requires std::has_unique_object_representations_v<Order>
    explicit Packing(const Order& order)
        : pack_(order),
          key_(typeid(Order), std::string(reinterpret_cast<const char*>(&order), sizeof order)) {}

    std::vector<float> operator()(const float* weights) const { return pack_(weights); }

    /// Packings with equal keys give equal results.
    const Key& key() const { return key_; }

private:
    std::function<std::vector<float>(const float*)> pack_;
    Key key_;
};

/// Turns a dense layer's [input][output] into [output][input].
struct RowsByOutput {
    int inputs;
    int outputs;

    std::vector<float> operator()(const float* weights) const {
        constexpr int kCacheLine = 16;
        std::vector<float> rows(std::size_t{1} * inputs * outputs);
        for (int first = 0; first < outputs; first += kCacheLine) {
            for (int in = 0; in < inputs; ++in) {
                for (int out = first; out < std::min(first + kCacheLine, outputs); ++out) {
                    rows[out * inputs + in] = weights[in * outputs + out];
                }
            }
        }
        return rows;
    }
};

}  // namespace convscope::kernels
