#include "host/team/warnings.h"

#include "common/revocation.h"
#include "host/team/barrier.h"

static bool is_told[SHMEMI_SLOW_CAUSES], is_told_here[SHMEMI_SLOW_CAUSES];

void shmemi_warn_of_slow_paths(const shmemi_call_signature *signature)
{
    for (;;) {
        uint64_t cause = 0;
        while (cause < SHMEMI_SLOW_CAUSES && (is_told[cause] || !shmemi_slow_path(cause)))
            cause++;
        uint64_t mine = cause << 32 | shmemi_state.job.my_pe;
        uint64_t first = shmemi_team_min(shmemi_world(), signature, mine);
        if (first >> 32 == SHMEMI_SLOW_CAUSES || shmemi_job_status())
            return;
        is_told[first >> 32] = true;
        is_told_here[first >> 32] = first == mine;
        if (first == mine)
            shmemi_warn("%s", shmemi_slow_path(cause));
    }
}

bool shmemi_has_warned_of(shmemi_slow_cause cause)
{
    return is_told_here[cause];
}

void shmemi_warnings_close(void)
{
    memset(is_told_here, 0, sizeof is_told_here);
    memset(is_told, 0, sizeof is_told);
    shmemi_forget_slow_paths();
}
