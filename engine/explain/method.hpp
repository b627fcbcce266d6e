// The interface of an explanation method. The methods themselves are in methods/.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/explain/context.hpp"
#include "engine/explain/request.hpp"
#include "engine/explain/result.hpp"

namespace convscope {

/// What a method explains. By default a class is the top one, and a unit or channel the strongest.
enum class TargetKind : std::uint8_t {
    Unit,             ///< One value of a layer; a class only if one is named.
    Channel,          ///< A whole channel; a class only if one is named.
    ClassOrUnit,      ///< A class; one value if a layer is named.
    ClassOrChannel,   ///< A class; a whole channel if a layer is named.
    ClassAtLayer,     ///< A class, at the feature maps of one layer, as in every CAM.
    ClassAndChannel,  ///< A class if the model has a top one, and a channel beside it.
    None,             ///< The pass as a whole.
};

/// What the user wants to know.
enum class Question : std::uint8_t { WhereItLooked, WhatAChannelLikes, WhatWouldChangeIt };

enum class ExplainInput : std::uint8_t {
    Given,        ///< It explains one input.
    Photos,       ///< It scans the request's photos.
    Synthesised,  ///< It makes a picture.
};

/// A method's integer option, from 1 to `most`. Its flag is `--NAME`, which methods may share.
struct MethodOption {
    std::string_view name;
    std::string_view help;
    int most = 0;
    int (*default_for)(const Model&) = nullptr;
    /// An option with these two fields is also a slider in the window, and is kept in saved views.
    std::string_view title;
    int (*slider_end_for)(const Model&) = nullptr;
    /// If there are any, the option is a choice among these, and its values count them from 1.
    std::span<const std::string_view> names;

    /// Throws an InputError that lists the names, if it is none of them.
    int value_named(std::string_view given) const;
    int value_in(const ExplainRequest& request, const Model& model) const;
};

/// What a method is given. The request has been checked, and the target chosen.
struct ExplainCall {
    ExplainContext& context;
    const ExplainRequest& request;
    const Tensor& input;
    Target target;
    Unit unit;
    std::optional<int> class_index;
    std::optional<TaskSubject> subject;

    bool is_about_output() const { return class_index || subject; }
    int option(const MethodOption& which) const { return which.value_in(request, context.model()); }
    ExplainResult result(Tensor map, ExplainResult::Kind kind) const {
        return {unit, class_index, subject, std::move(map), std::move(kind)};
    }
};

/// A computation that is done in short slices, so that it can be shown as it goes, and cancelled.
class ExplainJob {
public:
    explicit ExplainJob(ExplainResult result) : result_(std::move(result)) {}
    ExplainJob(const ExplainJob&) = delete;
    ExplainJob& operator=(const ExplainJob&) = delete;
    virtual ~ExplainJob() = default;

    /// Does one slice. Returns whether there is more to do.
    virtual bool advance() { return false; }
    double progress() const { return result_.progress; }
    /// The result so far.
    ExplainResult& result() {
        refresh();
        return result_;
    }

protected:
    ExplainResult result_;  // NOLINT(readability-identifier-naming): a private name to its jobs

private:
    /// Does what the slices have left until somebody looks, such as a copy from the device.
    virtual void refresh() {}
};

/// The job of a method that needs only one pass.
inline std::unique_ptr<ExplainJob> finished(ExplainResult result) {
    return std::make_unique<ExplainJob>(std::move(result));
}

/// Does all of a job's slices, and reports its progress between them.
ExplainResult run_to_end(
    std::unique_ptr<ExplainJob> job, const std::function<void(double)>& report = [](double) {});

struct ExplainMethod {
    std::string_view name;  ///< The name on the command line and in saved views.
    std::string_view title;
    std::string_view summary;
    Question question = Question::WhereItLooked;
    /// The method of which it is a variant, if any. Menus list it only beside that one.
    std::string_view variant_of;
    TargetKind target = TargetKind::ClassOrUnit;
    ExplainInput input = ExplainInput::Given;
    std::vector<MethodOption> options;
    std::unique_ptr<ExplainJob> (*start)(const ExplainCall&) = nullptr;
    /// Says why it does not apply to a model, if it does not. Null if it applies to all.
    std::optional<std::string> (*obstacle)(const Model&) = nullptr;

    std::optional<std::string> obstacle_for(const Model& model) const {
        return obstacle ? obstacle(model) : std::nullopt;
    }
    bool prefers_class() const {
        return target != TargetKind::Unit && target != TargetKind::Channel &&
               target != TargetKind::None;
    }
    bool explains_class_of_input() const { return prefers_class() && input == ExplainInput::Given; }
    /// Whether it is about a class even when a layer is named.
    bool needs_class() const {
        return target == TargetKind::ClassAtLayer || target == TargetKind::ClassAndChannel;
    }
    bool takes_position() const {
        return target == TargetKind::Unit || target == TargetKind::ClassOrUnit;
    }
};

/// Checks the request, chooses its target and starts its method. The context must outlive the job.
std::unique_ptr<ExplainJob> start_job(ExplainContext& context, const ExplainRequest& request,
                                      const Tensor& input);

namespace methods {
/// Each method's file specialises this for a tag, which methods/registry.cpp lists.
template <class Tag>
ExplainMethod describe();
}  // namespace methods

}  // namespace convscope
