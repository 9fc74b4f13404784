# docs/examples.md says how to build this.
cmake_minimum_required(VERSION 3.21)
project(molang_window CXX)

find_package(molang REQUIRED)
find_package(OpenGL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SDL REQUIRED IMPORTED_TARGET sdl2 SDL2_image)

add_executable(window window.cpp)
target_compile_features(window PRIVATE cxx_std_17)
target_link_libraries(window PRIVATE molang::shared OpenGL::GL PkgConfig::SDL)
