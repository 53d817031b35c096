/* The functions that clang instrumented, from the profile records in the ELF. */
#ifndef DAEMON_FIRMWARE_LLVM_H
#define DAEMON_FIRMWARE_LLVM_H

#include "daemon/firmware/firmware.h"

#define LLVM_COUNTERS_SECTION "__llvm_prf_cnts"
#define LLVM_BITMAP_SECTION "__llvm_prf_bits"
#define LLVM_ORDER_BUFFER "_llvm_order_file_buffer"
#define LLVM_OLDEST_CLANG 14u
#define LLVM_NEWEST_CLANG 22u
#define LLVM_OLDEST_VERSION 8u
#define LLVM_NEWEST_VERSION 10u
#define LLVM_VALUE_KINDS 3

/* The high bits of a raw profile's version word. */
#define LLVM_VARIANT_IR (UINT64_C(1) << 56)
#define LLVM_VARIANT_ENTRY_FIRST (UINT64_C(1) << 58)
#define LLVM_VARIANT_DEBUG_INFO (UINT64_C(1) << 59)
#define LLVM_VARIANT_BYTES (UINT64_C(1) << 60)
#define LLVM_VARIANT_ENTRY_ONLY (UINT64_C(1) << 61)
#define LLVM_VARIANT_TEMPORAL (UINT64_C(1) << 63) /* the first 8 counter bytes are a timestamp */

struct llvm_function {
    const char *name; /* mangled; "file:name" or "file;name" if static; NULL if the ELF lacks it */
    uint64_t name_hash;
    uint64_t structure_hash;
    uint64_t counters; /* a target address */
    uint32_t counter_count;
    uint64_t bitmap; /* a target address, if it has a size */
    uint32_t bitmap_size;
    uint16_t value_sites[LLVM_VALUE_KINDS];
};

/* Where llvm-profdata finds the records. */
enum llvm_correlation {
    LLVM_CORRELATION_NONE,       /* in the raw profile */
    LLVM_CORRELATION_BINARY,     /* in the ELF's __llvm_covdata */
    LLVM_CORRELATION_DEBUG_INFO, /* in the ELF's DWARF; `functions` is then empty */
};

struct llvm_profile {
    unsigned version; /* of the raw format; 0 if the ELF leaves it open */
    uint64_t variant;
    bool variant_known;    /* false if the ELF leaves open whether LLVM_VARIANT_IR applies */
    unsigned clang;        /* the compiler's major version, or 0 if the ELF does not tell */
    unsigned counter_size; /* 8 for counts; 1 for flags, where 0 means that the code ran */
    enum llvm_correlation correlation;
    struct section counters, bitmap, records, names; /* each all zero if absent */
    GArray *functions;                               /* of struct llvm_function */
    GHashTable *names_by_hash;
};

/* Whether the firmware has clang's counters at all. */
bool llvm_instrumented(const struct firmware *firmware);

/*
 * `version` is 0, or the raw version to assume whatever the ELF says. Fails if there are no
 * counters, or if the records fit no known version. The result must not outlive the firmware.
 */
struct llvm_profile *llvm_profile_read(const struct firmware *firmware, unsigned version,
                                       GError **error);
void llvm_profile_free(struct llvm_profile *profile);
typedef struct llvm_profile LlvmProfile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LlvmProfile, llvm_profile_free)

/* Any name in the names section, which also lists functions that were never emitted; or NULL. */
const char *llvm_name(const struct llvm_profile *profile, uint64_t name_hash);

/* Whether its structure hash is one that IR instrumentation does not make. */
bool llvm_is_front_end(const struct llvm_function *function);

/* The first 8 bytes of the MD5 sum, as LLVM hashes names. */
uint64_t llvm_hash(const void *bytes, size_t size);

/* Bit N stands for clang N. .comment names every compiler in the link, libraries' too. */
uint64_t llvm_clang_releases(const struct firmware *firmware);

/* The raw version that a clang release writes, or 0 for a release that profd does not know. */
unsigned llvm_version_of_clang(unsigned major);

#endif
