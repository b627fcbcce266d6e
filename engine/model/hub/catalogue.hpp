// The models that can be downloaded, as listed in assets/hub.json.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/card/settings.hpp"

namespace convscope {

struct HubModel {
    std::string name;
    std::string summary;
    std::string repository;
    std::string file;
    std::int64_t bytes = 0;
    std::string sha256;
    ModelSettings settings;

    /// On $HF_ENDPOINT, or else on huggingface.co.
    std::string url() const;
    /// In the user's cache folder.
    Path local_file() const;
    bool is_downloaded() const;
};

std::vector<HubModel> hub_models();

/// None for a path, and for a name that is not listed.
std::optional<HubModel> find_in_hub(const std::string& name);

}  // namespace convscope
