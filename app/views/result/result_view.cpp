// What a model that is no classifier makes of the input: boxes, a mask, similar pictures or a
// picture.
#include <cmath>

#include <fmt/format.h>

#include "app/core/format.hpp"
#include "app/views/result/similar_pictures.hpp"
#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/network/result_drawing.hpp"
#include "app/widgets/picture_row.hpp"
#include "engine/base/text.hpp"
#include "engine/graph/description.hpp"
#include "engine/image/transform.hpp"
#include "engine/model/task_choice.hpp"
#include "engine/render/task_pictures.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Choice, 5> kHeadChoices{
    {{"YOLOv5", "Rows of centre, size, objectness and classes"},
     {"YOLOv8 or 11", "Columns of centre, size and classes"},
     {"YOLOX", "As YOLOv5, on grids of stride 8, 16 and 32, with BGR at the top left"},
     {"DETR", "Logits and boxes for a set of queries"},
     {"Boxes", "Corners, score and class, as one table or as three outputs"}}};
constexpr std::array<Choice, 5> kTaskChoices{{{"Classes", "A score for each class"},
                                              {"Boxes", "A detector's"},
                                              {"A segmentation", "A map of scores for each class"},
                                              {"An embedding", "Features, to compare pictures by"},
                                              {"A picture", "Such as a depth map"}}};
// A painted region is made of the cells of a grid with this many along the longer side.
constexpr int kBrushCells = 48;

void draw_explain_button(Frame& frame, Rect& row, std::string_view tip, bool is_enabled = true) {
    if (frame.ui.button("result.explain", row.cut_right(frame.ui.px(72), frame.ui.px(kGap)),
                        {"Explain", tip}, is_enabled))
        frame.commands.run("explain.class");
}

std::string about_chosen_box(Frame& frame) {
    TaskSelection& task = frame.selection.task;
    const std::optional<Detection> box = task.chosen_box(frame.scene);
    if (!box)
        return fmt::format(
            "{} above the confidence.{}", counted(std::ssize(task.boxes(frame.scene)), "detection"),
            Ui::advice(" Click one to choose it, and every method explains that box."));
    const std::string name =
        fmt::format("Box {}, {}", task.box.value(), frame.scene.model().label(box->index));
    const std::optional<Unit> cell = task.chosen_cell(frame.scene);
    if (!cell || !has_maps(frame.scene.graph(), cell->tensor))
        return fmt::format("{}, comes from row {} of the output.", name, box->row);
    const MapLayout grid = frame.scene.layout(cell->tensor);
    return fmt::format(
        "{}, comes from {} of the {}×{} grid, with stride {}. That cell is marked here and in the "
        "maps.",
        name, format_position(grid, cell->position), grid.height, grid.width,
        std::lround(1.0 * frame.scene.model().input_size().width / grid.width));
}

void draw_cell_of_box(Frame& frame, const PictureFrame& place) {
    const std::optional<Unit> cell = frame.selection.task.chosen_cell(frame.scene);
    if (!cell || !has_maps(frame.scene.graph(), cell->tensor)) return;
    const MapLayout grid = frame.scene.layout(cell->tensor);
    const Point size{1.0F * place.input.width / grid.width,
                     1.0F * place.input.height / grid.height};
    const auto [y, x] = std::div(cell->position, grid.width);
    frame.ui.outline(
        place.on_screen(Box::about((x + 0.5F) * size.x, (y + 0.5F) * size.y, size.x, size.y)),
        IM_COL32(120, 225, 255, 255), 2);
}

