// Pictures of a layer's weights.
#pragma once

#include <optional>

#include "engine/graph/filters.hpp"
#include "engine/model/model.hpp"
#include "engine/render/colour_maps.hpp"

namespace convscope {

/// The weights behind each channel of a tensor: a filter, or a dense unit's weights. They are drawn
/// as a mosaic with a tile for each input channel; a filter that looks at an RGB input is drawn in
/// colour instead.
class FilterPictures : public Filters {
public:
    /// None if the tensor's stages start with no weights. The graph must outlive the result.
    static std::optional<FilterPictures> of(const Model& model, TensorId tensor);

    const MapLayout& slices() const { return shape(); }
    bool is_bgr() const { return is_bgr_; }

    int width() const { return columns_ * (shape().width + gap()) - gap(); }
    int height() const { return rows_ * (shape().height + gap()) - gap(); }

    /// The colours of one channel's weights, unless they are drawn in colour.
    ColourScale scale(int channel, Theme theme) const;
    /// Draws one channel's weights, on a colour range of their own.
    Image picture(int channel, Theme theme) const;

    /// Every channel's picture, `sheet_columns` to a row.
    Image sheet(Theme theme) const;
    int sheet_columns() const;
    /// Whether the sheet is small enough to make.
    bool has_sheet() const;

private:
    explicit FilterPictures(const Filters& filters) : Filters(filters) {}

    int gap() const { return shape().is_vector() ? 0 : 1; }

    bool is_bgr_ = false;
    int columns_ = 1;
    int rows_ = 1;
};

}  // namespace convscope
