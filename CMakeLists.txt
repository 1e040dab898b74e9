cmake_minimum_required(VERSION 3.22)
project(portreeve VERSION 0.1.0 LANGUAGES C)

option(REEVE_STRICT "Treat warnings as errors" OFF)
option(REEVE_SANITIZE "Build with ASan and UBSan" OFF)
option(REEVE_TESTS "Build the unit tests and benchmarks" OFF)
option(REEVE_FUZZ "Build the fuzz targets, with sanitizers; needs clang" OFF)
option(REEVE_COVERAGE "Count the lines that run, for gcov" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

add_compile_definitions(_GNU_SOURCE REEVE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wvla
  -Wstrict-prototypes -Wmissing-prototypes -Wundef -fstack-protector-strong
  -fno-semantic-interposition)
if(REEVE_STRICT)
  add_compile_options(-Werror)
endif()
if(REEVE_SANITIZE OR REEVE_FUZZ)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(REEVE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -gline-tables-only)
endif()
if(REEVE_COVERAGE)
  add_compile_options(-Og --coverage)
  add_link_options(--coverage)
endif()

include(GNUInstallDirs)
include(cmake/sources.cmake)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET
  sqlite3 libevent libconfuse jansson libcurl libcares libarchive gumbo libcrypto hiredis)
find_library(csv_library csv REQUIRED)

# The core does no I/O and reads no clock: nginx, the daemon and the simulators share it.
reeve_sources(core_sources base learn schedule filter)
reeve_embed(core_sources check)
add_library(reeve_core STATIC ${core_sources})
target_include_directories(reeve_core PUBLIC src)
target_link_libraries(reeve_core PUBLIC PkgConfig::sodium m)

reeve_sources(program_sources admin cli config daemon fleet logs patrol serve sim store)
reeve_embed(program_sources dashboard demo report)
reeve_command_table(program_sources)
list(FILTER program_sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(reeve_program STATIC ${program_sources})
target_link_libraries(reeve_program PUBLIC reeve_core PkgConfig::libraries ${csv_library})

add_executable(portreeve src/cli/main.c)
target_link_libraries(portreeve PRIVATE reeve_program)

include(cmake/nginx.cmake)
include(cmake/install.cmake)

if(REEVE_TESTS OR REEVE_FUZZ)
  include(cmake/tests.cmake)
  include(cmake/fuzz.cmake)
endif()
