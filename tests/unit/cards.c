/* The RDMA card that each PE takes. */
#include "machine.h"

#include "host/node/nearest_card.h"

/* `numbers` are those of the cards on offer, and `expected` has one for each of eight PEs. Without
 * GPUs, `processors` has the socket of each, or is "both". */
static void check(int cards_per_switch, const char *numbers, const char *processors,
                  const char *expected)
{
    hwloc_topology_t machine = new_machine(cards_per_switch);
    hwloc_bitmap_t bound = hwloc_bitmap_alloc_full();
    shmemi_card cards[GPUS];
    int count = (int)strlen(numbers);
    for (int i = 0; i < count; i++)
        snprintf(cards[i].name, sizeof cards->name, "mlx5_%c:1", numbers[i]);
    for (int pe = 0; pe < GPUS; pe++) {
        char gpu[32];
        write_pci_id(gpu, pe);
        if (processors && strcmp(processors, "both") != 0)
            hwloc_bitmap_only(bound, processors[pe] - '0');
        shmemi_card_user user = {processors ? NULL : gpu, bound, pe};
        CHECK_EQ(numbers[shmemi_nearest_card(machine, cards, count, user)], expected[pe]);
    }
    hwloc_bitmap_free(bound);
    hwloc_topology_destroy(machine);
}

int main(void)
{
    check(2, "01234567", NULL, "01234567");
    check(1, "3210", NULL, "00112233");
    check(1, "03", NULL, "00003333");
    check(1, "01", NULL, "00110101");
    check(1, "0123", "11110000", "23230101");
    check(1, "0123", "both", "01230123");
    /* Cards that hwloc does not know. */
    check(0, "012", NULL, "01201201");
    return 0;
}
