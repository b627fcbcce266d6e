#include "engine/evolve/individual.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/io/mark.hpp"
#include "engine/io/text_file.hpp"

namespace convscope {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

Individual parse_individual(std::string_view text) try {
    const Json json = parse_json(text);
    if (!json.contains("task") || !json.contains("bytes"))
        throw InputError("this is not an individual that convscope saved");
    if (json.at("format") != kFormat) {
        throw InputError(fmt::format("it has format {}, and this convscope reads {}",
                                     json.at("format").dump(), kFormat));
    }
    const auto* task = std::ranges::find(kFitnessProblemNames, json.at("task").get<std::string>());
    if (task == kFitnessProblemNames.end())
        throw InputError("there is no task " + json.at("task").dump());
    Individual individual{.task = static_cast<FitnessProblem>(task - kFitnessProblemNames.begin()),
                          .floats = json.at("floats").get<std::vector<float>>()};
    for (const Json& byte : json.at("bytes")) {
        if (!byte.is_number_unsigned() || byte > 255)
            throw InputError(byte.dump() + " is not a byte");
        individual.bytes.push_back(byte.get<std::uint8_t>());
    }
    if (!std::ranges::all_of(individual.floats, [](float gene) { return std::isfinite(gene); }))
        throw InputError("a threshold is too large");
    const kernels::PackedNetwork network = network_for(individual.task);
    if (std::ssize(individual.bytes) != network.bytes ||
        std::ssize(individual.floats) != network.floats) {
        throw InputError(fmt::format("it has {} bytes and {} floats, and {} takes {} and {}",
                                     individual.bytes.size(), individual.floats.size(), *task,
                                     network.bytes, network.floats));
    }
    return individual;
} catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("the individual is damaged: {}", error.what()));
}

}  // namespace

void save_individual(const Individual& individual, const Path& file) {
    const Json json{{"format", kFormat},
                    {"task", kFitnessProblemNames[static_cast<int>(individual.task)]},
                    {"bytes", individual.bytes},
                    {"floats", individual.floats}};
    write_file(file, with_mark(json.dump(), FileKind::Individual));
}

Individual load_individual(const Path& file) {
    return naming_file(file, [&] { return parse_individual(as_utf8(read_file(file))); });
}

}  // namespace convscope
