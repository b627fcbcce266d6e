// Orders for weights, for variants on any device.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <type_traits>
#include <typeindex>
#include <utility>
#include <vector>

namespace convscope::kernels {

/// Turns weights, on the host, into the order that a kernel expects.
class Packing {
public:
    using Key = std::pair<std::type_index, std::string>;

    /// An `Order` is a struct of integers that is called with the weights. As it knows nothing
    /// else, its type and its bytes settle the result.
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
