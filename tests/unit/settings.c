#include "check.h"

#include "common/settings.h"

#include <shmem/detail/tuning.h>

static shmemi_settings settings;

static bool accepts(const char *name, const char *text)
{
    clearenv();
    setenv(name, text, 1);
    bool accepted = shmemi_settings_read(&settings) == SHMEMI_OK;
    CHECK(accepted || strstr(shmemi_failure(), name));
    return accepted;
}

static void check_sizes(void)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {{"0", 0},          {"4096", 4096},    {"20kk", 20 * KIB}, {"512MB", 512 * MIB},
                {".5m", MIB / 2},  {"3.1M", 3250586}, {"2.", 2},          {"1.5g", 3 * GIB / 2},
                {"1T", KIB * GIB}, {"0.001k", 2}};
    static const char *const bad[] = {"", "m", "-1", ".", "1x", "1,5m", "1e3", " 1", "9999999999t"};

    for (size_t i = 0; i < COUNT_OF(good); i++) {
        CHECK(accepts("SHMEM_SYMMETRIC_SIZE", good[i].text));
        CHECK_EQ(settings.symmetric_size, good[i].bytes);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(!accepts("SHMEM_SYMMETRIC_SIZE", bad[i]));
    CHECK(!accepts("SHMEM_HEAP_LIMIT", "0"));
}

static void check_old_names(void)
{
    CHECK(accepts("SMA_DEBUG", "") && settings.debug);
    CHECK(!accepts("SMA_SYMMETRIC_SIZE", "lots"));
    CHECK(accepts("SMA_SYMMETRIC_SIZE", "1k") && settings.symmetric_size == KIB);
    setenv("SHMEM_SYMMETRIC_SIZE", "2k", 1);
    CHECK(shmemi_settings_read(&settings) == SHMEMI_OK && settings.symmetric_size == 2 * KIB);
    setenv("SHMEM_HEAP_LIMIT", "1k", 1);
    CHECK(shmemi_settings_read(&settings) != SHMEMI_OK);
}

static void check_gpu_direct(void)
{
    CHECK(accepts("SHMEM_GPU_DIRECT", "on") && settings.gpu_direct == SHMEMI_ON);
    CHECK(accepts("SHMEM_DEBUG", "") && settings.gpu_direct == SHMEMI_AUTO);
    CHECK(accepts("SHMEM_GPU_DIRECT", "off") && settings.gpu_direct == SHMEMI_OFF);
    CHECK(accepts("SHMEM_GPU_DIRECT", "auto") && settings.gpu_direct == SHMEMI_AUTO);
    CHECK(!accepts("SHMEM_GPU_DIRECT", "") && !accepts("SHMEM_GPU_DIRECT", "only"));
    CHECK(!accepts("SHMEM_GPU_DIRECT", "1") && strstr(shmemi_failure(), "auto, on or off"));
}

