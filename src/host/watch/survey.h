/* Asking all PEs for their status, and choosing the one PE that reports. All but shmemi_survey_take
 * are for the watch thread, and none waits for a PE.
 *
 * A PE claims a report in its own domain, and its question then claims it in the others. Of two
 * that ask at once, the lower number wins.
 */
#ifndef SHMEMI_WATCH_SURVEY_H
#define SHMEMI_WATCH_SURVEY_H

#include "host/watch/notes.h"

/* Changes whenever a PE claims that report here. */
uint64_t shmemi_latest_claim(shmemi_purpose purpose);
/* False if that is no longer the latest. */
bool shmemi_claim_report(shmemi_purpose purpose, uint64_t latest);

/* `pes` has a place for each PE. Repeat the second call until it returns true, which it does within
 * seconds. The last returns whether this PE still has the claim. */
void shmemi_survey_begin(shmemi_purpose purpose, shmemi_pe_status *pes);
bool shmemi_survey_advance(void);
bool shmemi_survey_end(void);

/* Any thread may hand over a question or an answer. Returns whether there was any to answer. */
void shmemi_survey_take(const shmemi_note *note);
bool shmemi_answer_questions(void);
void shmemi_forget_questions(void);

#endif
