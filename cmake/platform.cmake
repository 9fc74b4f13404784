# What the libraries are called on the target, and what the static one needs.
#
#   link_name    The shared library, as Cargo writes it and a linker looks for it
#   shared_name  The same, as a program loads it. No release breaks the C API, so its number stays 0
#   import_name  On Windows, what a program links to load it
#   static_name  The static library

set(static_name libmolang_jit.a)
set(import_name "")
set(soname_flag "")
if(WIN32)
  set(link_name molang_jit.dll)
  set(shared_name molang_jit.dll)
  if(MSVC)
    set(import_name molang_jit.dll.lib)
    set(static_name molang_jit.lib)
  else()
    set(import_name libmolang_jit.dll.a)
  endif()
elseif(APPLE)
  set(link_name libmolang_jit.dylib)
  set(shared_name libmolang_jit.0.dylib)
  set(soname "@rpath/${shared_name}")
  set(soname_flag "-Clink-arg=-Wl,-install_name,${soname}")
else()
  set(link_name libmolang_jit.so)
  set(shared_name libmolang_jit.so.0)
  set(soname "${shared_name}")
  set(soname_flag "-Clink-arg=-Wl,-soname,${soname}")
endif()

# The system's libraries are those of Rust's standard library, so an empty crate can name them.
set(probe "${PROJECT_BINARY_DIR}/probe")
file(WRITE "${probe}/empty.rs" "")
execute_process(
  COMMAND "${MOLANG_RUSTC}" "${probe}/empty.rs" --crate-type staticlib --out-dir "${probe}"
          --print "native-static-libs=${probe}/libraries" ${target_flag}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  RESULT_VARIABLE has_failed
  ERROR_VARIABLE complaint)
if(has_failed)
  message(FATAL_ERROR "${MOLANG_RUSTC} cannot build a library:\n${complaint}")
endif()
file(READ "${probe}/libraries" system_libraries)
file(REMOVE_RECURSE "${probe}")
separate_arguments(system_libraries UNIX_COMMAND "${system_libraries}")
# The C compiler chooses its own runtime.
list(FILTER system_libraries EXCLUDE REGEX "^(-lc|-lgcc_s|/defaultlib:.*)$")
