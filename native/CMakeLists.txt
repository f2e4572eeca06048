# Maven builds this for the jar. On its own it builds only the stand-alone tests.
cmake_minimum_required(VERSION 3.16)
project(moe_gating CXX)

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR}/../cmake)
include(Settings)
include(JavaCpp)
include_directories(include)

add_subdirectory(cpu)
add_subdirectory(cuda)
add_subdirectory(emulators/cuda)
add_subdirectory(ascend)
