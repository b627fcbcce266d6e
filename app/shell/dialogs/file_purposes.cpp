#include "app/shell/dialogs/file_purposes.hpp"

#include <algorithm>

#include "engine/base/errors.hpp"

namespace convscope::app {
namespace {

std::string input_stem(const Workspace& workspace) {
    return Path(workspace.scene().input_name()).stem();
}

std::string input_and_layer(const Workspace& workspace) {
    // A tensor's name must not turn into a path.
    std::string layer = workspace.scene().label(workspace.layer());
    std::ranges::replace_if(layer, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return input_stem(workspace) + "-" + layer;
}

void use_labels(Workspace& workspace, const Path& file) {
    workspace.document.use_settings(
        ModelSettings{.labels_file = file}.over(workspace.document.settings()));
    workspace.dialog = Dialog::Settings;
}

void scan(Workspace& workspace, const Path& folder) {
    workspace.explain.photos = {folder};
    workspace.explain.method = find_method("top9");
    workspace.settings.view = View::Explain;
}

void train_on(Workspace& workspace, const Path& data) {
    workspace.safeguard.before("training on other data", {Stake::Training}, [&workspace, data] {
        workspace.training.data = data;
        workspace.training.reset();
    });
}

void evolve_from(Workspace& workspace, const Path& file) try {
    workspace.safeguard.before("opening the individual", {Stake::Evolution},
                               [&workspace, ancestor = load_individual(file)] {
                                   workspace.evolution.start_from(ancestor);
                               });
} catch (const InputError& error) {
    workspace.document.report(error);
}

std::string trained_stem(const Workspace& workspace) {
    const auto& report = workspace.training.last_report();
    return (report ? *report->model : workspace.scene().model()).file.stem().string() + "-trained";
}

}  // namespace

const FilePurpose& purpose_of(Dialog dialog) {
    using enum FilePurpose::Kind;
    using W = Workspace;
    static const std::vector<FilePurpose> all{
        {Dialog::OpenInput,
         "Open an image, a folder, a video or a saved view",
         OpenFileOrFolder,
         {},
         [](W& w, const Path& path) { w.open({&path, 1}); }},
        {Dialog::OpenModel,
         "Open an ONNX model",
         Open,
         {".onnx"},
         [](W& w, const Path& file) { w.document.use_model(file); }},
        {Dialog::OpenLabels,
         "Open a list of labels",
         Open,
         {".txt", ".json", ".csv", ".names"},
         use_labels},
        {Dialog::ScanFolder, "Choose a folder of photos to scan", OpenFileOrFolder, {}, scan},
        {Dialog::SavePicture,
         "Save the view as PNG",
         Save,
         {".png"},
         [](W& w, const Path& file) { w.picture_to_save = file; },
         input_and_layer},
        {Dialog::SaveView,
         "Save the view, to open it again",
         Save,
         {kViewExtension},
         [](W& w, const Path& file) { w.lesson.save_view(file); },
         input_and_layer},
        {Dialog::SaveDrawing,
         "Save the drawing, as a view to open again",
         Save,
         {kViewExtension},
         [](W& w, const Path& file) { w.lesson.save_drawing(file); },
         [](const W&) { return std::string("drawing"); }},
        {Dialog::ExportTensors,
         "Export every tensor as .npz",
         Save,
         {".npz"},
         [](W& w, const Path& file) { w.document.export_tensors(file); },
         input_stem},
        {Dialog::TrainingData,
         "Choose the folder of MNIST's files, or of a folder for each class",
         OpenFileOrFolder,
         {".gz", ".csv", ".txt"},
         train_on},
        {Dialog::SaveTrained,
         "Save the trained network",
         Save,
         {".onnx"},
         [](W& w, const Path& file) { w.training.save(file); },
         trained_stem},
        {Dialog::OpenIndividual, "Open a saved individual", Open, {".json"}, evolve_from},
        {Dialog::SaveIndividual,
         "Save the best individual",
         Save,
         {".json"},
         [](W& w, const Path& file) { w.evolution.save(file); },
         [](const W& w) {
             return "best-" +
                    std::string(kFitnessProblemNames[static_cast<int>(w.evolution.task())]);
         }},
    };
    return *std::ranges::find(all, dialog, &FilePurpose::dialog);
}

}  // namespace convscope::app
