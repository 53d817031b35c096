/* The firmware that a board is running, in one boot. */
#ifndef DAEMON_CAPTURE_TARGET_H
#define DAEMON_CAPTURE_TARGET_H

#include "daemon/capture/agent.h"
#include "daemon/firmware/identity.h"

struct target {
    struct identity identity;
    struct layout layout;
    struct firmware *elf;  /* NULL if none of the user's ELFs is this firmware */
    struct agent *agent;   /* NULL for firmware with no agent */
    bool verified;         /* false where a RAM image cannot show whether the ELF is right */
    uint64_t flash_cursor; /* how far the rolling check of the flash has come */
};

struct attach_options {
    const char *const *elf_paths; /* may be NULL; read anew each time, to follow a rebuild */
    bool elf_may_differ;          /* take an agent that none of the ELFs describes */
};

/* Finds what the board runs. Writes nothing. */
struct target *target_attach(struct link *link, struct pacer *pacer,
                             const struct attach_options *options, GError **error);
void target_free(struct target *target);
typedef struct target Target;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/*
 * Whether the board still runs this firmware, and with an agent this boot. Asked after a read, it
 * vouches for that read, because start-up clears the token before the counters.
 */
bool target_confirm(struct target *target, struct link *link, bool *same, GError **error);

#endif
