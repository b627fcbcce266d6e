#include "app/core/commands.hpp"

#include <algorithm>

#include "engine/graph/structure.hpp"
#include "engine/profile/kernel_rows.hpp"
#include "engine/render/filter_pictures.hpp"

namespace convscope::app {
namespace {

constexpr float kZoomStep = 1.6F;
constexpr float kPanStep = 0.25F;

Command group(Command command) {
    command.starts_group = true;
    return command;
}

Command opens(std::string_view menu, std::string_view label, std::string_view key, Dialog dialog) {
    return {menu, label, key, [dialog](Workspace& w) { w.dialog = dialog; }};
}

template <class Value>
Command chooses(std::string_view label, std::string_view key, Value ViewSettings::* setting,
                Value value, bool (*is_enabled)(const Workspace&) = nullptr) {
    return {"View",
            label,
            key,
            [=](Workspace& w) { w.settings.*setting = value; },
            [=](const Workspace& w) { return w.settings.*setting == value; },
            is_enabled};
}

/// Ticked while the setting is `on`.
template <class Value>
Command toggles(std::string_view label, std::string_view key, Value ViewSettings::* setting,
                Value on, Value off, bool (*is_enabled)(const Workspace&) = nullptr) {
    Command command = chooses(label, key, setting, on, is_enabled);
    command.run = [=](Workspace& w) { w.settings.*setting = w.settings.*setting == on ? off : on; };
    return command;
}

Command steps_input(std::string_view label, std::string_view key, int distance) {
    return {"Go",    label,
            key,     [=](Workspace& w) { w.document.step_input(distance); },
            nullptr, [](const Workspace& w) { return w.document.playlist().size() > 1; }};
}

Command moves_unit(std::string_view label, std::string_view key, int down, int right) {
    return {"Go", label, key, [=](Workspace& w) { w.move_unit(down, right); }};
}

bool is_zoomed(const Workspace& workspace) {
    return shows_grid(workspace) && workspace.camera.zoom > 1;
}

Command moves(std::string_view label, std::string_view key, CameraMove move,
              bool (*is_enabled)(const Workspace&)) {
    return {"Zoom",
            label,
            key,
            [move](Workspace& w) {
                // Keys can arrive faster than frames.
                w.camera_move.zoom *= move.zoom;
                w.camera_move.pan = w.camera_move.pan + move.pan;
                w.camera_move.focus_on_channel |= move.focus_on_channel;
            },
            nullptr,
            is_enabled};
}

void show_maps(Workspace& workspace) {
    if (workspace.settings.view >= View::Distort) return workspace.inspect();
    workspace.settings.view = View::Maps;
}

bool uses_palette(const Workspace& workspace) {
    return !workspace.scene().graph().tensors[workspace.layer()].is_signed;
}

void use_next_palette(Workspace& workspace) {
    Palette& palette = workspace.settings.palette;
    palette = palette == Palette::Grey ? Palette::Ember
                                       : static_cast<Palette>(static_cast<int>(palette) + 1);
}

void use_next_model(Workspace& workspace) {
    const std::vector<std::string>& models = workspace.document.models();
    const auto next = std::ranges::find(models, workspace.scene().model().name) + 1;
    workspace.document.use_model(next == models.end() ? models.front() : *next);
}

void use_next_output(Workspace& workspace) {
    const Scene& scene = workspace.scene();
    const std::vector<TensorId>& outputs = scene.graph().outputs;
    const std::size_t place = std::ranges::find(outputs, scene.model().output()) - outputs.begin();
    ModelSettings settings = workspace.document.settings();
    settings.output_name = scene.name(outputs[(place + 1) % outputs.size()]);
    settings.output.reset();
    workspace.document.use_settings(settings);
}

void use_other_device(Workspace& workspace) {
    const bool is_on_gpu = workspace.scene().device() == DeviceKind::Cuda;
    workspace.document.use_device(is_on_gpu ? DeviceChoice::Cpu : DeviceChoice::Cuda);
}

void use_other_precision(Workspace& workspace) {
    const bool is_half = workspace.scene().snapshot->plan().precision == Precision::Half;
    workspace.document.use_precision(is_half ? Precision::Full : Precision::Half);
}

/// About the chosen layer's kernel.
void zoom_timeline(Workspace& workspace, double factor) {
    const Plan& plan = workspace.scene().snapshot->plan();
    const std::vector<KernelRow> rows =
        kernel_rows(plan, workspace.document.pass_timer().samples());
    TimeSpan& span = workspace.timeline;
    span.zoom(factor, 0.5);
    if (const std::optional<int> step = step_making(plan, workspace.layer())) {
        const KernelRow& row = rows[*step];
        const double middle = row.share * (row.start / row.microseconds + 0.5);
        span.pan((middle - span.first) / span.length - 0.5);
    }
}

std::vector<Command> build_table() {
    using S = ViewSettings;
    std::vector<Command> table{
        opens("File", "Open image, video or view…", "Ctrl+O", Dialog::OpenInput),
        opens("File", "Open model…", "Ctrl+M", Dialog::OpenModel),
        opens("File", "Download a model…", "Ctrl+D", Dialog::Hub),
        opens("File", "Preprocessing and labels…", "Ctrl+P", Dialog::Settings),
        group(opens("File", "Save view as PNG…", "Ctrl+S", Dialog::SavePicture)),
        opens("File", "Save view to reopen…", "Ctrl+Shift+S", Dialog::SaveView),
        opens("File", "Export tensors as .npz…", "Ctrl+E", Dialog::ExportTensors),
        group({"File", "Quit", "Ctrl+Q", [](Workspace& w) { w.safeguard.quit(); }}),

        {"View", "Feature maps", "1", show_maps,
         [](const Workspace& w) { return w.settings.view == View::Maps; }},
        chooses("Filters", "2", &S::view, View::Filters),
        chooses("Channel over the input", "3", &S::view, View::Overlay),
        chooses("Explanation", "4", &S::view, View::Explain),
        chooses("Comparison", "5", &S::view, View::Compare),
        chooses("Graph", "6", &S::view, View::Graph),
        chooses("Kernel ladder and roofline", "7", &S::view, View::Kernel),
        chooses("Arithmetic of one value", "8", &S::view, View::Arithmetic),
        group(chooses("Sort by index", "I", &S::order, Order::Index)),
        chooses("Sort by peak activation", "S", &S::order, Order::Peak),
        chooses("Sort by mean activation", "A", &S::order, Order::Mean),
        group(toggles("One colour range for the layer", "R", &S::range, RangeScope::Layer,
                      RangeScope::Channel, range_matters)),
        {"View", "Next colour map", "C", use_next_palette, nullptr, uses_palette},
        group(toggles("Overlay on the input", "O", &S::overlay_on_input, true, false, can_overlay)),
        toggles("Kernel table", "K", &S::show_kernel_table, true, false),
        toggles("Tint the layers by time", "H", &S::tints_by_time, true, false),
        toggles("Light theme", "T", &S::theme, Theme::Light, Theme::Dark),

        {"Go", "Next layer", "Right", [](Workspace& w) { w.step_layer(1); }},
        {"Go", "Previous layer", "Left", [](Workspace& w) { w.step_layer(-1); }},
        opens("Go", "Find a layer…", "Ctrl+L", Dialog::FindLayer),
        group({"Go", "Next channel", "Down", [](Workspace& w) { w.step_channel(1); }}),
        {"Go", "Previous channel", "Up", [](Workspace& w) { w.step_channel(-1); }},
        group(moves_unit("Value to the left", "Ctrl+Left", 0, -1)),
        moves_unit("Value to the right", "Ctrl+Right", 0, 1),
        moves_unit("Value above", "Ctrl+Up", -1, 0),
        moves_unit("Value below", "Ctrl+Down", 1, 0),
        group(steps_input("Next image", "PageDown", 1)),
        steps_input("Previous image", "PageUp", -1),
        group({"Go", "Next model", "M", use_next_model}),
        {"Go", "Next output", "Ctrl+N", use_next_output, nullptr,
         [](const Workspace& w) { return w.scene().graph().outputs.size() > 1; }},
        {"Go", "Switch between CUDA and CPU", "D", use_other_device},
        {"Go", "Switch between fp32 and fp16", "F", use_other_precision, nullptr,
         [](const Workspace& w) { return w.scene().device() == DeviceKind::Cuda; }},
        {"Go", "Run again", "F5",
         [](Workspace& w) {
             w.document.run_again();
             w.explainer.restart();
         }},

        moves("Zoom in", "+", {.zoom = kZoomStep}, shows_grid),
        moves("Zoom out", "-", {.zoom = 1 / kZoomStep}, is_zoomed),
        moves("Zoom to the channel", "Z", {.focus_on_channel = true}, shows_grid),
        {"Zoom", "Show all channels", "0", [](Workspace& w) { w.camera = {}; }, nullptr, is_zoomed},
        group(moves("Pan left", "Shift+Left", {.pan = {kPanStep, 0}}, is_zoomed)),
        moves("Pan right", "Shift+Right", {.pan = {-kPanStep, 0}}, is_zoomed),
        moves("Pan up", "Shift+Up", {.pan = {0, kPanStep}}, is_zoomed),
        moves("Pan down", "Shift+Down", {.pan = {0, -kPanStep}}, is_zoomed),

        group({"Zoom", "Zoom the timeline in", ".", [](Workspace& w) { zoom_timeline(w, 2); }}),
        {"Zoom", "Zoom the timeline out", ",", [](Workspace& w) { zoom_timeline(w, 0.5); }, nullptr,
         [](const Workspace& w) { return w.timeline.length < 1; }},

        opens("Help", "Keys and mouse", "F1", Dialog::Keys),
        opens("Help", "About this model", "F2", Dialog::ModelCard),
    };
    for (const std::vector<Command>& menu : {explain_commands(), learn_commands()})
        table.insert(std::ranges::find(table, "Help", &Command::menu), menu.begin(), menu.end());
    return table;
}

}  // namespace

bool Command::can_run(const Workspace& workspace) const {
    constexpr auto kWaysOut = std::to_array<std::string_view>(
        {"Ctrl+O", "Ctrl+M", "Ctrl+D", "Ctrl+P", "Ctrl+Q", "M", "T", "F5", "PageUp", "PageDown"});
    if (workspace.scene().prompt && menu != "Help" && std::ranges::count(kWaysOut, key) == 0)
        return false;
    return !is_enabled || is_enabled(workspace);
}

std::span<const Command> commands() {
    static const std::vector<Command> table = build_table();
    return table;
}

void press(Workspace& workspace, std::string_view key) {
    if (key == "Escape" && !workspace.document.notice()) workspace.explainer.stop();
    if (key == "Escape") workspace.document.dismiss_notice();
    // A presenter's clicker sends these.
    if (workspace.lesson.size() > 1 && key.starts_with("Page")) key = key == "PageDown" ? "N" : "V";
    if (key == " ") key = "Space";
    if (key == "=") key = "+";  // The same key, without Shift, on many keyboards.
    const auto command = std::ranges::find(commands(), key, &Command::key);
    if (command != commands().end() && command->can_run(workspace)) command->run(workspace);
}

bool shows_grid(const Workspace& workspace) {
    if (workspace.settings.view == View::Compare)
        return workspace.scene().other && !workspace.layout().is_vector();
    if (workspace.settings.view != View::Filters) return workspace.settings.view == View::Maps;
    const auto filters = FilterPictures::of(workspace.scene().model(), workspace.layer());
    return filters && filters->has_sheet();
}

bool range_matters(const Workspace& workspace) {
    return !workspace.layout().is_vector();
}

bool shows_timings(const Workspace& workspace) {
    const ViewSettings& settings = workspace.settings;
    return settings.view < View::Arithmetic && !workspace.lesson.is_on() && !settings.is_presenting;
}

bool can_overlay(const Workspace& workspace) {
    return workspace.scene().picture &&
           placement_on_input(workspace.scene().graph(), workspace.layer());
}

}  // namespace convscope::app
