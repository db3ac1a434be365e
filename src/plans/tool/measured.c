/* The bandwidths in the output of shmem-check --json. */
#include "common/basics.h"
#include "plans/tool/matrix.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_VERSION 1
#define BLANKS " \t\r\n"

typedef struct {
    int from, to;
    int method; /* its place in `methods`, or -1 */
    double gigabytes_per_s;
} measurement;

/* By preference: a plan on the GPU runs in a kernel. */
static const struct {
    const char *heap, *origin;
} methods[] = {{"device", "kernel"}, {"device", "stream"}, {"device", "host"}, {"host", "host"}};

bool shmemi_starts_json(const char *text)
{
    text += strspn(text, BLANKS);
    if (*text != '[')
        return *text == '{';
    /* A pasted code for a text style begins with a bracket too. */
    text += 1 + strspn(text + 1, BLANKS);
    return *text == '[' || *text == '{' || *text == ']' || *text == '"';
}

static shmemi_status read_nodes(json_t *pes, int *nodes, int *n_pes)
{
    size_t count = json_array_size(pes);
    if (count == 0)
        return shmemi_fail("\"pes\" is not a list of PEs");
    if (count > SHMEMX_PLAN_MAX_PES)
        return shmemi_fail("it has %zu PEs, and a plan's limit is %d", count, SHMEMX_PLAN_MAX_PES);
    for (size_t pe = 0; pe < count; pe++)
        if (json_unpack(json_array_get(pes, pe), "{si}", "node", &nodes[pe]))
            return shmemi_fail("\"pes\"[%zu] has no \"node\"", pe);
    *n_pes = (int)count;
    return SHMEMI_OK;
}

static shmemi_status read_pair(json_t *pairs, size_t index, int n_pes, measurement *pair)
{
    const char *heap, *origin;
    json_t *rate;
    json_error_t error;
    if (json_unpack_ex(json_array_get(pairs, index), &error, 0, "{si si ss ss so}", "from",
                       &pair->from, "to", &pair->to, "heap", &heap, "origin", &origin, "gb_per_s",
                       &rate))
        return shmemi_fail("\"pairs\"[%zu]: %s", index, error.text);
    if (pair->from < 0 || pair->from >= n_pes || pair->to < 0 || pair->to >= n_pes)
        return shmemi_fail("\"pairs\"[%zu] is from PE %d to PE %d, but there are PEs 0 to %d",
                           index, pair->from, pair->to, n_pes - 1);
    if (!json_is_null(rate) && (!json_is_number(rate) || json_number_value(rate) < 0))
        return shmemi_fail("\"pairs\"[%zu]: \"gb_per_s\" must be null, or 0 or more", index);
    pair->gigabytes_per_s = json_is_null(rate) ? -1 : json_number_value(rate);
    pair->method = -1;
    for (int i = 0; i < (int)SHMEMI_COUNT_OF(methods); i++)
        if (strcmp(heap, methods[i].heap) == 0 && strcmp(origin, methods[i].origin) == 0)
            pair->method = i;
    return SHMEMI_OK;
}

/* Of the best method that is there. What it did not time is negative. */
static shmemi_status read_pairs(json_t *pairs, shmemi_bandwidths *matrix)
{
    int n = matrix->n_pes, best = SHMEMI_COUNT_OF(methods);
    for (size_t index = 0; index < json_array_size(pairs); index++) {
        measurement pair;
        if (read_pair(pairs, index, n, &pair))
            return SHMEMI_FAILED;
        if (pair.method < 0 || pair.method > best)
            continue;
        for (int i = 0; pair.method < best && i < n * n; i++)
            matrix->values[i] = -1;
        best = pair.method;
        matrix->values[pair.from * n + pair.to] = pair.gigabytes_per_s;
    }
    return best < (int)SHMEMI_COUNT_OF(methods)
               ? SHMEMI_OK
               : shmemi_fail("it has no pairs; run shmem-check on two PEs or more");
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Between nodes only a sample is timed, whose median stands for the other pairs. */
static shmemi_status fill_gaps(const int *nodes, shmemi_bandwidths *matrix)
{
    int n = matrix->n_pes, count = 0;
    double far[SHMEMX_PLAN_MAX_PES * SHMEMX_PLAN_MAX_PES];
    for (int i = 0; i < n * n; i++)
        if (nodes[i / n] != nodes[i % n] && matrix->values[i] >= 0)
            far[count++] = matrix->values[i];
    qsort(far, count, sizeof *far, ascending);
    for (int i = 0; i < n * n; i++) {
        int from = i / n, to = i % n;
        if (from == to)
            matrix->values[i] = 0;
        else if (matrix->values[i] < 0 && nodes[from] != nodes[to] && count > 0)
            matrix->values[i] = far[count / 2];
        else if (matrix->values[i] < 0)
            return shmemi_fail("PE %d to PE %d was not timed; run shmem-check with a higher "
                               "--seconds, or fewer PEs on a node",
                               from, to);
    }
    return SHMEMI_OK;
}

static shmemi_status read_report(json_t *report, shmemi_bandwidths *matrix)
{
    const char *format;
    int version, passed, nodes[SHMEMX_PLAN_MAX_PES] = {0};
    if (json_unpack(report, "{ss si}", "format", &format, "format_version", &version) ||
        strcmp(format, "shmem-check") != 0)
        return shmemi_fail("it is JSON, but not the output of shmem-check --json");
    if (version != FORMAT_VERSION)
        return shmemi_fail("its \"format_version\" is %d, not %d; use the shmem-check of this "
                           "installation",
                           version, FORMAT_VERSION);
    if (json_unpack(report, "{sb}", "passed", &passed) || !passed)
        return shmemi_fail("that check did not pass; mend what its \"findings\" name, and run it "
                           "again");
    return read_nodes(json_object_get(report, "pes"), nodes, &matrix->n_pes) ||
           read_pairs(json_object_get(report, "pairs"), matrix) || fill_gaps(nodes, matrix);
}

shmemi_status shmemi_read_measured(const char *text, size_t nbytes, shmemi_bandwidths *matrix)
{
    json_error_t error;
    json_t *report = json_loadb(text, nbytes, JSON_REJECT_DUPLICATES, &error);
    if (!report)
        return shmemi_fail("line %d: the JSON is cut short or damaged (%s); save all of what "
                           "shmem-check --json prints, and only its standard output",
                           error.line, error.text);
    shmemi_status status = read_report(report, matrix);
    json_decref(report);
    return status;
}
