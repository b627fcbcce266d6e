foreach(dependency cli11 egl glad glfw imgui json pugixml)
    include(${PROJECT_SOURCE_DIR}/third_party/${dependency}.cmake)
endforeach()

# The window is a library so that the tests can look at its state while they drive it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(cli/|main|python_|window_mode)")
add_library(convscope_app STATIC)
convscope_sources(convscope_app ${sources})
convscope_embed(convscope_app kMapVertexShader ${PROJECT_SOURCE_DIR}/shaders/map.vert)
convscope_embed(convscope_app kMapFragmentShader ${PROJECT_SOURCE_DIR}/shaders/map.frag)
target_compile_definitions(convscope_app PUBLIC GLFW_INCLUDE_NONE)
target_link_libraries(convscope_app
    PUBLIC convscope_figures third_party::glad third_party::glfw third_party::imgui
    PRIVATE third_party::egl third_party::json)
convscope_warnings(convscope_app)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(convscope)
convscope_sources(convscope
    main.cpp python_link.cpp python_mode.cpp window_mode.cpp ${sources})
# It only parses and prints, and CLI11 and JSON take long to optimise.
target_compile_options(convscope PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(convscope PRIVATE CONVSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(convscope PRIVATE
    convscope_app third_party::cli11 third_party::json third_party::pugixml)
convscope_warnings(convscope)
