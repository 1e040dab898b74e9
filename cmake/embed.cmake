# Writes FILES to OUTPUT as a table of assets. Each is followed by a NUL that its span leaves out.
set(index 0)
foreach(file IN LISTS FILES)
  get_filename_component(name "${file}" NAME)
  file(READ "${file}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char file${index}[] = {${bytes}0};\n")
  string(APPEND entries "{\"${name}\", {(const char *)file${index}, sizeof file${index} - 1}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/asset.h\"
${arrays}const reeve_asset reeve_assets_${FOLDER}[] = {\n${entries}{0}};\n")
