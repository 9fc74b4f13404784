# Install the library first, as docs/install.md says. Then, from the project's root:
#   cmake -S examples/c -B target/c -DCMAKE_PREFIX_PATH=$HOME/.local
#   cmake --build target/c && target/c/tour
cmake_minimum_required(VERSION 3.21)
project(molang_examples C CXX)

find_package(molang REQUIRED)
find_package(Threads REQUIRED)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
# An imported header is a system header by default, which would hide its warnings.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
enable_testing()

# Each program is built as C with the shared library, and as C++ with the static one.
# They run in the project's root, where they find `examples/pack`.
cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(program ${programs})
  cmake_path(GET program STEM name)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE molang::shared Threads::Threads m)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY "${root}")

  configure_file(${name}.c ${name}.cpp COPYONLY)
  add_executable(${name}_cpp ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_include_directories(${name}_cpp PRIVATE .)
  target_link_libraries(${name}_cpp PRIVATE molang::static Threads::Threads)
  add_test(NAME ${name}_cpp COMMAND ${name}_cpp WORKING_DIRECTORY "${root}")
endforeach()
