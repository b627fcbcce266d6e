foreach(dependency googletest httplib x11)
    include(${PROJECT_SOURCE_DIR}/third_party/${dependency}.cmake)
endforeach()
include(GoogleTest)

add_executable(convscope_tests
    app/atlas_test.cpp
    app/cli_test.cpp
    app/faults_test.cpp
    app/learning_cli_test.cpp
    app/mailbox_test.cpp
    app/own_model_test.cpp
    app/preferences_test.cpp
    app/state_test.cpp
    app/timing_test.cpp
    app/window_explain_test.cpp
    app/window_faults_test.cpp
    app/window_files_test.cpp
    app/window_fixture.cpp
    app/window_learn_test.cpp
    app/window_lesson_test.cpp
    app/window_model_test.cpp
    app/window_play_test.cpp
    app/window_soak_test.cpp
    app/window_view_test.cpp
    engine/base_test.cpp
    engine/description_test.cpp
    engine/digit_test.cpp
    engine/download_test.cpp
    engine/evaluation_test.cpp
    engine/evolution_test.cpp
    engine/explain_test.cpp
    engine/families_test.cpp
    engine/image_test.cpp
    engine/importer_test.cpp
    engine/lenets_test.cpp
    engine/library_test.cpp
    engine/limits_test.cpp
    engine/numpy_test.cpp
    engine/onnx_suite_test.cpp
    engine/picture_feed_test.cpp
    engine/play_test.cpp
    engine/random_graphs_test.cpp
    engine/runner_test.cpp
    engine/settings_test.cpp
    engine/training_test.cpp
    engine/verify_test.cpp
    engine/working_test.cpp
    fuzz/findings_test.cpp
    fuzz/readers.cpp
    kernels/general_test.cpp
    kernels/packed_test.cpp
    kernels/statistics_test.cpp
    kernels/variants_test.cpp
    support/display.cpp
    support/files.cpp
    support/local_hub.cpp
    support/onnx_files.cpp
    support/process.cpp)
target_link_libraries(convscope_tests PRIVATE convscope_app convscope_library GTest::gtest_main
    third_party::googletest third_party::httplib third_party::json third_party::onnx
    third_party::stb third_party::x11)
# The tests' own code takes long to optimise, and little time to run.
target_compile_options(convscope_tests PRIVATE -O0)
convscope_warnings(convscope_tests)
add_dependencies(convscope_tests convscope)

set(timeout 300)
if(CONVSCOPE_SANITIZE)
    set(timeout 1500)
endif()
# The spin count is the program's own; see app/cli/threads.hpp.
gtest_discover_tests(convscope_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES TIMEOUT ${timeout} ENVIRONMENT GOMP_SPINCOUNT=20000)

if(CONVSCOPE_FUZZ)
    # The kernels are left out: following their comparisons would be slow, and lead nowhere.
    foreach(target convscope_engine convscope_app)
        target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
    add_executable(convscope_fuzzer
        fuzz/main.cpp fuzz/onnx_mutator.cpp fuzz/readers.cpp support/files.cpp)
    target_link_libraries(convscope_fuzzer PRIVATE convscope_app third_party::googletest
        third_party::onnx)
    target_link_options(convscope_fuzzer PRIVATE -fsanitize=fuzzer)
else()
    # So that it is compiled and linted all the same.
    add_library(convscope_fuzzer OBJECT fuzz/main.cpp fuzz/onnx_mutator.cpp)
    target_link_libraries(convscope_fuzzer PRIVATE convscope_engine third_party::onnx)
endif()
convscope_warnings(convscope_fuzzer)

if(CONVSCOPE_SANITIZE)
    return()
endif()

add_test(NAME Install.WorksWhereverItIsMoved
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
# So that it is linted too.
add_library(convscope_example OBJECT ${PROJECT_SOURCE_DIR}/examples/predict/predict.cpp)
target_link_libraries(convscope_example PRIVATE convscope_library)
convscope_warnings(convscope_example)

add_test(NAME Build.WithADriverButNoToolkitSaysWhatIsLost
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${CMAKE_CURRENT_BINARY_DIR}/no-toolkit
        -G ${CMAKE_GENERATOR} -DCONVSCOPE_NVCC=/bin/false -DCONVSCOPE_DRIVER_FILES=/bin/sh
        -DIMGUI_BACKENDS_DIR=${IMGUI_BACKENDS_DIR})
set_tests_properties(Build.WithADriverButNoToolkitSaysWhatIsLost PROPERTIES
    ENVIRONMENT_MODIFICATION CUDACXX=unset:
    PASS_REGULAR_EXPRESSION "for the CPU only.*You lose the CUDA kernels.*Generating done")
