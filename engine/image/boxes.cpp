#include "engine/image/boxes.hpp"

#include <algorithm>

namespace convscope {

float overlap_of(const Box& a, const Box& b) {
    const Box both{std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
                   std::min(a.bottom, b.bottom)};
    if (both.right <= both.left || both.bottom <= both.top) return 0;
    return both.area() / (a.area() + b.area() - both.area());
}

std::vector<int> suppress(int count, std::size_t most,
                          const std::function<bool(int better, int worse)>& hides) {
    std::vector<int> kept;
    for (int i = 0; i < count && kept.size() < most; ++i) {
        if (std::ranges::none_of(kept, [&](int better) { return hides(better, i); }))
            kept.push_back(i);
    }
    return kept;
}

}  // namespace convscope
