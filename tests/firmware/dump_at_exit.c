/* Lets a Linux program stand in for a board: saves its RAM when it ends, and prints the SPEC. */
#include <stdio.h>

extern char __data_start[], _end[];

__attribute__((destructor)) static void dump_ram(void)
{
    FILE *file = fopen("ram.bin", "wb");
    fwrite(__data_start, 1, (size_t)(_end - __data_start), file);
    fclose(file);
    printf("dump:ram.bin@%p", (void *)__data_start);
}
