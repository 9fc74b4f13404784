# Installs the header, the libraries, and the files by which CMake and pkg-config find them.
# Those name every path from their own place, so the installed folder may be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/molang")
set(shared_dir "${CMAKE_INSTALL_LIBDIR}")
if(WIN32)
  set(shared_dir "${CMAKE_INSTALL_BINDIR}")
endif()

install(FILES include/molang.h TYPE INCLUDE)
install(FILES ${archives} TYPE LIB)
install(PROGRAMS "${shared}" DESTINATION "${shared_dir}")
if(NOT WIN32)
  file(CREATE_LINK ${shared_name} "${PROJECT_BINARY_DIR}/${link_name}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/${link_name}" TYPE LIB)
endif()
install(FILES LICENSE TYPE DOC)

configure_package_config_file(cmake/molang-config.cmake.in package/molang-config.cmake
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_dir)
write_basic_package_version_file(package/molang-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/package/molang-config.cmake"
  "${PROJECT_BINARY_DIR}/package/molang-config-version.cmake"
  "${PROJECT_BINARY_DIR}/molang-targets.cmake"
  DESTINATION "${package_dir}")

file(RELATIVE_PATH library_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN system_libraries " " system_flags)
configure_file(cmake/molang.pc.in package/molang.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/molang.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
