/* The data lies more than 2 MiB from both the start of RAM and the stack. */
MEMORY
{
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1024K
  RAM (xrw)  : ORIGIN = 0x20280000, LENGTH = 2560K
}
INCLUDE sections.ld
