/* What people call a scope. */
#ifndef DAEMON_TRACE_NAMES_H
#define DAEMON_TRACE_NAMES_H

#include "daemon/firmware/firmware.h"
#include "daemon/trace/scope.h"

/* All valid UTF-8, with no control codes. */
struct scope_name {
    char *name;
    const char *kind; /* "function", "loop", "span", "task" and so on */
    char *symbol;     /* of a function, as the ELF has it; else NULL */
    char *file;       /* of a site; else NULL */
    uint32_t line;
};

struct names;

/* `elf` must outlive them. */
struct names *names_new(const struct firmware *elf);
void names_free(struct names *names);
typedef struct names Names;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Names, names_free)

/* Lives as long as `names`. What the ELF does not name gets its number. */
const struct scope_name *name_of(struct names *names, scope_id scope);

/* The function that a scope is, whatever address its events carry; NULL for any other scope. */
const struct symbol *names_function(const struct names *names, scope_id scope);

#endif
