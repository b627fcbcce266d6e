// One channel between those that drive it and those that it drives. A click walks on.
#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/portrait_drawing.hpp"
#include "engine/explain/channels/circuit.hpp"
#include "engine/graph/structure.hpp"

namespace convscope::app {
namespace {

bool has_learnt_channels(const Scene& scene, TensorId layer) {
    return follows_filters(scene.graph(), layer) && scene.layout(layer).channels > 0;
}

class CircuitView final : public View {
public:
    explicit CircuitView(const ViewContext& context)
        : context_(context), task_(context.document.scheduler()), portraits_(context.document) {
        context.commands.add(
            {.id = "circuit.class",
             .run = [this] { go_to_class(); },
             .is_enabled = [this] { return !context_.document.scene()->top.empty(); }});
    }

    void draw(Frame& frame, Rect area) override {
        Ui& ui = frame.ui;
        ui.sentence("explanation", area,
                    "A number is how far the later channel's mean falls, on this input, if the "
                    "earlier one is switched off.",
                    ui.colours.muted);
        area.cut_top(ui.px(6));
        if (!Ui::is_figure()) {
            Rect row = cut_control_row(ui, area);
            if (!frame.scene.top.empty() &&
                ui.button("circuit.class", row.cut_left(ui.px(130), ui.px(kGap)),
                          {"Start at the class",
                           "Then click the channels on the left, down to the edges"}))
                frame.commands.run("circuit.class");
            draw_portrait_status(ui, row, portraits_);
        }
        if (!has_learnt_channels(frame.scene, frame.selection.layer()))
            return draw_message(ui, area, "Nothing is learnt here. Choose a later layer.");
        if (!task_.error().empty()) return draw_message(ui, area, task_.error());
        const std::shared_ptr<const Circuit> circuit = task_.result();
        if (!circuit) return;

        slot_ = 0;
        const float pitch = std::floor(
            std::min((area.height - ui.px(22)) / CircuitTracer::kLinks, area.width / 10));
        const float column = 2 * (pitch - ui.px(4)) + std::min(ui.px(110), 0.12F * area.width);
        const Rect left = area.cut_left(column);
        const Rect right = area.cut_right(column);
        const float width = std::floor(std::min(0.56F * area.width, area.height));
        const Rect middle{
            std::round(area.centre().x - width / 2),
            std::round(area.top + ui.px(22) + CircuitTracer::kLinks * pitch / 2 - width / 4), width,
            width / 2};
        draw_side(frame, left, circuit->before, middle, pitch, true);
        draw_side(frame, right, circuit->after, middle, pitch, false);
        draw_portrait(frame, middle, portraits_.of({circuit->layer, circuit->channel}), {},
                      slot_++);
        Rect words{area.left, middle.bottom() + ui.px(6), area.width, ui.px(40)};
        ui.text(words.cut_top(ui.px(20)),
                channel_title(frame.scene, circuit->layer, circuit->channel), Font::Strong,
                ui.colours.text, Align::Centre);
        ui.text(words, "Mean " + format_value(circuit->mean), Font::Small, ui.colours.muted,
                Align::Centre);
    }

    void on_open() override {
        if (!context_.selection.has_chosen_layer()) context_.commands.run("circuit.class");
    }

    void update(bool is_shown) override {
        const Scene& scene = *context_.document.scene();
        const Selection& selection = context_.selection;
        if (!is_shown || scene.prompt || !has_learnt_channels(scene, selection.layer()))
            return on_new_model();
        const Key key{context_.document.explain_context(),
                      scene.fed,
                      scene.edits.ablations,
                      {selection.layer(), selection.channel()}};
        const bool is_same_channel = task_.key() && task_.key().value().channel == key.channel;
        // A video would otherwise cancel every request before it had anything to show.
        if (!is_same_channel || !task_.is_running())
            task_.request(key, [&] { return slices_for(key); }, is_same_channel);
        portraits_.update(wishes());
    }
    void on_new_model() override {
        task_.reset();
        portraits_.reset();
    }
    bool is_busy() const override { return task_.is_running() || portraits_.is_running(); }

private:
    struct Key {
        std::shared_ptr<ExplainContext> context;
        std::shared_ptr<const FedInput> input;
        std::vector<Ablation> ablations;
        LayerChannel channel;

        bool operator==(const Key&) const = default;
    };
    using Task = BackgroundTask<Key, std::shared_ptr<const Circuit>>;

    static Task::Slice slices_for(const Key& key) {
        return [key, tracer = std::make_shared<std::optional<CircuitTracer>>()](
                   const TaskControl&) -> Task::Step {
            if (!*tracer)
                tracer->emplace(*key.context, key.input->tensor(), key.ablations, key.channel.first,
                                key.channel.second);
            if (tracer->value().advance()) return {.has_more = true};
            return {std::make_shared<Circuit>(tracer->value().circuit())};
        };
    }

