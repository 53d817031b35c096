/* Clears the counters before main(), and publishes the control block. */
#include "profd/agent.h"

#include "profd_internal.h"

/* From profd.ld. All stores are volatile, or the compiler would call memset() and memcpy(). */
extern volatile uint32_t profd_zeros_start[], profd_ones_start[], profd_llvm_end[];
extern volatile uint32_t profd_block_end[];
extern const uint32_t profd_build_id_head[];

volatile struct profd_block profd_block __attribute__((section(".bss.profd_block.header")));

/* Were the whole table written in profd.ld, GNU ld would mark it as writable. */
static const uint32_t regions_end __attribute__((section(".profd.regions_end"), used));

static uint8_t started;

__attribute__((used)) PROFD_SMALL void profd_start(void)
{
    if (started)
        return;
    started = 1;

    /* A handler that ran halfway through would leave counts that contradict each other. */
    uintptr_t saved;
    PROFD_MASK_INTERRUPTS(saved);
    /* A host that still finds these two after a read knows that it read no cleared counter. */
    profd_block.magic[0] = 0;
    profd_block.boot_token = 0;
    PROFD_BARRIER();
    volatile uint32_t *word = profd_zeros_start;
    do
        *word = 0;
    while ((uintptr_t)++word < (uintptr_t)profd_block_end);
    for (word = profd_ones_start; (uintptr_t)word < (uintptr_t)profd_llvm_end; word++)
        *word = UINT32_MAX;
#ifdef PROFD_TRACE
    profd_trace_start();
#endif
    PROFD_RESTORE_INTERRUPTS(saved);
}

/*
 * Before any constructor, so that constructors are measured. The entry must be read-only, or a
 * script that does not place it gets it in RAM, far from flash. GNU as allows that only in a group.
 */
#ifdef __clang__
static void (*const start_early)(void)
    __attribute__((section(".preinit_array"), used)) = profd_start;
#else
__asm__(".pushsection .preinit_array, \"aG\", %preinit_array, profd_start_early, comdat\n\t"
        ".balign 4\n\t.dc.a profd_start\n\t.popsection");
#endif

int __real_main(int count, char **arguments);
int __wrap_main(int count, char **arguments);

/* For start-up code that runs no constructors. */
__attribute__((used)) PROFD_SMALL int __wrap_main(int count, char **arguments)
{
    profd_start();
    return __real_main(count, arguments);
}

PROFD_SMALL void profd_init(void)
{
    /* Does nothing unless start-up missed both routes above. Junk must never be published. */
    profd_start();

    const uint32_t *from = &profd_regions->kind_and_size;
    profd_block.original = (uint32_t)(uintptr_t)from;
    volatile uint32_t *to = (volatile uint32_t *)(&profd_block + 1);
    do
        *to = *from++;
    while ((uintptr_t)++to < (uintptr_t)profd_block_end);

    profd_block.build_id[0] = profd_build_id_head[0];
    profd_block.build_id[1] = profd_build_id_head[1];
    profd_block.magic[1] = PROFD_BLOCK_VERSION << 24 | PROFD_BLOCK_MAGIC_1;
    PROFD_BARRIER();
    profd_block.magic[0] = PROFD_BLOCK_MAGIC_0;
}
