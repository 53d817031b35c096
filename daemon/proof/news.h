/*
 * What a snapshot changed about the proofs. A recorder stores this, so that an export need not
 * replay a whole boot. docs/store.md gives the bytes.
 */
#ifndef DAEMON_PROOF_NEWS_H
#define DAEMON_PROOF_NEWS_H

#include "daemon/proof/evidence.h"

/* What has changed since the last call; NULL if nothing has. */
GBytes *news_take(struct evidence *evidence);

/* Apply news in order. Of news from after the window, only what it withdraws counts. */
void news_apply(struct evidence *evidence, GBytes *news, bool after_window);

/* Adds the proofs that still stand to the evidence. */
void news_finish(struct evidence *evidence);

#endif
