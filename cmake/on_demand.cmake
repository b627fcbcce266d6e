# convscope_third_party(NAME TARGET LIBRARY): makes third_party::NAME stand for TARGET.
# With CONVSCOPE_ON_DEMAND, it has TARGET's headers, and in place of libLIBRARY a stub for each of
# its functions, which jumps through a table. engine/base/on_demand.cpp fills that at first use.
function(convscope_third_party name target library)
    if(NOT CONVSCOPE_ON_DEMAND)
        add_library(third_party::${name} ALIAS ${target})
        return()
    endif()
    find_library(CONVSCOPE_FILE_OF_${name} ${library} REQUIRED)
    set(file ${CONVSCOPE_FILE_OF_${name}})
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE header
        COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" soname "${header}")
    execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${file} OUTPUT_VARIABLE symbols
        COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL " T [A-Za-z][A-Za-z0-9_]*" functions "${symbols}")
    list(TRANSFORM functions REPLACE " T " "")
    list(REMOVE_DUPLICATES functions)

    set(count 0)
    foreach(function IN LISTS functions)
        string(APPEND names "\"${function}\",\n")
        string(APPEND stubs "STUB(${function}, ${count})\n")
        math(EXPR count "${count} + 1")
    endforeach()
    set(source ${PROJECT_BINARY_DIR}/stubs/${name}.c)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/stubs.c.in ${source} @ONLY)
    add_library(stubs_${name} STATIC ${source})
    set_target_properties(stubs_${name} PROPERTIES C_VISIBILITY_PRESET hidden SONAME ${soname})
    target_include_directories(stubs_${name} SYSTEM INTERFACE
        $<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_options(stubs_${name} INTERFACE
        $<TARGET_PROPERTY:${target},INTERFACE_COMPILE_OPTIONS>)
    add_library(third_party::${name} ALIAS stubs_${name})
endfunction()
