#pragma once

#include "engine/explain/method.hpp"
#include "engine/figures/page.hpp"

namespace convscope {

/// A figure with a column for each method and a row for each picture, worked out in short slices.
class MethodGrid {
public:
    static constexpr int kMostPictures = 24;

    /// `aim` gives the class, the CAMs' layer, the options and the ablations. Throws an InputError
    /// if a method does not apply, or a file cannot be read.
    MethodGrid(Model model, DeviceKind device, std::vector<const ExplainMethod*> methods,
               std::span<const Path> files, ExplainRequest aim);

    /// Whether the method can be a column.
    static bool takes(const ExplainMethod& method, const Model& model);

    /// Returns whether there is more to do.
    bool advance();
    double progress() const;
    /// For each cell that has no map, the cause.
    const std::vector<std::string>& warnings() const { return warnings_; }
    Page as_page(const FigureStyle& style) const;

private:
    struct Cell {
        Image image;  ///< With no samples if the method refused.
        std::string caption;
    };
    struct Row {
        Path file;
        Tensor input;
        Cell first;  ///< The input, and the class.
        std::vector<Cell> maps;
    };

    ExplainRequest request_for(const ExplainMethod& method) const;
    Cell cell_of(Row& row, const ExplainResult& result);

    ExplainContext context_;
    std::vector<const ExplainMethod*> methods_;
    ExplainRequest aim_;
    std::vector<Row> rows_;
    std::size_t done_ = 0;
    std::unique_ptr<ExplainJob> job_;  // After the context that it uses.
    std::vector<std::string> cam_layers_;
    std::vector<std::string> warnings_;
};

}  // namespace convscope
