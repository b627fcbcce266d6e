cmake_minimum_required(VERSION 3.25)
project(convscope VERSION 0.1.0 LANGUAGES C CXX)

option(CONVSCOPE_CUDA "Build the CUDA kernels if a usable toolkit is found" ON)
option(CONVSCOPE_IMAGEMAGICK "Read WebP, TIFF, HEIC and AVIF if ImageMagick is found" ON)
option(CONVSCOPE_TESTS "Build the tests" ON)
option(CONVSCOPE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(PkgConfig REQUIRED)
include(cmake/cuda.cmake)
include(cmake/embed.cmake)
include(cmake/warnings.cmake)

find_package(OpenMP REQUIRED COMPONENTS CXX)
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(app)

# The programs look for the assets beside themselves.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/assets ${PROJECT_BINARY_DIR}/assets SYMBOLIC)
endif()

if(CONVSCOPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
