# Builds the page and Debian's Chart.js into page_resource.c.
find_program(GLIB_COMPILE_RESOURCES glib-compile-resources REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, from the package libjs-chart.js")
file(GLOB page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*)
list(FILTER page_files INCLUDE REGEX "\\.(html|css|js|svg)$")

foreach(path IN LISTS page_files CHART_JS)
  get_filename_component(name ${path} NAME)
  string(REPLACE "&" "&amp;" escaped ${path})
  string(APPEND page_entries "<file alias=\"${name}\">${escaped}</file>")
endforeach()
file(CONFIGURE OUTPUT page_resource.xml CONTENT
     "<gresources><gresource prefix=\"/page\">${page_entries}</gresource></gresources>")

add_custom_command(OUTPUT page_resource.c page_resource.h
  COMMAND ${GLIB_COMPILE_RESOURCES} --c-name page --generate-source page_resource.xml
  COMMAND ${GLIB_COMPILE_RESOURCES} --c-name page --generate-header page_resource.xml
  DEPENDS ${page_files} ${CHART_JS} ${PROJECT_BINARY_DIR}/page_resource.xml
  VERBATIM)
set_source_files_properties(page_resource.c PROPERTIES COMPILE_OPTIONS -w)
