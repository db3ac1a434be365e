/* Matched sends and receives from the host. */
#ifndef SHMEMI_COLL_MESSAGES_H
#define SHMEMI_COLL_MESSAGES_H

#include "host/coll/pe_set.h"

#include <shmem/detail/message.h>
#include <shmem/shmemx.h>

/* At most SHMEMI_MOST_MESSAGES, of which those with a rank of -1 are none. */
void shmemi_run_messages(const shmemi_pe_set *set, const shmemi_message *messages, int count);

/* Checks a user's lists, and joins them. Returns their length. */
int shmemi_describe_messages(const shmemi_pe_set *set, const shmemx_message_t *sends,
                             int send_count, const shmemx_message_t *receives, int receive_count,
                             shmemi_message messages[SHMEMI_MOST_MESSAGES]);

#endif
