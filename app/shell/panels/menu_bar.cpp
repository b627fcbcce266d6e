#include "app/shell/panels/menu_bar.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

struct Option {
    std::string label;
    bool is_chosen = false;
    std::function<void()> choose;
};

/// A file's name and its folder are users' text, so they are drawn over an item with no label.
bool draw_recent(Ui& ui, const std::string& id, const Path& path) {
    const bool is_clicked = ImGui::Selectable(("##" + id).c_str(), false, 0, {ui.px(420), 0});
    ui.mark_last_item(id);
    const Point corner = from_imgui(ImGui::GetItemRectMin());
    Rect row{corner.x + ui.px(7), corner.y, ui.px(420), ImGui::GetItemRectSize().y};
    row.cut_left(ui.text(row, path.filename().native(), Font::Body, ui.colours.text),
                 ui.px(kPadding));
    if (row.width > ui.px(40))
        ui.text(row, path.parent_path().filename().native(), Font::Small, ui.colours.muted,
                Align::Right);
    if (ImGui::IsItemHovered()) ui.tooltip({}, path.native());
    return is_clicked;
}

void draw_recents(Frame& frame, const RecentMenu& recent) {
    const std::array lists{&recent.list.files(), &recent.list.models()};
    if (!ImGui::BeginMenu("Open recent", !lists[0]->empty() || !lists[1]->empty()))
        return frame.ui.mark_last_item("menu.recent");
    std::optional<Path> chosen;
    int count = 0;
    for (const std::vector<Path>* list : lists) {
        for (const Path& path : *list) {
            if (draw_recent(frame.ui, fmt::format("recent.{}", count++), path)) chosen = path;
        }
        if (!list->empty()) ImGui::Separator();
    }
    if (ImGui::MenuItem("Clear the list")) frame.commands.run("recents.clear");
    frame.ui.mark_last_item("command.recents.clear");
    ImGui::EndMenu();
    if (chosen) recent.open(*chosen);
}

void draw_menu(Frame& frame, const std::string& menu, const RecentMenu& recent) {
    const bool is_open = ImGui::BeginMenu(menu.c_str());
    if (!is_open) {
        frame.ui.mark_last_item("menu." + ascii_lowercase(menu));
        return;
    }
    if (frame.ui.pressed("Escape")) ImGui::CloseCurrentPopup();
    for (const Command& command : frame.commands.all()) {
        if (command.menu != menu) continue;
        if (command.starts_group) ImGui::Separator();
        if (command.hides_if_disabled && !command.is_enabled()) continue;
        const std::string label(command.label);

        if (ImGui::MenuItem(label.c_str(), command.key.c_str(),
                            frame.commands.is_checked(command.id),
                            frame.commands.can_run(command.id))) {
            frame.commands.run(command.id);
        }
        frame.ui.mark_last_item("command." + command.id);
        if (command.id == "model.open") draw_recents(frame, recent);
    }
    ImGui::EndMenu();
}

void draw_options(Ui& ui, const std::string& id, const Rect& button,
                  const std::vector<Option>& options) {
    float width = button.width;
    for (const Option& option : options) {
        width = std::clamp(ui.text_width(option.label, Font::Body) + ui.px(20), width,
                           std::max(width, ui.px(420)));
    }
    ImGui::SetNextWindowPos({button.right(), button.bottom() + ui.px(4)}, ImGuiCond_Always, {1, 0});
    if (!ImGui::BeginPopup(id.c_str())) return;
    const Point origin = from_imgui(ImGui::GetCursorScreenPos());
    Rect rest{origin.x, origin.y, width, 0};
    for (std::size_t i = 0; i < options.size(); ++i) {
        Rect line = rest.cut_top(ui.px(28));
        const bool clicked =
            ui.row(id + "." + std::to_string(i), line, options[i].is_chosen).clicked;
        line.cut_left(ui.px(10));
        ui.text(line, options[i].label, Font::Body,
                options[i].choose ? ui.colours.text : ui.colours.faint);
        if (clicked && options[i].choose) {
            options[i].choose();
            ImGui::CloseCurrentPopup();
        }
    }
    if (ui.pressed("Escape")) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
}

struct Selector {
    std::string id;
    std::string_view title;
    std::string value;
    std::vector<Option> options;

    float width(const Ui& ui) const {
        const float named = title.empty() ? 0 : ui.text_width(title, Font::Small) + ui.px(8);
        return named + std::min(ui.text_width(value, Font::Strong), ui.px(220)) + ui.px(36);
    }
};

void draw_selector(Ui& ui, const Rect& button, const Selector& selector) {
    const auto& [id, title, value, options] = selector;
    const Touch touch = ui.area(id, button);
    ui.fill(button, touch.hovered ? ui.colours.hover : ui.colours.panel, kRounding);
    Rect inside = button;
    inside.cut_left(ui.px(10));
    if (!title.empty())
        inside.cut_left(ui.text(inside, title, Font::Small, ui.colours.muted), ui.px(8));
    ui.text(inside.cut_left(inside.width - ui.px(26)), value, Font::Strong, ui.colours.text);
    const Point tip = inside.centre() + Point{0, ui.px(2)};
    for (const float side : {-1.0F, 1.0F})
        ui.line(tip, tip + Point{side * ui.px(4), -ui.px(4)}, ui.colours.muted);
    if (touch.clicked) ImGui::OpenPopup(id.c_str());
    draw_options(ui, id, button, options);
}

