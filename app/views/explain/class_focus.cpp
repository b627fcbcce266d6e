#include "app/views/explain/class_focus.hpp"

namespace convscope::app {

bool ClassFocus::is_overruled() {
    if (!held_ || held_->layer == selection_.layer()) return false;
    held_.reset();
    return true;
}

std::optional<int> ClassFocus::chosen_unit() const {
    if (!held_ || !held_->unit || held_->unit == selection_.channel()) return std::nullopt;
    return selection_.channel();
}

void ClassFocus::hold(TensorId layer, std::optional<int> unit) {
    const Selection::Place before = held_ ? held_->before : selection_.place();
    if (selection_.layer() != layer) selection_.select_layer(layer);
    if (unit) selection_.select_channel(*unit);
    held_ = {before, layer, unit ? std::optional(selection_.channel()) : std::nullopt};
}

void ClassFocus::release() {
    if (held_) selection_.return_to(held_->before);
    held_.reset();
}

}  // namespace convscope::app
