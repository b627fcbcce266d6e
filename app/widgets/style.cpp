#include "app/widgets/style.hpp"

namespace convscope::app {
namespace {

constexpr Colour hex(std::uint32_t rgb) {
    return IM_COL32(rgb >> 16, rgb >> 8 & 0xFF, rgb & 0xFF, 0xFF);
}

constexpr Colours kDark{
    .ground = hex(0x0C0E13),
    .panel = hex(0x171A22),
    .control = hex(0x252A36),
    .hover = hex(0x323949),
    .line = hex(0x2E3442),
    .text = hex(0xE9ECF2),
    .muted = hex(0x9EA7B8),
    .faint = hex(0x626B7D),
    .accent = hex(0x62D0F0),
    .on_accent = hex(0x08161C),
    .error = hex(0xFF8A7A),
    .conv = hex(0x6EA2F8),
    .dense = hex(0xF0AE5C),
    .pool = hex(0x56C8A8),
    .norm = hex(0xBC96F5),
};

constexpr Colours kLight{
    .ground = hex(0xE4E7ED),
    .panel = hex(0xFFFFFF),
    .control = hex(0xEDEFF4),
    .hover = hex(0xDDE2EB),
    .line = hex(0xD3D8E2),
    .text = hex(0x1A202C),
    .muted = hex(0x566074),
    .faint = hex(0x98A1B2),
    .accent = hex(0x0B72C8),
    .on_accent = hex(0xFFFFFF),
    .error = hex(0xC2331F),
    .conv = hex(0x3A6FD8),
    .dense = hex(0xB8690C),
    .pool = hex(0x12876A),
    .norm = hex(0x8455D0),
};

}  // namespace

const Colours& Colours::of(Theme theme) {
    return theme == Theme::Dark ? kDark : kLight;
}

Colour Colours::of_layer(const Graph& graph, TensorId tensor) const {
    const Node* node = graph.producer(tensor);
    if (!node) return muted;
    if (is_one_of<op::Conv, op::TransposedConv>(node->op)) return conv;
    if (is_one_of<op::Dense, op::Product>(node->op)) return dense;
    if (is_one_of<op::MaxPool, op::Reduce, op::Resample>(node->op)) return pool;
    if (is_one_of<op::Lcn, op::Lrn, op::Scale, op::Normalise>(node->op)) return norm;
    return muted;
}

Colour with_opacity(Colour colour, float opacity) {
    return (colour & ~IM_COL32_A_MASK) | static_cast<Colour>(opacity * 255) << IM_COL32_A_SHIFT;
}

void apply_style(const Colours& colours, float scale) {
    ImGuiStyle& style = ImGui::GetStyle();
    style = ImGuiStyle();
    style.WindowPadding = {10, 8};
    style.FramePadding = {10, 6};
    style.ItemSpacing = {14, 8};
    style.WindowRounding = style.PopupRounding = 8;
    style.FrameRounding = style.ScrollbarRounding = kRounding;
    style.WindowBorderSize = 0;
    style.ScrollbarSize = 10;
    style.CellPadding = {0, 0};
    style.ScaleAllSizes(scale);
    // Scaling rounds down, and ImGui aborts on a zero here.
    style.WindowMinSize = {1, 1};
    style.GrabMinSize = 1;

    const auto set = [&](Colour colour, std::initializer_list<ImGuiCol> slots) {
        for (const ImGuiCol slot : slots)
            style.Colors[slot] = ImGui::ColorConvertU32ToFloat4(colour);
    };
    set(colours.text, {ImGuiCol_Text});
    set(colours.faint,
        {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabHovered, ImGuiCol_ScrollbarGrabActive});
    set(colours.panel, {ImGuiCol_WindowBg, ImGuiCol_PopupBg});
    set(colours.control, {ImGuiCol_FrameBg, ImGuiCol_Header});
    set(colours.hover, {ImGuiCol_HeaderHovered, ImGuiCol_HeaderActive, ImGuiCol_ScrollbarGrab,
                        ImGuiCol_Border, ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive});
    set(colours.on_accent, {ImGuiCol_CheckMark});
    set(colours.line, {ImGuiCol_Separator});
    set(colours.ground, {ImGuiCol_MenuBarBg});
    // A slider has a bar in place of its grab.
    set(0,
        {ImGuiCol_ScrollbarBg, ImGuiCol_ChildBg, ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive});
    set(with_opacity(colours.accent, 0.35F), {ImGuiCol_TextSelectedBg});
    set(with_opacity(hex(0x05070A), 0.6F), {ImGuiCol_ModalWindowDimBg});
}

}  // namespace convscope::app
