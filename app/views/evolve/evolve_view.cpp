#include "app/views/evolve/evolve_view.hpp"

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/network/run_controls.hpp"
#include "engine/base/errors.hpp"

namespace convscope::app {
namespace {

FitnessProblem problem_in(const SavedFields& fields) {
    return fields.choice("task", kFitnessProblemNames, FitnessProblem::Xor);
}

}  // namespace

EvolveView::EvolveView(const ViewContext& context) : context_(context) {
    context.commands.add({.id = "evolve.open", .run = [this] { choose_ancestor(); }});
    context.commands.add({.id = "evolve.save", .run = [this] { choose_output(); }});
    const auto describe = [this] {
        const EvolutionReport& report = *run_.report();
        return fmt::format("{} · the best has {:.1f}% fitness",
                           counted(report.generation, "generation"), 100 * report.fitness.best);
    };
    context.safeguard.watch({EvolutionRun::kWorkId, "The evolution", "Its best individual",
                             [this] { return run_.is_unsaved(); }, describe,
                             [this] { choose_output(); }, &run_});
}

void EvolveView::choose_ancestor() {
    const auto start_from = [this](const Path& file) {
        try {
            context_.safeguard.before(
                "opening the individual", {EvolutionRun::kWorkId},
                [this, ancestor = load_individual(file)] { run_.start_from(ancestor); });
        } catch (const InputError& error) {
            context_.document.report(error);
        }
    };
    context_.dialogs.choose_file(
        {"Open a saved individual", FileRequest::Kind::Open, {".json"}, start_from});
}

void EvolveView::choose_output() {
    context_.dialogs.choose_file(
        {"Save the best individual",
         FileRequest::Kind::Save,
         {".json"},
         [this](const Path& file) { run_.save(file); },
         "best-" + std::string(kFitnessProblemNames[static_cast<int>(run_.task())])});
}

std::function<void()> EvolveView::playback(Playback action, bool is_shown) {
    return is_shown ? playback_of(run_, action, context_.safeguard, EvolutionRun::kWorkId)
                    : nullptr;
}

std::optional<Animation> EvolveView::animation() {
    return animation_of(run_);
}

void EvolveView::save(SavedFields& fields, std::vector<SavedPart>& parts, bool is_shown) {
    fields.set_choice("task", kFitnessProblemNames, run_.task());
    if (!is_shown || !run_.report()) return;
    const Individual& best = run_.report()->best;
    parts.push_back({"individual", "best.json",
                     [best](const Path& file) { save_individual(best, file); },
                     [this, best] { run_.note_saved(best); }});
}

std::optional<std::string_view> EvolveView::work_dropped_by(const SavedFields& fields) const {
    if (fields.get<Path>("individual") || problem_in(fields) != run_.task())
        return EvolutionRun::kWorkId;
    return std::nullopt;
}

void EvolveView::restore(const SavedFields& fields, bool is_shown) {
    if (!is_shown || !work_dropped_by(fields)) return;
    const std::optional<Path> ancestor = fields.get<Path>("individual");
    ancestor ? run_.start_from(load_individual(*ancestor)) : run_.choose(problem_in(fields));
}

// What evolves is not the model, so its layers and input would only distract.
template <>
ViewType describe_view<struct EvolveTag>() {
    return {.id = "evolve",
            .heading = Heading::Training,
            .kind = ViewType::Kind::Mode,
            .title = "Evolve",
            .menu_label = "Evolve",
            .key = "E",
            .tip = "Breed small networks, with no gradients",
            .shows_network = false,
            .shows_timings = false,
            .fields = {{"task",
                        SavedField::Type::Choice,
                        {kFitnessProblemNames.begin(), kFitnessProblemNames.end()}},
                       {"individual", SavedField::Type::File}},
            .make = make_view<EvolveView>};
}

}  // namespace convscope::app
