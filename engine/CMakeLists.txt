foreach(dependency cairo curl fmt fontconfig giflib imagemagick json libcsv libexif libmd libpng
        libzip onnx pugixml stb utf8proc zlib)
    include(${PROJECT_SOURCE_DIR}/third_party/${dependency}.cmake)
endforeach()
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
# These are added below, as the build's options have it.
list(FILTER sources EXCLUDE REGEX "^(figures|library)/|codecs/(heif|magick|tiff)|/without_")
set(cuda_sources ${sources})
list(FILTER cuda_sources INCLUDE REGEX "/(cuda_|array_copy|probe)")
list(REMOVE_ITEM sources ${cuda_sources})
if(CONVSCOPE_WITH_CUDA)
    list(APPEND sources ${cuda_sources})
else()
    list(APPEND sources runtime/device/without_cuda.cpp)
endif()
# The registry names templates that its neighbours specialise, so it is compiled apart from them.
list(REMOVE_ITEM sources explain/methods/registry.cpp)
add_library(convscope_engine STATIC explain/methods/registry.cpp)
convscope_sources(convscope_engine ${sources})
target_link_libraries(convscope_engine
    PUBLIC convscope_kernels third_party::fmt Threads::Threads
    PRIVATE third_party::curl third_party::json third_party::libcsv third_party::libexif
        third_party::libmd third_party::libpng third_party::libzip third_party::onnx
        third_party::stb third_party::utf8proc third_party::zlib ${CMAKE_DL_LIBS})
convscope_warnings(convscope_engine)

if(TARGET third_party::magick)
    # A library of its own keeps ImageMagick's many definitions from the other files.
    add_library(convscope_magick OBJECT)
    convscope_sources(convscope_magick
        image/codecs/heif.cpp image/codecs/magick.cpp image/codecs/tiff.cpp)
    target_include_directories(convscope_magick PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(convscope_magick PRIVATE third_party::fmt
        third_party::heif third_party::magick third_party::tiff)
    convscope_warnings(convscope_magick)
    target_link_libraries(convscope_engine PRIVATE convscope_magick)
else()
    target_sources(convscope_engine PRIVATE image/codecs/without_magick.cpp)
endif()

# A library of its own, so that the Python module and libconvscope need none of these.
file(GLOB sources CONFIGURE_DEPENDS figures/*.cpp)
add_library(convscope_figures STATIC)
convscope_sources(convscope_figures ${sources})
convscope_embed(convscope_figures kRegularFont ${CONVSCOPE_REGULAR_FONT})
convscope_embed(convscope_figures kBoldFont ${CONVSCOPE_BOLD_FONT})
target_link_libraries(convscope_figures
    PUBLIC convscope_engine
    PRIVATE third_party::cairo third_party::fontconfig third_party::freetype third_party::giflib
        third_party::pugixml third_party::stb third_party::utf8proc resolv)
convscope_warnings(convscope_figures)

# The installed form: libconvscope, behind the one header in include/.
add_library(convscope_library SHARED library/network.cpp)
target_sources(convscope_library PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include
    FILES ${PROJECT_SOURCE_DIR}/include/convscope/convscope.hpp)
target_include_directories(convscope_library INTERFACE
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(convscope_library INTERFACE cxx_std_17)
target_link_libraries(convscope_library PRIVATE convscope_engine)
target_link_options(convscope_library PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
set_target_properties(convscope_library PROPERTIES
    OUTPUT_NAME convscope EXPORT_NAME engine VERSION ${PROJECT_VERSION} SOVERSION 0)
convscope_warnings(convscope_library)
