/* The groups of PEs that a team's collectives take for nodes. */
#ifndef SHMEMI_TEAM_DOMAINS_H
#define SHMEMI_TEAM_DOMAINS_H

#include "host/job/control.h"

/* Collective, at start-up of a job whose PEs do not all map each other. */
void shmemi_agree_on_domains(const shmemi_call_signature *signature);
/* Collective, at binding. Teams that have not been laid out then take islands for domains. */
void shmemi_agree_on_islands(const shmemi_call_signature *signature, shmemi_members island);
void shmemi_domains_close(void);

/* Gives each rank a number that is equal within a domain. A team gets the same ones from every
 * origin, since they set the order of its sums. */
void shmemi_find_domains(const char *call, const shmemi_team *team, uint64_t *domains);

#endif
