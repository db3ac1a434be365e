#include "bench.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BYTES ((size_t)1 << 40)
#define MOST_COUNT ((size_t)1 << 30)
/* The stencil numbers its points with an int. */
#define LONGEST_SIDE ((size_t)1 << 15)

const char *const origin_names[ORIGINS] = {"host", "stream", "thread", "warp", "block"};
const char *const direction_names[DIRECTIONS] = {"put", "get"};
const char *const call_names[CALLS] = {"p",      "put",    "put_nbi", "put_signal", "get_nbi", "g",
                                       "signal", "packet", "add",     "fetch_add",  "bare"};
const char *const layout_names[LAYOUTS] = {"coalesced", "scattered", "one_word"};
const char *const atomic_names[ATOMICS] = {
    "fetch",     "swap", "compare_swap", "fetch_inc", "fetch_add", "fetch_and", "fetch_or",
    "fetch_xor", "set",  "inc",          "add",       "and",       "or",        "xor"};
const char *const completion_names[COMPLETIONS] = {"one_quiet", "every_quiet", "pe_quiet", "local",
                                                   "barrier",   "signal",      "lock"};
const char *const collective_names[COLLECTIVES] = {
    "team_sync", "broadcast", "collect",        "fcollect", "alltoall", "alltoalls",
    "alltoallv", "sum",       "reduce_scatter", "inscan",   "exscan"};
const char *const algorithm_names[ALGORITHMS] = {"auto",     "packets",      "flat",
                                                 "doubling", "rabenseifner", "tree"};
#define NAME_OF(name, T) #name,
const char *const type_names[TYPES] = {BENCH_TYPES(NAME_OF)};

const char options_help[] =
    "  -s, --min-size SIZE     the first size; sizes may end in k, m or g\n"
    "  -S, --max-size SIZE     the last size\n"
    "  -f, --factor N          from one size to the next (2)\n"
    "  -n, --iterations N      operations per repeat (fewer for large sizes)\n"
    "  -w, --warmup N          untimed operations first (10, and 2 for collectives)\n"
    "  -r, --repeats N         timed repeats, whose median and range are printed (5)\n"
    "  -o, --origin LIST       any of host,stream,thread,warp,block\n"
    "  -d, --direction LIST    put,get; or 0 to push and 1 to pull\n"
    "  -b, --blocks N          of the kernel\n"
    "  -t, --threads N         per block, or per PE in threads\n"
    "  -c, --cycles N          of stream_latency's delay kernel (1000)\n"
    "      --heap host|device  (device if there is a GPU)\n"
    "      --source-offset N   misalign the source\n"
    "      --dest-offset N     misalign the destination\n"
    "      --bulk SIZE         a warp uses the bulk copy engine, with this much shared memory\n"
    "      --deep              a kernel's put, get and put_signal are Causeway's _deep calls;\n"
    "                          other libraries keep their ordinary ones\n"
    "      --side N            of stencil's square, in floats (8192)\n"
    "      --width N           of rmsnorm's rows, in elements (4096)\n"
    "      --graph             a stream's barriers and collectives are replayed from a graph\n"
    "      --ordinary          collectives get buffers from cudaMalloc or malloc\n"
    "      --csv               print comma-separated values\n"
    "      --label TEXT        the first CSV column\n"
    "      --idle N            latency, and atomics on the host, first wait N to 2N us each time\n"
    "      --call LIST         of message_rate: p,put,put_nbi,put_signal,get_nbi\n"
    "                          of pingpong: p,put_signal, and in kernels signal,packet; a warp or\n"
    "                          block has only put_signal,packet; bare uses no library: a\n"
    "                          thread's flag, or a block's copy and release store\n"
    "                          of grid_rate: p,g,add,fetch_add\n"
    "                          of stencil (all but bare): p, a block's put,put_signal, and bare,\n"
    "                          which is plain stores\n"
    "                          of stream_latency (put): put, and on the stream put_signal\n"
    "      --layout LIST       of grid_rate's addresses: coalesced,scattered,one_word\n"
    "      --atomic LIST       of atomics: fetch,swap,compare_swap,set,inc,add,and,or,xor, and\n"
    "                          the last five after fetch_\n"
    "      --collective LIST   of collectives: team_sync,broadcast,fcollect,alltoall,sum,\n"
    "                          reduce_scatter, and outside kernels collect,alltoalls,alltoallv,\n"
    "                          inscan,exscan; a size is that of nelems\n"
    "      --algorithm LIST    of allreduce: auto,packets,flat,doubling,rabenseifner,tree; one\n"
    "                          that cannot do a job gives way. \"Slower than\" names a larger\n"
    "                          size whose minimum this one's exceeds by more than 20%\n"
    "      --type LIST         of sums (float): float,double,half,bfloat16,uint8,int32,int64;\n"
    "                          a thread or warp has only float and bfloat16\n"
    "A list may be \"all\". Only for threads:\n"
    "      --shared-context    all threads use the default context, not one each\n"
    "      --shared-offset     all threads use the same memory of the target\n"
    "      --bind              bind each thread to a core\n"
    "      --sleep N           the target sleeps N microseconds at the start of each repeat\n"
    "      --csv-file PATH     also append the results to this file\n"
    "      --completion LIST   how a repeat ends (every_quiet):\n"
    "          one_quiet       one thread quiets all contexts\n"
    "          every_quiet     each thread quiets its context\n"
    "          pe_quiet        each thread quiets its context, for the target only\n"
    "          local           blocking transfers, and no quiet within the time\n"
    "          barrier         barrier_all, which waits for a sleeping target\n"
    "          signal          each thread signals the target, which answers once awake\n"
    "          lock            one thread holds a lock throughout, then clears it\n";

