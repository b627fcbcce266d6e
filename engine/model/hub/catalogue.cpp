#include "engine/model/hub/catalogue.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/io/text_file.hpp"
#include "engine/model/card/card.hpp"

namespace convscope {

std::string HubModel::url() const {
    const char* chosen = std::getenv("HF_ENDPOINT");
    std::string endpoint = chosen && *chosen != '\0' ? chosen : "https://huggingface.co";
    while (endpoint.ends_with('/')) endpoint.pop_back();
    return fmt::format("{}/{}/resolve/main/{}", endpoint, repository, file);
}

Path HubModel::local_file() const {
    return cache_folder() / "models" / (name + ".onnx");
}

bool HubModel::is_downloaded() const {
    std::error_code ignored;
    return std::cmp_equal(std::filesystem::file_size(local_file(), ignored), bytes);
}

std::vector<HubModel> hub_models() {
    const Path file = assets_folder() / "hub.json";
    if (std::error_code ignored; !std::filesystem::exists(file, ignored)) return {};
    try {
        const auto json = parse_json(read_file(file));
        if (json.at("format") != 1) throw FileError(file, "this list has a format other than 1");
        std::vector<HubModel> models;
        for (const auto& entry : json.at("models")) {
            models.push_back({entry.at("name"), entry.at("summary"), entry.at("repository"),
                              entry.at("file"), entry.at("bytes"), entry.at("sha256"),
                              parse_card(entry.at("card").dump(), {})});
        }
        return models;
    } catch (const nlohmann::json::exception& error) {
        throw FileError(file, fmt::format("the list is damaged: {}", error.what()));
    }
}

std::optional<HubModel> find_in_hub(const std::string& name) {
    if (name.find_first_of("./") != std::string::npos) return std::nullopt;
    for (const HubModel& model : hub_models()) {
        if (model.name == name) return model;
    }
    return std::nullopt;
}

}  // namespace convscope
