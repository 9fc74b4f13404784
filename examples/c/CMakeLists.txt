# Build the library first, as docs/c-api.md says. Then, from the project's root:
#   cmake -S examples/c -B target/c && cmake --build target/c && target/c/tour
cmake_minimum_required(VERSION 3.21)
project(molang_examples C CXX)

set(MOLANG_ROOT "${CMAKE_CURRENT_SOURCE_DIR}/../.." CACHE PATH "The checkout of molang-jit")
set(MOLANG_LIBRARY_DIR "${MOLANG_ROOT}/target/release" CACHE PATH "Where cargo put the libraries")

find_package(Threads REQUIRED)

add_library(molang::shared SHARED IMPORTED)
set_target_properties(molang::shared PROPERTIES
  IMPORTED_LOCATION "${MOLANG_LIBRARY_DIR}/libmolang_jit${CMAKE_SHARED_LIBRARY_SUFFIX}"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${MOLANG_ROOT}/include")

add_library(molang::static STATIC IMPORTED)
set_target_properties(molang::static PROPERTIES
  IMPORTED_LOCATION "${MOLANG_LIBRARY_DIR}/libmolang_jit.a"
  INTERFACE_INCLUDE_DIRECTORIES "${MOLANG_ROOT}/include"
  INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS};m")

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
enable_testing()

# Each program is built as C with the shared library, and as C++ with the static one.
foreach(name tour behaviour misuse frames)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE molang::shared Threads::Threads)
  add_test(NAME ${name} COMMAND ${name})

  configure_file(${name}.c ${name}.cpp COPYONLY)
  add_executable(${name}_cpp ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_include_directories(${name}_cpp PRIVATE .)
  target_link_libraries(${name}_cpp PRIVATE molang::static)
  add_test(NAME ${name}_cpp COMMAND ${name}_cpp)
endforeach()
