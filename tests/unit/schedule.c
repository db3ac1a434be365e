/* After the last round of dissemination, every rank has heard from every other. */
#include "check.h"

#include <shmem/detail/schedule.h>

#define MAX_SIZE 65

static void check_size(int size)
{
    bool heard[MAX_SIZE][MAX_SIZE] = {{false}}, before[MAX_SIZE][MAX_SIZE];
    for (int rank = 0; rank < size; rank++)
        heard[rank][rank] = true;
    for (int round = 0; round < shmemi_round_count(size); round++) {
        memcpy(before, heard, sizeof heard);
        for (int rank = 0; rank < size; rank++) {
            int target = shmemi_round_target(rank, size, round);
            CHECK(target >= 0 && target < size && target != rank);
            CHECK_EQ(shmemi_round_source(target, size, round), rank);
            for (int other = 0; other < size; other++)
                heard[target][other] |= before[rank][other];
        }
    }
    for (int rank = 0; rank < size; rank++)
        CHECK(!memchr(heard[rank], false, size));
}

int main(void)
{
    for (int size = 1; size <= MAX_SIZE; size++)
        check_size(size);
    CHECK_EQ(shmemi_round_count(INT32_MAX), 31);
    CHECK_EQ(shmemi_round_target(INT32_MAX - 1, INT32_MAX, 30), (1 << 30) - 1);
    return 0;
}
