#include "app/shell/view_figure.hpp"

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/page_recorder.hpp"
#include "app/widgets/ui_memory.hpp"
#include "engine/base/errors.hpp"
#include "engine/model/predictions.hpp"

namespace convscope::app {
namespace {

/// While it lives, ImGui draws into a context with no window and no input. The user's theme and
/// place come back afterwards.
class FigureContext {
public:
    FigureContext(Workspace& workspace, PageRecorder& recorder, Point pixels)
        : workspace_(workspace),
          theme_(std::exchange(workspace.settings.theme, Theme::Light)),
          camera_(workspace.selection.camera),
          window_(ImGui::GetCurrentContext()) {
        const ImGuiBackendFlags flags = ImGui::GetIO().BackendFlags;
        ImGui::SetCurrentContext(ImGui::CreateContext(ImGui::GetIO().Fonts));
        ImGuiIO& io = ImGui::GetIO();
        io.IniFilename = nullptr;
        io.BackendFlags = flags;
        io.DisplaySize = to_imgui(pixels);
        io.UserData = &recorder;
    }
    FigureContext(const FigureContext&) = delete;
    FigureContext& operator=(const FigureContext&) = delete;
    ~FigureContext() {
        ImGui::DestroyContext(ImGui::GetCurrentContext());
        ImGui::SetCurrentContext(window_);
        workspace_.settings.theme = theme_;
        workspace_.selection.camera = camera_;
    }

private:
    Workspace& workspace_;
    Theme theme_;
    Camera camera_;
    ImGuiContext* window_;
};

void add_view_heading(Page& page, const Workspace& workspace, const FigureStyle& style) {
    const Scene& scene = workspace.scene();
    const ViewType& type = *workspace.shown().type;
    const FigureWords words = workspace.shown().view->figure_words();
    if (!words.failure.empty()) throw InputError(words.failure);
    std::vector<std::string> facts;
    if (type.shows_network || type.heading == Heading::Evaluation)
        facts.push_back(scene.model().card.title);
    if (type.kind == ViewType::Kind::Tab) {
        const TensorId layer = workspace.selection.layer();
        facts.push_back(
            fmt::format("{} ({})", scene.label(layer), format_layout(scene.layout(layer))));
    }
    if (type.heading < Heading::Evaluation) {
        facts.push_back(scene.input_name());
        if (!scene.top.empty())
            facts.push_back(
                fmt::format("predicts {}, {}", scene.model().label(scene.top[0].index),
                            format_confidence(scene.top[0], scene.model().card.output)));
    }
    if (!words.facts.empty()) facts.push_back(words.facts);
    page.add_heading(
        style.title.value_or(words.title.empty() ? std::string(type.menu_label) : words.title),
        facts);
}

}  // namespace

Page draw_view_figure(Workspace& workspace, const FigureTools& tools, const FigureStyle& style,
                      bool is_kept) {
    // Tables and scrolling areas find their sizes in the first passes.
    const int passes = is_kept ? 3 : 1;
    Page page{style.size.value_or(FigureStyle::kUsual), style.is_clear};
    if (is_kept) add_view_heading(page, workspace, style);
    PageRecorder recorder(tools.scale);
    const Point pixels = Point{1.0F * page.size.width, 1.0F * page.size.height} * tools.scale;
    const FigureContext context(workspace, recorder, pixels);
    const Colours& colours = Colours::of(Theme::Light);
    apply_style(colours, tools.scale);
    Landmarks landmarks;
    UiMemory memory;
    for (int pass = 1; pass <= passes; ++pass) {
        if (is_kept && pass == passes) recorder.record_onto(page);
        ImGui::NewFrame();
        Ui ui({tools.fonts, colours, tools.scale}, landmarks, {}, memory);
        Frame frame{workspace.context(), workspace.scene(), *workspace.shown().type, ui,
                    tools.maps,          tools.textures};
        const Rect body = page.body();
        ui.panel("figure", {0, 0, pixels.x, pixels.y}, [&](const Rect&) {
            workspace.shown().view->draw(
                frame, {ui.px(body.left), ui.px(body.top), ui.px(body.width), ui.px(body.height)});
        });
        ImGui::EndFrame();
        if (ui.fault()) std::rethrow_exception(ui.fault());
    }
    return page;
}

}  // namespace convscope::app
