#include "tests/fuzz/readers.hpp"

#include <map>

#include "app/shell/storage/saved_view.hpp"
#include "engine/data/labelled_list.hpp"
#include "engine/evolve/individual.hpp"
#include "engine/graph/description.hpp"
#include "engine/image/codecs/format.hpp"
#include "engine/image/codecs/metadata.hpp"
#include "engine/io/idx.hpp"
#include "engine/io/npy.hpp"
#include "engine/io/number_list.hpp"
#include "engine/io/text_file.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/card/labels.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

using Reader = void (*)(std::string_view);

Path as_file(std::string_view bytes) {
    static const Scratch scratch;
    return scratch.write("input", bytes);
}

/// What the importer accepts, the kernels must be able to run.
void read_onnx(std::string_view bytes) {
    constexpr std::int64_t kMostFloats = 1 << 20;
    constexpr std::int64_t kMostOperations = 1 << 22;
    const Model model = load_model(as_file(bytes), {}, {.is_partial = true});
    const Plan plan = make_plan(model.graph, DeviceKind::Cpu);
    const auto is_long = [](const Step& step) { return step.operations() > kMostOperations; };
    if (plan.arena_floats > kMostFloats || std::ranges::any_of(plan.steps, is_long)) return;
    Runner(plan).inspect(Floats(model.input().count(), 0.5F));
}

void read_view(std::string_view bytes) {
    for (const app::SavedView& view : app::read_views(as_file(bytes))) {
        if (view.drawing) Drawing(*view.drawing).picture();
    }
}

const std::multimap<std::string_view, Reader>& readers() {
    static const std::multimap<std::string_view, Reader> all{
        {"onnx", read_onnx},
        {"npy", [](std::string_view bytes) { decode_npy(bytes); }},
        {"npz", [](std::string_view bytes) { read_npz(as_file(bytes)); }},
        {"idx", [](std::string_view bytes) { read_idx(as_file(bytes)); }},
        {"exif", [](std::string_view bytes) { exif_orientation(bytes); }},
        {"exif", check_png_sums},
        {"exif", [](std::string_view bytes) { other_format(bytes); }},
        {"exif", [](std::string_view bytes) { stored_levels(bytes); }},
        {"text", [](std::string_view bytes) { parse_number_list(bytes); }},
        {"text",
         [](std::string_view bytes) {
             static const Model model = load_model("lenet5");
             parse_labelled_list(bytes, "nowhere", model);
         }},
        {"text", [](std::string_view bytes) { parse_labels(bytes, 3); }},
        {"text", [](std::string_view bytes) { parse_card(as_utf8(bytes), {}); }},
        {"text", [](std::string_view bytes) { load_individual(as_file(bytes)); }},
        {"view", read_view}};
    return all;
}

}  // namespace

bool feed_reader(std::string_view reader, std::string_view bytes) {
    const auto [first, last] = readers().equal_range(reader);
    if (first == last) throw std::invalid_argument("there is no reader " + std::string(reader));
    bool is_taken = false;
    for (auto entry = first; entry != last; ++entry) {
        try {
            entry->second(bytes);
            is_taken = true;
        } catch (const InputError&) {
            continue;
        } catch (const MachineError&) {
            continue;
        }
    }
    return is_taken;
}

}  // namespace convscope::test
