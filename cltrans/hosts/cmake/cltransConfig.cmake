# find_package(cltrans) gives:
#
#   cltrans_add_kernels(<target> <file.cl>...
#                       [PASSES <spec>...] [REQUIRE <pass>...] [DEVICE <name or file>...]
#                       [DEFINES <NAME[=VALUE]>...] [INCLUDE_DIRS <folder>...] [OPTIONS <option>...]
#                       [CONFIG <file>] [TUNING <file>] [PREFIX <name>])
#
# Each NAME.cl becomes a header NAME.cl.h that the target can include.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(cltrans_FOUND FALSE)
  set(cltrans_NOT_FOUND_MESSAGE "cltrans needs CMake 3.20 or later, for dependency files")
  return()
endif()

# This file lies in <prefix>/share/cmake/cltrans, and in the Python package.
find_program(CLTRANS_EXECUTABLE cltrans HINTS
  "${CMAKE_CURRENT_LIST_DIR}/../../../bin"
  "${CMAKE_CURRENT_LIST_DIR}/../../../Scripts"
  "${CMAKE_CURRENT_LIST_DIR}/../../../../../../bin")
if(NOT CLTRANS_EXECUTABLE)
  set(cltrans_FOUND FALSE)
  set(cltrans_NOT_FOUND_MESSAGE "the cltrans command was not found; set CLTRANS_EXECUTABLE")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(cltrans_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CONFIG;TUNING;PREFIX"
                        "SOURCES;DEVICE;PASSES;REQUIRE;DEFINES;INCLUDE_DIRS;OPTIONS")
  set(sources ${arg_UNPARSED_ARGUMENTS} ${arg_SOURCES})
  if(NOT TARGET "${target}" OR NOT sources)
    message(FATAL_ERROR "cltrans_add_kernels needs a target, and then the OpenCL C files")
  endif()

  set(words --auto)
  foreach(pair "PASSES|--pass=" "REQUIRE|--require=" "DEFINES|-D" "INCLUDE_DIRS|-I"
               "DEVICE|--target=" "CONFIG|--config=" "TUNING|--tuning=" "PREFIX|--prefix=")
    string(REGEX MATCH "(.*)\\|(.*)" pair "${pair}")
    foreach(value IN LISTS arg_${CMAKE_MATCH_1})
      list(APPEND words "${CMAKE_MATCH_2}${value}")
    endforeach()
  endforeach()
  list(JOIN arg_OPTIONS " " options)

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/cltrans/${target}")
  file(MAKE_DIRECTORY "${folder}")
  foreach(source IN LISTS sources)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    add_custom_command(
      OUTPUT "${folder}/${name}.h"
      COMMAND "${CLTRANS_EXECUTABLE}" apply "${source}" ${words} "--options=${options}"
              "--header=${folder}/${name}.h" "--depfile=${folder}/${name}.d" --absolute-paths
      DEPENDS "${source}" "${CLTRANS_EXECUTABLE}"
      DEPFILE "${folder}/${name}.d"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Transforming OpenCL C with cltrans"
      VERBATIM)
    # A custom command serves only the targets of its own folder, and this one may be elsewhere.
    string(MD5 digest "${name}")
    string(SUBSTRING "${digest}" 0 6 digest)
    string(MAKE_C_IDENTIFIER "cltrans_${target}_${name}_${digest}" step)
    add_custom_target("${step}" DEPENDS "${folder}/${name}.h")
    add_dependencies("${target}" "${step}")
  endforeach()
  target_include_directories("${target}" PRIVATE "${folder}")
endfunction()

cmake_policy(POP)
