/* Looks straight into the store profd.db of the scratch folder. */
#ifndef TESTS_SUPPORT_STORED_EVENTS_H
#define TESTS_SUPPORT_STORED_EVENTS_H

#include "daemon/trace/event.h"

#include <glib.h>

/* Hands over the events in profd.db, a chunk at a time. */
typedef void (*event_taker)(void *context, const struct event *events, size_t count);
void take_stored_events(event_taker take, void *context);
/* Of struct event. */
GArray *stored_events(void);
int64_t ask_store(const char *query);
void change_store(const char *sql);

#endif
