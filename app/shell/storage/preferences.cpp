#include "app/shell/storage/preferences.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/text_file.hpp"

namespace convscope::app {
namespace {

constexpr int kSettingsFormat = 1;
constexpr std::array<std::string_view, 2> kSwitchNames{"off", "on"};

template <class Settings, class Visit>
void visit_settings(Settings& settings, Visit visit) {
    visit("theme", settings.theme, kThemeNames);
    visit("palette", settings.palette, kPaletteNames);
    visit("sort", settings.order, kSortNames);
    visit("range", settings.range, kRangeNames);
    visit("graph", settings.graph_detail, kDetailNames);
    visit("kernel_table", settings.show_kernel_table, kSwitchNames);
    visit("time_tint", settings.tints_by_time, kSwitchNames);
    visit("tour_offer", settings.offers_tour, kSwitchNames);
}

constexpr std::array<std::pair<const char*, int PanelSizes::*>, 5> kPanels{
    {{"left_width", &PanelSizes::left},
     {"right_width", &PanelSizes::right},
     {"strip_height", &PanelSizes::strip},
     {"input_height", &PanelSizes::input},
     {"timings_height", &PanelSizes::timings}}};

}  // namespace

Preferences::Preferences(Path file) : file_(std::move(file)) {
    read();
}

void Preferences::read() {
    stored_.clear();
    if (std::error_code ignored; !std::filesystem::exists(file_, ignored)) return;
    try {
        auto json = parse_json(as_utf8(read_file(file_)));
        if (json.at("format").get<double>() > kSettingsFormat) {
            complaint_ = file_.string() + " is from a later convscope, and is left as it is";
            may_write_ = false;
            return;
        }
        json.erase("format");
        stored_ = json.get<Words>();
    } catch (const std::exception&) {
        complaint_ = set_aside(file_);
    }
}

void Preferences::apply_to(ViewSettings& settings) const {
    constexpr std::int64_t kLargestPanel = 10'000;
    settings.offers_tour = true;
    for (const auto& [key, size] : kPanels) {
        if (!stored_.contains(key)) continue;
        settings.panels.*size = static_cast<int>(
            std::clamp<std::int64_t>(parse_integer(stored_.at(key)).value_or(0), 0, kLargestPanel));
    }
    visit_settings(settings,
                   [&]<class Value>(const std::string& key, Value& value, const auto& names) {
                       if (!stored_.contains(key)) return;
                       const auto* found = std::ranges::find(names, stored_.at(key));
                       if (found != names.end()) value = static_cast<Value>(found - names.begin());
                   });
}

void Preferences::remember(const ViewSettings& settings) {
    Words now;
    visit_settings(settings, [&](const std::string& key, auto value, const auto& names) {
        now[key] = names[static_cast<int>(value)];
    });
    for (const auto& [key, size] : kPanels) now[key] = std::to_string(settings.panels.*size);
    const Words before = std::exchange(seen_, now).value_or(now);
    if (now == before || !may_write_) return;
    read();  // Another window may have written since.
    if (!may_write_) return;
    for (const auto& [key, word] : now) {
        if (word != before.at(key)) stored_[key] = word;
    }
    nlohmann::ordered_json json{{"format", kSettingsFormat}};
    json.update(stored_);
    make_private_folder(file_.parent_path());
    may_write_ = false;
    write_file(file_, json.dump(2) + "\n");
    may_write_ = true;
}

}  // namespace convscope::app
