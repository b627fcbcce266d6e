#include "engine/compare/report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "engine/base/text.hpp"
#include "engine/runtime/device/devices.hpp"

namespace convscope {
namespace {

using Json = nlohmann::ordered_json;

std::string label_in(const Model& model, TensorId tensor) {
    return printable(model.graph->tensors[tensor].label());
}

std::string layer_table(const CompareReport& report) {
    const ModelPair& pair = *report.diff.pair;
    std::size_t width = 6;
    for (const LayerPair& layer : pair.layers)
        width = std::max(width, label_in(pair.model, layer.ours.named).size());
    const auto row = [=](const std::string& name, const std::string& cosine,
                         const std::string& total, const std::string& own, bool is_low,
                         const std::string& other) {
        return fmt::format("  {:<{}}  {:>9} {:>9} {:>9} {} {}\n", name, width, cosine, total, own,
                           is_low ? '!' : ' ', other);
    };
    std::string text = row("tensor", "cosine", "SNR", "own SNR", false, "in the other");
    for (int i = 0; i < std::ssize(pair.layers); ++i) {
        const LayerErrors& errors = report.diff.errors[i];
        text += row(printable(pair.ours(i).label()), fmt::format("{:.6f}", errors.total.cosine()),
                    format_snr(errors.total.snr_db()), format_snr(errors.own.snr_db()),
                    errors.own.snr_db() < report.min_snr, printable(pair.theirs(i).label()));
    }
    return text;
}

std::string cka_lines(const ModelDiff& diff) {
    if (!diff.cka) {
        return fmt::format(
            "the architectures differ; with {} inputs or more, CKA says which layers correspond\n",
            CkaTable::kFewestInputs);
    }
    const CkaTable& cka = *diff.cka;
    std::string text = fmt::format(
        "the architectures differ; the most similar layers, by linear CKA over {} inputs:\n",
        cka.inputs);
    for (std::size_t row = 0; row < cka.rows.size(); ++row) {
        const std::size_t column = cka.best_column(row);
        text += fmt::format("  {:.3f}  {} and {}\n", cka.at(row, column),
                            label_in(diff.pair->model, cka.rows[row]),
                            label_in(diff.pair->other, cka.columns[column]));
    }
    return text;
}

Json names_json(const Model& model, std::span<const TensorId> tensors) {
    Json names = Json::array();
    for (const TensorId tensor : tensors) names.push_back(model.graph->tensors[tensor].name);
    return names;
}

Json cka_json(const ModelDiff& diff) {
    if (!diff.cka) return {};
    const CkaTable& cka = *diff.cka;
    Json values = Json::array();
    for (std::size_t row = 0; row < cka.rows.size(); ++row) {
        Json& line = values.emplace_back(Json::array());
        for (std::size_t column = 0; column < cka.columns.size(); ++column)
            line.push_back(cka.at(row, column));
    }
    return {{"tensors", names_json(diff.pair->model, cka.rows)},
            {"others", names_json(diff.pair->other, cka.columns)},
            {"inputs", cka.inputs},
            {"values", values}};
}

}  // namespace

std::string summary_of(const CompareReport& report) {
    if (!report.departure) {
        return fmt::format("no departure: in {} pairs, every own SNR is {:g} dB or more",
                           report.diff.errors.size(), report.min_snr);
    }
    return fmt::format("first departure at {}: {}",
                       label_in(report.diff.pair->model, report.departure->tensor),
                       report.departure->cause);
}

std::string text_report(const CompareReport& report) {
    const ModelDiff& diff = report.diff;
    const ModelPair& pair = *diff.pair;
    std::string text =
        fmt::format("{} against {}, on {} input{} ({})\n", printable(pair.model.name),
                    printable(pair.other.name), diff.inputs, diff.inputs == 1 ? "" : "s",
                    device_title(report.device)) +
        layer_table(report);
    if (!pair.is_alike) {
        text += cka_lines(diff);
    } else if (!pair.unpaired.empty()) {
        text += fmt::format(
            "{} without a partner, as after fusing; the next pair's own SNR covers each\n",
            pair.unpaired.size() == 1 ? "1 tensor is"
                                      : fmt::format("{} tensors are", pair.unpaired.size()));
    }
    if (!are_fed_alike(pair.model, pair.other) && pair.model.takes_images() &&
        pair.other.takes_images()) {
        text += fmt::format("the two are preprocessed differently: {}; and {}\n",
                            describe(pair.model.card.preprocessing),
                            describe(pair.other.card.preprocessing));
    }
    if (pair.have_same_classes()) {
        text += fmt::format("the top class changes for {} of {}", diff.changed.size(), diff.inputs);
        if (const auto& correct = diff.correct) {
            text += fmt::format("; top-1 goes from {:.2f}% to {:.2f}%",
                                100.0 * (*correct)[0] / diff.inputs,
                                100.0 * (*correct)[1] / diff.inputs);
        }
        text += "\n";
    }
    return text + summary_of(report) + "\n";
}

Json json_report(const CompareReport& report) {
    const ModelDiff& diff = report.diff;
    const ModelPair& pair = *diff.pair;
    Json tensors = Json::array();
    for (int i = 0; i < std::ssize(pair.layers); ++i) {
        const LayerErrors& errors = diff.errors[i];
        tensors.push_back(
            {{"name", pair.ours(i).name},
             {"other", pair.theirs(i).name},
             {"paired_by", kPairedByNames[static_cast<int>(pair.layers[i].by)]},
             {"cosine", errors.total.cosine()},
             {"snr_db", errors.total.snr_db()},
             {"own_cosine", errors.own.cosine()},
             {"own_snr_db", errors.own.snr_db()},
             {"quantiser_snr_db", errors.quantiser ? Json(errors.quantiser->snr_db()) : Json()}});
    }
    Json changed = Json::array();
    const auto index_of = [](const std::optional<Prediction>& top) {
        return top ? Json(top->index) : Json();
    };
    for (const auto& [item, top] : diff.changed) {
        changed.push_back({{"input", report.inputs[item].string()},
                           {"class", index_of(top[0])},
                           {"other_class", index_of(top[1])}});
    }
    const auto top1 = [&](int side) {
        return diff.correct ? Json(1.0 * (*diff.correct)[side] / diff.inputs) : Json();
    };
    return {{"model", pair.model.name},
            {"other", pair.other.name},
            {"device", device_key(report.device)},
            {"inputs", diff.inputs},
            {"skipped", diff.left_out},
            {"min_snr_db", report.min_snr},
            {"first_departure", report.departure
                                    ? Json(pair.model.graph->tensors[report.departure->tensor].name)
                                    : Json()},
            {"cause", report.departure ? Json(report.departure->cause) : Json()},
            {"tensors", tensors},
            {"unpaired", names_json(pair.model, pair.unpaired)},
            {"top1", top1(0)},
            {"other_top1", top1(1)},
            {"changed", changed},
            {"cka", cka_json(diff)}};
}

}  // namespace convscope
