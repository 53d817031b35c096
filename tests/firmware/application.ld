/* Beside a bootloader that is linked with cortex_m4.ld and fits below it. */
MEMORY
{
  FLASH (rx) : ORIGIN = 0x08020000, LENGTH = 128K
  RAM (xrw)  : ORIGIN = 0x20001000, LENGTH = 4K
}
INCLUDE sections.ld
