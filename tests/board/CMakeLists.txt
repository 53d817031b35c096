pkg_check_modules(BOARD REQUIRED IMPORTED_TARGET gio-unix-2.0 libelf umockdev-1.0 unicorn)

file(GLOB_RECURSE board_sources CONFIGURE_DEPENDS *.c)
add_executable(virtual-board ${board_sources} ${PROJECT_SOURCE_DIR}/daemon/error.c)
target_link_libraries(virtual-board PRIVATE PkgConfig::BOARD)

# Runs once for every emulated instruction.
set_source_files_properties(target/core.c PROPERTIES COMPILE_OPTIONS "-O2")
