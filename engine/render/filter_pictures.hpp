// Pictures of a layer's weights.
#pragma once

#include <optional>

#include "engine/model/model.hpp"
#include "engine/render/colour_maps.hpp"

namespace convscope {

/// The weights behind each channel of a tensor: a filter, or a dense unit's weights. They are drawn
/// as a mosaic with a tile for each input channel; a filter that looks at an RGB input is drawn in
/// colour instead.
class FilterPictures {
public:
    /// None if the tensor's stages start with no weights. The graph must outlive the result.
    static std::optional<FilterPictures> of(const Model& model, TensorId tensor);

    TensorId layer() const { return layer_; }
    bool is_dense() const { return is_dense_; }
    bool is_colour() const { return is_colour_; }
    int count() const { return static_cast<int>(parameters_->bias->values.size()); }
    const MapLayout& slices() const { return slices_; }
    float bias(int channel) const { return parameters_->bias->values[channel]; }

    int width() const { return columns_ * (slices_.width + gap()) - gap(); }
    int height() const { return rows_ * (slices_.height + gap()) - gap(); }

    /// Draws one channel's weights, on a colour range of their own.
    Image picture(int channel, Theme theme) const;

    /// Every channel's picture, `sheet_columns` to a row.
    Image sheet(Theme theme) const;
    int sheet_columns() const;
    /// Whether the sheet is small enough to make.
    bool has_sheet() const;

private:
    FilterPictures() = default;

    int gap() const { return slices_.is_vector() ? 0 : 1; }
    Floats weights_of(int channel) const;

    const Parameters* parameters_ = nullptr;
    TensorId layer_ = 0;
    bool is_dense_ = false;
    bool is_colour_ = false;
    bool is_bgr_ = false;
    int mirrored_groups_ = 0;  ///< Of a transposed convolution; otherwise 0.
    MapLayout slices_;
    int columns_ = 1;
    int rows_ = 1;
};

}  // namespace convscope
