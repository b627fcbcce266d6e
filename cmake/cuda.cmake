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

# The probe must compile as the build will, so it reads the environment as CMake does. What works is
# cached, and a later configure needs no environment.
if(CMAKE_CUDA_COMPILER)
    set(nvcc ${CMAKE_CUDA_COMPILER})
elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
    get_filename_component(nvcc "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS nvcc_arguments)
    # As in "ccache nvcc".
    if(nvcc_arguments MATCHES "^ *([^- ].*)")
        set(launcher ${nvcc})
        set(nvcc_arguments "")
        get_filename_component(nvcc "${CMAKE_MATCH_1}" PROGRAM PROGRAM_ARGS nvcc_arguments)
    endif()
    if(NOT nvcc)
        set(nvcc "$ENV{CUDACXX}")
    endif()
else()
    set(nvcc ${CONVSCOPE_NVCC})
endif()
if(DEFINED CMAKE_CUDA_FLAGS)
    set(flags "${nvcc_arguments} ${CMAKE_CUDA_FLAGS}")
else()
    set(flags "${nvcc_arguments} $ENV{CUDAFLAGS}")
endif()
string(STRIP "${flags}" flags)
set(host_compiler "${CMAKE_CUDA_HOST_COMPILER}")
if(NOT "$ENV{CUDAHOSTCXX}" STREQUAL "")
    set(host_compiler "$ENV{CUDAHOSTCXX}")
endif()

set(obstacle "nvcc was not found")
if(nvcc)
    # A toolkit older than 12, or one that rejects this host compiler, fails here.
    set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/cuda_probe.cu)
    file(WRITE ${probe} "#include <functional>\n__global__ void probe() {}\n")
    separate_arguments(options UNIX_COMMAND "${flags}")
    if(host_compiler)
        list(APPEND options -ccbin ${host_compiler})
    endif()
    execute_process(COMMAND ${nvcc} ${options} -std=c++20 -arch=sm_90 -c ${probe} -o ${probe}.o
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
    # CMake itself loses the arguments of $CUDACXX when it identifies the compiler.
    if(nvcc_arguments)
        set(CMAKE_CUDA_FLAGS "${flags}" CACHE STRING "Flags of the CUDA compiler" FORCE)
    endif()
    if(launcher)
        set(CMAKE_CUDA_COMPILER_LAUNCHER ${launcher} CACHE STRING "Launcher of the CUDA compiler")
    endif()
    if(host_compiler)
        set(CMAKE_CUDA_HOST_COMPILER "${host_compiler}" CACHE STRING "Host compiler for nvcc")
    endif()
    if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
        set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "CUDA architectures")
    endif()
    # Not cached, so that a card that comes later is picked up.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND CONVSCOPE_NATIVE)
        execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
            RESULT_VARIABLE no_card OUTPUT_VARIABLE cards ERROR_QUIET)
        execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known)
        string(REPLACE "." "" cards "${cards}")
        string(REGEX MATCHALL "[0-9]+" cards "${cards}")
        set(architectures "")
        foreach(card IN LISTS cards)
            if(NOT no_card AND card GREATER_EQUAL 75 AND known MATCHES "sm_${card}(\n|$)")
                list(APPEND architectures ${card}-real)
            endif()
        endforeach()
        list(REMOVE_DUPLICATES architectures)
        # With no card that nvcc knows, Hopper's code is still compiled, with PTX for later cards.
        if(NOT architectures)
            set(architectures 90)
        endif()
        set(CMAKE_CUDA_ARCHITECTURES ${architectures})
    elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
        # Machine code for Turing, Ampere and Ada, and Hopper; PTX for later cards. A driver cannot
        # compile a later toolkit's PTX, so RTX 50 gets machine code too, from CUDA 12.8 on.
        set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
        execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known)
        if(known MATCHES "sm_120")
            list(APPEND CMAKE_CUDA_ARCHITECTURES 120-real)
        endif()
    endif()
    # wgmma needs code for Hopper alone; CUDA 12 is the first to build that.
    execute_process(COMMAND ${nvcc} --help OUTPUT_VARIABLE help)
    if(NOT DEFINED CACHE{CMAKE_CUDA_ARCHITECTURES} AND help MATCHES "sm_90a")
        list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90-real$" 90a-real)
        list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90$" "90a-real;90-virtual")
    endif()
    enable_language(CUDA)
    # CMake before 3.25.2 does not know nvcc's flag for C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA_STANDARD 20)
    find_package(CUDAToolkit REQUIRED)
    message(STATUS "convscope: building with CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")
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
