#include "common/settings.h"

#include "common/basics.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "SHMEM_"
#define NVSHMEM_PREFIX "NVSHMEM_"
#define SHARED "It must be the same on all PEs."
#define MAX_NAME 64
/* A lingering kernel holds up cudaDeviceSynchronize, and kernels that need the whole GPU. */
#define MOST_LINGER_NS (100 * SHMEMI_MS)

typedef struct {
    bool (*parse)(const char *text, uint64_t *value);
    const char *form;
} value_kind;

typedef struct {
    const char *name;
    const char *other_name;
    const value_kind *kind;
    size_t field;
    const char *by_default; /* in words */
    const char *meaning;
    const char *example; /* where the kind does not list its values */
    uint64_t unset_value;
    bool shared; /* all PEs must agree on it */
} setting;

/* Digits with an optional point, whatever the locale. Returns what follows, or NULL. */
static const char *parse_decimal(const char *text, long double *value)
{
    long double digits = 0, divisor = 1;
    bool any = false, fraction = false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !fraction); text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        digits = digits * 10 + (*text - '0');
        divisor *= fraction ? 10 : 1;
        any = true;
    }
    *value = digits / divisor;
    return any ? text : NULL;
}

static bool round_up(long double exact, uint64_t *value)
{
    if (!(exact < 0x1p62L))
        return false;
    *value = (uint64_t)exact;
    *value += *value < exact;
    return true;
}

static bool parse_flag(const char *text, uint64_t *value)
{
    (void)text;
    *value = 1;
    return true;
}

static bool scale(long double number, char letter, uint64_t *value)
{
    static const char suffixes[] = "kmgt";
    if (letter) {
        const char *suffix = strchr(suffixes, tolower((unsigned char)letter));
        if (!suffix)
            return false;
        number *= (uint64_t)1 << (10 * (suffix - suffixes + 1));
    }
    return round_up(number, value);
}

static bool parse_size(const char *text, uint64_t *value)
{
    long double number;
    const char *rest = parse_decimal(text, &number);
    return rest && scale(number, *rest, value);
}

static bool parse_positive_size(const char *text, uint64_t *value)
{
    return parse_size(text, value) && *value > 0;
}

static bool parse_count(const char *text, uint64_t *value)
{
    return text[strspn(text, "0123456789")] == '\0' && parse_positive_size(text, value) &&
           *value <= INT_MAX;
}

static bool parse_seconds(const char *text, uint64_t *value)
{
    long double seconds;
    const char *rest = parse_decimal(text, &seconds);
    return rest && !*rest && round_up(seconds * SHMEMI_SECOND, value);
}

static bool parse_heap(const char *text, uint64_t *value)
{
    *value = strcmp(text, "host") == 0 ? SHMEMI_HEAP_HOST : SHMEMI_HEAP_DEVICE;
    return *value == SHMEMI_HEAP_HOST || strcmp(text, "device") == 0;
}

/* The value is the name's place in a list that ends with NULL. */
static bool parse_name(const char *text, const char *const *names, uint64_t *value)
{
    *value = 0;
    while (names[*value] && strcmp(text, names[*value]) != 0)
        ++*value;
    return names[*value];
}

static bool parse_switch(const char *text, uint64_t *value)
{
    return parse_name(text, (const char *[]){"auto", "on", "off", NULL}, value);
}

static bool parse_on_failure(const char *text, uint64_t *value)
{
    return parse_name(text, (const char *[]){"end", "return", NULL}, value);
}

static bool parse_algorithm(const char *text, uint64_t *value)
{
    return parse_name(
        text, (const char *[]){"auto", "packets", "flat", "doubling", "rabenseifner", "tree", NULL},
        value);
}

static bool parse_text(const char *text, uint64_t *value)
{
    *value = *text ? (uintptr_t)text : 0;
    return true;
}

/* The rest take what NVSHMEM takes. Its sizes begin with any of C's floating-point numbers. */
static bool parse_float_size(const char *text, uint64_t *value)
{
    char *rest;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double number = strtod_l(text, &rest, plain);
    freelocale(plain);
    return rest != text && number >= 0 && scale(number, *rest, value);
}

static bool parse_boolean(const char *text, uint64_t *value)
{
    *value = strspn(text, "0nNfF") == 0;
    return true;
}

static bool parse_level(const char *text, uint64_t *value)
{
    bool brief = strcasecmp(text, "VERSION") == 0 || strcasecmp(text, "WARN") == 0;
    *value = brief ? SHMEMI_LEVEL_VERSION : SHMEMI_LEVEL_DEBUG;
    return true;
}

static bool parse_bootstrap(const char *text, uint64_t *value)
{
    *value = strcasecmp(text, "MPI") == 0;
    return true;
}

