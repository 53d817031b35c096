/* Stands in for the agent's fragment: a placement that someone without profd might write. */
__llvm_prf_data : { *(__llvm_prf_data) } > FLASH
__llvm_prf_names : { KEEP(*(__llvm_prf_names)) } > FLASH
.gcov_info : { KEEP(*(.gcov_info)) } > FLASH
.note.gnu.build-id : { KEEP(*(.note.gnu.build-id)) } > FLASH

__llvm_prf_cnts : ALIGN(8)
{
  counters_start = .;
  *(__llvm_prf_cnts)
  counters_end = .;
} > RAM AT> FLASH
counters_load = LOADADDR(__llvm_prf_cnts);

/* These stand for the addition of a zero. */
PROVIDE(__atomic_fetch_or_8 = profd_init);
PROVIDE(__sync_val_compare_and_swap_8 = profd_init);

__llvm_prf_bits (NOLOAD) :
{
  bitmap_start = .;
  *(__llvm_prf_bits)
  bitmap_end = .;
} > RAM
