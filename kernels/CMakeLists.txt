include(${PROJECT_SOURCE_DIR}/third_party/onednn.cmake)

# The CPU's kernels are compiled one by one, so that a new one cannot change how another is inlined.
file(GLOB tuned CONFIGURE_DEPENDS cpu/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS *.cpp common/*.cpp reference/*.cpp)
add_library(convscope_kernels STATIC ${tuned})
convscope_sources(convscope_kernels ${sources})
target_include_directories(convscope_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(convscope_kernels PUBLIC
    CONVSCOPE_WITH_CUDA=$<BOOL:${CONVSCOPE_WITH_CUDA}>)
# Roots and comparisons vectorise only if they need not set errno or trap. NaN still propagates.
target_compile_options(convscope_kernels PUBLIC
    $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno -fno-trapping-math>)
target_link_libraries(convscope_kernels PUBLIC OpenMP::OpenMP_CXX PRIVATE third_party::onednn)
convscope_warnings(convscope_kernels)

if(CONVSCOPE_WITH_CUDA)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cu)
    convscope_sources(convscope_kernels ${sources})
    target_compile_options(convscope_kernels PRIVATE
        $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -lineinfo>)
    target_link_libraries(convscope_kernels PUBLIC CUDA::cudart_static)
endif()
