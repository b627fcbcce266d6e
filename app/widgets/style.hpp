// The window's colours, type and spacing.
#pragma once

#include <array>
#include <cstdint>

#include <imgui.h>

#include "app/core/settings.hpp"
#include "engine/graph/graph.hpp"

namespace convscope::app {

using Colour = ImU32;

struct Colours {
    Colour ground;  ///< Between the panels.
    Colour panel;
    Colour control;
    Colour hover;
    Colour line;
    Colour text;
    Colour muted;
    Colour faint;
    Colour accent;
    Colour on_accent;
    Colour error;
    Colour conv;
    Colour dense;
    Colour pool;
    Colour norm;

    static const Colours& of(Theme theme);

    /// The colour of the kind of layer that makes `tensor`.
    Colour of_layer(const Graph& graph, TensorId tensor) const;
};

Colour with_opacity(Colour colour, float opacity);

enum class Font : std::uint8_t { Body, Small, Strong, Caption, Title, Figure, Tiny };

/// Styles ImGui's own widgets: menus, scroll bars, sliders, fields, tables and tooltips.
void apply_style(const Colours& colours, float scale);

// In points.
constexpr float kGap = 8;
constexpr float kPadding = 12;
constexpr float kControlHeight = 24;
constexpr float kRounding = 5;

}  // namespace convscope::app