static const struct option long_options[] = {
    {"min-size", required_argument, NULL, 's'},
    {"max-size", required_argument, NULL, 'S'},
    {"factor", required_argument, NULL, 'f'},
    {"iterations", required_argument, NULL, 'n'},
    {"warmup", required_argument, NULL, 'w'},
    {"repeats", required_argument, NULL, 'r'},
    {"origin", required_argument, NULL, 'o'},
    {"direction", required_argument, NULL, 'd'},
    {"blocks", required_argument, NULL, 'b'},
    {"threads", required_argument, NULL, 't'},
    {"cycles", required_argument, NULL, 'c'},
    {"heap", required_argument, NULL, 'H'},
    {"source-offset", required_argument, NULL, 'A'},
    {"dest-offset", required_argument, NULL, 'B'},
    {"bulk", required_argument, NULL, 'U'},
    {"deep", no_argument, NULL, 'D'},
    {"side", required_argument, NULL, 'N'},
    {"width", required_argument, NULL, 'W'},
    {"graph", no_argument, NULL, 'R'},
    {"ordinary", no_argument, NULL, 'Q'},
    {"csv", no_argument, NULL, 'C'},
    {"label", required_argument, NULL, 'L'},
    {"call", required_argument, NULL, 'K'},
    {"layout", required_argument, NULL, 'Y'},
    {"idle", required_argument, NULL, 'I'},
    {"atomic", required_argument, NULL, 'M'},
    {"collective", required_argument, NULL, 'V'},
    {"algorithm", required_argument, NULL, 'G'},
    {"type", required_argument, NULL, 'T'},
    {"shared-context", no_argument, NULL, 'X'},
    {"shared-offset", no_argument, NULL, 'O'},
    {"bind", no_argument, NULL, 'P'},
    {"sleep", required_argument, NULL, 'Z'},
    {"csv-file", required_argument, NULL, 'F'},
    {"completion", required_argument, NULL, 'E'},
    {0},
};

static __attribute__((noreturn)) void refuse(int letter, const char *wanted)
{
    const struct option *entry = long_options;
    while (entry->val != letter)
        entry++;
    fprintf(stderr, "perftest: --%s needs %s, not \"%s\"\n", entry->name, wanted, optarg);
    exit(2);
}

static size_t number(int letter, size_t least, size_t most)
{
    static const char suffixes[] = "kmg";
    char *end, wanted[64];
    size_t value = strtoull(optarg, &end, 10);
    const char *suffix = *end ? strchr(suffixes, tolower((unsigned char)*end)) : NULL;
    int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;
    snprintf(wanted, sizeof wanted, "a number from %zu to %zu", least, most);
    if (!isdigit((unsigned char)*optarg) || end[suffix != NULL] || value > most >> shift ||
        value << shift < least)
        refuse(letter, wanted);
    return value << shift;
}

