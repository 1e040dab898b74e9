# The nginx module. nginx's configure runs once, only for the headers that it generates.
set(REEVE_NGINX_SOURCE /usr/share/nginx/src CACHE PATH "The source tree of the nginx to load into")
if(NOT EXISTS "${REEVE_NGINX_SOURCE}/src/core/nginx.h")
  message(FATAL_ERROR "No nginx headers in ${REEVE_NGINX_SOURCE}: install nginx-dev, "
    "or set REEVE_NGINX_SOURCE to the source tree of your nginx's version.")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  "${REEVE_NGINX_SOURCE}/src/core/nginx.h")
file(STRINGS "${REEVE_NGINX_SOURCE}/src/core/nginx.h" nginx_version REGEX "define NGINX_VERSION ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" nginx_version "${nginx_version}")

set(nginx_tree "${PROJECT_BINARY_DIR}/nginx-${nginx_version}")
if(NOT EXISTS "${nginx_tree}/configured")
  message(STATUS "Configuring the headers of nginx ${nginx_version}")
  file(COPY "${REEVE_NGINX_SOURCE}/auto" "${REEVE_NGINX_SOURCE}/src" DESTINATION "${nginx_tree}")
  find_file(nginx_configure configure PATHS "${REEVE_NGINX_SOURCE}" PATH_SUFFIXES auto
    NO_DEFAULT_PATH NO_CACHE REQUIRED)
  execute_process(COMMAND sh "${nginx_configure}" --with-compat WORKING_DIRECTORY "${nginx_tree}"
    OUTPUT_VARIABLE nginx_output ERROR_VARIABLE nginx_output RESULT_VARIABLE nginx_result)
  if(NOT nginx_result EQUAL 0)
    message(FATAL_ERROR "nginx's configure failed:\n${nginx_output}")
  endif()
  file(TOUCH "${nginx_tree}/configured")
endif()

reeve_sources(module_sources nginx)
add_library(ngx_http_portreeve_module MODULE ${module_sources} src/system/link_folder.c)
set_target_properties(ngx_http_portreeve_module PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
foreach(folder objs src/core src/event src/event/modules src/event/quic src/os/unix src/http
    src/http/modules src/http/v2 src/http/v3)
  target_include_directories(ngx_http_portreeve_module SYSTEM PRIVATE "${nginx_tree}/${folder}")
endforeach()
if(REEVE_SANITIZE OR REEVE_COVERAGE OR REEVE_FUZZ)
  target_link_libraries(ngx_http_portreeve_module PRIVATE reeve_core)
else()
  # The core once more, to be optimised with the module as a whole. The kernel's work between two
  # requests pushes the module out of the processor's caches, so every call counts.
  add_library(reeve_module_core OBJECT ${core_sources})
  target_include_directories(reeve_module_core PUBLIC src)
  target_link_libraries(reeve_module_core PUBLIC PkgConfig::sodium m)
  target_compile_options(reeve_module_core PUBLIC -fno-plt)
  # GCC clears and copies structures with x86 instructions that are slow to start.
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(reeve_module_core PRIVATE -mstringop-strategy=libcall)
  endif()
  set_target_properties(reeve_module_core PROPERTIES
    C_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
  set_target_properties(reeve_module_core ngx_http_portreeve_module PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION ON)
  # Both would write the check's assets, which two targets must not do at once.
  add_dependencies(reeve_module_core reeve_core)
  target_link_libraries(ngx_http_portreeve_module PRIVATE reeve_module_core)
endif()
target_link_options(ngx_http_portreeve_module PRIVATE -Wl,--exclude-libs,ALL -Wl,-Bsymbolic)

target_compile_definitions(reeve_program PRIVATE REEVE_NGINX_VERSION="${nginx_version}")
add_dependencies(portreeve ngx_http_portreeve_module)
