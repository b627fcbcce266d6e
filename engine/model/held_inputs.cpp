#include "engine/model/held_inputs.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/io/npy.hpp"
#include "engine/io/npz.hpp"
#include "engine/model/input.hpp"
#include "engine/onnx/input_shapes.hpp"

namespace convscope {
namespace {

Tensor array_named(std::map<std::string, StoredTensor>& arrays, const std::string& name) {
    const auto found = arrays.find(name);
    if (found != arrays.end()) return std::move(found->second.tensor);
    throw InputError(fmt::format("it has no array '{}' for that input, but only {}", name,
                                 fmt::join(arrays | std::views::keys, ", ")));
}

}  // namespace

Tensor held_picture(const HeldInput& input, const Image& picture, const Model& model) {
    const Shape& shape = input.values->shape;
    const TensorDesc form = TensorDesc::of(shape, onnx_import::looks_channels_last(shape));
    if (!form.is_picture() || !model.takes_images() ||
        form.layout().channels != model.input().layout().channels) {
        throw InputError(fmt::format("the input '{}' takes {}; give it a .npy tensor", input.name,
                                     format_shape(shape)));
    }
    Preprocessing steps = model.card.preprocessing;
    if (form.layout() != model.input().layout()) steps.framing.resize.reset();
    return form.in_model_order(preprocess(picture, steps, form.layout().as_picture()));
}

std::string input_to_feed(const OnnxFile& source, const InputFiles& files) {
    const std::vector<DeclaredInput> all = source.inputs();
    for (const auto& [name, file] : files) {
        if (std::ranges::count(all, name, &DeclaredInput::name) > 0) continue;
        throw FileError(
            source.file(),
            fmt::format("it has no input '{}'; its inputs are {}", name,
                        fmt::join(all | std::views::transform(&DeclaredInput::name), ", ")));
    }
    std::vector<DeclaredInput> open = all;
    std::erase_if(open, [&](const DeclaredInput& input) {
        return files.contains(input.name) || !input.is_data();
    });
    return largest_of(open.empty() ? all : open).name;
}

ImportOptions options_for_example(const Path& file, bool is_partial) {
    ImportOptions options{.input_shape = tensor_shape_in(file), .is_partial = is_partial};
    if (!is_npz(file)) return options;
    for (auto& [name, array] : read_npz(file)) options.held[name] = std::move(array.tensor);
    return options;
}

void hold_inputs(const OnnxFile& source, const InputFiles& files, ImportOptions& options) {
    if (files.empty() && options.held.empty()) return;
    if (!options.fed_input) options.fed_input = input_to_feed(source, files);
    if (const auto own = options.held.find(*options.fed_input);
        own != options.held.end() && !options.input_shape)
        options.input_shape = own->second.shape;
    for (const auto& [name, file] : files) {
        if (name == options.fed_input) continue;
        naming_file(file, [&, &name = name, &file = file] {
            require_readable(file);
            if (is_npz(file)) {
                auto arrays = read_npz(file);
                options.held[name] = array_named(arrays, name);
            } else if (const std::string bytes = read_file(file); is_npy(bytes)) {
                options.held[name] = decode_npy(bytes).tensor;
            }
        });
    }
}

bool hold_pictures(const Model& model, const InputFiles& files, ImportOptions& options) {
    bool has_any = false;
    for (const HeldInput& input : model.held) {
        const auto file = files.find(input.name);
        if (file == files.end() || options.held.contains(input.name) || model.unstated.values)
            continue;
        options.held[input.name] = naming_file(file->second, [&] {
            return held_picture(
                input, read_image(file->second, model.card.preprocessing.sample_range), model);
        });
        has_any = true;
    }
    return has_any;
}

std::optional<std::string> missing_inputs(const Model& model) {
    std::vector<std::string> names;
    for (const HeldInput& input : model.held) {
        if (input.is_missing)
            names.push_back(
                fmt::format("'{}' ({})", input.name, format_shape(input.values->shape)));
    }
    if (names.empty()) return std::nullopt;
    return fmt::format("{} also takes {}", model.file.filename().native(),
                       fmt::join(names, " and "));
}

void require_inputs(const Model& model) {
    const std::optional<std::string> missing = missing_inputs(model);
    if (!missing) return;
    throw InputError(
        fmt::format("{}; give --input NAME=FILE, or an .npz with an array for each input{}",
                    *missing, model.unstated.values ? "; pictures need a --preset too" : ""));
}

Tensor fed_array_in(const Path& file, const Model& model) {
    auto arrays = read_npz(file);
    for (const HeldInput& input : model.held) {
        const auto own = arrays.find(input.name);
        if (own == arrays.end() || own->second.tensor.values == input.values->values) continue;
        throw InputError(fmt::format(
            "its '{}' differs from the one that this run holds; give it a run of its own",
            input.name));
    }
    return array_named(arrays, model.input().name);
}

}  // namespace convscope