std::vector<Option> model_options(Frame& frame) {
    std::vector<Option> options;
    for (const std::string& name : frame.document.models()) {
        options.push_back({Path(name).filename(), name == frame.scene.model().name,
                           [&frame, name] { frame.document.use_model(name); }});
    }
    options.push_back(
        {"Open an ONNX file…", false, [&frame] { frame.commands.run("model.open"); }});
    options.push_back(
        {"Download a model…", false, [&frame] { frame.commands.run("model.download"); }});
    return options;
}

std::vector<Option> device_options(Frame& frame) {
    const bool is_on_gpu = frame.scene.device() == DeviceKind::Cuda;
    const auto use = [&frame](DeviceChoice device) {
        return [&frame, device] { frame.document.use_device(device); };
    };
    Option cuda{"CUDA", is_on_gpu, use(DeviceChoice::Cuda)};
    if (const CudaStatus* status = cuda_status_if_known()) {
        cuda.label += status->is_usable() ? ", " + status->gpu_name : ": " + status->obstacle;
        if (!status->is_usable()) cuda.choose = nullptr;
    }
    return {cuda, {device_title(DeviceKind::Cpu), !is_on_gpu, use(DeviceChoice::Cpu)}};
}

std::vector<Option> precision_options(Frame& frame) {
    const auto option = [&frame](const char* label, Precision precision) {
        return Option{label, frame.scene.snapshot->plan().precision == precision,
                      [&frame, precision] { frame.document.use_precision(precision); }};
    };
    return {option("fp32", Precision::Full),
            option("fp16: faster, to about three digits", Precision::Half)};
}

/// From right to left.
std::vector<Selector> selectors_of(Frame& frame) {
    const Scene& scene = frame.scene;
    const bool is_on_gpu = scene.device() == DeviceKind::Cuda;
    std::vector<Selector> all;
    if (is_on_gpu) {
        all.push_back({"precision", "Precision", precision_key(scene.snapshot->plan().precision),
                       precision_options(frame)});
    }
    all.push_back({"device", "Device", is_on_gpu ? "CUDA" : "CPU", device_options(frame)});
    // Checkpoints share a title.
    const Model& model = scene.model();
    const std::string stem = model.file.stem();
    const bool names_file = model.name == model.file && !model.card.title.starts_with(stem);
    all.push_back({"model", frame.commands.is_checked("model.follow") ? "Following" : "Model",
                   (names_file ? stem + " · " : "") + model.card.title, model_options(frame)});
    return all;
}

/// Where room is short the selectors lose their titles, and then the model's name is cut.
void draw_choices(Frame& frame, Rect bar) {
    Ui& ui = frame.ui;
    std::vector<Segment> headings;
    headings.reserve(kHeadings.size());
    for (const HeadingWords& each : kHeadings) headings.push_back({each.id, each.title, each.tip});
    const float width = ui.segments_width(headings);
    const float gap = ui.px(kGap);
    std::vector<Selector> selectors = selectors_of(frame);
    float wanted = width;
    for (const Selector& selector : selectors) wanted += selector.width(ui) + gap;
    const bool is_short = wanted > bar.width;
    for (Selector& selector : selectors) {
        if (is_short) selector.title = {};
        const float room = std::max(bar.width - width - gap, ui.px(64));
        draw_selector(ui, bar.cut_right(std::min(selector.width(ui), room), gap), selector);
    }
    if (frame.scene.prompt) return;
    const float shown = std::min(width, bar.width);
    const Rect place{std::round(bar.centre().x - shown / 2), bar.top, shown, bar.height};
    if (const std::optional<int> clicked =
            ui.clicked_segment("heading", place, headings, static_cast<int>(frame.view.heading)))
        frame.commands.run(fmt::format("heading.{}", headings[*clicked].id));
}

}  // namespace

float draw_menu_bar(Frame& frame, const RecentMenu& recent) {
    Ui& ui = frame.ui;
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, ImVec2{ui.px(10), ui.px(11)});
    ImGui::PushStyleColor(ImGuiCol_WindowBg, ui.colours.ground);
    const bool is_visible = ImGui::BeginMainMenuBar();
    ImGui::PopStyleColor();
    ImGui::PopStyleVar();
    if (!is_visible) return 0;
    const float height = ImGui::GetWindowHeight();

    ImGui::SetCursorPosX(ui.px(kGap + kPadding));
    for (const std::string_view menu : kMenus) draw_menu(frame, std::string(menu), recent);

    Rect bar{0, ui.px(6), ImGui::GetWindowWidth() - ui.px(kGap), height - ui.px(12)};
    bar.cut_left(ImGui::GetCursorScreenPos().x);
    draw_choices(frame, bar);
    ImGui::EndMainMenuBar();
    return height;
}

}  // namespace convscope::app
