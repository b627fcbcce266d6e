# convscope_embed(TARGET NAME FILE) defines `convscope::embedded::NAME`, a std::string_view of
# the file's bytes. Run as a script, this file writes that source.
if(CMAKE_SCRIPT_MODE_FILE)
    file(READ ${INPUT} hex HEX)
    file(SIZE ${INPUT} size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    file(WRITE ${OUTPUT} "#include <string_view>\nnamespace convscope::embedded {\n"
        "extern const std::string_view ${NAME}{\"${escaped}\", ${size}};\n}\n")
    return()
endif()

function(convscope_embed target name input)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp)
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DNAME=${name}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${input} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
