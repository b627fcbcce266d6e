#include "app/shell/storage/view_flags.hpp"

#include "engine/explain/methods/registry.hpp"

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
    if (sweep) fields.values["sweep"] = *sweep;
    if (box) fields.values["box"] = *box;
    if (confidence) fields.values["confidence"] = double{*confidence};
    if (overlap) fields.values["overlap"] = double{*overlap};
    if (other_model) fields.set_model("other_model", *other_model);
    if (folder_order) fields.values["folder_order"] = *folder_order;
    // As with --explain, a layer beside a class says where a CAM is taken.
    const bool is_cam = method && find_method(*method)->target == TargetKind::ClassAtLayer;
    const bool is_about_layer = channel || (layer && (is_cam || (method && !class_index)));
    if (class_index || is_about_layer)
        fields.values["subject"] = std::string(is_about_layer ? "channel" : "class");
}

}  // namespace convscope::app
