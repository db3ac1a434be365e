#include "tools/check/text.h"

#include "tools/check/job.h"

#include <shmem.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NODES_SHOWN 3
#define CELL 12

/* Its first PEs. */
typedef struct {
    int size, shown;
    int pes[CHECK_FULL_NODE];
    bool is_told; /* it has been printed, or one like it */
} node_view;

typedef struct {
    char text[40];
} cell;

/* Three digits or more, and no exponent. */
static int decimals(double value)
{
    return value < 1 ? 3 : value < 10 ? 2 : value < 100;
}

static cell two_figures(double first, const char *between, double second)
{
    cell both;
    snprintf(both.text, sizeof both.text, "%.*f%s%.*f", decimals(first), first, between,
             decimals(second), second);
    return both;
}

static cell path_cell(const check_pair *pair)
{
    cell path;
    const char *mark = pair->path.mapped && !pair->path.atomics ? "*" : "";
    if (pair->path.gigabytes_per_s > 0)
        snprintf(path.text, sizeof path.text, "%s%s %.0f", pair->path.name, mark,
                 pair->path.gigabytes_per_s);
    else
        snprintf(path.text, sizeof path.text, "%s%s", pair->path.name, mark);
    return path;
}

static cell speed_cell(const check_pair *pair)
{
    if (check_is_faulty(pair))
        return (cell){"WRONG"};
    if (!pair->timed)
        return pair->checked ? (cell){"untimed"} : (cell){"."};
    return two_figures(pair->round_trip_us, "/", pair->gigabytes_per_s);
}

static void print_matrix(FILE *out, const check_results *results, const node_view *node,
                         check_method method, cell (*cell_of)(const check_pair *))
{
    fprintf(out, "%9s", "from\\to");
    for (int to = 0; to < node->shown; to++)
        fprintf(out, " %*d", CELL, node->pes[to]);
    for (int from = 0; from < node->shown; from++) {
        fprintf(out, "\n%9d", node->pes[from]);
        for (int to = 0; to < node->shown; to++) {
            const check_pair *pair =
                check_find_pair(results, method, node->pes[from], node->pes[to]);
            cell value = pair ? cell_of(pair) : (cell){"."};
            fprintf(out, " %*s", CELL, from == to ? "-" : value.text);
        }
    }
    fputc('\n', out);
}

static void print_node(FILE *out, const check_results *results, const node_view *node, int alike)
{
    const check_pe *first = &results->pes[node->pes[0]];
    fprintf(out, "\nNode %s, with %d PE%s", first->host, node->size, node->size == 1 ? "" : "s");
    if (alike)
        fprintf(out, "; %d more like it", alike);
    fprintf(out, "\n  UCX %s: %s\n", first->self.ucx_version, first->self.ucx_devices);
    for (int i = 0; i < node->shown; i++) {
        const shmemi_pe_description *self = &results->pes[node->pes[i]].self;
        fprintf(out, "  PE %d: cores %s", node->pes[i], self->cores);
        if (self->gpu_sharers)
            fprintf(out, ", %s at %s (PEs on it: %d)%s", self->gpu_name, self->pci_id,
                    self->gpu_sharers, self->gpu_direct ? ", GPUDirect" : "");
        fputc('\n', out);
    }
    const char *last_heap = "";
    for (check_method method = 0; method < CHECK_METHODS && node->shown > 1; method++) {
        check_method_name name = check_method_names[method];
        if (!results->ran[method])
            continue;
        if (strcmp(name.heap, last_heap) != 0) {
            fprintf(out, "\nPaths on the %s heap%s\n", name.heap,
                    method == CHECK_HOST_HEAP
                        ? ""
                        : ", with the GB/s that a link should give (*: no native atomics)");
            print_matrix(out, results, node, method, path_cell);
        }
        last_heap = name.heap;
        fprintf(out, "\nThe %s heap from the %s: round trip in us / puts in GB/s\n", name.heap,
                name.origin);
        print_matrix(out, results, node, method, speed_cell);
    }
}

