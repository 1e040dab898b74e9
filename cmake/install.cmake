# What `cmake --install` puts in place. Only the systemd unit holds the prefix.
set(REEVE_MODULE_DIR "${CMAKE_INSTALL_LIBDIR}/portreeve" CACHE STRING
  "Where the nginx module is installed, below the prefix")

file(RELATIVE_PATH module_from_program "/${CMAKE_INSTALL_BINDIR}" "/${REEVE_MODULE_DIR}")
set_property(SOURCE src/serve/nginx.c APPEND PROPERTY COMPILE_DEFINITIONS
  REEVE_MODULE_FOLDER="${module_from_program}")

install(TARGETS portreeve)
install(TARGETS ngx_http_portreeve_module DESTINATION "${REEVE_MODULE_DIR}")
install(FILES packaging/completion.bash RENAME portreeve
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES packaging/sysusers.conf RENAME portreeve.conf DESTINATION lib/sysusers.d)
install(DIRECTORY docs/ DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES packaging/daemon.conf DESTINATION "${CMAKE_INSTALL_DOCDIR}")

# `cmake --install --prefix` may name another prefix than the one that was configured.
install(CODE "
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
  cmake_path(APPEND prefix [[${CMAKE_INSTALL_BINDIR}]] portreeve OUTPUT_VARIABLE program)
  set(unit \"\${prefix}/lib/systemd/system/portreeve.service\")
  message(STATUS \"Installing: \$ENV{DESTDIR}\${unit}\")
  configure_file([[${PROJECT_SOURCE_DIR}/packaging/portreeve.service.in]] \"\$ENV{DESTDIR}\${unit}\"
    @ONLY NO_SOURCE_PERMISSIONS)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${unit}\")")

find_program(REEVE_LOWDOWN lowdown)
if(REEVE_LOWDOWN)
  set(manuals "${PROJECT_BINARY_DIR}/portreeve.1" "${PROJECT_BINARY_DIR}/portreeve.conf.5")
  add_custom_command(OUTPUT ${manuals}
    COMMAND "${PROJECT_SOURCE_DIR}/packaging/write-manuals" $<TARGET_FILE:portreeve>
      "${REEVE_LOWDOWN}" "${PROJECT_BINARY_DIR}"
    DEPENDS portreeve packaging/write-manuals docs/configuration.md VERBATIM)
  add_custom_target(manuals ALL DEPENDS ${manuals})
  install(FILES "${PROJECT_BINARY_DIR}/portreeve.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(FILES "${PROJECT_BINARY_DIR}/portreeve.conf.5" DESTINATION "${CMAKE_INSTALL_MANDIR}/man5")
else()
  install(CODE "message(STATUS \"No man pages: install lowdown and build again for them\")")
endif()
