#include "app/shell/dialogs/settings_dialog.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/core/format.hpp"
#include "engine/base/assets.hpp"

namespace convscope::app {
namespace {

constexpr float kSettingHeight = 28;
constexpr float kLabelWidth = 96;

constexpr std::array<Segment, 6> kFits{
    {{"crop", "Crop", "Scale the short side to fit, and keep the centre"},
     {"digit", "Digit", "Find the ink, and box and centre it as in MNIST"},
     {"stretch", "Stretch", "Scale each side to fit"},
     {"fit", "Fit", "Keep the whole picture, with a border of the mean colour"},
     {"letterbox", "Letterbox", "Keep the whole picture, on grey, as Ultralytics does"},
     {"pad", "Pad", "Keep the whole picture, on black"}}};
constexpr std::array<Segment, 5> kInterpolations{
    {{"bilinear", "Bilinear", "Pillow's and torchvision's, with antialiasing"},
     {"bicubic", "Bicubic", "Pillow's, which most of timm's models use"},
     {"nearest", "Nearest", "As in Keras's load_img"},
     {"linear", "Linear", "Without antialiasing, as in OpenCV and TensorFlow"},
     {"lanczos", "Lanczos", "Pillow's"}}};
constexpr std::array<Segment, 2> kOrders{
    {{"rgb", "RGB", "Red is channel 0"},
     {"bgr", "BGR", "Blue is channel 0, as in Caffe and OpenCV"}}};
constexpr std::array<Segment, 5> kOutputKinds{
    {{"logits", "Logits", "Softmax is applied"},
     {"probabilities", "Probabilities", "Shown as percentages"},
     {"scores", "Scores", "Shown as they are"},
     {"auto", "Auto", "Whichever the graph shows them to be"},
     {"multilabel", "Multilabel", "A sigmoid is applied to each"}}};

/// Cuts a row from the column, labels it, and returns the room for its controls.
Rect labelled_row(Ui& ui, Rect& column, std::string_view label) {
    Rect row = column.cut_top(ui.px(kSettingHeight), ui.px(8));
    ui.text(row.cut_left(ui.px(kLabelWidth)), label, Font::Body, ui.colours.muted);
    return row;
}

/// No segment is lit while the setting is unstated.
template <class Enum>
void choose(Ui& ui, const std::string& id, Rect row, std::span<const Segment> choices, Enum shown,
            std::optional<Enum>& setting, bool is_stated = true) {
    row.width = ui.segments_width(choices);
    if (const std::optional<int> clicked =
            ui.clicked_segment(id, row, choices, is_stated ? static_cast<int>(shown) : -1)) {
        setting = static_cast<Enum>(*clicked);
    }
}

bool draw_field(Ui& ui, const std::string& id, int generation, const Rect& rect, const char* hint,
                std::string& text) {
    ImGui::PushID(fmt::format("{}{}", id, generation).c_str());
    const bool entered = ui.text_field(id, rect, hint, text, false, true);
    ImGui::PopID();
    return entered;
}

/// Applies what is typed as soon as it makes sense.
void draw_numbers(Ui& ui, const std::string& id, int generation, const Rect& rect,
                  std::string& text, std::size_t channels, bool allows_zero,
                  std::optional<std::vector<float>>& setting) {
    const std::string before = text;
    draw_field(ui, id, generation, rect, "One number, or one for each channel", text);
    const auto numbers = parse_channel_numbers(text);
    if (!numbers || numbers->size() > channels ||
        (!allows_zero && std::ranges::count(*numbers, 0.0F) > 0)) {
        ui.outline(rect, ui.colours.error, 1, kRounding);
    } else if (text != before) {
        setting = numbers;
    }
}

/// Applies what is typed on Enter. An empty field leaves the setting to the card.
template <class Value, class Parse>
void draw_optional(Ui& ui, const std::string& id, int generation, const Rect& rect,
                   const char* hint, std::string& text, Parse parse,
                   std::optional<Value>& setting) {
    const bool entered = draw_field(ui, id, generation, rect, hint, text);
    const std::optional<Value> value = parse(text);
    if (!value && !text.empty()) {
        ui.outline(rect, ui.colours.error, 1, kRounding);
    } else if (entered || ImGui::IsItemDeactivatedAfterEdit()) {
        setting = value;
    }
}

void draw_labels(Frame& frame, Rect row, ModelSettings& settings) {
    Ui& ui = frame.ui;
    const ModelCard& card = frame.scene.model().card;
    if (ui.button("settings.labels", row.cut_left(ui.px(72), ui.px(4)),
                  {"File…", "A name on each line, or JSON"})) {
        frame.commands.run("labels.open");
    }
    if (ui.button("settings.imagenet", row.cut_left(ui.px(76), ui.px(4)),
                  {"ImageNet", "Its 1,000 classes"})) {
        settings = ModelSettings{.labels_file = kImageNetLabels}.over(settings);
    }
    if (ui.button("settings.numbers", row.cut_left(ui.px(72), ui.px(kPadding)),
                  {"Numbers", "No labels"})) {
        settings.labels_file.reset();
        settings.labels = Labels{};
    }
    const std::string count = format_count(std::ssize(card.labels.names));
    const std::string source =
        card.labels_file ? " from " + card.labels_file->filename().string() : "";
    ui.text(row, card.labels.names.empty() ? "None" : count + source, Font::Small, ui.colours.text);
}

void draw_fed(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Scene& scene = frame.scene;
    ui.heading(area.cut_top(ui.px(14), ui.px(kGap)), "WHAT IS FED");
    frame.maps.thumbnail(ui, Graph::kInput, area.cut_top(area.width, ui.px(kGap)));
    if (!scene.picture) return;
    const MapLayout layout = scene.layout(Graph::kInput);
    const float side = std::floor((area.width - 2 * ui.px(4)) / 3);
    Rect row = area.cut_top(side + ui.px(34), ui.px(kGap));
    const std::string_view names =
        scene.model().card.preprocessing.order == ChannelOrder::Bgr ? "BGR" : "RGB";
    for (int channel = 0; channel < layout.channels; ++channel) {
        Rect cell = row.cut_left(side, ui.px(4));
        const ChannelTile tile{channel, fit_map(cell.cut_top(side, ui.px(2)), layout)};
        frame.maps.channels(ui, Graph::kInput, {&tile, 1});
        const ChannelStatistics& values = scene.snapshot->statistics(Graph::kInput)[channel];
        ui.text(cell.cut_top(ui.px(16)), layout.channels == 1 ? "Grey" : names.substr(channel, 1),
                Font::Caption, ui.colours.text, Align::Centre);
        ui.text(cell, fmt::format("{:.3g} to {:.3g}", values.min, values.max), Font::Tiny,
                ui.colours.muted, Align::Centre);
    }
    if (scene.top.empty()) return;
    Rect answer = area.cut_top(ui.px(20));
    answer.cut_right(ui.text(answer, format_confidence(scene.top[0], scene.model().card.output),
                             Font::Strong, ui.colours.text, Align::Right),
                     ui.px(6));
    ui.text(answer, scene.model().label(scene.top[0].index), Font::Strong, ui.colours.text);
}

void draw_buttons(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    Document& document = frame.document;
    if (ui.main_button("dialog.accept", row.cut_right(ui.px(84), ui.px(kGap)), "Done"))
        frame.dialogs.open = Dialog::None;
    if (!is_built_in_model(frame.scene.model().name) &&
        ui.button("settings.save", row.cut_right(ui.px(164), ui.px(kPadding)),
                  {"Save beside the model",
                   "From then on it opens with what you chose, on the command line too"},
                  document.settings() != ModelSettings{.weights = document.settings().weights})) {
        document.save_settings(document.settings());
    }
    if (const std::optional<Notice>& notice = document.notice()) {
        const Clip clip(row);
        ui.paragraph(row, notice->text, Font::Small,
                     notice->is_error ? ui.colours.error : ui.colours.muted);
    }
}

}  // namespace

void SettingsDialog::fill_fields(const Model& model, const Preprocessing& steps) {
    const MapLayout input = model.input().layout();
    size_ = fmt::format("{}x{}", input.width, input.height);
    mean_ = fmt::format("{}", fmt::join(steps.mean, ", "));
    deviation_ = fmt::format("{}", fmt::join(steps.deviation, ", "));
    const Preprocessing& own = model.card.preprocessing;
    const std::optional<PictureSize>& resize = own.framing.resize;
    resize_ = resize ? fmt::format("{}x{}", resize->width, resize->height) : "";
    range_ = own.sample_range ? format_sample_range(*own.sample_range) : "";
    ++fields_id_;
}

void SettingsDialog::draw_framing(Frame& frame, Rect& column, ModelSettings& settings) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const Framing& framing = model.card.preprocessing.framing;
    std::optional<Fit> fit;
    choose(ui, "fit", labelled_row(ui, column, "Framing"), kFits, framing.fit, fit,
           !model.unstated.fit);
    if (fit && fit != framing.fit) {
        settings.resize.reset();
        resize_.clear();
        ++fields_id_;
    }
    if (fit) settings.fit = fit;
    choose(ui, "interpolation", labelled_row(ui, column, "Interpolation"), kInterpolations,
           framing.interpolation, settings.interpolation);
    Rect row = labelled_row(ui, column, "Resize");
    draw_optional(ui, "settings.resize_to", fields_id_, row.cut_left(ui.px(110), ui.px(kPadding)),
                  "None", resize_, parse_picture_size, settings.resize);
    ui.text(row, "The shorter side, before the centre is cropped", Font::Small, ui.colours.muted);
    row = labelled_row(ui, column, "Sample range");
    draw_optional(ui, "settings.range", fields_id_, row.cut_left(ui.px(110), ui.px(kPadding)),
                  "The file's", range_, parse_sample_range, settings.sample_range);
    ui.text(row, "For deep pictures: 0,4095 or each", Font::Small, ui.colours.muted);
}