/* The value is 1 above the number, so -1 and an empty text leave it unset. */
static bool parse_up_to(const char *text, long most, uint64_t *value)
{
    char *rest;
    long number = strtol(text, &rest, 0);
    *value = *text ? (uint64_t)number + 1 : 0;
    return !*rest && number >= -1 && number <= most;
}

static bool parse_byte(const char *text, uint64_t *value)
{
    return parse_up_to(text, 255, value);
}

static bool parse_nibble(const char *text, uint64_t *value)
{
    return parse_up_to(text, 15, value);
}

static const value_kind flag = {parse_flag, "any value"};
static const value_kind size = {parse_size, "a size"};
static const value_kind positive_size = {parse_positive_size, "a size above 0"};
static const value_kind count = {parse_count, "a whole number from 1"};
static const value_kind seconds = {parse_seconds, "seconds"};
static const value_kind heap = {parse_heap, "host or device"};
static const value_kind three_way = {parse_switch, "auto, on or off"};
static const value_kind on_failure = {parse_on_failure, "end or return"};
static const value_kind algorithm = {parse_algorithm,
                                     "auto, packets, flat, doubling, rabenseifner or tree"};
static const value_kind interfaces = {parse_text, "a list"};
static const value_kind hcas = {parse_text, "a list"};
static const value_kind float_size = {parse_float_size, "a size"};
static const value_kind boolean = {parse_boolean, "any value; off if it begins with 0, n or f"};
static const value_kind level = {parse_level, "VERSION, WARN, INFO, ABORT or TRACE"};
static const value_kind bootstrap = {parse_bootstrap, "MPI; others change nothing"};
static const value_kind byte = {parse_byte, "a number from 0 to 255"};
static const value_kind nibble = {parse_nibble, "a number from 0 to 15"};

#define FIELD(name) offsetof(shmemi_settings, name)

