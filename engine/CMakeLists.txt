foreach(dependency curl fmt imagemagick json libexif libzip onnx openssl stb zlib)
    include(${PROJECT_SOURCE_DIR}/third_party/${dependency}.cmake)
endforeach()
find_package(Threads REQUIRED)

add_library(convscope_engine STATIC
    base/assets.cpp
    base/elements.cpp
    base/errors.cpp
    base/files.cpp
    base/memory.cpp
    base/tensor.cpp
    base/text.cpp
    base/writing.cpp
    evolve/challenge.cpp
    evolve/evolution.cpp
    evolve/individual.cpp
    explain/integrated.cpp
    explain/lab.cpp
    explain/maximize.cpp
    explain/occlusion.cpp
    explain/patch_index.cpp
    explain/question.cpp
    explain/receptive_field.cpp
    explain/single_pass.cpp
    explain/top9.cpp
    explain/workbench.cpp
    explain/working.cpp
    explain/working_neighbours.cpp
    explain/working_sums.cpp
    graph/description.cpp
    graph/graph.cpp
    graph/lowering.cpp
    graph/structure.cpp
    hub/catalogue.cpp
    hub/download.cpp
    image/codec.cpp
    image/digit.cpp
    image/format.cpp
    image/ink.cpp
    image/metadata.cpp
    image/preprocess.cpp
    image/taps.cpp
    image/transform.cpp
    io/idx.cpp
    io/label_list.cpp
    io/npy.cpp
    io/npz.cpp
    io/number_list.cpp
    io/text_file.cpp
    model/card.cpp
    model/dataset.cpp
    model/evaluation.cpp
    model/guess.cpp
    model/input.cpp
    model/labels.cpp
    model/legacy_weights.cpp
    model/model.cpp
    model/predictions.cpp
    model/settings.cpp
    onnx/builder.cpp
    onnx/compose_arithmetic.cpp
    onnx/compose_movement.cpp
    onnx/constant.cpp
    onnx/folding.cpp
    onnx/functions.cpp
    onnx/graph_reader.cpp
    onnx/importer.cpp
    onnx/input_shapes.cpp
    onnx/node_order.cpp
    onnx/node_reader.cpp
    onnx/readers/activations.cpp
    onnx/readers/arithmetic.cpp
    onnx/readers/constants.cpp
    onnx/readers/layers.cpp
    onnx/readers/movement.cpp
    onnx/readers/normalisation.cpp
    onnx/readers/pools.cpp
    onnx/readers/quantised.cpp
    onnx/readers/readers.cpp
    onnx/readers/resize.cpp
    onnx/shapes.cpp
    onnx/side_files.cpp
    onnx/stored_layers.cpp
    onnx/windows.cpp
    play/distortion.cpp
    play/drawing.cpp
    play/sweep.cpp
    play/video.cpp
    run/ablation.cpp
    run/backward.cpp
    run/bound_steps.cpp
    run/device_queue.cpp
    run/devices.cpp
    run/host_backend.cpp
    run/picture_feed.cpp
    run/plan.cpp
    run/runner.cpp
    run/snapshot.cpp
    run/trial.cpp
    run/worker.cpp
    train/examples.cpp
    train/learner.cpp
    train/saving.cpp
    train/trainer.cpp
    verify/compare.cpp
    verify/verify.cpp)
target_link_libraries(convscope_engine
    PUBLIC convscope_kernels third_party::fmt Threads::Threads
    PRIVATE third_party::curl third_party::json third_party::libexif third_party::libzip
        third_party::onnx third_party::openssl third_party::stb third_party::zlib ${CMAKE_DL_LIBS})
convscope_warnings(convscope_engine)

if(TARGET third_party::imagemagick)
    # A library of its own keeps ImageMagick's many definitions from the other files.
    add_library(convscope_magick OBJECT image/heif.cpp image/magick.cpp)
    target_include_directories(convscope_magick PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(convscope_magick PRIVATE third_party::fmt third_party::imagemagick)
    convscope_warnings(convscope_magick)
    target_link_libraries(convscope_engine PRIVATE convscope_magick)
else()
    target_sources(convscope_engine PRIVATE image/without_magick.cpp)
endif()

if(CONVSCOPE_WITH_CUDA)
    target_sources(convscope_engine PRIVATE
        cuda/array_copy.cpp cuda/cuda_backend.cpp cuda/device_weights.cpp cuda/probe.cpp)
else()
    target_sources(convscope_engine PRIVATE cuda/without_cuda.cpp)
endif()

# The installed form: libconvscope, behind the one header in include/.
add_library(convscope_library SHARED library/network.cpp)
target_sources(convscope_library PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include
    FILES ${PROJECT_SOURCE_DIR}/include/convscope/convscope.hpp)
target_include_directories(convscope_library INTERFACE
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(convscope_library INTERFACE cxx_std_17)
target_link_libraries(convscope_library PRIVATE convscope_engine)
target_link_options(convscope_library PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
set_target_properties(convscope_library PROPERTIES
    OUTPUT_NAME convscope EXPORT_NAME engine VERSION ${PROJECT_VERSION} SOVERSION 0)
convscope_warnings(convscope_library)
