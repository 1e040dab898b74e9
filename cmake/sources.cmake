# Finds the sources, so that a new file, page or command needs no entry in a list.

function(reeve_sources result)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c")
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Compiles each named folder of web/ into `const reeve_asset reeve_assets_FOLDER[]`.
function(reeve_embed sources)
  foreach(folder IN LISTS ARGN)
    file(GLOB files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/web/${folder}/*")
    set(output "${PROJECT_BINARY_DIR}/generated/assets_${folder}.c")
    add_custom_command(OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DFILES=${files}" "-DOUTPUT=${output}"
        -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
      DEPENDS ${files} "${PROJECT_SOURCE_DIR}/cmake/embed.cmake" VERBATIM)
    list(APPEND ${sources} "${output}")
  endforeach()
  set(${sources} ${${sources}} PARENT_SCOPE)
endfunction()

# Each src/cli/command_NAME.c defines `const reeve_command reeve_command_NAME`.
function(reeve_command_table sources)
  file(GLOB files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/cli/command_*.c")
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME_WE)
    string(APPEND declarations "extern const reeve_command reeve_${name};\n")
    string(APPEND entries "&reeve_${name}, ")
  endforeach()
  set(output "${PROJECT_BINARY_DIR}/generated/commands.c")
  file(CONFIGURE OUTPUT "${output}" CONTENT "#include \"cli/command.h\"
${declarations}const reeve_command *const reeve_commands[] = {${entries}NULL};\n")
  set(${sources} ${${sources}} "${output}" PARENT_SCOPE)
endfunction()
