// What each channel of a layer has learnt: a quick synthesis, and its top patches.
#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/portrait_drawing.hpp"
#include "app/widgets/network/tile_grid.hpp"
#include "engine/graph/structure.hpp"

namespace convscope::app {
namespace {

enum class GalleryContent : std::uint8_t { Both, Patches, Previews };

constexpr std::array<std::string_view, 3> kContentNames{"both", "patches", "previews"};
constexpr std::array<Segment, 3> kContents{
    {{"both", "Both", "Each channel's synthesised preview, with its top patches to the right"},
     {"patches", "Patches",
      "The four patches of your folder, or of the samples, that excite each channel most"},
     {"previews", "Previews", "A quick synthesis of what excites each channel"}}};
constexpr float kSmallestTile = 10;

class GalleryView final : public View {
public:
    explicit GalleryView(const ViewContext& context) : portraits_(context.document) {}

    bool has_grid() const override { return true; }

    void draw(Frame& frame, Rect area) override {
        Ui& ui = frame.ui;
        const TensorId layer = frame.selection.layer();
        wishes_ = {{}, content_ != GalleryContent::Previews, content_ != GalleryContent::Patches};
        if (!follows_filters(frame.scene.graph(), layer) || frame.selection.layout().channels == 0)
            return draw_message(ui, area, "Nothing is learnt here. Choose a later layer.");
        Rect line = area.cut_top(ui.px(18), ui.px(6));
        if (!portraits_.error().empty()) {
            draw_portrait_status(ui, line, portraits_);
        } else {
            if (portraits_.is_running())
                draw_portrait_status(ui, line.cut_right(ui.px(160)), portraits_);
            ui.text_or_tip("explanation", line, sentence(), Font::Small, ui.colours.muted);
        }
        if (!Ui::is_figure()) {
            Rect row = cut_control_row(ui, area);
            ui.segments("gallery", row.cut_right(ui.segments_width(kContents), ui.px(kGap)),
                        kContents, content_);
            draw_grid_controls(frame, row);
        }
        const GridContent grid{frame.selection.layout().channels,
                               content_ == GalleryContent::Both ? 64 : 32, 32};
        const std::optional<int> pointed =
            grid_.draw_tiles(frame, area, grid, false, [&](const ChannelTile& tile) {
                if (tile.rect.height < ui.px(kSmallestTile))
                    return ui.fill(tile.rect, ui.colours.control);
                draw_portrait(frame, tile.rect, portraits_.of({layer, tile.channel}), wishes_,
                              static_cast<int>(wishes_.channels.size()));
                wishes_.channels.emplace_back(layer, tile.channel);
            });
        if (wishes_.channels.empty())
            draw_message(
                ui, area,
                Ui::is_figure() ? "So many channels need a larger size." : "Zoom in to see these.");
        if (pointed) draw_tip(frame, *pointed);
    }

    void update(bool is_shown) override { is_shown ? portraits_.update(wishes_) : on_new_model(); }
    void on_new_model() override {
        wishes_.channels.clear();
        portraits_.reset();
    }
    bool is_busy() const override { return portraits_.is_running(); }
    FigureWords figure_words() const override { return {.failure = portraits_.error()}; }
    void save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool /*is_shown*/) override {
        fields.set_choice("gallery", kContentNames, content_);
    }
    void restore(const SavedFields& fields, bool /*is_shown*/) override {
        content_ = fields.choice("gallery", kContentNames, GalleryContent::Both);
    }

private:
    std::string sentence() const {
        const std::string patches =
            "top patches" + (portraits_.photo_count() > 0
                                 ? " in " + counted(portraits_.photo_count(), "picture")
                                 : "");
        if (content_ == GalleryContent::Patches) return "Each channel's " + patches + ".";
        if (content_ == GalleryContent::Previews)
            return "A picture synthesised to excite each channel.";
        return "Each channel's synthesised picture, and its " + patches + ".";
    }

    /// The portrait at a size that can be read.
    void draw_tip(Frame& frame, int channel) const {
        Ui& ui = frame.ui;
        const TensorId layer = frame.selection.layer();
        const Point size{ui.px(content_ == GalleryContent::Both ? 256 : 128), ui.px(128)};
        ImGui::BeginTooltip();
        const Point at = from_imgui(ImGui::GetCursorScreenPos());
        ui.text({at.x, at.y, size.x, ui.px(18)}, channel_title(frame.scene, layer, channel),
                Font::Strong, ui.colours.text);
        draw_portrait(frame, {at.x, at.y + ui.px(22), size.x, size.y},
                      portraits_.of({layer, channel}), wishes_, -1);
        ImGui::Dummy({size.x, size.y + ui.px(22)});
        ImGui::EndTooltip();
    }

    Portraits portraits_;
    PortraitWishes wishes_;  ///< As of the last frame.
    GalleryContent content_ = GalleryContent::Both;
    TileGrid grid_;
};

}  // namespace

template <>
ViewType describe_view<struct GalleryTag>() {
    return {.id = "gallery",
            .title = "Gallery",
            .menu_label = "What each channel likes",
            .tip = "What every channel has learnt: its top patches, and a synthesised picture",
            .shows_timings = false,
            .suits = [](const Model& model) { return model.takes_images(); },
            .fields = {{"gallery",
                        SavedField::Type::Choice,
                        {kContentNames.begin(), kContentNames.end()}}},
            .make = make_view<GalleryView>};
}

}  // namespace convscope::app
