#include "engine/evolve/evolution.hpp"

#include <algorithm>
#include <numeric>

namespace convscope {
namespace {

constexpr int kTournament = 3;
constexpr int kFirstReach = 30;

}  // namespace

Evolution::Evolution(std::shared_ptr<const FitnessCases> problem, kernels::DeviceKind device,
                     const EvolutionOptions& options, const std::optional<Individual>& start)
    : problem_(std::move(problem)),
      options_(options),
      device_(make_device(device)),
      cases_(on_device(problem_->cases)),
      test_(on_device(problem_->test)) {
    const kernels::PackedNetwork& network = problem_->network;
    const int children = 2 * kernels::divide_up(options.population, 2);
    const int slots = options.population + children;
    std::vector<std::uint8_t> bytes(slots * network.bytes);
    std::vector<float> floats(slots * network.floats);
    kernels::Random random = kernels::Random{}.branch(options.seed);
    for (std::size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = start ? start->bytes[i % network.bytes]
                         : kernels::kZeroByte + random.within(kFirstReach);
    for (std::size_t i = 0; i < floats.size(); ++i)
        floats[i] = start ? start->floats[i % network.floats] : random.within(kFirstReach);
    bytes_ = device_->allocate<std::uint8_t>(bytes.size());
    floats_ = device_->allocate<float>(floats.size());
    device_->write(bytes_.get(), bytes);
    device_->write(floats_.get(), floats);
    families_ = device_->allocate<kernels::Family>(children / 2);
    slots_ = device_->allocate<int>(slots);
    scores_ = device_->allocate<int>(slots);

    std::vector<int> all(slots);
    std::iota(all.begin(), all.end(), 0);
    keep_best(score(all, cases_));
}

Evolution::DeviceCases Evolution::on_device(const Cases& cases) const {
    return {cases.count(), device_->share(cases.inputs), device_->share(cases.answers)};
}

std::vector<Evolution::Ranked> Evolution::score(const std::vector<int>& slots,
                                                const DeviceCases& cases,
                                                std::uint32_t* states) const {
    device_->write(slots_.get(), slots);
    kernels::score(device_->kind(),
                   {problem_->network,
                    {bytes_.get(), floats_.get()},
                    static_cast<int>(slots.size()),
                    slots_.get(),
                    cases.count,
                    cases.inputs.get(),
                    cases.answers.get(),
                    scores_.get(),
                    states},
                   device_->stream());
    std::vector<Ranked> ranked;
    for (const int score : device_->read(scores_.get(), slots.size()))
        ranked.push_back({slots[ranked.size()], score});
    return ranked;
}

/// A child wins a tie with an older individual, so that the population can drift across a plateau.
void Evolution::keep_best(std::vector<Ranked> newcomers) {
    newcomers.insert(newcomers.end(), living_.begin(), living_.end());
    std::ranges::stable_sort(newcomers, std::greater{}, &Ranked::score);
    const auto cut = newcomers.begin() + options_.population;
    living_.assign(newcomers.begin(), cut);
    free_slots_.clear();
    for (auto gone = cut; gone != newcomers.end(); ++gone) free_slots_.push_back(gone->slot);
}

void Evolution::advance() {
    kernels::Random random = kernels::Random{}.branch(options_.seed).branch(++generation_);
    const auto winner = [&] {
        int rank = options_.population;
        for (int i = 0; i < kTournament; ++i)
            rank = std::min(rank, random.below(options_.population));
        return living_[rank].slot;
    };
    std::vector<kernels::Family> families;
    for (std::size_t i = 0; i < free_slots_.size(); i += 2)
        families.push_back({{winner(), winner()}, {free_slots_[i], free_slots_[i + 1]}});
    device_->write(families_.get(), families);
    device_->run_each(kernels::Breed{problem_->network,
                                     {bytes_.get(), floats_.get()},
                                     options_.variation,
                                     random,
                                     static_cast<int>(families.size()),
                                     families_.get()});
    keep_best(score(free_slots_, cases_));
}

Fitness Evolution::fitness() const {
    const double full = problem_->full_score(problem_->cases);
    double sum = 0;
    for (const Ranked& one : living_) sum += one.score;
    return {living_.front().score / full, sum / options_.population / full};
}

Individual Evolution::best() const {
    const kernels::PackedNetwork& network = problem_->network;
    const int slot = living_.front().slot;
    return {problem_->task, device_->read(bytes_.get() + slot * network.bytes, network.bytes),
            device_->read(floats_.get() + slot * network.floats, network.floats)};
}

TestResult Evolution::test_best() const {
    const std::size_t words = std::size_t{1} * test_.count * problem_->network.words;
    const auto states = device_->allocate<std::uint32_t>(words);
    score({living_.front().slot}, test_, states.get());
    TestResult test_result{.states = device_->read(states.get(), words)};
    const kernels::PackedNetwork& network = problem_->network;
    int right = 0;
    for (int i = 0; i < test_.count; ++i) {
        const int score =
            network.score_for(&test_result.states[i * network.words], problem_->test.answers[i]);
        right += score == network.best_score() ? 1 : 0;
    }
    test_result.accuracy = 1.0 * right / test_.count;
    return test_result;
}

}  // namespace convscope
