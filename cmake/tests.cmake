# One program for each tests/unit/*_test.c and each bench/*.c. Other C files in tests/unit, and
# those in folders of bench/, are their shared helpers.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB helper_sources CONFIGURE_DEPENDS tests/unit/*.c bench/*/*.c)
list(FILTER helper_sources EXCLUDE REGEX "_test\\.c$")
add_library(reeve_test_helpers STATIC ${helper_sources})
target_include_directories(reeve_test_helpers PUBLIC tests/unit bench)
target_link_libraries(reeve_test_helpers PUBLIC reeve_program PkgConfig::cmocka)

function(reeve_programs folder pattern)
  file(GLOB sources CONFIGURE_DEPENDS "${pattern}")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE reeve_test_helpers)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${folder}")
  endforeach()
endfunction()

reeve_programs(unit "tests/unit/*_test.c")
reeve_programs(bench "bench/*.c")
