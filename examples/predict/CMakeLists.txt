cmake_minimum_required(VERSION 3.16)
project(predict CXX)

find_package(convscope 0.1 REQUIRED)
add_executable(predict predict.cpp)
target_link_libraries(predict PRIVATE convscope::engine)
