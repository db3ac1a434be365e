/* The layouts of a link matrix that shmem-plan reads, and the words for those that it refuses. */
#include "check.h"
#include "plans/tool/bandwidths.h"

#define TOPO_HEADING "\tGPU0\tGPU1\tCPU Affinity\n"

/* Each of these is `links`, but for the diagonal. */
static const double links[] = {0, 40, 7.5, 30, 0, 20, 0, 10, 0};
static const char *const layouts[] = {
    "0 40 7.5\n30 0 20\n0 10 0\n",
    "# GB/s, measured; twice\r\n0\t40 7.5 # near\r\n\r\n 30 0 2e1\r\n0 10 0",
    "0,40,7.5\r30,0,20\r0,10,0\r",
    "\xef\xbb\xbf\"0\", \"40\", \"7.5\"\r\n30, 0, 20\r\n0, 10, 0\r\n,,\r\n",
    "0;40;7,5\n30;0;20\n0;10;0\n",
    "sep=;\n0;40;\"7,5\";\n30;0;20;\n0,0;10,0;0,0;\n",
    "0;40;7.5\n30;0;20\n0;10;0\n",
    ",40,7.5\n30,,20\n0,10,\n",
    "X 40 7.5\n30 - 20\n0 10 n/a\n",
    "a,b,c\n0,40,7.5\n30,0,20\n0,10,0\n",
    "0,1,2\n0,40,7.5\n30,0,20\n0,10,0\n",
    "a 0 40 7.5\nb 30 0 20\nc 0 10 0\n",
    "1 0 40 7.5\n2 30 0 20\n3 0 10 0\n",
    "  0 1 2\n0 0 40 7.5\n1 30 0 20\n2 0 10 0\n",
    ",0,1,2\n0,0,40,7.5\n1,30,0,20\n2,0,10,0\n",
    "Bandwidth of 3 GPUs, in GB/s\n D\\D 0 1 2\n 0 900.5 40 7.5\n 1 30 901 20\n 2 0 10 899\n",
    "\tGPU 0\tGPU 1\tGPU 2\nGPU 0\t0\t40\t7.5\nGPU 1\t30\t0\t20\nGPU 2\t0\t10\t0\n",
    "to,\"a, #1\",\"b; \"\"2\"\"\",c\n\"a, #1\",0,40,7.5\n\"b; \"\"2\"\"\",30,0,20\nc,0,10,0\n",
    ";GPU0;GPU1;GPU2\nGPU0;X;40;7,5\nGPU1;30;X;20\nGPU2;0;10;X\n",
    "0\xc2\xa0 40 7.5\n30 0 20\n0 10 0\n",
};

static const struct {
    const char *text, *reason;
} refused[] = {
    {"", "no numbers"},
    {"0|1\n1|0\n", "no row of numbers up to line 2"},
    {"0 1\n", "must be square"},
    {"0 1 1\n1 0 1\n", "lines 1 to 2 have 2 rows of 3 numbers"},
    {"0 1\n\n1\n", "line 3 does not fit: it has 1 cells, and line 1 has 2"},
    {"0 1\n1 0\n1 1\n", "line 3 does not fit a square"},
    {"0,1\n1,0\nBy hand\n", "line 3 does not fit a square"},
    {"0 1,5\n1 0\n", "line 1: \"1,5\" is not a number; a decimal comma needs semicolons"},
    {"0,\"1,500\"\n1,0\n", "line 1: \"1,500\" is not a number"},
    {"0;1,5\n1.500;0\n", "line 2: \"1.500\" has '.' where earlier numbers have ','"},
    {"0 5o 1\n1 0 1\n2 1 0\n", "line 1: \"5o\" is not a number"},
    {"0,5GB/s\r\n5GB/s,0\r\n", "line 1: \"5GB/s\" is not a number"},
    {"0,1,1\n1,0,1\n1,,0\n", "line 3: \"\" is not a number"},
    {"0 1\ninf 0\n", "line 2: \"inf\" is not a number"},
    {"0 -1\n1 0\n", "line 1: the bandwidth from rank 0 to rank 1 is -1"},
    {"0,\"1\n1,0\n", "line 1: a quote is not closed"},
    {",a,b\nb,1,0\na,0,2\n", "line 2: \"b\" is row 0 but column 1"},
    {",4,5\n4,0,1\n5,1,0\n", "line 2: only part of the diagonal is empty"},
    {"\xff\xfe", "UTF-16"},
    {TOPO_HEADING "GPU0 X NV1 0-7\n", "after line 2, with no row for GPU1"},
    {TOPO_HEADING "GPU0 X NV1 0-7\nLegend:\n", "line 3: \"Legend:\" is where the row of GPU1"},
    {TOPO_HEADING "GPU0 X OK\nGPU1 OK X\n", "line 2: the link from GPU0 to GPU1 is \"OK\""},
    {TOPO_HEADING "GPU0 X NV1\nGPU1 NV1\n", "line 3: the link from GPU1 to GPU1 is \"\""},
};

