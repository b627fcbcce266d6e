include(${PROJECT_SOURCE_DIR}/third_party/onednn.cmake)

add_library(convscope_kernels STATIC
    indexing.cpp
    learning.cpp
    packed.cpp
    problem.cpp
    variant.cpp
    cpu/activation.cpp
    cpu/ceilings.cpp
    cpu/conv.cpp
    cpu/dense.cpp
    cpu/depthwise.cpp
    cpu/elementwise.cpp
    cpu/lcn.cpp
    cpu/matmul.cpp
    cpu/movement.cpp
    cpu/occlusion.cpp
    cpu/packed.cpp
    cpu/pool.cpp
    cpu/product.cpp
    cpu/rows.cpp
    cpu/statistics.cpp
    cpu/unfold.cpp
    cpu/weight_gradient.cpp
    reference/activation.cpp
    reference/conv.cpp
    reference/dense.cpp
    reference/elementwise.cpp
    reference/lcn.cpp
    reference/movement.cpp
    reference/pool.cpp
    reference/product.cpp
    reference/rows.cpp)
target_include_directories(convscope_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(convscope_kernels PUBLIC
    CONVSCOPE_WITH_CUDA=$<BOOL:${CONVSCOPE_WITH_CUDA}>)
# Roots and comparisons vectorise only if they need not set errno or trap. NaN still propagates.
target_compile_options(convscope_kernels PUBLIC
    $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno -fno-trapping-math>)
target_link_libraries(convscope_kernels PUBLIC OpenMP::OpenMP_CXX PRIVATE third_party::onednn)
convscope_warnings(convscope_kernels)

if(CONVSCOPE_WITH_CUDA)
    target_sources(convscope_kernels PRIVATE
        cuda/activation.cu
        cuda/ceilings.cu
        cuda/conv.cu
        cuda/conv_backward.cu
        cuda/dense.cu
        cuda/dense_backward.cu
        cuda/each.cu
        cuda/elementwise.cu
        cuda/implicit_gemm.cu
        cuda/lcn.cu
        cuda/movement.cu
        cuda/occlusion.cu
        cuda/packed.cu
        cuda/pool.cu
        cuda/pool_lcn.cu
        cuda/product.cu
        cuda/rows.cu
        cuda/runtime.cu
        cuda/staging.cu
        cuda/statistics.cu
        cuda/tensor_gemm.cu
        cuda/weight_gradient.cu)
    target_compile_options(convscope_kernels PRIVATE
        $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -lineinfo>)
    target_link_libraries(convscope_kernels PUBLIC CUDA::cudart_static)
endif()
