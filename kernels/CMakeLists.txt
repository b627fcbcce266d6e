include(${PROJECT_SOURCE_DIR}/third_party/onednn.cmake)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(convscope_kernels STATIC
    problem.cpp
    variant.cpp
    cpu/activation.cpp
    cpu/conv.cpp
    cpu/dense.cpp
    cpu/lcn.cpp
    cpu/matmul.cpp
    cpu/occlusion.cpp
    cpu/pool.cpp
    cpu/statistics.cpp
    reference/activation.cpp
    reference/conv.cpp
    reference/dense.cpp
    reference/lcn.cpp
    reference/pool.cpp)
target_include_directories(convscope_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(convscope_kernels PUBLIC
    CONVSCOPE_WITH_CUDA=$<BOOL:${CONVSCOPE_WITH_CUDA}>)
# Roots and comparisons vectorise only if they need not set errno or trap. NaN still propagates.
target_compile_options(convscope_kernels PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno -fno-trapping-math>)
target_link_libraries(convscope_kernels PRIVATE third_party::onednn OpenMP::OpenMP_CXX)
convscope_warnings(convscope_kernels)

if(CONVSCOPE_WITH_CUDA)
    target_sources(convscope_kernels PRIVATE
        cuda/activation.cu
        cuda/conv.cu
        cuda/conv_backward.cu
        cuda/dense.cu
        cuda/implicit_gemm.cu
        cuda/lcn.cu
        cuda/occlusion.cu
        cuda/pool.cu
        cuda/runtime.cu
        cuda/statistics.cu)
    target_compile_options(convscope_kernels PRIVATE
        $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -lineinfo>)
    target_link_libraries(convscope_kernels PUBLIC CUDA::cudart_static)
endif()
