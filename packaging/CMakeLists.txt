# What `cmake --install` and CPack put on a machine. Nothing installed knows its prefix.
include(CMakePackageConfigHelpers)

install(TARGETS convscope)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/assets/ DESTINATION share/convscope)
install(FILES convscope.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES convscope.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
install(FILES convscope.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/convscope)
install(TARGETS convscope_library EXPORT convscope FILE_SET HEADERS)
install(EXPORT convscope NAMESPACE convscope:: FILE convscopeConfig.cmake
    DESTINATION ${package_folder})
write_basic_package_version_file(convscopeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/convscopeConfigVersion.cmake DESTINATION ${package_folder})

# Laid out as in the source, so that the pages' links hold.
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE NOTICE.md TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/assets/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/assets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC)

convscope_install_licences(${CMAKE_INSTALL_DOCDIR}/licences)

# The man page is made from --help, so the two cannot differ.
find_program(HELP2MAN help2man)
if(HELP2MAN)
    add_custom_command(OUTPUT convscope.1.gz
        COMMAND ${HELP2MAN} --no-info --include ${CMAKE_CURRENT_SOURCE_DIR}/manual.h2m
            --output convscope.1 $<TARGET_FILE:convscope>
        COMMAND gzip -9nf convscope.1
        DEPENDS convscope manual.h2m
        VERBATIM)
    add_custom_target(manual ALL DEPENDS convscope.1.gz)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/convscope.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
else()
    message(NOTICE "convscope: there is no help2man, so no man page will be installed.")
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The convscope project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Look inside convolutional networks")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Shows every layer of an ONNX model, with predictions, explanations and
kernel timings, on the CPU or on an NVIDIA GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# GLFW loads OpenGL at run time, where dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libgl1)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, ffmpeg, fonts-dejavu-core, xclip")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "fonts-noto-cjk, wl-clipboard")
include(CPack)
