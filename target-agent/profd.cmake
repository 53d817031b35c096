# profd_instrument(TARGET MODE [OPTION...])
#
# Compiles TARGET for MODE and any OPTION of `profd flags`. An executable also gets the agent and
# the link flags. Needs `profd` on the PATH, or its path in PROFD_EXECUTABLE.
cmake_policy(VERSION 3.17...3.25)

function(profd_ask_flags result mode)
  find_program(PROFD_EXECUTABLE profd NO_CMAKE_FIND_ROOT_PATH)
  if(NOT PROFD_EXECUTABLE)
    message(FATAL_ERROR "profd is not on the PATH; set PROFD_EXECUTABLE")
  endif()
  execute_process(COMMAND "${PROFD_EXECUTABLE}" flags "${mode}" --cc "${CMAKE_C_COMPILER}" ${ARGN}
                  OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "`${PROFD_EXECUTABLE} flags ${mode}` failed: ${status}")
  endif()
  # SHELL: keeps CMake from merging options that repeat, such as -mllvm.
  set(${result} "SHELL:${flags}" PARENT_SCOPE)
endfunction()

function(profd_instrument target mode)
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "the profd agent is written in C; add C to project(... LANGUAGES)")
  endif()
  set(agent "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  profd_ask_flags(compile_flags "${mode}" ${ARGN})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${compile_flags}>")
  target_include_directories(${target} PRIVATE "${agent}")

  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    file(GLOB sources CONFIGURE_DEPENDS "${agent}/profd_*.c")
    target_sources(${target} PRIVATE ${sources})
    profd_ask_flags(link_flags "${mode}" --link ${ARGN})
    target_link_options(${target} BEFORE PRIVATE "-L${agent}" "${link_flags}")
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${agent}/profd.ld")
  endif()
endfunction()
