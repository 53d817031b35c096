# Debian's clang and lld, with the newlib and libgcc of its arm-none-eabi-gcc.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_C_COMPILER_TARGET thumbv7em-none-eabi)

set(cpu -mcpu=cortex-m4 -mthumb -mfloat-abi=soft)
foreach(library c_nano m nosys gcc)
  execute_process(COMMAND arm-none-eabi-gcc ${cpu} -print-file-name=lib${library}.a
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(path_of_${library} ${path})
endforeach()

list(JOIN cpu " " cpu)
set(CMAKE_C_FLAGS_INIT "${cpu} -fshort-enums -idirafter /usr/include/newlib")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-nostdlib")
set(CMAKE_C_STANDARD_LIBRARIES "${path_of_c_nano} ${path_of_m} ${path_of_nosys} ${path_of_gcc}")
