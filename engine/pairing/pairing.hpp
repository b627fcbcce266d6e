// Finds which tensors of two forms of a model, or of a model and a reference, stand for each other.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "engine/pairing/sites.hpp"

namespace convscope {

struct Candidate {
    std::vector<std::string> names;
    std::vector<std::string> module_paths;
    Shape form;                      ///< Only candidates of the same form are paired.
    std::optional<SitePlace> place;  ///< An array of a reference has none.
    bool has_folded_clip = false;
    bool is_output = false;
    std::vector<float> sketch;
};

/// Up to a thousand values, from the same places in any tensor of this size.
std::vector<float> sketch_of(std::span<const float> values);

/// Without its form and its sketch.
Candidate candidate_for(const Graph& graph, const Site& site);

enum class PairedBy : std::uint8_t { Ends, Name, ModulePath, Structure, Values };
constexpr std::array<std::string_view, 5> kPairedByNames{"ends", "name", "module path", "structure",
                                                         "values"};

struct CandidatePair {
    int ours = 0;
    int theirs = 0;
    PairedBy by = PairedBy::Ends;
};

struct PairingOptions {
    std::vector<CandidatePair> given;
    bool are_alike = true;  ///< If not, only values that agree make a pair.
};

/// Pairs each candidate once at most: by name, by module path, by structure, and by values. A name
/// gives way where it evidently means another tensor on the other side, as after fusing. Both lists
/// are in running order, and so is the result, by `ours`.
std::vector<CandidatePair> pair_candidates(std::span<const Candidate> ours,
                                           std::span<const Candidate> theirs,
                                           const PairingOptions& options = {});

}  // namespace convscope