    PortraitWishes wishes() const {
        const std::shared_ptr<const Circuit>& circuit = task_.result();
        if (!circuit) return {};
        PortraitWishes all{{{circuit->layer, circuit->channel}}};
        for (const std::optional<CircuitSide>& side : {circuit->before, circuit->after}) {
            if (!side) continue;
            for (const CircuitLink& link : side->links)
                all.channels.emplace_back(side->layer, link.channel);
        }
        return all;
    }

    void go_to(TensorId layer, int channel) const {
        context_.selection.select_layer(layer);
        context_.selection.select_channel(channel);
    }

    void go_to_class() const try {
        const Scene& scene = *context_.document.scene();
        const Unit logit = first_unit_of(
            scene.graph(), logit_of(scene.model(), context_.selection.class_index.value_or(
                                                       scene.top.front().index)));
        go_to(logit.tensor, logit.channel);
    } catch (const InputError& error) {
        context_.document.report(error);
    }

    void draw_side(Frame& frame, Rect column, const std::optional<CircuitSide>& side,
                   const Rect& middle, float pitch, bool is_before) {
        Ui& ui = frame.ui;
        const Align outward = is_before ? Align::Left : Align::Right;
        const Rect heading = column.cut_top(ui.px(18), ui.px(4));
        const Rect wide{
            is_before ? heading.left : middle.centre().x + ui.px(kGap), heading.top,
            (is_before ? middle.centre().x - heading.left : heading.right() - middle.centre().x) -
                ui.px(kGap),
            heading.height};
        if (!side) {
            ui.text(wide, is_before ? "It reads the input" : "No weights follow", Font::Small,
                    ui.colours.muted, outward);
            return;
        }
        ui.text(wide,
                (is_before ? "Driven by " : "Drives ") + telling_name(frame.scene, side->layer),
                Font::Strong, ui.colours.text, outward);
        if (side->links.empty())
            ui.text(column.cut_top(ui.px(18)), "No channel, on this input", Font::Small,
                    ui.colours.muted, outward);
        for (int i = 0; i < std::ssize(side->links); ++i)
            draw_link(frame, column.cut_top(pitch - ui.px(4), ui.px(4)), *side, i, middle,
                      is_before);
    }

    void draw_link(Frame& frame, Rect row, const CircuitSide& side, int index, const Rect& middle,
                   bool is_before) {
        Ui& ui = frame.ui;
        const CircuitLink& link = side.links[index];
        const std::string title = channel_title(frame.scene, side.layer, link.channel);
        const Touch touch =
            ui.area(fmt::format("circuit.{}.{}", is_before ? "before" : "after", index), row);
        const Rect picture = is_before ? row.cut_right(2 * row.height, ui.px(6))
                                       : row.cut_left(2 * row.height, ui.px(6));
        const Colour colour = link.effect > 0 ? ui.colours.dense : ui.colours.conv;
        const float end =
            middle.top + middle.height * (index + 1.0F) / (std::ssize(side.links) + 1.0F);
        ui.bend({is_before ? picture.right() : picture.left, picture.centre().y},
                {is_before ? middle.left : middle.right(), end},
                with_opacity(colour, touch.hovered ? 1 : 0.7F),
                1 + 4 * std::abs(link.effect / side.links.front().effect));
        draw_portrait(frame, picture, portraits_.of({side.layer, link.channel}), {}, slot_++);
        const Align inward = is_before ? Align::Right : Align::Left;
        Rect words{row.left, row.centre().y - ui.px(16), row.width, ui.px(32)};
        const bool is_whole = holds_classes(frame.scene, side.layer) ||
                              ui.text_width(title, Font::Small) <= row.width;
        ui.text(words.cut_top(ui.px(16)), is_whole ? title : std::to_string(link.channel),
                Font::Small, ui.colours.text, inward);
        ui.text(words, fmt::format("{:+.3g}", link.effect), Font::Small, colour, inward);
        if (!touch.hovered) return;
        ui.outline(picture, ui.colours.accent, 2);
        ui.tooltip(title, link.effect > 0 ? "This link excites. Click to go there."
                                          : "This link inhibits. Click to go there.");
        if (touch.clicked) go_to(side.layer, link.channel);
    }

    ViewContext context_;
    Task task_;
    Portraits portraits_;
    int slot_ = 0;
};

}  // namespace

template <>
ViewType describe_view<struct CircuitTag>() {
    return {.id = "circuit",
            .heading = Heading::Network,
            .title = "Circuit",
            .menu_label = "Circuit of a channel",
            .tip = "The channels that drive the chosen one, and those that it drives",
            .shows_channel = false,
            .shows_timings = false,
            .suits = [](const Model& model) { return model.takes_images(); },
            .make = make_view<CircuitView>};
}

}  // namespace convscope::app
