/* Each CUDA file enters its kernels in a table, by shmemi_kernel, as the runtime knows them. */
#ifndef SHMEMI_KERNELS_KERNELS_H
#define SHMEMI_KERNELS_KERNELS_H

#ifdef __cplusplus
extern "C" {
#endif
void shmemi_list_rma_kernels(const void **symbols);
void shmemi_list_exchange_kernels(const void **symbols);
void shmemi_list_message_kernels(const void **symbols);
void shmemi_list_integer_kernels(const void **symbols);
void shmemi_list_float_kernels(const void **symbols);
void shmemi_list_rmsnorm_kernels(const void **symbols);
void shmemi_list_persistent_kernel(const void **symbols);
void shmemi_list_plan_kernels(const void **symbols);
#ifdef __cplusplus
}
#endif

#endif
