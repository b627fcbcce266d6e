#include "engine/data/scorer.hpp"

#include <algorithm>

#include "engine/base/errors.hpp"
#include "engine/data/score_cache.hpp"
#include "engine/model/input.hpp"
#include "engine/model/predictions.hpp"

namespace convscope {

Scorer::Scorer(const Model& model, const Dataset& dataset, ScoreOptions options, LeftOut left_out)
    : model_(model),
      dataset_(dataset),
      options_(std::move(options)),
      left_out_(std::move(left_out)),
      scores_{.arrays = arrays_, .layer = options_.layer} {
    if (options_.layer)
        scores_.channels.resize(model.graph->tensors[*options_.layer].layout().channels);
    arrays_->rows.resize(dataset.size());
    arrays_->features.resize(dataset.size() * scores_.channels.size());
    if (!options_.uses_cache) return;
    cache_ = score_cache_file(model, dataset, options_.pass, options_.layer);
    resume();
}

void Scorer::resume() {
    Scores cached = scores_;
    if (!read_scores(cache_, model_.class_count(), cached, *arrays_)) return;
    // Reading those again gives the causes, and finds any that has become readable.
    std::vector<std::string> causes;
    for (int item = 0; item < cached.done; ++item) {
        if (arrays_->rows[item].is_read) continue;
        try {
            load_input(dataset_.files[item], model_);
            return;
        } catch (const FileError& error) {
            causes.emplace_back(error.what());
        }
    }
    std::ranges::for_each(causes, left_out_);
    scores_ = std::move(cached);
    scores_.left_out = static_cast<int>(causes.size());
    saved_ = scores_.done;
}

bool Scorer::advance() {
    constexpr auto kSaveEvery = std::chrono::seconds(30);
    if (scores_.is_complete()) return false;
    if (!runner_) {
        runner_.emplace(model_, dataset_, options_.pass,
                        std::vector{model_.output(), options_.layer.value_or(model_.output())});
    }
    const BatchRunner::Batch batch = runner_->run_from(scores_.done, left_out_);
    const std::size_t width = scores_.channels.size();
    std::fill(arrays_->rows.begin() + scores_.done, arrays_->rows.begin() + batch.end, ScoreRow{});
    std::fill_n(arrays_->features.data() + scores_.done * width, (batch.end - scores_.done) * width,
                0.0F);
    add_rows(batch);
    if (options_.layer) add_features(batch, *options_.layer);
    scores_.left_out += batch.end - scores_.done - static_cast<int>(batch.items.size());
    scores_.done = batch.end;
    if (scores_.is_complete() || Clock::now() - saved_at_ > kSaveEvery) save();
    return !scores_.is_complete();
}

void Scorer::add_rows(const BatchRunner::Batch& batch) {
    for (const int item : batch.items) arrays_->rows[item].is_read = true;
    if (!model_.gives_classes()) return;
    const Floats outputs = batch.snapshot->read(model_.output()).values;
    const std::size_t width = model_.output_count();
    for (std::size_t i = 0; i < batch.items.size(); ++i) {
        const int item = batch.items[i];
        const auto output = std::span(outputs).subspan(i * width, width);
        if (const auto fault = output_fault(output, model_))
            throw FileError(dataset_.files[item], *fault);
        const std::vector<Prediction> top = top_predictions(output, model_, 5);
        ScoreRow& row = arrays_->rows[item];
        row.predicted = top[0].index;
        row.confidence = top[0].probability;
        if (dataset_.labels.empty()) continue;
        const int label = dataset_.labels[item];
        row.is_in_top5 = std::ranges::count(top, label, &Prediction::index) > 0;
        row.label_confidence = confidence_in(output, model_, label);
        row.loss = loss_for(output, model_, label);
    }
}

void Scorer::add_features(const BatchRunner::Batch& batch, TensorId layer) {
    const TensorDesc& info = model_.graph->tensors[layer];
    const std::optional<Saturation> saturation = saturation_of(*model_.graph, layer);
    Floats values = info.as_maps(batch.snapshot->read(layer).values);
    const std::size_t size = values.size() / batch.snapshot->plan().batch;
    dequantise(values, info);
    const std::size_t width = scores_.channels.size();
    for (std::size_t i = 0; i < batch.items.size(); ++i) {
        const auto maps = std::span(values).subspan(i * size, size);
        pool_channels(maps, Pooling::Mean,
                      std::span(arrays_->features).subspan(batch.items[i] * width, width));
        add_use(maps, saturation, scores_.channels);
    }
}

void Scorer::save() noexcept try {
    if (cache_.empty() || saved_ == scores_.done) return;
    saved_ = scores_.done;
    saved_at_ = Clock::now();
    write_scores(cache_, scores_);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // A cache that cannot be written costs only time.
}

}  // namespace convscope
