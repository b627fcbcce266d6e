# The extension module. scikit-build-core installs it into a wheel; any other build lays the package
# out in BUILD/python, for the tests.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS)
convscope_sources(_native ${sources})
target_compile_definitions(_native PRIVATE CONVSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(_native PRIVATE convscope_engine third_party::json)
# The CUDA runtime within it must not stand in for PyTorch's, nor the other way round.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
convscope_warnings(_native)

if(SKBUILD)
    install(TARGETS _native convscope DESTINATION convscope)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/assets DESTINATION convscope)
    # It needs the system's X11, so it is loaded on demand from here.
    file(REAL_PATH ${CONVSCOPE_FILE_OF_glfw} glfw)
    get_target_property(soname stubs_glfw SONAME)
    install(FILES ${glfw} DESTINATION convscope RENAME ${soname})
    install(FILES ${PROJECT_SOURCE_DIR}/packaging/NOTICE.md DESTINATION convscope)
    convscope_install_licences(convscope/licences libbz2-1.0 libcsv3 libdnnl2 libexif12 libfmt9
        libgif7 libglfw3 libgomp1 libmd0 libonnx1 libpng16-16 libprotobuf32 libpugixml1v5 libssl3 libstb0
        libutf8proc2 libzip4 ocl-icd-libopencl1)
    file(GLOB texts ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
    install_licence(convscope/licences nanobind ${texts})
    install(DIRECTORY /usr/share/common-licenses/ DESTINATION convscope/licences/common OPTIONAL
        FILES_MATCHING REGEX "/(Apache-2.0|GPL-3|LGPL-2.1)$")
    return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/convscope)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS convscope/*.py convscope/*.pyi)
foreach(file IN LISTS files ITEMS ${PROJECT_SOURCE_DIR}/assets ${PROJECT_BINARY_DIR}/convscope)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
