# CONVSCOPE_SANITIZE is passed to -fsanitize, as "address,undefined" or "thread".
if(CONVSCOPE_SANITIZE)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${CONVSCOPE_SANITIZE}>"
        "$<$<COMPILE_LANGUAGE:C,CXX>:-fno-sanitize-recover=all;-fno-omit-frame-pointer;-g1>")
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${CONVSCOPE_SANITIZE})
endif()