void draw_detections(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    TaskSelection& task = frame.selection.task;
    ui.sentence("explanation", area, about_chosen_box(frame), ui.colours.muted);
    Rect row = cut_control_row(ui, area);
    draw_explain_button(frame, row, "What in the picture gave the chosen box, or else the best",
                        !task.boxes(frame.scene).empty());
    const Thresholds now = task.thresholds(frame.scene.model());
    const auto slide = [&](const std::string& id, std::string_view name, std::string_view tip,
                           float share, std::optional<float>& chosen) {
        const float percent = std::round(100 * share);
        const float moved =
            ui.slider(id, row.cut_left(ui.px(150), ui.px(kGap)),
                      {fmt::format("{} {:g}%", name, percent), tip}, percent, {1, 100, 1});
        if (moved != percent) chosen = moved / 100;
    };
    slide("result.confidence", "Confidence", "The score that a box must exceed", now.confidence,
          task.confidence);
    slide("result.overlap", "Overlap",
          "A better box of its class hides a box if their IoU is above this", now.overlap,
          task.overlap);
    // Another overlap puts other boxes at the ranks.
    if (task.thresholds(frame.scene.model()).overlap != now.overlap) task.box.reset();

    const PictureFrame place = PictureFrame::within(frame.scene, area.inset(ui.px(4)));
    draw_backdrop(frame, place);
    const Touch touch = ui.area("result.picture", place.shown);
    const std::optional<int> hovered =
        touch.hovered ? box_under_cursor(frame, place) : std::nullopt;
    draw_boxes(frame, place, true, hovered);
    draw_cell_of_box(frame, place);
    ui.offer_picture(place.shown);
    if (touch.clicked) hovered ? frame.selection.select_box(*hovered) : task.box.reset();
}

void paint_region(Frame& frame, const PictureFrame& place) {
    const float side = std::max(
        1.0F, std::round(1.0F * std::max(place.input.width, place.input.height) / kBrushCells));
    const Point cursor = place.under_cursor();
    std::vector<Box>& region = frame.selection.task.region;
    for (int i = 0; i < 9; ++i) {
        const auto [down, across] = std::div(i, 3);
        const Point corner{(std::floor(cursor.x / side) + across - 1) * side,
                           (std::floor(cursor.y / side) + down - 1) * side};
        const Box dab{corner.x, corner.y, corner.x + side, corner.y + side};
        if (corner.x >= 0 && corner.y >= 0 && std::ranges::count(region, dab) == 0)
            region.push_back(dab);
    }
}

class ResultView final : public View {
public:
    explicit ResultView(const ViewContext& context) : context_(context), similar_(context) {}

    void draw_title(Frame& frame, Rect row) override {
        frame.ui.text(row, figure_words().title, Font::Title, frame.ui.colours.text);
    }

    FigureWords figure_words() const override {
        constexpr std::array kTitles{"Classes",          "Detections", "Segmentation",
                                     "Similar pictures", "Output",     "What is the output?"};
        return {kTitles[static_cast<int>(context_.document.scene()->model().task)]};
    }

    void draw(Frame& frame, Rect area) override {
        const Task task = frame.scene.model().task;
        if (task == Task::Unknown) return draw_choices(frame, area);
        if (!frame.scene.result)
            return draw_message(frame.ui, area, frame.scene.output_fault.value_or(""));
        if (task == Task::Detect) return draw_detections(frame, area);
        if (task == Task::Segment) return draw_segments(frame, area);
        task == Task::Embed ? draw_similar(frame, area) : draw_pictures(frame, area);
    }

    void update(bool is_shown) override { similar_.update(is_shown); }
    bool is_busy() const override { return similar_.is_busy(); }

    void save(SavedFields& fields, std::vector<SavedPart>& /*parts*/, bool /*is_shown*/) override {
        const TaskSelection& task = context_.selection.task;
        if (task.box) fields.values["box"] = *task.box;
        if (task.confidence) fields.values["confidence"] = double{*task.confidence};
        if (task.overlap) fields.values["overlap"] = double{*task.overlap};
        if (task.similar_to) fields.values["similar_to"] = *task.similar_to;
        std::vector<std::string> region;
        region.reserve(task.region.size());
        for (const Box& dab : task.region)
            region.push_back(fmt::format("{},{},{}", dab.left, dab.top, dab.right - dab.left));
        if (!region.empty()) fields.values["region"] = region;
        const MapLayout input = context_.document.scene()->layout(Graph::kInput);
        if (input.depth > 1) fields.values["slice"] = input.slice_at(context_.selection.depth);
    }

