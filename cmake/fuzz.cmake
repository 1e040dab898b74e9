# One libFuzzer program for each tests/fuzz/*_fuzz.c; tests/fuzz/run builds and runs them. Other
# builds only compile these files, which shows them to the linters and keeps them up to date.
file(GLOB fuzz_helpers CONFIGURE_DEPENDS tests/fuzz/*.c)
set(fuzz_targets ${fuzz_helpers})
list(FILTER fuzz_helpers EXCLUDE REGEX "_fuzz\\.c$")
list(FILTER fuzz_targets INCLUDE REGEX "_fuzz\\.c$")

if(NOT REEVE_FUZZ)
  add_library(reeve_fuzz_sources OBJECT ${fuzz_helpers} ${fuzz_targets})
  target_link_libraries(reeve_fuzz_sources PRIVATE reeve_test_helpers)
  return()
endif()

add_library(reeve_fuzz_helpers OBJECT ${fuzz_helpers})
target_link_libraries(reeve_fuzz_helpers PUBLIC reeve_test_helpers)
foreach(source IN LISTS fuzz_targets)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE reeve_fuzz_helpers)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY fuzz)
endforeach()
