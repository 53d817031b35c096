/* The firmware that a board is running, in one boot. */
#ifndef DAEMON_CAPTURE_TARGET_H
#define DAEMON_CAPTURE_TARGET_H

#include "daemon/capture/agent.h"
#include "daemon/capture/flash.h"
#include "daemon/firmware/identity.h"

struct target {
    struct identity identity;
    struct layout layout;
    struct firmware *elf;   /* NULL if none of the user's ELFs is this firmware */
    struct agent *agent;    /* NULL for firmware with no agent */
    bool verified;          /* false where a RAM image cannot show whether the ELF is right */
    struct vectors vectors; /* at attach; zeros if only one firmware can be meant */
    bool dormant;           /* the vectors in use are another firmware's */
    uint64_t flash_cursor;  /* how far the rolling check of the flash has come */
};

struct attach_options {
    const char *const *elf_paths; /* may be NULL; read anew each time, to follow a rebuild */
    bool debug_in_sleep;
    unsigned sample_rate;  /* PC samples a second, or 0; for the recorder */
    struct pacer *give_up; /* unless NULL, its stop ends a search of RAM */
    bool elf_may_differ;   /* take an agent that none of the ELFs describes */
};

/* Finds what the board runs. Writes nothing, unless `debug_in_sleep`. */
struct target *target_attach(struct link *link, const struct attach_options *options,
                             GError **error);
void target_free(struct target *target);
typedef struct target Target;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/*
 * Whether the board still runs this firmware, and with an agent this boot. Asked after a read, it
 * vouches for that read, because start-up clears the token before the counters.
 */
bool target_confirm(struct target *target, struct link *link, bool *same, GError **error);

/*
 * Whether another firmware may have taken over, as an application does from its bootloader while
 * both stay intact. Worth asking when the counters have stood still `still` snapshots in a row.
 */
bool target_handed_over(const struct target *target, struct link *link, uint64_t still,
                        bool *handed_over, GError **error);

#endif
