// Random numbers that are the same on every device and with every compiler.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/common/scalar.hpp"

namespace convscope::kernels {

/// SplitMix64 (Steele, Lea and Flood, 2014).
struct Random {
    static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15;
    std::uint64_t state = 0;

    CONVSCOPE_SCALAR std::uint64_t next() {
        std::uint64_t z = state += kStep;
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
        z = (z ^ z >> 27) * 0x94D049BB133111EB;
        return z ^ z >> 31;
    }

    /// What `next` would give after `calls` others.
    CONVSCOPE_SCALAR std::uint64_t after(std::uint64_t calls) const {
        return Random{state + calls * kStep}.next();
    }

    /// Derives an independent stream for each key, so that work can be shared out in any order.
    CONVSCOPE_SCALAR Random branch(std::uint64_t key) const {
        Random copy{state ^ Random{key}.next()};
        return {copy.next()};
    }

    CONVSCOPE_SCALAR int below(int count) {
        return static_cast<int>((next() >> 32) * static_cast<std::uint64_t>(count) >> 32);
    }
    /// A uniform integer from `-reach` to `reach`.
    CONVSCOPE_SCALAR int within(int reach) { return below(2 * reach + 1) - reach; }
    /// A uniform float in [0, 1).
    CONVSCOPE_SCALAR float share() { return static_cast<float>(next() >> 40) * 0x1p-24F; }
    /// N(0, 1), by Box-Muller. Its last bits depend on the device.
    CONVSCOPE_SCALAR float normal() {
        const float radius = std::sqrt(-2 * std::log1p(-share()));
        return radius * std::cos(6.2831853F * share());
    }
};

}  // namespace convscope::kernels
