function(install_licence folder name)
    foreach(file IN LISTS ARGN)
        if(EXISTS ${file})
            file(REAL_PATH ${file} text)
            install(FILES ${text} DESTINATION ${folder} RENAME ${name})
            return()
        endif()
    endforeach()
    message(STATUS "convscope: the licence text of ${name} was not found, and will not be installed")
endfunction()

# convscope_install_licences(FOLDER [PACKAGE...]): those of all that is compiled in, and of these
# Debian packages.
function(convscope_install_licences folder)
    foreach(package fonts-inter libcli11-dev libfmt-dev libimgui-dev nlohmann-json3-dev python3-glad
            ${ARGN})
        install_licence(${folder} ${package} /usr/share/doc/${package}/copyright)
    endforeach()
    if(CONVSCOPE_WITH_CUDA)
        # Where a toolkit that was made of NVIDIA's wheels has it.
        file(GLOB of_wheel ${CUDAToolkit_BIN_DIR}/../*/nvidia_cuda_runtime-*/licenses/License.txt)
        install_licence(${folder} cuda-runtime ${CUDAToolkit_LIBRARY_ROOT}/EULA.txt ${of_wheel}
            /usr/share/doc/cuda-cudart-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR}/copyright
            /usr/share/doc/nvidia-cuda-dev/copyright)
    endif()
endfunction()