/* Of two rows with one field, the first that is set wins. */
static const setting table[] = {
    {"SHMEM_VERSION", "SMA_VERSION", &flag, FIELD(version), "off",
     .meaning = "Print the library's version at start-up."},
    {"SHMEM_INFO", "SMA_INFO", &flag, FIELD(info), "off",
     .meaning = "Print these settings at start-up."},
    {"SHMEM_DEBUG", "SMA_DEBUG", &flag, FIELD(debug), "off",
     .meaning = "Print each PE's GPU, cores and paths to its peers, and why a heap could not grow. "
                "Every PE that fails prints its own error."},
    {"SHMEM_STATS", NULL, &flag, FIELD(stats), "off",
     .meaning =
         "At finalize, print how often each call was made, and the operations and bytes per peer."},
    {"SHMEM_SYMMETRIC_SIZE", "SMA_SYMMETRIC_SIZE", &size, FIELD(symmetric_size), "0",
     .meaning = "Reserve this much of the default heap ahead. The heap still grows beyond it.",
     .example = "512m or 1.5g", .shared = true},
    {"SHMEM_DEFAULT_HEAP", NULL, &heap, FIELD(default_heap), "device in a CUDA program, else host",
     .meaning = "The heap that shmem_malloc uses.", .shared = true},
    {"SHMEM_HEAP_LIMIT", NULL, &positive_size, FIELD(heap_limit),
     "the GPU's memory, or the PE's share of the node's RAM or of its cgroup's limit",
     .meaning = "The most that each heap may grow to.", .example = "4g"},
    {"SHMEM_PEER_GROUP", NULL, &count, FIELD(peer_group), "the whole node",
     .meaning = "Only PEs in the same run of this many consecutive PEs map each other's heaps. All "
                "others go through UCX.",
     .shared = true},
    {"SHMEM_GPU_PEER_GROUP", NULL, &count, FIELD(gpu_peer_group), "the whole node",
     .meaning =
         "The same for the device heaps alone, as where peer access between sockets is slow.",
     .shared = true},
    {"SHMEM_TIMEOUT", NULL, &seconds, FIELD(timeout_ns), "none",
     .meaning = "Fail the job when a wait or collective, on the host or in a kernel, makes no "
                "progress for this long. Time for which the job is suspended does not count.",
     .example = "60"},
    {"SHMEM_HANG_REPORT", NULL, &seconds, FIELD(hang_report_ns), "60",
     .meaning = "When one makes no progress for this long, print who waits for whom, and go on "
                "waiting. With 0, nothing is printed.",
     .example = "300", .unset_value = 60 * SHMEMI_SECOND},
    {"SHMEM_ON_FAILURE", NULL, &on_failure, FIELD(survives), "end",
     .meaning = "Whether a lost PE, a broken link, a timeout or shmemx_job_revoke ends all "
                "processes, or has their calls return.",
     .shared = true},
    {"SHMEM_LINGER", NULL, &seconds, FIELD(linger_ns), "0.0001",
     .meaning = "The longest that a kernel stays on the GPU to serve small host calls. With 0, "
                "none does. More than 0.1 counts as 0.1.",
     .example = "0.001", .unset_value = 100 * SHMEMI_US},
    {"SHMEM_GPU_DIRECT", NULL, &three_way, FIELD(gpu_direct), "auto",
     .meaning = "Hand GPU memory to UCX, or stage it through pinned host memory. With auto, UCX "
                "gets it if every PE's RDMA card can register it, and a trial comes back right."},
    {"SHMEM_RDMA_THRESHOLD", NULL, &positive_size, FIELD(rdma_threshold), "1",
     .meaning = "From this size, gets and puts between GPUs are RDMA, where the card reaches both "
                "sides. Smaller ones are messages. More than 32k counts as 32k.",
     .example = "4k", .unset_value = 1},
    {"SHMEM_PROGRESS_SPIN", NULL, &three_way, FIELD(progress_spin), "auto",
     .meaning = "Whether the progress thread spins while it waits for kernels' requests. With auto "
                "it does for 2 s after the last, if it has a core of its own."},
    {"SHMEM_REDUCE_ALGORITHM", NULL, &algorithm, FIELD(reduce_algorithm), "auto",
     .meaning = "Use this algorithm for every reduction that it can do.", .shared = true},
    {"SHMEM_UID_IFNAME", "NVSHMEM_BOOTSTRAP_UID_SOCK_IFNAME", &interfaces, FIELD(interfaces),
     "one that UCX_NET_DEVICES names, else one that leads out of the node",
     .meaning =
         "The network interface on which the PEs of a unique id meet, read when the id is made.",
     .example = "ib,eth or =eth0 or ^docker"},

    {"NVSHMEM_VERSION", NULL, &boolean, FIELD(version), "off", .meaning = "As SHMEM_VERSION."},
    {"NVSHMEM_INFO", NULL, &boolean, FIELD(info), "off", .meaning = "As SHMEM_INFO."},
    {"NVSHMEM_DEBUG", NULL, &level, FIELD(debug_level), "off",
     .meaning = "As SHMEM_VERSION and, with any value but the first two, as SHMEM_DEBUG."},
    {"NVSHMEM_SYMMETRIC_SIZE", NULL, &float_size, FIELD(symmetric_size), "0",
     .meaning = "Reserve this much of the device heap ahead. The heap still grows beyond it.",
     .example = "512m, 1.5g or 1e9", .shared = true},
    {"NVSHMEM_DISABLE_P2P", NULL, &boolean, FIELD(peer_group), "off",
     .meaning = "As SHMEM_PEER_GROUP=1.", .shared = true},
    {"NVSHMEM_BOOTSTRAP", NULL, &bootstrap, FIELD(on_mpi), "PMIx",
     .meaning = "Without a PMIx launcher, start on MPI_COMM_WORLD if MPI is running."},
    {"NVSHMEM_HCA_LIST", NULL, &hcas, FIELD(hca_list), "all",
     .meaning = "The adapters and ports to use or, after ^, to avoid. It sets UCX_NET_DEVICES.",
     .example = "mlx5_0,mlx5_1:2 or ^mlx5_3"},
    {"NVSHMEM_IB_GID_INDEX", NULL, &byte, FIELD(gid_index), "UCX's",
     .meaning = "As UCX_IB_GID_INDEX."},
    {"NVSHMEM_IB_SL", NULL, &nibble, FIELD(service_level), "UCX's", .meaning = "As UCX_IB_SL."},
    {"NVSHMEM_IB_TRAFFIC_CLASS", NULL, &byte, FIELD(traffic_class), "UCX's",
     .meaning = "As UCX_IB_TRAFFIC_CLASS."},
};

/* The setting's text, and the name under which it was found. */
static const char *look_up(const setting *entry, const char **name)
{
    *name = !getenv(entry->name) && entry->other_name ? entry->other_name : entry->name;
    return getenv(*name);
}

static bool is_nvshmems(const setting *entry)
{
    return strncmp(entry->name, NVSHMEM_PREFIX, strlen(NVSHMEM_PREFIX)) == 0;
}

/* The row that gives the field its value, or NULL. */
static const setting *winner_of(size_t field)
{
    const char *name;
    for (const setting *entry = table; entry < table + SHMEMI_COUNT_OF(table); entry++)
        if (entry->field == field && look_up(entry, &name))
            return entry;
    return NULL;
}

static uint64_t *field_of(const shmemi_settings *settings, const setting *entry)
{
    return (uint64_t *)((char *)settings + entry->field);
}

typedef struct {
    char text[96];
} form;

static form form_of(const setting *entry)
{
    form made;
    snprintf(made.text, sizeof made.text, "%s%s%s", entry->kind->form,
             entry->example ? ", such as " : "", entry->example ? entry->example : "");
    return made;
}

