# Sets CONVSCOPE_WITH_CUDA, and explains what is lost when a machine with an NVIDIA driver has no
# usable toolkit.
set(CONVSCOPE_WITH_CUDA OFF)
if(NOT CONVSCOPE_CUDA)
    message(STATUS "convscope: building for the CPU only, as CONVSCOPE_CUDA is off")
    return()
endif()

# Looked for at every configure until found, so that a toolkit installed later is picked up.
find_program(CONVSCOPE_NVCC nvcc HINTS ENV CUDA_PATH ENV CUDA_HOME
    PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
if(CMAKE_CUDA_COMPILER)
    set(nvcc ${CMAKE_CUDA_COMPILER})
elseif(DEFINED ENV{CUDACXX})
    set(nvcc $ENV{CUDACXX})
else()
    set(nvcc ${CONVSCOPE_NVCC})
endif()

set(obstacle "nvcc was not found")
if(nvcc)
    # A toolkit older than 12, or one that rejects this host compiler, fails here.
    set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/cuda_probe.cu)
    file(WRITE ${probe} "#include <functional>\n__global__ void probe() {}\n")
    set(host_compiler "")
    if(CMAKE_CUDA_HOST_COMPILER)
        set(host_compiler -ccbin ${CMAKE_CUDA_HOST_COMPILER})
    endif()
    execute_process(COMMAND ${nvcc} ${host_compiler} -std=c++20 -arch=sm_90 -c ${probe} -o ${probe}.o
        RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
    if(failed)
        string(REGEX MATCH "[^\n]+" complaint "${complaint}\n${failed}")
        set(obstacle "${nvcc} cannot compile C++20 (${complaint})")
        unset(CONVSCOPE_NVCC CACHE)
    else()
        set(CONVSCOPE_WITH_CUDA ON)
    endif()
endif()

set(CONVSCOPE_DRIVER_FILES /proc/driver/nvidia/version /usr/lib/wsl/lib/libcuda.so.1
    CACHE STRING "Files that show that an NVIDIA driver is installed")
mark_as_advanced(CONVSCOPE_DRIVER_FILES)

if(CONVSCOPE_WITH_CUDA)
    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler")
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
        # Machine code for Turing, Ampere and Ada, and Hopper; PTX for later cards.
        set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    endif()
    enable_language(CUDA)
    # CMake before 3.25.2 does not know nvcc's flag for C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA_STANDARD 20)
    find_package(CUDAToolkit REQUIRED)
    message(STATUS "convscope: building with CUDA ${CUDAToolkit_VERSION}")
    return()
endif()

message(STATUS "convscope: building for the CPU only, as ${obstacle}")
foreach(driver_file IN LISTS CONVSCOPE_DRIVER_FILES)
    if(EXISTS ${driver_file})
        message(NOTICE
            "convscope: this machine has an NVIDIA driver, but ${obstacle}.\n"
            "  Every view works on the CPU. You lose the CUDA kernels, which are far faster, their\n"
            "  timings, and CUDA-OpenGL interop. To get them, install CUDA 12 or later and run this\n"
            "  again: 'sudo apt install nvidia-cuda-toolkit' on Ubuntu 24.04, or from\n"
            "  https://developer.nvidia.com/cuda-downloads (Debian 12's own package is too old).")
        break()
    endif()
endforeach()
