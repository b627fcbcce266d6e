#include "engine/verify/verify.hpp"

#include <algorithm>
#include <chrono>
#include <set>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/graph/rectifiers.hpp"
#include "engine/model/input.hpp"
#include "engine/verify/drift.hpp"
#include "engine/verify/partners.hpp"
#include "engine/verify/tail_check.hpp"

namespace convscope {
namespace {

TensorCheck failed(const std::string& name, const std::string& why) {
    return {.name = name, .failure = why};
}

std::string misfit(const Shape& actual, const Shape& expected) {
    return fmt::format("the shape is {}, and the reference's is {}", format_shape(actual),
                       format_shape(expected));
}

/// A quantiser's range is calibrated on samples, so a few float values may lie outside it.
void clip_rare_values(Floats& real, const kernels::UnaryOp& quantiser) {
    constexpr int kOneIn = 100;
    const float low = (quantiser.low - quantiser.beta) * quantiser.alpha;
    const float high = (quantiser.high - quantiser.beta) * quantiser.alpha;
    const auto beyond = std::ranges::count_if(real, [&](float v) { return v < low || v > high; });
    if (beyond * kOneIn > std::ssize(real)) return;
    for (float& value : real) value = std::min(std::max(value, low), high);
}

/// Compares one input after another, and keeps each tensor's worst check.
class Checker {
public:
    Checker(const Model& model, const Reference& reference, const Matching& matching,
            const VerifyRequest& request, int items)
        : graph_(*model.graph),
          matching_(matching),
          tolerance_(request.tolerance),
          items_(items),
          run_(make_plan(model.graph, request.device, {.precision = request.precision}), matching,
               ablations_in(model, request.ablations)),
          coverage_(graph_),
          tail_(graph_, reference, items),
          seconds_(matching.matches.size()) {
        largest_.reserve(matching.matches.size());
        for (const Match& match : matching.matches)
            largest_.push_back(largest_finite_magnitude(match.stored->tensor.values));
    }

    void check(std::span<const float> input, int item) {
        const auto visit = [&](TensorId written) {
            coverage_.note(run_, written);
            return false;
        };
        const std::vector<Floats> actual = run_.run(input, item, visit, false);
        tail_.add(run_, item);
        std::vector<TensorCheck> checks = compare_all(actual, {}, item);
        // Drift can only widen a limit, so most inputs do without the runs that measure it.
        if (std::ranges::any_of(checks, [](const auto& c) { return c.error && !c.passed(); }))
            checks = compare_all(actual, measure_drift(run_, matching_, input, item, actual), item);
        if (item == 0) worst_ = checks;
        for (std::size_t i = 0; i < checks.size(); ++i) {
            if (checks[i].is_worse_than(worst_[i])) worst_[i] = checks[i];
        }
    }

    Verdict verdict() {
        const std::vector<double> computing = run_.seconds_by_tensor();
        for (std::size_t i = 0; i < worst_.size(); ++i)
            worst_[i].seconds = seconds_[i] + items_ * computing[matching_.matches[i].tensor];
        std::ranges::move(tail_.checks(tolerance_, run_.plan().precision == Precision::Half),
                          std::back_inserter(worst_));
        return {.checks = worst_,
                .unexercised = coverage_.unexercised(),
                .is_against_float = matching_.is_against_float};
    }

private:
    std::vector<TensorCheck> compare_all(const std::vector<Floats>& actual,
                                         const std::vector<Floats>& drift, int item) {
        using Clock = std::chrono::steady_clock;
        std::vector<TensorCheck> checks;
        checks.reserve(actual.size());
        for (std::size_t i = 0; i < actual.size(); ++i) {
            const Clock::time_point start = Clock::now();
            checks.push_back(
                compare_one(matching_.matches[i], item,
                            {.actual = actual[i],
                             .drift = drift.empty() ? std::span<const float>() : drift[i],
                             .largest = largest_[i]}));
            seconds_[i] += std::chrono::duration<double>(Clock::now() - start).count();
        }
        return checks;
    }

    TensorCheck compare_one(const Match& match, int item, Comparison values) const {
        const Tensor& stored = match.stored->tensor;
        TensorCheck check{.name = match.name,
                          .shape = stacked_shape(graph_.tensors[match.tensor].shape, items_),
                          .allowance = match.allowance};
        if (match.paired_by != PairedBy::Name) check.partner = graph_.tensors[match.tensor].name;
        if (check.shape != stored.shape) {
            check.failure = misfit(check.shape, stored.shape);
            return check;
        }
        Floats expected = match.expected(item, std::ssize(values.actual));
        const kernels::UnaryOp* quantiser = quantiser_of(graph_, match.tensor);
        if (match.quantisation && quantiser != nullptr && !tolerance_.relative)
            clip_rare_values(expected, *quantiser);
        values.expected = expected;
        values.first = item * expected.size();
        Tolerance tolerance = tolerance_;
        // Drift is not measured for preprocessing, so the input gets a plain relative tolerance.
        if (match.tensor == Graph::kInput && !tolerance.relative)
            tolerance.relative = match.allowance.relative();
        return compare(check, values, tolerance);
    }

