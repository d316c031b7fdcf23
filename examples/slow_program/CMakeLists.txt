cmake_minimum_required(VERSION 3.20)
project(network C)

find_package(OpenCL REQUIRED)
find_package(cltrans REQUIRED)

add_executable(network main.c)
target_compile_definitions(network PRIVATE WITH_HEADER)
target_link_libraries(network PRIVATE OpenCL::OpenCL)
cltrans_add_kernels(network kernels.cl TUNING cltrans-tuning.json)
