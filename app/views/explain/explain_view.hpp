#pragma once

#include "app/core/explainer.hpp"
#include "app/views/explain/class_focus.hpp"
#include "app/widgets/network/frame.hpp"
#include "engine/base/time_left.hpp"
#include "engine/explain/methods/registry.hpp"

namespace convscope::app {

/// For a CAM, the second means "at the chosen layer".
enum class ExplainSubject : std::uint8_t { Class, Channel };

struct ExplainChoices {
    const ExplainMethod* method = find_method("gradcam");
    ExplainSubject subject = ExplainSubject::Class;
    std::map<std::string, int> options;  ///< Those that the user has set, for any method.
    std::vector<Path> photos;
    std::optional<int> versus;
};

/// The method to start with.
const ExplainMethod* usual_method(Question question, const Model& model);

/// The choice of method, its pictures, its options and its progress.
class ExplainView final : public View {
public:
    explicit ExplainView(const ViewContext& context);

    ExplainChoices choices;

    const Explainer& explainer() const { return explainer_; }
    /// Adds the command line's choices. Throws an InputError if the contrast cannot be shown.
    void insist_on(std::optional<int> versus, const std::map<std::string, int>& options);

    void draw(Frame& frame, Rect area) override;
    void update(bool is_shown) override;
    void on_new_model() override;
    std::optional<int> explained_class() const override;
    bool is_busy() const override { return explainer_.is_running(); }
    FigureWords figure_words() const override;
    std::optional<Animation> animation() override;
    void save(SavedFields& fields, std::vector<SavedPart>& parts, bool is_shown) override;
    void restore(const SavedFields& fields, bool is_shown) override;

private:
    bool is_on_show() const { return context_.settings.view == "explain"; }
    bool explains_class() const;
    /// Whether the method can be about either a class or the chosen channel.
    bool has_subject_choice() const;
    std::vector<Path> photos() const;
    ExplainRequest request() const;

    void add_commands();
    void show(const ExplainMethod* method);
    void explain_class();
    void ask(Question question);
    bool can_contrast() const;
    std::vector<int> leading_classes() const;
    std::optional<int> own_class() const;
    void focus_on_class();
    void draw_method_choice(Frame& frame, Rect row);
    void draw_contrast_choice(Frame& frame, Rect& row);
    void draw_options(Frame& frame, Rect row);
    void draw_progress(Frame& frame, Rect& row);
    std::shared_ptr<const Figure> shown_figure() const;

    ViewContext context_;
    std::vector<Path> unscanned_;  ///< While these are open, the samples are scanned all the same.
    ClassFocus focus_{context_.selection};
    std::optional<TensorId> last_maps_;
    std::optional<TensorId> logits_;
    int square_ = 0;
    std::optional<int> stage_;  ///< Of a synthesis, in an animation.
    TimeLeft time_left_;
    double last_progress_ = 0;
    std::string estimate_;
    Explainer explainer_{context_.document};
};

}  // namespace convscope::app
