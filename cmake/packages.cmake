# Names every system package that the build lacks, all at once and before any work.
# Each entry is a Debian package, and a header that it installs.
set(needs
    libcairo2-dev cairo/cairo.h
    libcli11-dev CLI/CLI.hpp
    libcsv-dev csv.h
    libcurl4-openssl-dev curl/curl.h
    libdnnl-dev dnnl.h
    libegl-dev EGL/egl.h
    libexif-dev libexif/exif-data.h
    libfmt-dev fmt/core.h
    libfontconfig-dev fontconfig/fontconfig.h
    libgif-dev gif_lib.h
    libgl-dev GL/gl.h
    libglfw3-dev GLFW/glfw3.h
    libimgui-dev imgui.h
    libmd-dev sha2.h
    libonnx-dev onnx/onnx_pb.h
    libpng-dev png.h
    libprotobuf-dev google/protobuf/message.h
    libpugixml-dev pugixml.hpp
    libstb-dev stb_image.h
    libutf8proc-dev utf8proc.h
    libzip-dev zip.h
    nlohmann-json3-dev nlohmann/json.hpp
    zlib1g-dev zlib.h)

set(lacking "")
while(needs)
    list(POP_FRONT needs package header)
    unset(found)
    find_path(found ${header} HINTS ${IMGUI_INCLUDE_DIR} PATH_SUFFIXES imgui stb NO_CACHE)
    if(NOT found)
        list(APPEND lacking ${package})
    endif()
endwhile()

find_package(PkgConfig QUIET)
if(NOT PkgConfig_FOUND)
    list(APPEND lacking pkgconf)
endif()
find_program(GLAD_GENERATOR glad)
if(NOT GLAD_GENERATOR)
    list(APPEND lacking python3-glad)
endif()
include(${PROJECT_SOURCE_DIR}/third_party/fonts.cmake)
if(NOT CONVSCOPE_REGULAR_FONT OR NOT CONVSCOPE_BOLD_FONT)
    list(APPEND lacking fonts-inter)
endif()
if(CONVSCOPE_PYTHON)
    find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
    if(NOT Python_FOUND)
        list(APPEND lacking python3-dev)
    endif()
endif()

if(lacking)
    list(JOIN lacking " " lacking)
    message(FATAL_ERROR "convscope cannot be built without some system packages. "
        "On Debian or Ubuntu:\n  sudo apt install ${lacking}\n")
endif()
