cmake_minimum_required(VERSION 3.22)
project(checksum LANGUAGES CXX)

find_package(omniflash 0.1 REQUIRED)
add_executable(checksum checksum.cpp)
target_link_libraries(checksum PRIVATE omniflash::omniflash)
