function(convscope_warnings target)
    # Designated initialisers may leave out fields on purpose.
    set(cxx -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -Wno-sign-compare)
    set(cuda -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
    if(CONVSCOPE_WERROR)
        list(APPEND cxx -Werror)
        list(APPEND cuda -Werror=all-warnings -Xcompiler=-Werror)
    endif()
    target_compile_options(${target} PRIVATE
        "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
endfunction()