    void restore(const SavedFields& fields, bool /*is_shown*/) override {
        TaskSelection& task = context_.selection.task = {};
        task.box = fields.get<int>("box");
        task.confidence = fields.get<double>("confidence");
        task.overlap = fields.get<double>("overlap");
        task.similar_to = fields.get<Path>("similar_to");
        for (const std::string& text :
             fields.get<std::vector<std::string>>("region").value_or(std::vector<std::string>{})) {
            const auto square = parse_channel_numbers(text).value_or(std::vector<float>{});
            if (square.size() == 3)
                task.region.push_back(
                    {square[0], square[1], square[0] + square[2], square[1] + square[2]});
        }
        const int depth = context_.document.scene()->layout(Graph::kInput).depth;
        context_.selection.depth =
            (std::clamp(fields.get<int>("slice").value_or(depth / 2), 0, depth - 1) + 0.5F) / depth;
    }

private:
    static void draw_choices(Frame& frame, Rect area) {
        Ui& ui = frame.ui;
        const Model& model = frame.scene.model();
        ui.sentence(
            "explanation", area,
            fmt::format(
                "{} gives {}, and does not say what that means. It has the form of each of these:",
                model.card.title, format_shape(frame.scene.graph().tensors[model.output()].shape)),
            ui.colours.muted);
        area.cut_top(ui.px(kGap));
        for (const ModelSettings& choice : task_choices(model)) {
            const Choice& words = choice.head ? kHeadChoices[static_cast<int>(*choice.head)]
                                              : kTaskChoices[static_cast<int>(choice.task.value())];
            Rect row = area.cut_top(ui.px(30), ui.px(kGap));
            const std::string flags = flags_of_task(choice);
            if (ui.button("result.choose." + flags.substr(flags.find(' ') + 1),
                          row.cut_left(ui.px(130), ui.px(kPadding)), {words.label, flags}))
                frame.document.use_settings(choice.over(frame.document.settings()));
            ui.text(row, words.tip, Font::Body, ui.colours.muted);
        }
    }

