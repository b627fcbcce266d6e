include(${PROJECT_SOURCE_DIR}/third_party/googletest.cmake)
add_executable(convscope_tests kernels/variants_test.cpp)
target_link_libraries(convscope_tests PRIVATE convscope_engine third_party::googletest GTest::gtest_main)
convscope_warnings(convscope_tests)
