/* Questions about the job and the library. */
#ifndef SHMEMI_JOB_QUERY_H
#define SHMEMI_JOB_QUERY_H

int shmemi_my_pe(const char *call);
int shmemi_n_pes(const char *call);
void *shmemi_ptr(const char *call, const void *dest, int pe);
void shmemi_query_thread(const char *call, int *provided);
void shmemi_info_get_version(const char *call, int *major, int *minor);
void shmemi_info_get_name(const char *call, char *name);

#endif
