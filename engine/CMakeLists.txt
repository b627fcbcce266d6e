foreach(dependency fmt json libexif libzip onnx stb zlib)
    include(${PROJECT_SOURCE_DIR}/third_party/${dependency}.cmake)
endforeach()
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

add_library(convscope_engine STATIC
    base/assets.cpp
    base/elements.cpp
    base/errors.cpp
    base/files.cpp
    base/tensor.cpp
    base/text.cpp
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
    graph/description.cpp
    graph/graph.cpp
    image/codec.cpp
    image/digit.cpp
    image/ink.cpp
    image/preprocess.cpp
    image/transform.cpp
    io/idx.cpp
    io/label_list.cpp
    io/npy.cpp
    io/npz.cpp
    model/dataset.cpp
    model/evaluation.cpp
    model/input.cpp
    model/model.cpp
    model/predictions.cpp
    onnx/constant.cpp
    onnx/folding.cpp
    onnx/importer.cpp
    onnx/layers.cpp
    onnx/node_reader.cpp
    onnx/windows.cpp
    run/ablation.cpp
    run/devices.cpp
    run/host_backend.cpp
    run/lowering.cpp
    run/plan.cpp
    run/runner.cpp
    run/snapshot.cpp
    run/worker.cpp
    verify/compare.cpp
    verify/verify.cpp)
target_link_libraries(convscope_engine
    PUBLIC convscope_kernels third_party::fmt Threads::Threads
    PRIVATE third_party::json third_party::libexif third_party::libzip third_party::onnx
        third_party::stb third_party::zlib OpenMP::OpenMP_CXX)
convscope_warnings(convscope_engine)

if(CONVSCOPE_WITH_CUDA)
    target_sources(convscope_engine PRIVATE
        cuda/array_copy.cpp cuda/cuda_backend.cpp cuda/device_weights.cpp cuda/probe.cpp)
else()
    target_sources(convscope_engine PRIVATE cuda/without_cuda.cpp)
endif()
