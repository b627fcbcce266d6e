// Numbers and names as the window words them.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "app/core/document/scene.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {

/// "1 step" or "1,200 steps".
std::string counted(std::int64_t count, std::string_view thing);

/// "96×110×110" or "4096"; if `is_short`, "96×110²".
std::string format_layout(const MapLayout& layout, bool is_short = false);

/// "Channel 37", "Unit 12", or the class's name if the unit stands for one.
std::string channel_title(const Scene& scene, TensorId tensor, int channel);

/// "Channel 37, row 4, column 9", or as channel_title for a vector; if `is_short`, "37 at 4, 9".
std::string unit_title(const Scene& scene, const Unit& unit, bool is_short = false);

/// Whether the tensor's units are the model's classes.
bool holds_classes(const Scene& scene, TensorId tensor);

/// An exporter's long name for a tensor, without its path.
std::string short_name(std::string_view name);

/// The kind of layer, in about ten letters.
std::string short_title(const Scene& scene, TensorId tensor);

/// The module path; or else the short name, or the kind of layer if the exporter's name says
/// nothing.
std::string telling_name(const Scene& scene, TensorId tensor);

}  // namespace convscope::app