void SettingsDialog::draw_size(Frame& frame, Rect row, ModelSettings& settings) {
    Ui& ui = frame.ui;
    if (!frame.scene.model().has_open_size) {
        ui.text(row, size_ + ", fixed by the model", Font::Body, ui.colours.text);
        return;
    }
    const Rect field = row.cut_left(ui.px(110), ui.px(4));
    const bool entered = draw_field(ui, "settings.size", fields_id_, field, "224x224", size_);
    const std::optional<PictureSize> size = parse_picture_size(size_);
    if (!size) ui.outline(field, ui.colours.error, 1, kRounding);
    const bool clicked = ui.button("settings.resize", row.cut_left(ui.px(60), ui.px(kPadding)),
                                   {"Apply"}, size.has_value());
    if ((entered || clicked) && size) settings.size = size;
    ui.text(row, "Width, then height", Font::Small, ui.colours.muted);
}

void SettingsDialog::draw_values(Frame& frame, Rect& column, ModelSettings& settings) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const Preprocessing& steps = model.card.preprocessing;
    std::vector<Segment> choices;
    for (const Preset& preset : presets())
        choices.push_back({preset.name, preset.name, preset.summary});
    Rect row = labelled_row(ui, column, "Values");
    row.width = ui.segments_width(choices);
    const Preset* current = model.unstated.values ? nullptr : preset_of(steps);
    const int lit = current ? static_cast<int>(current - presets().data()) : -1;
    if (const std::optional<int> clicked = ui.clicked_segment("preset", row, choices, lit)) {
        const Preset& preset = presets()[*clicked];
        settings = ModelSettings{.preset = std::string(preset.name)}.over(settings);
        fill_fields(model, preset.for_channels(static_cast<int>(steps.mean.size())));
    }
    if (steps.mean.size() == 3)
        choose(ui, "order", labelled_row(ui, column, "Channels"), kOrders, steps.order,
               settings.order);
    draw_numbers(ui, "settings.mean", fields_id_, labelled_row(ui, column, "Mean"), mean_,
                 steps.mean.size(), true, settings.mean);
    draw_numbers(ui, "settings.deviation", fields_id_, labelled_row(ui, column, "Std. dev."),
                 deviation_, steps.mean.size(), false, settings.deviation);
    // One number alone would leave the other unstated.
    if (model.unstated.values && (settings.mean || settings.deviation) && !settings.states_values())
        settings = settings.over({.mean = steps.mean, .deviation = steps.deviation});
    Rect note = column.cut_top(ui.px(30), ui.px(4));
    note.cut_left(ui.px(kLabelWidth));
    const bool is_wrong = model.unstated.values && settings.states_values();
    ui.paragraph(note,
                 is_wrong ? fmt::format("Not used: {}.", *model.unstated.values)
                          : "Each value is (sample − mean) / std. dev., for samples of 0 to 255.",
                 Font::Small, is_wrong ? ui.colours.error : ui.colours.muted);
}

void SettingsDialog::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    if (fields_id_ == 0) fill_fields(model, model.card.preprocessing);
    ui.text(area.cut_top(ui.px(24), ui.px(16)), "Preprocessing and labels for " + model.card.title,
            Font::Title, ui.colours.text);
    draw_buttons(frame, area.cut_bottom(ui.px(28), ui.px(kGap)));
    draw_fed(frame, area.cut_right(ui.px(230), ui.px(24)));

    ModelSettings settings = frame.document.settings();
    if (model.takes_images()) {
        ui.heading(area.cut_top(ui.px(14), ui.px(kGap)), "INPUT");
        draw_size(frame, labelled_row(ui, area, "Size"), settings);
        draw_framing(frame, area, settings);
        draw_values(frame, area, settings);
    }
    if (model.gives_classes() || model.card.is_embedding) {
        ui.heading(area.cut_top(ui.px(14), ui.px(kGap)), "OUTPUT");
        choose(ui, "output", labelled_row(ui, area, "Values"), kOutputKinds, model.card.output,
               settings.output);
        draw_labels(frame, labelled_row(ui, area, "Labels"), settings);
    }
    frame.document.use_settings(settings);
}

}  // namespace convscope::app
