#include "app/shell/menus.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "app/shell/workspace.hpp"
#include "app/views/registry.hpp"
#include "engine/model/input.hpp"
#include "engine/profile/kernel_rows.hpp"

namespace convscope::app {
namespace {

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
    TimeSpan& span = workspace.selection.timeline;
    span.zoom(factor, 0.5);
    if (const std::optional<int> step = step_making(plan, workspace.selection.layer())) {
        const KernelRow& row = rows[*step];
        const double middle = row.share * (row.start / row.microseconds + 0.5);
        span.pan((middle - span.first) / span.length - 0.5);
    }
}

void add_view_commands(Workspace& w, MenuBuilder& menu) {
    Heading last = Heading::Layer;
    for (const ViewType& type : view_types()) {
        if (std::exchange(last, type.heading) != type.heading) menu.separator();
        const auto show = [&w, &type] {
            const bool leaves_mode = w.shown().type->kind == ViewType::Kind::Mode &&
                                     (&type == view_types().data() || &type == w.shown().type);
            leaves_mode ? w.inspect() : w.open_view(type);
        };
        menu.add(fmt::format("view.{}", type.id), type.menu_label, type.key, show,
                 {.is_checked = [&w, &type] { return w.settings.view == type.id; },
                  .is_enabled = [&w, &type] { return type.is_offered_for(w.scene().model()); },
                  .hides_if_disabled = true});
    }
    for (std::size_t i = 0; i < kHeadings.size(); ++i) {
        w.commands.add({.id = fmt::format("heading.{}", kHeadings[i].id),
                        .run = [&w, i] { w.open_heading(static_cast<Heading>(i)); }});
    }
}

/// Ticked while the setting is `on`.
template <class Value>
void add_toggle(MenuBuilder& menu, const char* id, std::string_view label, std::string_view key,
                Value& setting, Value on, Value off, MenuBuilder::Options options = {}) {
    options.is_checked = [&setting, on] { return setting == on; };
    menu.add(
        id, label, key, [&setting, on, off] { setting = setting == on ? off : on; },
        std::move(options));
}

void add_view_menu(Workspace& w) {
    MenuBuilder menu(w.commands, "View");
    add_view_commands(w, menu);
    menu.separator();
    const MenuBuilder::Options with_modules{
        .is_enabled = [&w] { return !w.folds.modules().empty(); }};
    menu.add(
        "strip.fold", "Fold the strip's blocks", "<", [&w] { w.folds.fold_all(true); },
        with_modules);
    menu.add(
        "strip.unfold", "Unfold the strip's blocks", ">", [&w] { w.folds.fold_all(false); },
        with_modules);
    add_toggle(menu, "kernels.table", "Kernel table", "K", w.settings.show_kernel_table, true,
               false);
    add_toggle(menu, "kernels.tint", "Time bars under the layers", "H", w.settings.tints_by_time,
               true, false);
}

void add_order_and_colours(Workspace& w, MenuBuilder& menu) {
    ViewSettings& settings = w.settings;
    const auto sorts = [&](const char* id, std::string_view label, std::string_view key,
                           Order order, std::function<bool()> is_enabled = nullptr) {
        menu.add(id, label, key, [&settings, order] { settings.order = order; },
                 {[&settings, order] { return settings.order == order; }, std::move(is_enabled)});
    };
    sorts("sort.index", "Sort by index", "I", Order::Index);
    sorts("sort.peak", "Sort by peak activation", "S", Order::Peak);
    sorts("sort.mean", "Sort by mean activation", "A", Order::Mean);
    sorts("sort.class", "Sort by contribution to the class", "Ctrl+B", Order::Class,
          [&w] { return !w.scene().top.empty(); });
    sorts("sort.change", "Sort by change from the other pass", "Ctrl+G", Order::Change,
          [&w] { return w.scene().other.has_value(); });
    menu.separator();
    add_toggle(menu, "range.toggle", "One colour range for the layer", "R", settings.range,
               RangeScope::Layer, RangeScope::Channel,
               {.is_enabled = [&w] { return !w.selection.layout().is_vector(); }});
    menu.add(
        "palette.next", "Next colour map", "C", [&w] { use_next_palette(w); },
        {.is_enabled = [&w] { return !w.scene().graph().tensors[w.selection.layer()].is_signed; }});
    add_toggle(menu, "overlay.toggle", "Overlay on the input", "O", settings.overlay_on_input, true,
               false, {.is_enabled = [&w] { return w.selection.can_overlay(); }});
    add_toggle(menu, "theme.toggle", "Light theme", "T", settings.theme, Theme::Light, Theme::Dark,
               {.works_at_prompt = true});
}

void add_go_menu(Workspace& w) {
    MenuBuilder menu(w.commands, "Go");
    Selection& selection = w.selection;
    menu.add("search", "Search layers, classes and commands…", "/",
             [&w] { w.dialogs.open = Dialog::Search; });
    menu.separator();
    menu.add("layer.next", "Next layer", "Right", [&selection] { selection.step_layer(1); });
    menu.add("layer.previous", "Previous layer", "Left",
             [&selection] { selection.step_layer(-1); });
    menu.add("layer.find", "Find a layer…", "Ctrl+L", [&w] { w.dialogs.open = Dialog::FindLayer; });
    menu.separator();
    menu.add("channel.next", "Next channel", "Down", [&selection] { selection.step_channel(1); });
    menu.add("channel.previous", "Previous channel", "Up",
             [&selection] { selection.step_channel(-1); });
    menu.separator();
    menu.add("value.left", "Value to the left", "Ctrl+Left",
             [&selection] { selection.move_unit(0, -1); });
    menu.add("value.right", "Value to the right", "Ctrl+Right",
             [&selection] { selection.move_unit(0, 1); });
    menu.add("value.above", "Value above", "Ctrl+Up", [&selection] { selection.move_unit(-1, 0); });
    menu.add("value.below", "Value below", "Ctrl+Down",
             [&selection] { selection.move_unit(1, 0); });
    menu.separator();
    const MenuBuilder::Options in_a_folder{
        .is_enabled = [&w] { return w.document.playlist().size() > 1; }, .works_at_prompt = true};
    menu.add(
        "input.next", "Next image", "PageDown", [&w] { w.document.step_input(1); }, in_a_folder);
    menu.add(
        "input.previous", "Previous image", "PageUp", [&w] { w.document.step_input(-1); },
        in_a_folder);
    menu.add("input.samples", "Back to the samples", "",
             [&w] {
                 const Path sample = first_sample_for(w.scene().model());
                 w.document.open({&sample, 1});
             },
             {.is_enabled = [&w] {
                 return w.document.has_own_folder() && w.scene().model().takes_images();
             }});
    menu.separator();
    menu.add("model.next", "Next model", "M", [&w] { use_next_model(w); },
             {.works_at_prompt = true});
    menu.add("output.next", "Next output", "Ctrl+N", [&w] { use_next_output(w); },
             {.is_enabled = [&w] { return w.scene().graph().outputs.size() > 1; }});
    menu.add("device.toggle", "Switch between CUDA and CPU", "D", [&w] { use_other_device(w); });
    menu.add("precision.toggle", "Switch between fp32 and fp16", "F",
             [&w] { use_other_precision(w); },
             {.is_enabled = [&w] { return w.scene().device() == DeviceKind::Cuda; }});
    menu.add("model.run_again", "Run again", "F5",
             [&w] {
                 w.document.run_again();
                 w.commands.run("explain.restart");
             },
             {.works_at_prompt = true});
}

void add_display_menu(Workspace& w) {
    constexpr float kZoomStep = 1.6F;
    constexpr float kPanStep = 0.25F;
    MenuBuilder menu(w.commands, "Display");
    add_order_and_colours(w, menu);
    menu.separator();
    const MenuBuilder::Options on_a_grid{.is_enabled = [&w] { return w.shown().view->has_grid(); }};
    const MenuBuilder::Options when_zoomed{
        .is_enabled = [&w] { return w.shown().view->has_grid() && w.selection.camera.zoom > 1; }};
    // Keys can arrive faster than frames, so the moves add up.
    const auto moving = [&w](CameraMove move) {
        return [&owed = w.selection.camera_move, move] {
            owed.zoom *= move.zoom;
            owed.pan = owed.pan + move.pan;
            owed.focus_on_channel |= move.focus_on_channel;
        };
    };
    menu.add("zoom.in", "Zoom in", "+", moving({.zoom = kZoomStep}), on_a_grid);
    menu.add("zoom.out", "Zoom out", "-", moving({.zoom = 1 / kZoomStep}), when_zoomed);
    menu.add("zoom.channel", "Zoom to the channel", "Z", moving({.focus_on_channel = true}),
             on_a_grid);
    menu.add("zoom.fit", "Show all channels", "0", [&w] { w.selection.camera = {}; }, when_zoomed);
    menu.separator();
    menu.add("pan.left", "Pan left", "Shift+Left", moving({.pan = {kPanStep, 0}}), when_zoomed);
    menu.add("pan.right", "Pan right", "Shift+Right", moving({.pan = {-kPanStep, 0}}), when_zoomed);
    menu.add("pan.up", "Pan up", "Shift+Up", moving({.pan = {0, kPanStep}}), when_zoomed);
    menu.add("pan.down", "Pan down", "Shift+Down", moving({.pan = {0, -kPanStep}}), when_zoomed);
    menu.separator();
    menu.add("timeline.in", "Zoom the timeline in", ".", [&w] { zoom_timeline(w, 2); });
    menu.add("timeline.out", "Zoom the timeline out", ",", [&w] { zoom_timeline(w, 0.5); },
             {.is_enabled = [&w] { return w.selection.timeline.length < 1; }});
}

void toggle_pin(Workspace& workspace) {
    Edits edits = workspace.document.edits();
    edits.pinned = edits.pinned ? std::nullopt : std::optional(workspace.scene().input);
    workspace.document.edit(edits);
    if (edits.pinned) workspace.commands.run("view.compare");
}

/// After the Explain view's own commands.
void add_explain_commands(Workspace& w) {
    MenuBuilder menu(w.commands, "Explain");
    Document& document = w.document;
    menu.add(
        "explain.live_deconv", "Live deconv", "L",
        [&w] { w.settings.live_deconv = !w.settings.live_deconv; },
        {[&w] { return w.settings.live_deconv; }, [&w] { return w.scene().picture != nullptr; }});
    menu.separator();
    menu.add("input.pin", "Pin this input to compare", "P", [&w] { toggle_pin(w); },
             {[&document] { return document.edits().pinned.has_value(); },
              [&w] { return w.document.edits().pinned || !w.scene().live; }});
}

}  // namespace

void add_menus(Workspace& workspace) {
    for (const auto add : {add_file_menu, add_edit_menu, add_view_menu, add_go_menu,
                           add_display_menu, add_explain_commands, add_learn_menu})
        add(workspace);
    MenuBuilder help(workspace.commands, "Help");
    Dialog& dialog = workspace.dialogs.open;
    help.add("help.keys", "Keys and mouse", "F1", [&dialog] { dialog = Dialog::Keys; },
             {.works_at_prompt = true});
    help.add("help.model", "About this model", "F2", [&dialog] { dialog = Dialog::ModelCard; },
             {.works_at_prompt = true});
}

}  // namespace convscope::app
