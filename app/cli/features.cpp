#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/data/inputs.hpp"
#include "engine/io/npy.hpp"

namespace convscope::app {
namespace {

/// The rows for the first `count` items of a batch.
Tensor feature_rows(const Snapshot& run, TensorId layer, std::int64_t count, Pooling pooling) {
    const TensorDesc& info = run.graph().tensors[layer];
    Tensor maps = run.read(layer);
    dequantise(maps.values, info);
    if (pooling == Pooling::None) {
        Tensor rows{info.shape, info.in_model_order(std::move(maps)).values};
        rows.values.resize(count * info.count());
        if (rows.shape.empty() || rows.shape[0] != 1) rows.shape.insert(rows.shape.begin(), 1);
        rows.shape[0] = count;
        return rows;
    }
    const std::int64_t channels = info.layout().channels;
    Tensor rows = Tensor::with_shape({count, channels});
    pool_channels(std::span<const float>(info.as_maps(std::move(maps.values)))
                      .first(count * channels * info.layout().plane()),
                  pooling, rows.values);
    return rows;
}

}  // namespace

ExitStatus run_features(const Options& options) {
    const Dataset dataset{.files = expand_inputs(options.launch.inputs)};
    const Model model = load_model_aloud(options.launch);
    const TensorId layer =
        options.layer ? model.find_layer(*options.layer) : embedding_layer(model);
    BatchRunner runner(model, dataset, pass_options_for(options.launch, model), {layer});
    choose_device_aloud(options.launch);

    std::vector<std::string> inputs;
    Shape shape;
    TextArrays text;
    const auto fill = [&](const AppendTensor& append) {
        for (int next = 0; next < dataset.size();) {
            const BatchRunner::Batch batch = runner.run_from(next, tell);
            next = batch.end;
            show_progress(1.0 * next / dataset.size());
            if (batch.items.empty()) continue;
            const Tensor rows =
                feature_rows(*batch.snapshot, layer, std::ssize(batch.items), options.pooling);
            append("features", rows);
            shape = rows.shape;
            for (const int item : batch.items) inputs.push_back(dataset.files[item]);
        }
        if (inputs.empty())
            throw FileError(options.target, "not written, as no input could be read");
        text["inputs"] = encode_npy_text(inputs);
    };
    write_npz(options.target, FileKind::Arrays, fill, text);

    shape[0] = std::ssize(inputs);
    const std::size_t left_out = dataset.files.size() - inputs.size();
    const TensorDesc& info = model.graph->tensors[layer];
    tell_left_out(left_out);
    if (options.json) {
        print_json({{"file", options.target.string()},
                    {"layer", info.name},
                    {"shape", shape},
                    {"inputs", inputs.size()},
                    {"skipped", left_out}});
    } else {
        print("wrote the features of {}, {}, to {}\n", printable(info.label()), format_shape(shape),
              printable(options.target.native()));
    }
    return left_out == 0 ? ExitStatus::Fine : ExitStatus::BadInput;
}

}  // namespace convscope::app
