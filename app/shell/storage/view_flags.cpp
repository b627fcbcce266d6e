#include "app/shell/storage/view_flags.hpp"

namespace convscope::app {

void ViewFlags::apply_to(std::span<SavedView> views) const {
    for (SavedView& each : views) {
        if (model) {
            // What a view says of its own model does not hold for another.
            std::error_code ignored;
            if (*model != each.model && !std::filesystem::equivalent(*model, each.model, ignored))
                each.model_settings = {};
            each.model = *model;
        }
        each.is_partial |= is_partial;
        if (input) {
            each.input = input;
            each.drawing.reset();
        }
        each.settings.order = order.value_or(each.settings.order);
        each.settings.range = range.value_or(each.settings.range);
    }
    SavedView& first = views.front();
    first.settings.view = view.value_or(first.settings.view);
    apply_to(first.fields);
    if (class_index) first.class_index = class_index;
    const auto choose = [&first](std::optional<int> chosen) {
        first.channel = chosen;
        first.position.reset();
        first.camera = {};
    };
    if (layer && layer != first.layer) {
        first.layer = layer;
        choose(std::nullopt);
    }
    if (channel && channel != first.channel) choose(channel);
}

void ViewFlags::apply_to(SavedFields& fields) const {
    if (method) fields.values["method"] = *method;
    if (class_index || channel)
        fields.values["subject"] = std::string(channel ? "channel" : "class");
}

}  // namespace convscope::app
