/* shmem-plan: generates and checks transfer plans. */
#include "common/basics.h"
#include "plans/generate.h"
#include "plans/json.h"
#include "plans/tool/bandwidths.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOOL "shmem-plan"

static const char usage[] =
    "Usage: shmem-plan direct|ring TYPE FILE --pes N [OPTION...]\n"
    "       shmem-plan balanced TYPE FILE --bandwidths MATRIX|--hwloc [OPTION...]\n"
    "       shmem-plan check FILE [--bandwidths MATRIX|--hwloc] [--pes N]\n"
    "\n"
    "Writes a transfer plan to FILE, or verifies one. TYPE is all2all, scatter, gather or\n"
    "broadcast. Given bandwidths, it also prints the load on the busiest link.\n"
    "\n"
    "  --pes N              the team's size\n"
    "  --root RANK          the root of a scatter, gather or broadcast (default 0)\n"
    "  --chunks N           pieces per message\n"
    "  --bandwidths MATRIX  a text or CSV file with a row of numbers per rank, and 0 for no\n"
    "                       link; or the output of shmem-check --json or nvidia-smi topo -m\n"
    "  --hwloc              the NVLinks of this machine, or of HWLOC_XMLFILE\n";

static const char *const routing_names[] = {[SHMEMX_PLAN_DIRECT] = "direct",
                                            [SHMEMX_PLAN_RING] = "ring",
                                            [SHMEMX_PLAN_BALANCED] = "balanced"};

static int number_of(const char *option, const char *text, int least)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < least || value > INT_MAX)
        shmemi_die(TOOL, "%s takes a whole number from %d, not \"%s\"", option, least, text);
    return (int)value;
}

static int index_of(const char *word, const char *const *names, int count, const char *what)
{
    for (int i = 0; i < count; i++)
        if (strcmp(word, names[i]) == 0)
            return i;
    shmemi_die(TOOL, "\"%s\" is not a %s; see --help", word, what);
}

static shmemx_plan_recipe_t read_options(int argc, char **argv, shmemi_bandwidths *matrix)
{
    const struct option options[] = {{"pes", required_argument, NULL, 'n'},
                                     {"root", required_argument, NULL, 'r'},
                                     {"chunks", required_argument, NULL, 'c'},
                                     {"bandwidths", required_argument, NULL, 'b'},
                                     {"hwloc", no_argument, NULL, 'w'},
                                     {"help", no_argument, NULL, 'h'},
                                     {0}};
    shmemx_plan_recipe_t recipe = {0};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'n':
            recipe.n_pes = number_of("--pes", optarg, 1);
            break;
        case 'r':
            recipe.root = number_of("--root", optarg, 0);
            break;
        case 'c':
            recipe.chunks = number_of("--chunks", optarg, 1);
            break;
        case 'b':
            shmemi_require(optarg, shmemi_bandwidths_from_file(optarg, matrix));
            break;
        case 'w':
            shmemi_require("hwloc", shmemi_bandwidths_from_hwloc(matrix));
            break;
        default:
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : EXIT_FAILURE);
        }
    }
    if (matrix->n_pes == 0)
        return recipe;
    if (recipe.n_pes && recipe.n_pes != matrix->n_pes)
        shmemi_die(TOOL, "--pes is %d, but the bandwidths are for %d", recipe.n_pes, matrix->n_pes);
    recipe.n_pes = matrix->n_pes;
    recipe.bandwidths = matrix->values;
    return recipe;
}

static void print_busiest_link(const shmemx_plan_t *plan, const double *bandwidths)
{
    int n = plan->info.n_pes, busiest = -1;
    double messages[SHMEMX_PLAN_MAX_PES * SHMEMX_PLAN_MAX_PES] = {0};
    for (const shmemi_hop *hop = plan->hops; hop < plan->hops + plan->hop_count; hop++) {
        int link = hop->from * n + hop->to;
        if (hop->from == hop->to)
            continue;
        messages[link] += (double)hop->pieces / plan->info.chunks;
        if (busiest < 0 ||
            messages[link] * bandwidths[busiest] > messages[busiest] * bandwidths[link])
            busiest = link;
    }
    if (busiest >= 0)
        printf("busiest link: rank %d to rank %d, with %.3g messages at bandwidth %g\n",
               busiest / n, busiest % n, messages[busiest], bandwidths[busiest]);
}

static void describe(const shmemx_plan_t *plan, const shmemx_plan_recipe_t *recipe)
{
    const shmemx_plan_info_t *info = &plan->info;
    if (recipe->n_pes && recipe->n_pes != info->n_pes)
        shmemi_die(TOOL, "the plan's \"num_gpus\" is %d, not %d", info->n_pes, recipe->n_pes);
    printf("%s: PEs %d, ", shmemi_plan_type_names[info->type], info->n_pes);
    if (info->type != SHMEMX_PLAN_ALL2ALL)
        printf("root %d, ", info->root);
    printf("steps %d, chunks %d, routes %d, transfers %d\n", info->steps, info->chunks,
           info->routes, plan->hop_count);
    if (recipe->bandwidths)
        print_busiest_link(plan, recipe->bandwidths);
}

static void generate(char **words, shmemx_plan_recipe_t *recipe, shmemx_plan_t **plan)
{
    recipe->routing = index_of(words[0], routing_names, SHMEMI_COUNT_OF(routing_names), "routing");
    recipe->type = index_of(words[1], shmemi_plan_type_names, SHMEMI_PLAN_TYPES, "type");
    if (recipe->routing == SHMEMX_PLAN_BALANCED && !recipe->bandwidths)
        shmemi_die(TOOL, "a balanced plan needs --bandwidths or --hwloc");
    if (recipe->n_pes == 0)
        shmemi_die(TOOL, "give the team's size with --pes");
    shmemi_require(TOOL, shmemi_plan_generate(recipe, plan));
    shmemi_require(words[2], shmemi_plan_save(*plan, words[2]));
}

int main(int argc, char **argv)
{
    static shmemi_bandwidths matrix;
    shmemx_plan_recipe_t recipe = read_options(argc, argv, &matrix);
    char **words = argv + optind;
    bool checks = argc > optind && strcmp(words[0], "check") == 0;
    if (argc - optind != (checks ? 2 : 3)) {
        fputs(usage, stderr);
        return EXIT_FAILURE;
    }
    shmemx_plan_t *plan;
    if (checks)
        shmemi_require(words[1], shmemi_plan_load(TOOL, words[1], &plan));
    else
        generate(words, &recipe, &plan);
    describe(plan, &recipe);
    shmemx_plan_destroy(plan);
    return EXIT_SUCCESS;
}
