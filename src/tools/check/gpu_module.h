/* Loads the stream and kernel origins. They are a module because the library fills in any device
 * code that is present when a GPU is bound, and so `--origin host` would need CUDA's runtime. */
#ifndef CHECK_GPU_MODULE_H
#define CHECK_GPU_MODULE_H

#include "tools/check/origin.h"

/* NULL in a build without CUDA. */
const check_gpu_origins *check_load_gpu_origins(void);

#endif