/* It reads on after a bad value, since other settings say how a job starts and fails. */
static shmemi_status read_table(shmemi_settings *settings, bool for_nvshmem)
{
    shmemi_status status = SHMEMI_OK;
    *settings = (shmemi_settings){.for_nvshmem = for_nvshmem};
    for (const setting *entry = table; entry < table + SHMEMI_COUNT_OF(table); entry++) {
        if (entry->unset_value)
            *field_of(settings, entry) = entry->unset_value;
        if ((is_nvshmems(entry) && !for_nvshmem) || winner_of(entry->field) != entry)
            continue;
        const char *name;
        const char *text = look_up(entry, &name);
        if (!entry->kind->parse(text, field_of(settings, entry)) && status == SHMEMI_OK)
            status = shmemi_fail("%s=\"%.200s\" is not valid; expected %s", name, text,
                                 form_of(entry).text);
    }
    if (status != SHMEMI_OK)
        return status;
    settings->linger_ns = shmemi_min(settings->linger_ns, MOST_LINGER_NS);
    settings->version |= settings->debug_level >= SHMEMI_LEVEL_VERSION;
    settings->debug |= settings->debug_level >= SHMEMI_LEVEL_DEBUG;
    if (settings->heap_limit && settings->symmetric_size > settings->heap_limit)
        return shmemi_fail("%s (%lu bytes) is above SHMEM_HEAP_LIMIT (%lu bytes); lower the one or "
                           "raise the other",
                           winner_of(FIELD(symmetric_size))->name, settings->symmetric_size,
                           settings->heap_limit);
    return SHMEMI_OK;
}

shmemi_status shmemi_settings_read(shmemi_settings *settings)
{
    return read_table(settings, false);
}

shmemi_status shmemi_settings_read_with_nvshmem(shmemi_settings *settings)
{
    return read_table(settings, true);
}

shmemi_status shmemi_settings_compare(const shmemi_settings *own, const shmemi_settings *first)
{
    const setting *differs = NULL, *alias = NULL;
    for (const setting *entry = table; entry < table + SHMEMI_COUNT_OF(table); entry++) {
        if (!differs && entry->shared && *field_of(own, entry) != *field_of(first, entry))
            differs = entry;
        else if (differs && entry->field == differs->field && own->for_nvshmem)
            alias = entry;
    }
    return differs ? shmemi_fail("%s%s%s differs between this PE and PE 0; set it alike on all",
                                 alias ? alias->name : "", alias ? " or " : "", differs->name)
                   : SHMEMI_OK;
}

static size_t edit_distance(const char *typed, size_t length, const char *name)
{
    size_t row[MAX_NAME + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (toupper((unsigned char)typed[j - 1]) != *name);
            diagonal = row[j];
            row[j] = shmemi_min(replaced, shmemi_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static void warn_if_unknown(const char *name, size_t length)
{
    const setting *nearest = table;
    for (const setting *entry = table; entry < table + SHMEMI_COUNT_OF(table); entry++) {
        if (strlen(entry->name) == length && strncmp(entry->name, name, length) == 0)
            return;
        if (!is_nvshmems(entry) &&
            edit_distance(name, length, entry->name) < edit_distance(name, length, nearest->name))
            nearest = entry;
    }
    shmemi_warn("%.*s is not a setting; the nearest is %s", (int)length, name, nearest->name);
}

void shmemi_settings_warn_unknown(void)
{
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, PREFIX, strlen(PREFIX)) == 0)
            warn_if_unknown(*variable, shmemi_min(strcspn(*variable, "="), MAX_NAME));
}

static void print_rows(FILE *out, bool nvshmems)
{
    for (const setting *entry = table; entry < table + SHMEMI_COUNT_OF(table); entry++) {
        if (is_nvshmems(entry) != nvshmems)
            continue;
        const char *name;
        const char *text = look_up(entry, &name);
        if (text)
            fprintf(out, "  %s=%s\n", name, text);
        else
            fprintf(out, "  %s (%s; default: %s)\n", entry->name, form_of(entry).text,
                    entry->by_default);
        fprintf(out, "      %s%s\n", entry->meaning, entry->shared ? " " SHARED : "");
    }
}

void shmemi_settings_print(FILE *out)
{
    print_rows(out, false);
}

void shmemi_settings_print_nvshmem(FILE *out)
{
    print_rows(out, true);
}

void shmemi_settings_print_markdown(FILE *out)
{
    fputs("| Name | Value | Default | Meaning |\n|---|---|---|---|\n", out);
    for (const setting *entry = table; entry < table + SHMEMI_COUNT_OF(table); entry++)
        fprintf(out, "| `%s` | %s | %s | %s%s |\n", entry->name, form_of(entry).text,
                entry->by_default, entry->meaning, entry->shared ? " " SHARED : "");
}