/* A bit for each name in the list. */
static unsigned choice(int letter, const char *const *names, unsigned count, const char *wanted)
{
    if (strcmp(optarg, "all") == 0)
        return (1u << count) - 1;
    unsigned bits = 0;
    for (const char *word = optarg;; word++) {
        size_t length = strcspn(word, ",");
        unsigned i = 0;
        while (i < count && (strlen(names[i]) != length || strncmp(word, names[i], length) != 0))
            i++;
        if (i == count)
            refuse(letter, wanted);
        bits |= 1u << i;
        word += length;
        if (!*word)
            return bits;
    }
}

static void apply(options *chosen, int letter)
{
    const struct {
        int letter;
        size_t *field, least, most;
    } numbers[] = {
        {'s', &chosen->min_size, 1, MOST_BYTES}, {'S', &chosen->max_size, 1, MOST_BYTES},
        {'f', &chosen->size_factor, 2, 1 << 20}, {'n', &chosen->iterations, 1, MOST_COUNT},
        {'w', &chosen->warmup, 0, MOST_COUNT},   {'r', &chosen->repeats, 1, 1 << 20},
        {'b', &chosen->blocks, 1, 1 << 20},      {'t', &chosen->threads, 1, 1024},
        {'c', &chosen->cycles, 0, MOST_COUNT},   {'A', &chosen->source_offset, 0, 4096},
        {'B', &chosen->dest_offset, 0, 4096},    {'Z', &chosen->sleep_us, 0, MOST_COUNT},
        {'I', &chosen->idle_us, 0, MOST_COUNT},  {'U', &chosen->bulk_bytes, 1024, 1 << 20},
        {'N', &chosen->side, 1, LONGEST_SIDE},   {'W', &chosen->width, 1, 1 << 20},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].letter == letter)
            *numbers[i].field = number(letter, numbers[i].least, numbers[i].most);

    if (letter == 'o')
        chosen->origins =
            choice(letter, origin_names, ORIGINS, "host, stream, thread, warp or block");
    if (letter == 'd')
        chosen->directions = isdigit((unsigned char)*optarg)
                                 ? 1u << number(letter, PUT, GET)
                                 : choice(letter, direction_names, DIRECTIONS, "put, get, 0 or 1");
    if (letter == 'K')
        chosen->calls = choice(letter, call_names, CALLS, "calls that --help lists");
    if (letter == 'Y')
        chosen->layouts = choice(letter, layout_names, LAYOUTS, "coalesced, scattered or one_word");
    if (letter == 'M')
        chosen->atomics = choice(letter, atomic_names, ATOMICS, "atomics that --help lists");
    if (letter == 'E')
        chosen->completions =
            choice(letter, completion_names, COMPLETIONS, "modes that --help lists");
    if (letter == 'V')
        chosen->collectives =
            choice(letter, collective_names, COLLECTIVES, "collectives that --help lists");
    if (letter == 'G')
        chosen->algorithms =
            choice(letter, algorithm_names, ALGORITHMS, "algorithms that --help lists");
    if (letter == 'T')
        chosen->types = choice(letter, type_names, TYPES, "types that --help lists");
    if (letter == 'H') {
        chosen->heap_given = true;
        chosen->on_gpu = strcmp(optarg, "device") == 0;
        if (!chosen->on_gpu && strcmp(optarg, "host") != 0)
            refuse(letter, "host or device");
    }
    chosen->deep |= letter == 'D';
    chosen->graph |= letter == 'R';
    chosen->ordinary |= letter == 'Q';
    chosen->csv |= letter == 'C';
    chosen->shared_context |= letter == 'X';
    chosen->shared_offset |= letter == 'O';
    chosen->bind |= letter == 'P';
    if (letter == 'F')
        chosen->csv_file = optarg;
    if (letter == 'L')
        chosen->label = optarg;
}

void options_parse(options *chosen, int argc, char **argv)
{
    optind = 0;
    for (int letter;
         (letter = getopt_long(argc, argv, "s:S:f:n:w:r:o:d:b:t:c:", long_options, NULL)) != -1;) {
        if (letter == '?')
            exit(2);
        apply(chosen, letter);
    }
    if (optind < argc || chosen->min_size > chosen->max_size) {
        fprintf(stderr, "perftest: %s; see --help\n",
                optind < argc ? "there is an argument that is no option" : "-s is above -S");
        exit(2);
    }
}
