# Writes OUTPUT, a C file that holds the agent: target-agent/ without examples and plugins, include/profd/,
# and the parts of protocol/ that those include. Run from the top of the source tree.
cmake_minimum_required(VERSION 3.25)

file(GLOB_RECURSE pending RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} target-agent/* include/profd/*)
list(FILTER pending EXCLUDE REGEX "^target-agent/(examples|plugins)/|/\\.|~$")

while(pending)
  list(POP_FRONT pending source)
  if(source IN_LIST done OR NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    continue()
  endif()
  list(APPEND done ${source})

  file(STRINGS ${source} includes REGEX "^#include \"protocol/")
  foreach(line IN LISTS includes)
    string(REGEX MATCH "protocol/[^.]+" stem "${line}")
    list(APPEND pending ${stem}.h ${stem}.c)
  endforeach()

  # Users compile DIR/*.c.
  string(REGEX REPLACE "^protocol/(.*\\.c)$" "profd_protocol_\\1" path ${source})
  string(REGEX REPLACE "^(target-agent|include)/" "" path ${path})
  file(READ ${source} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${hex}")
  string(APPEND rows "    {\"${path}\", \"${text}\"},\n")
endwhile()

file(WRITE ${OUTPUT} "#include \"daemon/cli/agent_files.h\"\n"
     "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
     "const struct agent_file agent_files[] = {\n${rows}    {0, 0},\n};\n")