    void draw_segments(Frame& frame, Rect area) {
        Ui& ui = frame.ui;
        const Scene& scene = frame.scene;
        Selection& selection = frame.selection;
        const bool can_paint = scene.model().takes_images();
        ui.sentence("explanation", area,
                    Ui::advice(fmt::format("Click a class{}, and every method explains that.",
                                           can_paint ? ", or drag to paint a region" : "")),
                    ui.colours.muted);
        Rect row = cut_control_row(ui, area);
        draw_explain_button(frame, row,
                            "What gave the chosen class or region, or else the largest class");
        if ((selection.class_index || !selection.task.region.empty()) &&
            ui.button("result.clear", row.cut_right(ui.px(56), ui.px(kGap)),
                      {"Clear", "Choose no class and no region"})) {
            selection.class_index.reset();
            selection.task.region.clear();
        }
        constexpr std::array<Segment, 2> kShown{
            {{"mask", "Mask", "Each pixel's class"},
             {"confidence", "Confidence",
              "The winning class's probability: dark where the model is unsure"}}};
        ui.segments("result.shown", row.cut_left(ui.segments_width(kShown), ui.px(kGap)), kShown,
                    shows_confidence_);
        if (!shows_confidence_)
            opacity_ = ui.slider("result.opacity", row.cut_left(std::min(ui.px(130), row.width)),
                                 fmt::format("Opacity {}%", opacity_), opacity_, 0, 100);

        const PictureFrame place = PictureFrame::within(scene, area.inset(ui.px(4)));
        const Segmentation& mask = scene.result->mask;
        const int first = mask.layout.slice_at(selection.depth) * mask.layout.slice();
        const auto confidence = [&] {
            return coloured(std::span(mask.confidence).subspan(first, mask.layout.slice()),
                            mask.layout.width, {ColourMap::Ember, 0, 1});
        };
        shows_confidence_ ? place.draw(frame.textures["result.confidence"].get(
                                scene.result, {first, 0, 0}, Sampling::Smooth, confidence))
                          : draw_mask(frame, "result.mask", place, opacity_ / 100.0F);
        const Touch touch = ui.area("result.picture", place.shown);
        ui.offer_picture(place.shown);
        if (ImGui::IsItemActivated()) was_dragged_ = false;
        if (can_paint && ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left)) {
            was_dragged_ = true;
            return paint_region(frame, place);
        }
        if (!touch.hovered) return;
        const int pixel = first + static_cast<int>(place.under_cursor().y) * mask.layout.width +
                          static_cast<int>(place.under_cursor().x);
        ui.tooltip(scene.model().label(mask.classes[pixel]),
                   fmt::format("Confidence {:.1f}%", 100 * mask.confidence[pixel]));
        if (!touch.clicked || was_dragged_ || explainable_classes(scene.model()) == 1) return;
        selection.class_index = mask.classes[pixel];
        selection.task.region.clear();
    }

    void draw_similar(Frame& frame, Rect area) {
        Ui& ui = frame.ui;
        ui.sentence(
            "explanation", area,
            fmt::format("The cosine similarity of each picture's {} features to this one's.{}",
                        frame.scene.result->embedding.size(),
                        Ui::advice(" Click a picture, and every method explains that similarity.")),
            ui.colours.muted);
        Rect row = cut_control_row(ui, area);
        draw_explain_button(frame, row, "What makes this picture like the chosen one");
        if (ui.button("result.other", row.cut_left(ui.px(130)),
                      {"Another picture…", "Compare with a picture from elsewhere"})) {
            frame.dialogs.choose_file(
                {"Choose a picture to compare with",
                 FileRequest::Kind::Open,
                 {},
                 [this](const Path& file) { context_.selection.task.similar_to = file; }});
        }
        area.cut_top(ui.px(kGap));
        similar_.draw(frame, area.inset(ui.px(2)));
    }

    static void draw_pictures(Frame& frame, Rect area) {
        Ui& ui = frame.ui;
        const Scene& scene = frame.scene;
        if (!scene.output_picture) return;
        const MapLayout output = scene.layout(scene.model().output());
        const ChannelStatistics& range = scene.snapshot->statistics(scene.model().output())[0];
        const ColourScale scale{ColourMap::Ember, range.min,
                                range.max > range.min ? range.max : range.min + 1};
        // One channel from a colour picture is a quantity, such as depth, and no grey picture.
        const bool is_quantity = output.channels == 1 && scene.layout(Graph::kInput).channels > 1;
        if (is_quantity) draw_colour_bar(ui, cut_control_row(ui, area), scale);
        area.cut_bottom(ui.px(20));
        const float half = std::floor((area.width - ui.px(kGap)) / 2);
        const PictureFrame before = PictureFrame::within(scene, area.cut_left(half, ui.px(kGap)));
        const PictureFrame after = PictureFrame::within(scene, area);
        if (scene.picture) draw_backdrop(frame, before);
        const auto make = [&] {
            return is_quantity ? coloured(scene.snapshot->read(scene.model().output()).values,
                                          output.width, scale)
                               : scene.output_picture->image;
        };
        after.draw(frame.textures["result.output"].get(scene.snapshot, {}, Sampling::Smooth, make));
        ui.mark("result.picture", after.shown);
        ui.offer_picture(after.shown);
        const auto caption = [&](const Rect& picture, std::string_view words) {
            ui.text({picture.left, picture.bottom(), picture.width, ui.px(20)}, words, Font::Small,
                    ui.colours.muted, Align::Centre);
        };
        caption(before.shown, scene.picture ? "The input" : "");
        caption(after.shown,
                is_quantity ? scene.label(scene.model().output()) : scene.output_picture->caption);
    }

    ViewContext context_;
    SimilarPictures similar_;
    int opacity_ = 55;
    bool shows_confidence_ = false;
    bool was_dragged_ = false;
};

}  // namespace

template <>
ViewType describe_view<struct ResultTag>() {
    using enum SavedField::Type;
    return {
        .id = "result",
        .heading = Heading::Prediction,
        .kind = ViewType::Kind::Mode,
        .title = "Result",
        .menu_label = "Boxes, mask or embedding",
        .tip = "What the model makes of the picture: its boxes, its mask, or the pictures like it",
        .shows_channel = false,
        .shows_timings = false,
        .suits =
            [](const convscope::Model& model) {
                return model.task != Task::Classify &&
                       (model.task != Task::Unknown || !task_choices(model).empty());
            },
        .fields = {{"box", Number},
                   {"confidence", Real},
                   {"overlap", Real},
                   {"region", Names},
                   {"similar_to", File},
                   {"slice", Number}},
        .make = make_view<ResultView>};
}

}  // namespace convscope::app
