#include "engine/image/blur.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace convscope {

void blur(std::span<float> plane, PictureSize size, double deviation) {
    const auto reach = static_cast<int>(std::ceil(3 * deviation));
    std::vector<double> taps;
    for (int i = -reach; i <= reach; ++i)
        taps.push_back(std::exp(-i * i / (2 * deviation * deviation)));
    const double total = std::reduce(taps.begin(), taps.end());
    for (const auto& [length, step] :
         {std::pair(size.width, 1), std::pair(size.height, size.width)}) {
        const std::vector<float> before(plane.begin(), plane.end());
        for (int i = 0; i < size.width * size.height; ++i) {
            const int place = i / step % length;
            double sum = 0;
            for (int tap = -reach; tap <= reach; ++tap)
                sum += taps[tap + reach] *
                       before[i + (std::clamp(place + tap, 0, length - 1) - place) * step];
            plane[i] = static_cast<float>(sum / total);
        }
    }
}

}  // namespace convscope