    const Graph& graph_;
    const Matching& matching_;
    Tolerance tolerance_;
    int items_;
    GuidedRun run_;
    Coverage coverage_;
    TailCheck tail_;
    std::vector<double> largest_;
    std::vector<double> seconds_;
    std::vector<TensorCheck> worst_;
};

void account_for_the_rest(const Model& model, const Reference& reference, const Matching& matching,
                          Verdict& verdict) {
    std::set<std::string_view> matched{model.input().name};
    for (const Match& match : matching.matches) matched.insert(match.name);
    for (const auto& [name, stored] : reference.arrays) {
        if (model.graph->tail && model.graph->tail->computes(name)) matched.insert(name);
    }
    if (matched.size() == 1) {
        verdict.checks.push_back(
            failed(model.graph->tensors[model.output()].name,
                   "nothing was compared: the reference holds no layer's output"));
    }
    for (const auto& [name, bytes] : reference.text) {
        if (model.graph->find(name))
            verdict.checks.push_back(failed(name, "the reference holds text for this tensor"));
    }
    for (const auto& [name, stored] : reference.arrays) {
        if (matched.contains(name)) continue;
        if (model.left_out.empty() && !matching.is_against_float) {
            verdict.checks.push_back(
                failed(name, "the model has no tensor of this name, nor one with these values"));
        } else {
            verdict.unchecked.push_back(name);
        }
    }
    for (const TensorId output : outputs_passed_over(*model.graph, matching)) {
        verdict.checks.push_back(failed(
            model.graph->tensors[output].name,
            "no array of the reference agrees with this output, only with a tensor before it"));
    }
    verdict.left_out = model.left_out;
}

}  // namespace

const TensorCheck* Verdict::first_failure() const {
    const auto found = std::ranges::find(checks, false, &TensorCheck::passed);
    return found == checks.end() ? nullptr : &*found;
}

Verdict verify(const VerifyRequest& request) {
    if (request.precision == Precision::Half && request.device != DeviceKind::Cuda)
        throw MachineError("--verify --precision fp16 needs CUDA, as the CPU computes in fp32");
    const auto [model, reference] =
        load_with_reference(request.model, request.reference, request.settings, request.is_partial);
    const TensorDesc& input = model.input();
    const std::vector<Path> files = expand_inputs(request.inputs);
    const auto stored = reference.arrays.find(input.name);
    if (files.empty() && stored == reference.arrays.end())
        return {
            {failed(input.name, "nothing was compared: the reference lacks the model's input")}};
    const int items = files.empty() ? items_in(stored->second.tensor.shape, input.shape)
                                    : static_cast<int>(files.size());
    if (items == 0) return {{failed(input.name, misfit(input.shape, stored->second.tensor.shape))}};

    const auto input_of = [&, &model = model](int item) {
        return files.empty() ? item_of(stored->second.tensor, item, input)
                             : load_input(files[item], model);
    };
    MatchingOptions options{.items = items,
                            .is_half = request.precision == Precision::Half,
                            .may_feed = !request.tolerance.relative};
    Matching matching = match_tensors(*model.graph, reference, options);
    // The arrays beyond a partial import's end would find false partners.
    if (matching.matches.size() < reference.arrays.size() && model.left_out.empty() &&
        !model.graph->tail) {
        Runner runner(make_plan(model.graph, request.device, {.precision = request.precision}));
        const auto run = runner.run(input_of(0).values, ablations_in(model, request.ablations));
        options.partners = find_partners(*run, reference, items);
        matching = match_tensors(*model.graph, reference, options);
    }
    // An input that came from the reference would only be compared with itself.
    if (files.empty())
        std::erase_if(matching.matches, [](const Match& m) { return m.tensor == Graph::kInput; });
    Checker checker(model, reference, matching, request, items);
    for (int item = 0; item < items; ++item) {
        checker.check(input_of(item).values, item);
        if (request.after_each_input) request.after_each_input();
    }
    Verdict verdict = checker.verdict();
    account_for_the_rest(model, reference, matching, verdict);
    return verdict;
}

}  // namespace convscope
