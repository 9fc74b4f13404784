# Builds the C library with Cargo, and installs it. docs/install.md says how.
cmake_minimum_required(VERSION 3.21)

file(STRINGS Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(molang VERSION ${version} DESCRIPTION "A JIT compiler for Molang" LANGUAGES C)

set(MOLANG_FEATURES "jit,parallel,play" CACHE STRING "Cargo's features, besides capi")
set(MOLANG_PROFILE release CACHE STRING "Cargo's profile, whatever CMake's build type is")
set(MOLANG_TARGET "" CACHE STRING "Rust's name for the target, when cross-compiling")
set(MOLANG_CARGO_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
option(MOLANG_INSTALL "Install the library with this project" ${PROJECT_IS_TOP_LEVEL})

find_program(MOLANG_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
cmake_path(GET MOLANG_CARGO PARENT_PATH toolchain)
find_program(MOLANG_RUSTC rustc HINTS "${toolchain}" REQUIRED)

set(target_flag "")
set(linker_flag "")
if(MOLANG_TARGET)
  set(target_flag "--target=${MOLANG_TARGET}")
  if(NOT MSVC)
    set(linker_flag "-Clinker=${CMAKE_C_COMPILER}")
  endif()
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "To cross-compile, set MOLANG_TARGET, such as to aarch64-unknown-linux-gnu")
endif()

include(cmake/platform.cmake)

string(REGEX REPLACE "^dev$" debug profile_dir "${MOLANG_PROFILE}")
cmake_path(APPEND MOLANG_CARGO_DIR ${MOLANG_TARGET} ${profile_dir} OUTPUT_VARIABLE built)
set(molang_include_dir "${PROJECT_SOURCE_DIR}/include")
set(molang_library_dir "${PROJECT_BINARY_DIR}/lib")
set(molang_shared_dir "${molang_library_dir}")
set(shared "${molang_shared_dir}/${shared_name}")
set(archive_names ${static_name} ${import_name})
list(TRANSFORM archive_names PREPEND "${built}/" OUTPUT_VARIABLE built_archives)
list(TRANSFORM archive_names PREPEND "${molang_library_dir}/" OUTPUT_VARIABLE archives)
string(REPLACE ";" "," features "capi,${MOLANG_FEATURES}")

# This always runs, since only Cargo knows what is out of date.
add_custom_target(molang_cargo ALL
  COMMAND "${MOLANG_CARGO}" rustc --locked --lib --crate-type cdylib,staticlib
          --no-default-features --features "${features}" --profile "${MOLANG_PROFILE}"
          --target-dir "${MOLANG_CARGO_DIR}" ${target_flag} -- ${linker_flag} ${soname_flag}
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${molang_library_dir}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${link_name}" "${shared}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${built_archives} "${molang_library_dir}"
  BYPRODUCTS "${shared}" ${archives}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

configure_file(cmake/molang-targets.cmake.in molang-targets.cmake @ONLY)
include("${PROJECT_BINARY_DIR}/molang-targets.cmake")
foreach(target molang::shared molang::static)
  set_target_properties(${target} PROPERTIES IMPORTED_GLOBAL TRUE)
  add_dependencies(${target} molang_cargo)
endforeach()

if(MOLANG_INSTALL)
  include(cmake/install.cmake)
endif()
