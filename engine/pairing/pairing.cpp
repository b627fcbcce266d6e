#include "engine/pairing/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace convscope {
namespace {

// Distances between sketches, as ‖x - y‖ / max(‖x‖, ‖y‖).
constexpr double kSameValues = 0.02;
constexpr double kCloseValues = 0.1;
constexpr double kRelatedValues = 0.7;

double distance_between(const Candidate& one, const Candidate& other) {
    if (one.form != other.form) return INFINITY;
    std::array<double, 3> sums{};
    for (std::size_t i = 0; i < one.sketch.size(); ++i) {
        const double x = one.sketch[i];
        const double y = other.sketch[i];
        sums = {sums[0] + x * x, sums[1] + y * y, sums[2] + (x - y) * (x - y)};
    }
    return sums[2] == 0 ? 0 : std::sqrt(sums[2] / std::max(sums[0], sums[1]));
}

class Pairer {
public:
    Pairer(std::span<const Candidate> ours, std::span<const Candidate> theirs)
        : ours_(ours), theirs_(theirs), partners_(ours.size()), is_taken_(theirs.size()) {
        for (int b = 0; b < std::ssize(theirs); ++b) by_form_[theirs[b].form].push_back(b);
    }

    void take(const CandidatePair& pair) {
        if (partners_[pair.ours] || is_taken_[pair.theirs]) return;
        partners_[pair.ours] = pair;
        is_taken_[pair.theirs] = true;
    }

    /// Takes the free pairs that `accepts`, those with the closest values first. Unrelated values
    /// say nothing, so such pairs go by their order.
    template <class Accepts>
    void take_all(PairedBy by, Accepts accepts) {
        std::vector<std::tuple<double, bool, int, int>> offers;
        for (int a = 0; a < std::ssize(ours_); ++a) {
            if (partners_[a]) continue;
            for (const int b : by_form_[ours_[a].form]) {
                if (is_taken_[b] || !accepts(ours_[a], theirs_[b])) continue;
                offers.emplace_back(
                    std::min(distance_between(ours_[a], theirs_[b]), kRelatedValues),
                    !theirs_[b].is_output, a, b);
            }
        }
        std::ranges::sort(offers);
        for (const auto& [distance, is_inner, a, b] : offers) take({a, b, by});
    }

    /// Whether the name that the two share means different things on the two sides.
    bool is_misnamed(const Candidate& a, const Candidate& b) const {
        const double distance = distance_between(a, b);
        if (distance < kSameValues / 100) return false;
        if (!a.place || !b.place) {
            return std::ranges::any_of(ours_, [&](const Candidate& rival) {
                return distance_between(rival, b) < std::min(kSameValues, distance / 10) &&
                       !has_sound_namesake(rival);
            });
        }
        if (*a.place == *b.place) return false;
        if (!a.place->is_in_block_of(*b.place)) return distance > kCloseValues;
        const auto is_unfinished = [](const Candidate& each) {
            return each.place.value().role == SitePlace::Role::Unfinished;
        };
        return is_unfinished(a) || is_unfinished(b) || a.has_folded_clip || b.has_folded_clip ||
               (has_twin(a, theirs_) && has_twin(b, ours_));
    }

    /// Gives each array that is left the first free tensor between its neighbours' partners.
    void take_in_order() {
        int after = 0;
        for (int a = 0; a < std::ssize(ours_); ++a) {
            auto before = static_cast<int>(theirs_.size());
            for (int later = a + 1; later < std::ssize(ours_); ++later) {
                if (const auto& pair = partners_[later]) before = std::min(before, pair->theirs);
            }
            for (const int b : by_form_[ours_[a].form]) {
                if (b > after && b < before) take({a, b, PairedBy::Structure});
            }
            if (const auto& pair = partners_[a]) after = std::max(after, pair->theirs);
        }
    }

    std::vector<CandidatePair> pairs() const {
        std::vector<CandidatePair> all;
        for (const std::optional<CandidatePair>& pair : partners_) {
            if (pair) all.push_back(*pair);
        }
        return all;
    }

