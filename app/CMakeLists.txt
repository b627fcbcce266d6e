foreach(dependency cli11 fonts glad glfw imgui json)
    include(${PROJECT_SOURCE_DIR}/third_party/${dependency}.cmake)
endforeach()

# The window is a library so that the tests can look at its state while they drive it.
add_library(convscope_app STATIC
    application.cpp
    gfx/atlas.cpp
    gfx/gl_objects.cpp
    gfx/host_uploader.cpp
    gfx/interop_uploader.cpp
    gfx/map_renderer.cpp
    gfx/window.cpp
    panels/arithmetic_view.cpp
    panels/channel_panel.cpp
    panels/compare_view.cpp
    panels/distort_view.cpp
    panels/evolve_view.cpp
    panels/explain_view.cpp
    panels/file_dialog.cpp
    panels/graph_view.cpp
    panels/help_sheets.cpp
    panels/histogram.cpp
    panels/hub_dialog.cpp
    panels/individual_view.cpp
    panels/input_panel.cpp
    panels/kernel_cell.cpp
    panels/kernel_view.cpp
    panels/layer_cell.cpp
    panels/layer_panel.cpp
    panels/layer_strip.cpp
    panels/lesson_card.cpp
    panels/live_panel.cpp
    panels/main_view.cpp
    panels/map_details.cpp
    panels/menu_bar.cpp
    panels/notice_banner.cpp
    panels/number_grid.cpp
    panels/output_panel.cpp
    panels/picture_row.cpp
    panels/plot.cpp
    panels/predictions_panel.cpp
    panels/roofline.cpp
    panels/run_controls.cpp
    panels/search_dialog.cpp
    panels/settings_dialog.cpp
    panels/status_bar.cpp
    panels/term_views.cpp
    panels/tile_grid.cpp
    panels/timeline.cpp
    panels/timing_panel.cpp
    panels/train_view.cpp
    state/colour_maps.cpp
    state/commands.cpp
    state/comparison.cpp
    state/downloader.cpp
    state/errand.cpp
    state/evolution_run.cpp
    state/explain_commands.cpp
    state/explainer.cpp
    state/explanation.cpp
    state/fed_input.cpp
    state/file_browser.cpp
    state/file_purposes.cpp
    state/filter_pictures.cpp
    state/graph_layout.cpp
    state/grid.cpp
    state/kernel_rows.cpp
    state/learn_commands.cpp
    state/lesson.cpp
    state/live_feed.cpp
    state/mailbox.cpp
    state/output_picture.cpp
    state/paced_run.cpp
    state/pictures.cpp
    state/playlist.cpp
    state/preferences.cpp
    state/profiler.cpp
    state/saved_view.cpp
    state/scene.cpp
    state/session.cpp
    state/sweeper.cpp
    state/training_run.cpp
    state/wording.cpp
    state/workspace.cpp
    ui/imgui_host.cpp
    ui/look.cpp
    ui/map_painter.cpp
    ui/painter.cpp
    ui/ui.cpp)
convscope_embed(convscope_app kMapVertexShader ${PROJECT_SOURCE_DIR}/shaders/map.vert)
convscope_embed(convscope_app kMapFragmentShader ${PROJECT_SOURCE_DIR}/shaders/map.frag)
convscope_embed(convscope_app kRegularFont ${CONVSCOPE_REGULAR_FONT})
convscope_embed(convscope_app kBoldFont ${CONVSCOPE_BOLD_FONT})
target_compile_definitions(convscope_app PUBLIC GLFW_INCLUDE_NONE)
target_link_libraries(convscope_app
    PUBLIC convscope_engine third_party::glad third_party::glfw third_party::imgui
    PRIVATE third_party::json)
convscope_warnings(convscope_app)

add_executable(convscope
    main.cpp
    cli/bench.cpp
    cli/console.cpp
    cli/download.cpp
    cli/evaluate.cpp
    cli/evolve.cpp
    cli/explain.cpp
    cli/learning_options.cpp
    cli/option_groups.cpp
    cli/options.cpp
    cli/predict.cpp
    cli/signals.cpp
    cli/threads.cpp
    cli/trace.cpp
    cli/train.cpp
    cli/usage.cpp
    cli/verify.cpp
    cli/verify_report.cpp
    cli/window.cpp)
target_compile_definitions(convscope PRIVATE CONVSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(convscope PRIVATE convscope_app third_party::cli11 third_party::json)
convscope_warnings(convscope)
