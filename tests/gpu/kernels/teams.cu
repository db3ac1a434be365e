// A kernel's answers about teams are the host's.
#include "kernels.cuh"

const int PES = 4, TEAMS = 11;

struct Teams {
    shmem_team_t at[TEAMS];
};

struct Answers {
    int my_pe, n_pes;
    int translated[TEAMS][PES + 2];
    void *pointers[PES];
};

static __host__ __device__ void ask(const Teams &teams, int index, int *word, Answers *answers)
{
    shmem_team_t team = teams.at[index];
    answers->my_pe = shmem_team_my_pe(team);
    answers->n_pes = shmem_team_n_pes(team);
    for (int other = 0; other < TEAMS; other++)
        for (int pe = -1; pe <= PES; pe++)
            answers->translated[other][pe + 1] = shmem_team_translate_pe(team, pe, teams.at[other]);
    for (int pe = 0; pe < PES; pe++)
        answers->pointers[pe] =
            pe < answers->n_pes || answers->n_pes < 0 ? shmem_team_ptr(team, word, pe) : nullptr;
}

// Each PE's word holds its number.
static __global__ void ask_all(Teams teams, int *word, int *host_word, Answers *answers)
{
    shmem_team_t team = teams.at[threadIdx.x];
    ask(teams, threadIdx.x, word, &answers[threadIdx.x]);
    for (int pe = 0; pe < shmem_team_n_pes(team); pe++) {
        int in_world = shmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD);
        int *theirs = (int *)shmem_team_ptr(team, word, pe);
        KERNEL_CHECK(theirs == shmem_ptr(word, in_world) && (!theirs || *theirs == in_world));
        KERNEL_CHECK(!shmem_team_ptr(team, host_word, pe));
    }
}

static std::vector<Answers> compare(const Teams &teams)
{
    static int *word = reset(zeroed<int>(1), 1, shmem_my_pe()),
               *host_word = zeroed<int>(1, SHMEMX_MALLOC_HOST);
    static Answers *on_gpu = gpu_array<Answers>(TEAMS);
    ask_all<<<1, TEAMS>>>(teams, word, host_word, on_gpu);
    finish_everywhere();
    std::vector<Answers> answers = download(on_gpu, TEAMS);
    for (int i = 0; i < TEAMS; i++) {
        Answers host;
        ask(teams, i, word, &host);
        CHECK_EQ(answers[i].my_pe, host.my_pe);
        CHECK_EQ(answers[i].n_pes, host.n_pes);
        CHECK(memcmp(answers[i].translated, host.translated, sizeof host.translated) == 0);
        CHECK(memcmp(answers[i].pointers, host.pointers, sizeof host.pointers) == 0);
    }
    return answers;
}

// Invalid on the PEs that it leaves out.
static shmem_team_t split(shmem_team_t parent, int start, int stride, int size)
{
    shmem_team_t team;
    CHECK_EQ(shmem_team_split_strided(parent, start, stride, size, nullptr, 0, &team), 0);
    return team;
}

int main()
{
    shmem_init();
    CHECK_EQ(shmem_n_pes(), PES);
    int me = shmem_my_pe();
    shmem_team_t backwards = split(SHMEM_TEAM_WORLD, PES - 1, -1, PES),
                 evens = split(SHMEM_TEAM_WORLD, 0, 2, PES / 2), row, column;
    shmemx_device_init();
    CHECK_EQ(shmem_team_split_2d(backwards, 2, nullptr, 0, &row, nullptr, 0, &column), 0);
    Teams teams = {{backwards, evens, SHMEM_TEAM_INVALID, SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED,
                    SHMEMX_TEAM_NODE, row, column, split(SHMEMX_TEAM_NODE, PES - 1, -2, PES / 2),
                    split(SHMEM_TEAM_SHARED, shmem_team_n_pes(SHMEM_TEAM_SHARED) - 1, -1,
                          shmem_team_n_pes(SHMEM_TEAM_SHARED)),
                    split(SHMEM_TEAM_WORLD, 1, 0, 1)}};

    std::vector<Answers> answers = compare(teams);
    CHECK_EQ(answers[0].my_pe, PES - 1 - me);
    CHECK_EQ(answers[1].my_pe, me % 2 ? -1 : me / 2);
    CHECK_EQ(answers[2].n_pes, -1);
    for (int pe = 0; pe < PES; pe++)
        CHECK_EQ(answers[3].pointers[pe] != nullptr, expect_mapped(pe));

    // The new team may take the old one's place in the table.
    shmem_team_destroy(backwards);
    teams.at[0] = split(SHMEM_TEAM_WORLD, 1, 1, PES - 1);
    CHECK_EQ(compare(teams)[0].my_pe, me - 1);
    shmem_finalize();
    return 0;
}