static shmemi_bandwidths matrix;

static shmemi_status read_bytes(const char *text, size_t nbytes)
{
    char path[64];
    FILE *file = tmpfile();
    CHECK(file && fwrite(text, 1, nbytes, file) == nbytes && fflush(file) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    memset(&matrix, 0, sizeof matrix);
    shmemi_status status = shmemi_bandwidths_from_file(path, &matrix);
    fclose(file);
    return status;
}

static void check_reads(const char *text, int n, const double *expected)
{
    printf("%s\n--\n", text);
    shmemi_require("the matrix", read_bytes(text, strlen(text)));
    CHECK_EQ(matrix.n_pes, n);
    for (int i = 0; i < n * n; i++)
        CHECK(i / n == i % n || matrix.values[i] == expected[i]);
}

static void check_refuses(const char *text, size_t nbytes, const char *reason)
{
    CHECK_EQ(read_bytes(text, nbytes), SHMEMI_FAILED);
    printf("%s\n", shmemi_failure());
    CHECK(strstr(shmemi_failure(), reason));
}

static void test_topo(void)
{
    check_reads("$ nvidia-smi topo -m\n"
                "\t\033[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\033[0m\n"
                "GPU0\t X \tNV12\tSYS\tPIX\t0-7,16-23\t0\t\tN/A\n"
                "GPU1\tNV1\t X \tNODE\tPXB\t0-7,16-23\t0\t\tN/A\n"
                "GPU2\tPHB\tPXB\t X \tSYS\t8-15,24-31\t1\t\tN/A\n"
                "NIC0\tPIX\tPXB\tSYS\t X \t\t\t\t\n\n"
                "Legend:\n\n  X    = Self\n  NV#  = Some NVLinks\n\n"
                "NIC Legend:\n\n  NIC0: mlx5_0\n",
                3, (double[]){0, 300, 6, 25, 0, 8, 10, 12, 0});
    check_reads("  [4mGPU0  GPU1  mlx5_0[0m\r\nGPU0  X  PIX  SYS\r\nGPU1  SOC  X  SYS\r\n", 2,
                (double[]){0, 16, 6, 0});
    check_reads("\tGPU0\tCPU Affinity\nGPU0\t X \t0-7\n", 1, (double[]){0});
}

/* Bandwidths that resemble a count of rows or columns. */
static void test_lookalikes(void)
{
    const double counted[] = {0, 1, 2, 1, 0, 2, 2, 2, 0};
    check_reads("0 1 2\n1 0 2\n2 2 0\n", 3, counted);
    check_reads("X 1 2\n1 X 2\n2 2 X\n", 3, counted);
    check_reads("a 0 1\nb 1 0\n", 2, (double[]){0, 1, 1, 0});
    check_reads(",5,6\n5,,7\n6,7,\n", 3, (double[]){0, 5, 6, 5, 0, 7, 6, 7, 0});
}

/* Both sides are numbered, and the bandwidths count up. */
static void test_size(int n)
{
    static char text[65536];
    static double expected[COUNT_OF(matrix.values)];
    char *end = text;
    for (int from = -1; from < n; from++) {
        end += from < 0 ? sprintf(end, "rank") : sprintf(end, "\n%d", from);
        for (int to = 0; to < n; to++)
            end += sprintf(end, ",%d", from < 0 ? to : from * n + to);
    }
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        expected[i] = (double)i;
    if (n <= SHMEMX_PLAN_MAX_PES)
        check_reads(text, n, expected);
    else
        check_refuses(text, end - text, "limit of 64");
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        check_reads(layouts[i], 3, links);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        check_refuses(refused[i].text, strlen(refused[i].text), refused[i].reason);
    check_refuses("0 1\n1\0 0\n", 9, "line 2 has a NUL byte");
    test_topo();
    test_lookalikes();
    test_size(2);
    test_size(SHMEMX_PLAN_MAX_PES);
    test_size(SHMEMX_PLAN_MAX_PES + 1);
    return 0;
}
