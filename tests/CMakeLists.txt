foreach(dependency googletest httplib x11)
    include(${PROJECT_SOURCE_DIR}/third_party/${dependency}.cmake)
endforeach()
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS app/*.cpp engine/*.cpp kernels/*.cpp)
# These include Xlib, whose macros would break the files after them.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_executable(convscope_tests ${support})
convscope_sources(convscope_tests ${sources} fuzz/findings_test.cpp fuzz/readers.cpp)
target_link_libraries(convscope_tests PRIVATE convscope_app convscope_library GTest::gtest_main
    third_party::googletest third_party::httplib third_party::json third_party::onnx
    third_party::pugixml third_party::stb third_party::x11)
# The tests' own code takes long to optimise, and little time to run.
target_compile_options(convscope_tests PRIVATE -O0)
convscope_warnings(convscope_tests)
add_dependencies(convscope_tests convscope)

set(timeout 300)
if(CONVSCOPE_SANITIZE)
    set(timeout 1500)
endif()
# The spin count is the program's own; see app/cli/process/threads.hpp.
set(properties TIMEOUT ${timeout} ENVIRONMENT GOMP_SPINCOUNT=20000)
# These take or measure all of the GPU's memory.
set(whole_gpu "*LittleMemory*/Cuda:*AFullGpu*/Cuda:*Soak*/Cuda")
gtest_discover_tests(convscope_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    TEST_FILTER -${whole_gpu} PROPERTIES ${properties})
gtest_discover_tests(convscope_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    TEST_FILTER ${whole_gpu} PROPERTIES ${properties} RUN_SERIAL ON)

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

if(CONVSCOPE_PYTHON)
    # Those in with_torch need PyTorch, and are left to scripts/test-release.
    find_package(Python REQUIRED COMPONENTS Interpreter)
    file(GLOB files CONFIGURE_DEPENDS python/test_*.py)
    foreach(file IN LISTS files)
        cmake_path(GET file STEM name)
        add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -rs ${file})
        set_tests_properties(Python.${name} PROPERTIES TIMEOUT 900
            ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;GOMP_SPINCOUNT=20000")
    endforeach()
endif()

add_test(NAME Build.NamesTheSystemPackagesThatItLacks
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${CMAKE_CURRENT_BINARY_DIR}/no-headers
        -G ${CMAKE_GENERATOR} -DCMAKE_FIND_ROOT_PATH=/absent -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY)
set_tests_properties(Build.NamesTheSystemPackagesThatItLacks PROPERTIES
    PASS_REGULAR_EXPRESSION "apt install libcairo2-dev .*libonnx-dev")

add_test(NAME Install.WorksWhereverItIsMoved
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
# So that it is linted too.
add_library(convscope_example OBJECT ${PROJECT_SOURCE_DIR}/examples/predict/predict.cpp)
target_link_libraries(convscope_example PRIVATE convscope_library)
convscope_warnings(convscope_example)

if(CONVSCOPE_WITH_CUDA)
    add_test(NAME Build.FollowsTheEnvironmentForNvcc
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cuda_setup_test.sh ${PROJECT_SOURCE_DIR}
            ${CMAKE_CUDA_COMPILER} ${CMAKE_CXX_COMPILER})
endif()

add_test(NAME Build.WithADriverButNoToolkitSaysWhatIsLost
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${CMAKE_CURRENT_BINARY_DIR}/no-toolkit
        -G ${CMAKE_GENERATOR} -DCONVSCOPE_NVCC=/bin/false -DCONVSCOPE_DRIVER_FILES=/bin/sh
        -DIMGUI_BACKENDS_DIR=${IMGUI_BACKENDS_DIR})
set_tests_properties(Build.WithADriverButNoToolkitSaysWhatIsLost PROPERTIES
    ENVIRONMENT_MODIFICATION CUDACXX=unset:
    PASS_REGULAR_EXPRESSION "for the CPU only.*You lose the CUDA kernels.*Generating done")
