cmake_minimum_required(VERSION 3.20)
project(host C)

find_package(OpenCL REQUIRED)
find_package(cltrans REQUIRED)

add_executable(host main.c)
target_link_libraries(host PRIVATE OpenCL::OpenCL)
cltrans_add_kernels(host kernels.cl REQUIRE widen pool pad)
