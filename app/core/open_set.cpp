#include "app/core/open_set.hpp"

#include "app/core/format.hpp"

namespace convscope::app {

void OpenSet::update(bool is_needed) {
    const Document& document = context_.document;
    const Scene& scene = *document.scene();
    if (!is_needed && !task_.key()) return;
    Key key{document.playlist().sources(), scene.as_stored, context_.selection.folder_order};
    if (key.sources.empty()) key.sources = {scene.input};
    if (scene.prompt || (!is_needed && key != task_.key())) return task_.reset();
    task_.request(key, [&] {
        return [key](const TaskControl&) -> Task::Step {
            return {
                std::make_shared<OpenedSet>(open_inputs(key.sources, key.model->model, key.order))};
        };
    });
}

std::string OpenSet::name() const {
    const Playlist& playlist = context_.document.playlist();
    if (!context_.document.has_own_folder())
        return playlist.size() > 1 ? "The samples" : "One input";
    if (playlist.sources().size() != 1) return counted(playlist.size(), "file");
    const Path whole = std::filesystem::absolute(playlist.sources()[0]).lexically_normal();
    return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

std::vector<SavedField> OpenSet::fields() {
    return {{"data", SavedField::Type::Files},
            {"folder_order",
             SavedField::Type::Choice,
             {kFolderOrderNames.begin(), kFolderOrderNames.end()}}};
}

void OpenSet::save(SavedFields& fields) const {
    if (context_.document.has_own_folder())
        fields.values["data"] = context_.document.playlist().sources();
    if (const auto order = context_.selection.folder_order)
        fields.set_choice("folder_order", kFolderOrderNames, *order);
}

void OpenSet::restore(const SavedFields& fields, bool is_shown) const {
    if (fields.values.contains("folder_order"))
        context_.selection.folder_order =
            fields.choice("folder_order", kFolderOrderNames, FolderOrder::Name);
    if (const auto sources = fields.get<std::vector<Path>>("data"); sources && is_shown)
        context_.document.use_playlist(*sources);
}

PassOptions pass_options_of(const Scene& scene) {
    return {scene.device(), scene.snapshot->plan().precision, scene.edits.ablations};
}

}  // namespace convscope::app