    static bool share(const std::vector<std::string>& one, const std::vector<std::string>& other) {
        return std::ranges::find_first_of(one, other) != one.end();
    }

private:
    static bool has_twin(const Candidate& one, std::span<const Candidate> others) {
        return std::ranges::any_of(others, [&](const Candidate& other) {
            return other.form == one.form && other.place == one.place;
        });
    }

    bool has_sound_namesake(const Candidate& a) const {
        return std::ranges::any_of(theirs_, [&](const Candidate& b) {
            return share(a.names, b.names) && distance_between(a, b) < kSameValues;
        });
    }

    std::span<const Candidate> ours_;
    std::span<const Candidate> theirs_;
    std::map<Shape, std::vector<int>> by_form_;
    std::vector<std::optional<CandidatePair>> partners_;
    std::vector<bool> is_taken_;
};

}  // namespace

std::vector<float> sketch_of(std::span<const float> values) {
    constexpr std::size_t kMost = 1000;
    // A large prime, so that the places do not keep to one column of the maps.
    constexpr std::size_t kStep = 2'147'483'647;
    std::vector<float> sketch(std::min(values.size(), kMost));
    for (std::size_t i = 0; i < sketch.size(); ++i) {
        const float value = values[i * kStep % values.size()];
        sketch[i] = std::isfinite(value) ? value : 0;
    }
    return sketch;
}

Candidate candidate_for(const Graph& graph, const Site& site) {
    Candidate candidate{.place = site.place, .has_folded_clip = site.clip.has_value()};
    for (const TensorId tensor : site.tensors) {
        const TensorDesc& info = graph.tensors[tensor];
        if (info.is_internal) continue;
        candidate.names.push_back(info.name);
        // As ONNX Runtime's quantiser names the outputs of its QLinear operators.
        if (constexpr std::string_view kSuffix = "_quantized"; info.name.ends_with(kSuffix))
            candidate.names.push_back(info.name.substr(0, info.name.size() - kSuffix.size()));
        if (!info.module_path.empty()) candidate.module_paths.push_back(info.module_path);
        candidate.is_output |= std::ranges::count(graph.outputs, tensor) > 0;
    }
    return candidate;
}

std::vector<CandidatePair> pair_candidates(std::span<const Candidate> ours,
                                           std::span<const Candidate> theirs,
                                           const PairingOptions& options) {
    using Side = const Candidate&;
    Pairer pairer(ours, theirs);
    for (const CandidatePair& pair : options.given) pairer.take(pair);
    const auto share_name = [](Side a, Side b) { return Pairer::share(a.names, b.names); };
    const auto share_path = [](Side a, Side b) {
        return Pairer::share(a.module_paths, b.module_paths);
    };
    if (options.are_alike) {
        pairer.take_all(PairedBy::Name, [&](Side a, Side b) {
            return share_name(a, b) && !pairer.is_misnamed(a, b);
        });
        pairer.take_all(PairedBy::ModulePath, [&](Side a, Side b) {
            return share_path(a, b) &&
                   (a.place ? a.place == b.place : distance_between(a, b) < kSameValues);
        });
        // Before the first weights, two models may well compute different things from their inputs.
        pairer.take_all(PairedBy::Structure, [](Side a, Side b) {
            return a.place && a.place->depth > 0 && a.place == b.place;
        });
    }
    pairer.take_all(PairedBy::Values, [&](Side a, Side b) {
        if (!a.place) return distance_between(a, b) < kRelatedValues;
        // Between two models, nearly equal values may be a tensor and its own ReLU.
        const bool is_near = options.are_alike && a.place->role == b.place.value().role;
        return distance_between(a, b) < (is_near ? kCloseValues : kSameValues / 100);
    });
    if (!options.are_alike) return pairer.pairs();
    const auto may_differ = [](Side a, Side b) {
        return !a.place || a.place->role == b.place.value().role ||
               a.place->is_in_block_of(b.place.value());
    };
    pairer.take_all(PairedBy::Name,
                    [&](Side a, Side b) { return share_name(a, b) && may_differ(a, b); });
    pairer.take_all(PairedBy::ModulePath,
                    [&](Side a, Side b) { return share_path(a, b) && !a.place; });
    if (!ours.empty() && !ours[0].place) pairer.take_in_order();
    return pairer.pairs();
}

}  // namespace convscope
