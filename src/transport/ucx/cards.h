/* This node's RDMA cards, as UCX's query calls show them. */
#ifndef SHMEMI_UCX_CARDS_H
#define SHMEMI_UCX_CARDS_H

#include "transport/transport.h"

bool shmemi_has_cards(void);
/* Returns how many it has filled in. */
int shmemi_query_cards(shmemi_card cards[SHMEMI_MOST_CARDS]);

/* After the context is made, and before its first worker. */
void shmemi_tune_cards(const shmemi_card *cards, int count);
void shmemi_untune_cards(void);
/* Workers that are made between a true and a false only ever get replies. */
void shmemi_shorten_queues(bool is_short);

#endif
