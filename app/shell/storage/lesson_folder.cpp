#include "app/shell/storage/lesson_folder.hpp"

#include <map>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/relative_path.hpp"
#include "engine/base/temporary_folder.hpp"
#include "engine/base/text.hpp"
#include "engine/data/inputs.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/model/input.hpp"
#include "engine/model/saving.hpp"

namespace convscope::app {
namespace {

constexpr std::size_t kMostPhotos = 1000;

bool lies_within(const Path& file, const Path& folder) {
    return *relative_path(file, folder).begin() != "..";
}

/// The files that a lesson has copied. The new ones go again unless `keep` is called.
class Copies {
public:
    explicit Copies(const Path& lesson) : lesson_(lesson) { make_folder(lesson); }
    Copies(const Copies&) = delete;
    Copies& operator=(const Copies&) = delete;
    ~Copies() {
        std::error_code ignored;
        for (const Path& path : std::views::reverse(made_)) std::filesystem::remove(path, ignored);
    }

    Path home() const { return lesson_ / "copies"; }
    bool travels(const Path& file) const {
        return lies_within(file, lesson_) || lies_within(file, assets_folder());
    }
    void keep() { made_.clear(); }

    Path of(const Path& file, std::string_view kind) {
        if (travels(file)) return file;
        const Path stored = file_holding(file);
        return add(read_file(stored), kind, stored.filename())
            .concat(file.native().substr(stored.native().size()));
    }
    /// Under `name`, with a number if another file has that. The same bytes are stored once.
    Path add(const std::string& bytes, std::string_view kind, const Path& name) {
        const Path folder = home() / kind;
        make_folder(home());
        make_folder(folder);
        for (int number = 1;; ++number) {
            Path file = folder / (number == 1 ? name.native()
                                              : fmt::format("{}-{}{}", name.stem().native(), number,
                                                            name.extension().native()));
            std::error_code missing;
            const std::uintmax_t size = std::filesystem::file_size(file, missing);
            if (missing) {
                write_file(file, bytes);
                made_.push_back(file);
            }
            if (missing || (size == bytes.size() && read_file(file) == bytes)) return file;
        }
    }

private:
    void make_folder(const Path& folder) {
        std::error_code error;
        if (std::filesystem::create_directory(folder, error)) made_.push_back(folder);
        if (error) throw FileError(folder, "cannot be made: " + ascii_lowercase(error.message()));
    }

    Path lesson_;
    std::vector<Path> made_;
};

/// A copy has its card inside, since the files that lay beside the model stay behind.
class ModelCopier {
public:
    explicit ModelCopier(Copies& copies) : copies_(copies) {}

    void take_along(SavedView& step) {
        const ModelSettings& given = step.model_settings;
        const bool stays = !given.weights && copies_.travels(locate_model(step.model));
        if (stays && !given.labels_file) return;
        const Model model =
            load_model(step.model, given,
                       {.input_shape = step.input ? tensor_shape_in(*step.input) : std::nullopt,
                        .is_partial = step.is_partial});
        ModelSettings settings = portable_settings(model);
        settings.weights.reset();
        if (!stays) {
            Copy& copy = made_[{step.model, given.weights}];
            if (copy.file.empty()) copy = {copy_of(model), settings};
            step.model = copy.file;
            if (settings == copy.card) settings = {};
        }
        settings.inputs = given.inputs;
        step.model_settings = settings;
    }

private:
    struct Copy {
        Path file;
        ModelSettings card;
    };

    Path copy_of(const Model& model) {
        const TemporaryFolder scratch;
        const Path name = model.file.stem().concat(".onnx");
        save_model(model, scratch.path() / name);
        return copies_.add(read_file(scratch.path() / name), "models", name);
    }

    Copies& copies_;
    std::map<std::pair<std::string, std::optional<Path>>, Copy> made_;
};

void copy_inputs(SavedView& step, Copies& copies, ModelCopier& models) {
    for (std::optional<Path>* picture : {&step.input, &step.edits.pinned}) {
        if (*picture) *picture = copies.of(picture->value(), "pictures");
    }
    for (auto& [name, file] : step.model_settings.inputs) file = copies.of(file, "pictures");
    for (auto& [key, value] : step.fields.values) {
        if (Path* file = std::get_if<Path>(&value);
            file != nullptr && extension_of(*file) == ".onnx") {
            SavedView of_model{.model = *file};
            models.take_along(of_model);
            *file = of_model.model;
        } else if (file != nullptr) {
            *file = copies.of(*file, key);
        }
        auto* photos = std::get_if<std::vector<Path>>(&value);
        if (photos == nullptr) continue;
        if (key == "data") {
            // Its labels are in its folders and lists, which copies of the pictures would lose.
            if (std::ranges::all_of(*photos,
                                    [&](const Path& source) { return copies.travels(source); }))
                continue;
            throw InputError(
                "its data set is not copied; move that into the lesson's folder, and open it "
                "there");
        }
        *photos = expand_inputs(*photos);
        if (photos->size() > kMostPhotos) {
            throw InputError(fmt::format("it scans {} photos, and a lesson takes along {} at most",
                                         photos->size(), kMostPhotos));
        }
        for (Path& photo : *photos) photo = copies.of(photo, key);
    }
}

std::set<Path> files_named_by(std::span<const SavedView> steps) {
    std::set<Path> files;
    for (const SavedView& step : steps) {
        files.insert({step.model, file_holding(step.input.value_or(Path())),
                      file_holding(step.edits.pinned.value_or(Path()))});
        for (const auto& [key, value] : step.fields.values) {
            if (const auto* file = std::get_if<Path>(&value)) files.insert(*file);
            if (const auto* more = std::get_if<std::vector<Path>>(&value))
                std::ranges::transform(*more, std::inserter(files, files.end()), file_holding);
        }
    }
    return files;
}

/// As the lesson's file names them, so that two lists can be compared.
std::set<Path> files_of_lesson(const Path& folder) try {
    return files_named_by(read_views(lesson_file_in(folder)));
} catch (const InputError&) {
    return {};
}

}  // namespace

bool write_lesson(const Path& folder, std::vector<SavedView> steps) {
    const std::set<Path> before = files_of_lesson(folder);
    std::error_code ignored;
    Copies copies(std::filesystem::weakly_canonical(std::filesystem::absolute(folder), ignored));
    ModelCopier models(copies);
    for (std::size_t i = 0; i < steps.size(); ++i) {
        try {
            require_pictures(steps[i]);
            models.take_along(steps[i]);
            copy_inputs(steps[i], copies, models);
        } catch (const InputError& error) {
            throw InputError(fmt::format("step {} cannot be saved: {}", i + 1, error.what()));
        }
    }
    write_views(lesson_file_in(folder), steps);
    copies.keep();
    const std::set<Path> now = files_named_by(read_views(lesson_file_in(folder)));
    bool has_removed = false;
    for (const Path& file : before) {
        if (file.is_absolute() && !now.contains(file) && lies_within(file, copies.home()))
            has_removed |= std::filesystem::remove(file, ignored);
    }
    return has_removed;
}

}  // namespace convscope::app
