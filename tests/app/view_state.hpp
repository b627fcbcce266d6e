// The state of single views, for tests to look at.
#pragma once

#include "app/shell/workspace.hpp"
#include "app/views/arithmetic/arithmetic_view.hpp"
#include "app/views/data/data_view.hpp"
#include "app/views/diff/diff_view.hpp"
#include "app/views/distort/distort_view.hpp"
#include "app/views/evolve/evolve_view.hpp"
#include "app/views/explain/explain_view.hpp"
#include "app/views/profiler/profiler_view.hpp"
#include "app/views/train/train_view.hpp"
#include "tests/support/devices.hpp"

namespace convscope::test {

class ViewState : public OnDevice {
protected:
    template <class Type>
    Type& view(std::string_view id) const {
        return dynamic_cast<Type&>(*workspace->view(id).view);
    }

    app::ArithmeticView& arithmetic() const { return view<app::ArithmeticView>("arithmetic"); }
    app::ExplainChoices& explain_choices() const {
        return view<app::ExplainView>("explain").choices;
    }
    const app::Explainer& explainer() const {
        return workspace->settings.view == "explain" ? view<app::ExplainView>("explain").explainer()
                                                     : workspace->live_deconv;
    }
    const app::Sweeper& sweeper() const { return view<app::DistortView>("distort").sweeper(); }
    const app::VariantProfile& profile() const {
        return view<app::ProfilerView>("kernel").profile();
    }
    app::DataView& data_view() const { return view<app::DataView>("data"); }
    app::DiffView& diff_view() const { return view<app::DiffView>("diff"); }
    app::TrainingRun& training() const { return view<app::TrainView>("train").run(); }
    app::EvolutionRun& evolution() const { return view<app::EvolveView>("evolve").run(); }

    std::unique_ptr<app::Workspace> workspace;
};

}  // namespace convscope::test
