#include <algorithm>
#include <cctype>

#include "app/shell/menus.hpp"
#include "app/shell/workspace.hpp"

namespace convscope::app {
namespace {

std::string input_stem(const Workspace& workspace) {
    return Path(workspace.scene().input_name()).stem();
}

std::string input_and_layer(const Workspace& workspace) {
    // A tensor's name must not turn into a path.
    std::string layer = workspace.scene().label(workspace.selection.layer());
    std::ranges::replace_if(layer, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return input_stem(workspace) + "-" + layer;
}

}  // namespace

void add_file_menu(Workspace& w) {
    using enum FileRequest::Kind;
    MenuBuilder menu(w.commands, "File");
    Dialogs& dialogs = w.dialogs;
    Document& document = w.document;
    const MenuBuilder::Options always{.works_at_prompt = true};
    menu.add(
        "input.open", "Open image, video or lesson…", "Ctrl+O",
        [&] {
            dialogs.choose_file(
                {.title = "Open an image, a folder, a video, a saved view or a lesson",
                 .kind = OpenFileOrFolder,
                 .act = [&](const Path& path) { w.open({&path, 1}); },
                 .lists_videos_and_views = true});
        },
        always);
    menu.add(
        "model.open", "Open model…", "Ctrl+M",
        [&] {
            dialogs.choose_file({"Open an ONNX model", Open, {".onnx"}, [&](const Path& file) {
                                     w.open({&file, 1});
                                 }});
        },
        always);
    menu.add("data.open", "Open a data set…", "Ctrl+Shift+O",
             [&] { w.commands.run("data.choose"); });
    menu.add("diff.open", "Compare with a model…", "Ctrl+Shift+T",
             [&] { w.commands.run("diff.choose"); });
    menu.add(
        "model.download", "Download a model…", "Ctrl+D", [&] { dialogs.open = Dialog::Hub; },
        always);
    menu.add("model.follow", "Follow the model on disk", "Ctrl+F5",
             [&] { w.model_watch.is_on = !w.model_watch.is_on; },
             {.is_checked = [&] { return w.model_watch.is_on; }, .works_at_prompt = true});
    menu.add(
        "model.settings", "Preprocessing and labels…", "Ctrl+P",
        [&] { dialogs.open = Dialog::Settings; }, always);
    menu.separator();
    menu.add("figure.export", "Export as a figure…", "Ctrl+Shift+E",
             [&] { dialogs.open = Dialog::Figure; });
    menu.add("screenshot.save", "Save view as PNG…", "Ctrl+S", [&] {
        dialogs.choose_file({"Save the view as PNG",
                             Save,
                             {".png"},
                             [&](const Path& file) { w.picture_to_save = file; },
                             input_and_layer(w)});
    });
    menu.add("lesson.save", "Save view to reopen…", "Ctrl+Shift+S", [&] {
        dialogs.choose_file({"Save the view, to open it again",
                             Save,
                             {kViewExtension},
                             [&](const Path& file) { w.lesson.save_view(file); },
                             input_and_layer(w)});
    });
    menu.add("model.save", "Save edited model as ONNX…", "Ctrl+Shift+M",
             [&] {
                 dialogs.choose_file({"Save the network with its edited weights",
                                      Save,
                                      {".onnx"},
                                      [&](const Path& file) { document.save_model(file); },
                                      w.scene().model().file.stem().string() + "-edited"});
             },
             {.is_enabled = [&] { return !document.edits().weights.empty(); }});
    menu.add("tensors.export", "Export tensors as .npz…", "Ctrl+E", [&] {
        dialogs.choose_file({"Export every tensor as .npz",
                             Save,
                             {".npz"},
                             [&](const Path& file) { document.export_tensors(file); },
                             input_stem(w)});
    });
    menu.separator();
    menu.add("quit", "Quit", "Ctrl+Q", [&] { w.safeguard.quit(); }, always);

    w.commands.add(
        {.id = "recents.clear", .run = [&w] { w.recents.clear(); }, .works_at_prompt = true});

    const auto use_labels = [&](const Path& file) {
        document.use_settings(ModelSettings{.labels_file = file}.over(document.settings()));
        dialogs.open = Dialog::Settings;
    };
    w.commands.add({.id = "labels.open",
                    .run =
                        [&dialogs, use_labels] {
                            dialogs.choose_file({"Open a list of labels",
                                                 Open,
                                                 {".txt", ".json", ".csv", ".names"},
                                                 use_labels});
                        },
                    .works_at_prompt = true});
}

}  // namespace convscope::app
