/* The one blob that each PE publishes at start-up: how to reach it, and what it has settled. */
#ifndef SHMEMI_NODE_MODEX_H
#define SHMEMI_NODE_MODEX_H

#include "host/job/state.h"

/* Collective. Checks that the PEs agree, learns where those of this node run, and joins the group.
 */
shmemi_status shmemi_modex_exchange(void);

/* For shmemi_transport_config. */
shmemi_status shmemi_modex_address(int pe, void **address);
/* Its shmemi_group_name(). */
shmemi_status shmemi_modex_domain(int pe, uint64_t *domain);

/* Global variables lie alike only in the same executable. The second ends the job otherwise. */
bool shmemi_runs_same_program(const char *call, int pe);
void shmemi_check_same_program(const char *call, int pe);
void shmemi_modex_close(void);
int shmemi_pe_accessible(const char *call, int pe);
int shmemi_addr_accessible(const char *call, const void *addr, int pe);

/* Random, and the same on all PEs. */
uint64_t shmemi_job_name(void);
shmemi_liveness shmemi_liveness_on_node(int node_pe);

#endif
