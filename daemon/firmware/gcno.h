/* Finds the notes file that GCC wrote beside each object. */
#ifndef DAEMON_FIRMWARE_GCNO_H
#define DAEMON_FIRMWARE_GCNO_H

#include "daemon/firmware/gcc.h"

/*
 * Where the object was built, as a path from the root with no "..", and without its extension.
 * Undoes the mangling of -fprofile-dir. Free with g_free().
 */
char *gcc_object_stem(const struct gcc_object *object);

/*
 * Looks where the object was built, then below the ELF's folder, for a build tree that has moved.
 * NULL unless a file there comes from the very compilation that made the object.
 */
GBytes *gcno_find(const struct firmware *firmware, const struct gcc_object *object);

#endif
