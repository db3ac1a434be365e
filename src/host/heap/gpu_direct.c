/* GPUDirect RDMA can fail at registration, at the first transfer, or in silence. So it is used only
 * once a put and a get have come back right on every PE. */
#include "host/heap/gpu_direct.h"

#include "host/node/peers.h"
#include "host/node/slow_paths.h"
#include "host/rma/control_rma.h"
#include "host/team/barrier.h"

#include <stdlib.h>
#include <unistd.h>

#define TRIAL_BYTES (256 * SHMEMI_KIB)

/* In GPU memory. Several PEs may put to one, but they all put the same. */
typedef struct {
    char target[TRIAL_BYTES], source[TRIAL_BYTES], dest[TRIAL_BYTES];
} trial_area;

/* -1 if all are mapped. It is on another node, where PEs lie in blocks. */
static int find_partner(void)
{
    const shmemi_job *job = &shmemi_state.job;
    for (int step = 0; step < job->n_pes; step++) {
        int pe = (job->my_pe + shmemi_peers.size + step) % job->n_pes;
        if (shmemi_state.mappings[SHMEMI_DEVICE_HEAP].distances[pe] == SHMEMI_UNMAPPED)
            return pe;
    }
    return -1;
}

static void demand_if_on(const char *call, shmemi_status step)
{
    if (step != SHMEMI_OK && shmemi_state.settings.gpu_direct == SHMEMI_ON && !shmemi_job_status())
        shmemi_die(call, "SHMEM_GPU_DIRECT is on, but %s; set it to auto or off", shmemi_failure());
}

/* `step` is how this PE has fared so far. One that ended sooner would fail its partner's trial. */
static bool all_succeed(const shmemi_call_signature *signature, shmemi_status step)
{
    bool all = shmemi_agree(signature, step == SHMEMI_OK);
    demand_if_on(signature->call, step);
    if (step != SHMEMI_OK)
        shmemi_note_slow_path(SHMEMI_NO_GPU_DIRECT,
                              "%s, so all PEs send GPU memory through the host, which is slower. "
                              "GPUDirect RDMA needs a UCX with CUDA, nvidia-peermem or dmabuf, and "
                              "no IOMMU or ACS in the way; SHMEM_GPU_DIRECT=off does not try it",
                              shmemi_failure());
    return all;
}

static shmemi_status check_support(const shmemi_gpu *gpu)
{
    if (!gpu->info.takes_rdma)
        return shmemi_fail("%s does not support GPUDirect RDMA", gpu->info.name);
    if (shmemi_transport_check_gpu_support())
        return SHMEMI_FAILED;
    if (shmemi_state.settings.gpu_direct == SHMEMI_ON)
        return SHMEMI_OK;
    /* UCX would then emulate, at a tenth of the stager's rate. */
    const shmemi_network *network = shmemi_transport_network();
    for (const shmemi_card *card = network->cards; card < network->cards + network->card_count;
         card++)
        if (!card->registers_gpu && !(card->takes_dmabuf && gpu->info.exports_dmabuf))
            return shmemi_fail("the card %s cannot register GPU memory", card->name);
    return SHMEMI_OK;
}

static shmemi_status compare_with(const char *pattern, trial_area *area, int pe)
{
    char *returned = shmemi_new(TRIAL_BYTES, 1);
    shmemi_status status =
        shmemi_gpu_copy_unbound(shmemi_plain_copy(returned, area->dest, TRIAL_BYTES), area);
    if (status == SHMEMI_OK && memcmp(returned, pattern, TRIAL_BYTES) != 0)
        status = shmemi_fail("a trial put to PE %d came back wrong", pe);
    free(returned);
    return status;
}

/* Through the card to this PE itself. In the trial with a partner, another PE's put could hide a
 * lost one. */
static shmemi_status try_alone(const shmemi_gpu *gpu, trial_area *area, const char *pattern)
{
    return shmemi_transport_try_one_sided(&shmemi_own_control()->trial_key, area->source,
                                          area->dest, TRIAL_BYTES) ||
           compare_with(pattern, area, shmemi_state.job.my_pe) ||
           gpu->zero(area->target, TRIAL_BYTES) || gpu->zero(area->dest, TRIAL_BYTES);
}

static shmemi_status prepare(const shmemi_gpu *gpu, trial_area *area, const char *pattern)
{
    shmemi_trial_key *key = &shmemi_own_control()->trial_key;
    int descriptor;
    if (gpu->create_chunk((char *)area, SHMEMI_GPU_PAGE, true, &descriptor))
        return SHMEMI_FAILED;
    close(descriptor);
    return gpu->zero(area, sizeof *area) ||
           shmemi_gpu_copy_unbound(shmemi_plain_copy(area->source, pattern, TRIAL_BYTES), area) ||
           shmemi_transport_offer_trial(area->target, SHMEMI_GPU_PAGE, key) ||
           (shmemi_state.settings.gpu_direct == SHMEMI_AUTO && try_alone(gpu, area, pattern));
}

static shmemi_status put_and_get(const char *call, trial_area *area, const char *pattern)
{
    int partner = find_partner();
    shmemi_trial_key key;
    shmemi_control_get(call, &key, &shmemi_own_control()->trial_key, sizeof key, partner);
    if (shmemi_job_status())
        return shmemi_fail("the job has failed");
    return shmemi_transport_run_trial(partner, &key, area->source, area->dest, TRIAL_BYTES) ||
           compare_with(pattern, area, partner);
}

static bool passes_trial(const shmemi_call_signature *signature, const shmemi_gpu *gpu)
{
    trial_area *area;
    char *pattern = shmemi_new(TRIAL_BYTES, 1);
    for (size_t i = 0; i < TRIAL_BYTES; i++)
        pattern[i] = (char)(1 + i % 251);
    shmemi_require(signature->call, gpu->reserve(SHMEMI_GPU_PAGE, SHMEMI_GPU_PAGE, (char **)&area));
    shmemi_transport_go_direct(true);
    bool passes = all_succeed(signature, prepare(gpu, area, pattern)) &&
                  all_succeed(signature, put_and_get(signature->call, area, pattern));
    shmemi_transport_go_direct(passes);
    shmemi_transport_end_trial();
    gpu->drop_chunk((char *)area);
    free(pattern);
    return passes;
}

bool shmemi_settle_gpu_direct(const shmemi_call_signature *signature, const shmemi_gpu *gpu)
{
    shmemi_switch wish = shmemi_state.settings.gpu_direct;
    shmemi_transport_use_gpu(gpu->stager);
    /* Also where no peer would need it. */
    if (wish == SHMEMI_ON)
        demand_if_on(signature->call, check_support(gpu));
    bool is_wanted = wish == SHMEMI_ON || (wish == SHMEMI_AUTO && gpu->info.takes_rdma &&
                                           shmemi_transport_network()->has_rdma);
    if (!shmemi_agree(signature, find_partner() >= 0))
        return false;
    bool all_want = shmemi_agree(signature, is_wanted);
    if (is_wanted && !all_want)
        shmemi_note_slow_path(
            SHMEMI_NO_GPU_DIRECT,
            "another PE has no RDMA card, or a GPU without GPUDirect RDMA, so all "
            "PEs send GPU memory through the host, which is slower; shmem-check "
            "--json lists each PE's devices");
    return all_want && all_succeed(signature, check_support(gpu)) && passes_trial(signature, gpu);
}