static void check_algorithms(void)
{
    static const char *const names[] = {[SHMEMI_ALGO_AUTO] = "auto",
                                        [SHMEMI_ALGO_PACKETS] = "packets",
                                        [SHMEMI_ALGO_FLAT] = "flat",
                                        [SHMEMI_ALGO_DOUBLING] = "doubling",
                                        [SHMEMI_ALGO_RABENSEIFNER] = "rabenseifner",
                                        [SHMEMI_ALGO_TREE] = "tree"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        CHECK(accepts("SHMEM_REDUCE_ALGORITHM", names[i]) && settings.reduce_algorithm == i);
    CHECK(accepts("SHMEM_DEBUG", "") && settings.reduce_algorithm == SHMEMI_ALGO_AUTO);
    CHECK(!accepts("SHMEM_REDUCE_ALGORITHM", "") && !accepts("SHMEM_REDUCE_ALGORITHM", "trees"));
    CHECK(!accepts("SHMEM_REDUCE_ALGORITHM", "ring") && strstr(shmemi_failure(), "rabenseifner"));
}

static bool accepts_for_nvshmem(const char *name, const char *text)
{
    CHECK(accepts(name, text));
    CHECK(!settings.symmetric_size && !settings.peer_group && !settings.version && !settings.debug);
    bool accepted = shmemi_settings_read_with_nvshmem(&settings) == SHMEMI_OK;
    CHECK(accepted || strstr(shmemi_failure(), name));
    return accepted;
}

static void check_nvshmem_values(void)
{
    const char *size = "NVSHMEM_SYMMETRIC_SIZE";
    CHECK(accepts_for_nvshmem(size, "2.5GB") && settings.symmetric_size == 5 * GIB / 2);
    CHECK(accepts_for_nvshmem(size, " 1e3") && settings.symmetric_size == 1000);
    const char *const bad[] = {"", "g", "-1", "-1g", "1x", "nan", "inf", "1e30"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(!accepts_for_nvshmem(size, bad[i]));

    const char *const off[] = {"0", "no", "N", "false", "F"}, *const on[] = {"1", "true", ""};
    for (size_t i = 0; i < COUNT_OF(off); i++)
        CHECK(accepts_for_nvshmem("NVSHMEM_DISABLE_P2P", off[i]) && settings.peer_group == 0);
    for (size_t i = 0; i < COUNT_OF(on); i++)
        CHECK(accepts_for_nvshmem("NVSHMEM_DISABLE_P2P", on[i]) && settings.peer_group == 1);

    CHECK(accepts_for_nvshmem("NVSHMEM_DEBUG", "Version") && settings.version && !settings.debug);
    CHECK(accepts_for_nvshmem("NVSHMEM_DEBUG", "WARN") && !settings.debug);
    CHECK(accepts_for_nvshmem("NVSHMEM_DEBUG", "TRACE") && settings.debug);
    CHECK(accepts_for_nvshmem("NVSHMEM_BOOTSTRAP", "mpi") && settings.on_mpi);
    CHECK(accepts_for_nvshmem("NVSHMEM_BOOTSTRAP", "PMI") && !settings.on_mpi);
    CHECK(!accepts_for_nvshmem("NVSHMEM_IB_SL", "16") &&
          !accepts_for_nvshmem("NVSHMEM_IB_SL", "x"));
    CHECK(!accepts_for_nvshmem("NVSHMEM_IB_GID_INDEX", "-2"));
}

static void check_ours_win(void)
{
    CHECK(!accepts_for_nvshmem("NVSHMEM_SYMMETRIC_SIZE", "lots"));
    setenv("SMA_SYMMETRIC_SIZE", "2k", 1);
    setenv("NVSHMEM_DISABLE_P2P", "1", 1);
    setenv("SHMEM_PEER_GROUP", "4", 1);
    setenv("NVSHMEM_VERSION", "0", 1);
    setenv("SHMEM_VERSION", "", 1);
    CHECK_EQ(shmemi_settings_read_with_nvshmem(&settings), SHMEMI_OK);
    CHECK(settings.symmetric_size == 2 * KIB && settings.peer_group == 4 && settings.version);
}

int main(void)
{
    check_algorithms();
    check_gpu_direct();
    check_sizes();
    check_old_names();
    check_nvshmem_values();
    check_ours_win();
    CHECK(accepts("SHMEM_VERSION", "0") && settings.version && !settings.info);
    CHECK(accepts("SHMEM_TIMEOUT", "0.25") && settings.timeout_ns == 250000000);
    CHECK(accepts("SHMEM_DEBUG", "") && settings.hang_report_ns == 60000000000);
    CHECK(accepts("SHMEM_LINGER", "0.05") && settings.linger_ns == 50000000);
    CHECK(accepts("SHMEM_LINGER", "3600") && settings.linger_ns == 100000000);
    CHECK(!accepts("SHMEM_TIMEOUT", "5m") && !accepts("SHMEM_TIMEOUT", "-1"));
    CHECK(accepts("SHMEM_PEER_GROUP", "2") && settings.peer_group == 2);
    CHECK(!accepts("SHMEM_PEER_GROUP", "0") && !accepts("SHMEM_PEER_GROUP", "1.5"));
    CHECK(!accepts("SHMEM_PEER_GROUP", "2k") && !accepts("SHMEM_PEER_GROUP", "4294967297"));
    CHECK(accepts("SHMEM_DEFAULT_HEAP", "host") && settings.default_heap == SHMEMI_HEAP_HOST);
    CHECK(accepts("SHMEM_DEFAULT_HEAP", "device") && settings.default_heap == SHMEMI_HEAP_DEVICE);
    CHECK(!accepts("SHMEM_DEFAULT_HEAP", "gpu"));
    return 0;
}
