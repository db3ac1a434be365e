#include "tools/check/results.h"

#include "tools/check/job.h"

#include <shmem.h>
#include <stdlib.h>
#include <string.h>

const check_method_name check_method_names[CHECK_METHODS] = {
    [CHECK_HOST_HEAP] = {"host", "host"},
    [CHECK_FROM_HOST] = {"device", "host"},
    [CHECK_FROM_STREAM] = {"device", "stream"},
    [CHECK_FROM_KERNEL] = {"device", "kernel"}};

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int by_place(const void *left, const void *right)
{
    const check_pair *a = left, *b = right;
    if (a->method != b->method)
        return compare(a->method, b->method);
    return a->from != b->from ? compare(a->from, b->from) : compare(a->to, b->to);
}

static int by_kind(const check_pair *a, const check_pair *b)
{
    if (a->method != b->method)
        return compare(a->method, b->method);
    if (a->on_one_node != b->on_one_node)
        return compare(b->on_one_node, a->on_one_node);
    int order = strcmp(a->path.name, b->path.name);
    return order ? order : compare(a->path.gigabytes_per_s, b->path.gigabytes_per_s);
}

static int by_kind_and_speed(const void *left, const void *right)
{
    const check_pair *a = left, *b = right;
    int order = by_kind(a, b);
    return order ? order : compare(a->gigabytes_per_s, b->gigabytes_per_s);
}

void check_gather(const check_sheet *sheet, check_results *results)
{
    check_sheet *copy = check_new(1, sizeof *copy);
    results->n_pes = shmem_n_pes();
    results->pes = check_new(results->n_pes, sizeof *results->pes);
    results->pairs = check_new(results->n_pes, sizeof sheet->pairs);
    for (int pe = 0; pe < results->n_pes; pe++) {
        shmem_getmem(copy, sheet, sizeof *copy, pe);
        results->pes[pe] = copy->pe;
        results->n_nodes += copy->pe.node == results->n_nodes;
        for (int method = 0; method < CHECK_METHODS; method++)
            for (int round = 0; round < CHECK_ROUNDS; round++)
                if (copy->pairs[method][round].planned)
                    results->pairs[results->n_pairs++] = copy->pairs[method][round];
    }
    free(copy);
    qsort(results->pairs, results->n_pairs, sizeof *results->pairs, by_place);
}

void check_results_free(check_results *results)
{
    free(results->pes);
    free(results->pairs);
}

const check_pair *check_find_pair(const check_results *results, check_method method, int from,
                                  int to)
{
    check_pair key = {.from = from, .to = to, .method = method};
    return bsearch(&key, results->pairs, results->n_pairs, sizeof key, by_place);
}

bool check_is_faulty(const check_pair *pair)
{
    for (int fault = 0; fault < CHECK_FAULTS; fault++)
        if (pair->faults[fault])
            return true;
    return false;
}

void check_visit_groups(const check_results *results,
                        void (*visit)(check_group group, void *context), void *context)
{
    check_pair *timed = check_new(results->n_pairs, sizeof *timed);
    size_t count = 0;
    for (size_t i = 0; i < results->n_pairs; i++)
        if (results->pairs[i].timed)
            timed[count++] = results->pairs[i];
    qsort(timed, count, sizeof *timed, by_kind_and_speed);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && by_kind(&timed[first], &timed[end]) == 0)
            continue;
        visit((check_group){&timed[first], end - first}, context);
        first = end;
    }
    free(timed);
}