static bool have_same_paths(const check_results *results, check_method method, const node_view *a,
                            const node_view *b)
{
    for (int from = 0; from < a->shown; from++)
        for (int to = 0; to < a->shown; to++) {
            const check_pair *ours = check_find_pair(results, method, a->pes[from], a->pes[to]);
            const check_pair *theirs = check_find_pair(results, method, b->pes[from], b->pes[to]);
            if (ours && theirs &&
                (strcmp(path_cell(ours).text, path_cell(theirs).text) != 0 ||
                 check_is_faulty(ours) != check_is_faulty(theirs)))
                return false;
        }
    return true;
}

static bool are_alike(const check_results *results, const node_view *a, const node_view *b)
{
    bool alike = a->size == b->size;
    for (int i = 0; alike && i < a->shown; i++)
        alike = strcmp(results->pes[a->pes[i]].self.gpu_name,
                       results->pes[b->pes[i]].self.gpu_name) == 0;
    for (check_method method = 0; alike && method < CHECK_METHODS; method++)
        alike = have_same_paths(results, method, a, b);
    return alike;
}

static void print_nodes(FILE *out, const check_results *results)
{
    node_view *nodes = check_new(results->n_nodes, sizeof *nodes);
    for (int pe = 0; pe < results->n_pes; pe++) {
        node_view *node = &nodes[results->pes[pe].node];
        if (node->size++ < CHECK_FULL_NODE)
            node->pes[node->shown++] = pe;
    }
    int untold = results->n_nodes;
    for (int i = 0, shown = 0; i < results->n_nodes && shown < MOST_NODES_SHOWN; i++) {
        if (nodes[i].is_told)
            continue;
        int alike = 0;
        for (int j = i + 1; j < results->n_nodes; j++)
            if (!nodes[j].is_told && are_alike(results, &nodes[i], &nodes[j])) {
                nodes[j].is_told = true;
                alike++;
            }
        print_node(out, results, &nodes[i], alike);
        untold -= alike + 1;
        shown++;
    }
    if (untold)
        fprintf(out, "\nNodes that are unlike these, and only in --json: %d\n", untold);
    free(nodes);
}

#define SUMMARY_ROW "  %-7s%-7s%-15s%-9s%6s%17s%17s%11s\n"

static void print_group(check_group group, void *out)
{
    const check_pair *first = group.pairs;
    double fastest = first->round_trip_us, slowest = fastest;
    for (size_t i = 1; i < group.count; i++) {
        double us = group.pairs[i].round_trip_us;
        fastest = us < fastest ? us : fastest;
        slowest = us > slowest ? us : slowest;
    }
    char count[24], rate[24] = "-";
    snprintf(count, sizeof count, "%zu", group.count);
    if (first->path.gigabytes_per_s > 0)
        snprintf(rate, sizeof rate, "%.4g", first->path.gigabytes_per_s);
    double most = group.pairs[group.count - 1].gigabytes_per_s;
    fprintf(out, SUMMARY_ROW, check_method_names[first->method].heap,
            check_method_names[first->method].origin,
            first->on_one_node ? "within a node" : "between nodes", first->path.name, count,
            two_figures(fastest, " to ", slowest).text,
            two_figures(first->gigabytes_per_s, " to ", most).text, rate);
}

void check_print_text(FILE *out, const check_results *results, const check_findings *findings)
{
    fprintf(out, "%s: %d PE%s on %d node%s, in %.1f s\n", SHMEM_VENDOR_STRING, results->n_pes,
            results->n_pes == 1 ? "" : "s", results->n_nodes, results->n_nodes == 1 ? "" : "s",
            results->seconds);
    print_nodes(out, results);
    if (results->n_pairs) {
        fprintf(out, "\nAll timed pairs\n" SUMMARY_ROW, "heap", "origin", "where", "path", "pairs",
                "round trip, us", "puts, GB/s", "link, GB/s");
        check_visit_groups(results, print_group, out);
    }
    fputc('\n', out);
    for (size_t i = 0; i < findings->count; i++) {
        const check_finding *finding = &findings->list[i];
        fprintf(out, "%s: %s\n", check_severity_names[finding->severity], finding->problem);
        if (*finding->remedy)
            fprintf(out, "  %s\n", finding->remedy);
    }
    fputs(findings->failed ? "FAILED: programs cannot rely on these paths.\n"
                           : "Passed: all that was checked arrived whole and in order.\n",
          out);
}
