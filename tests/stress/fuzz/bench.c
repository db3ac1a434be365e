/* The PE's surroundings. The linker's --wrap leads the transport's outgoing calls here. */
#include "fuzz.h"

#include <stdarg.h>
#include <sys/mman.h>

#define FENCE_BYTES (64 * KIB)

test_bench bench;

static const size_t rooms[SHMEMI_SEGMENTS] = {40 * KIB, 68 * KIB, 4 * KIB, 8 * KIB, 4 * KIB};
static char *arrivals, *gpu_base;
static uint64_t tickets;
static SLIST_HEAD(, ep_message) pieces;

static char *fenced_pages(size_t nbytes, int access)
{
    char *all = mmap(NULL, nbytes + 2 * FENCE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(all != MAP_FAILED && mprotect(all + FENCE_BYTES, nbytes, access) == 0);
    return all + FENCE_BYTES;
}

static char *behind(const void *gpu_address, size_t nbytes)
{
    size_t offset = (uintptr_t)gpu_address - (uintptr_t)gpu_base;
    size_t size = bench.segments[SHMEMI_DEVICE_HEAP].size;
    CHECK(nbytes > 0 && offset < size && nbytes <= size - offset);
    return bench.memory[SHMEMI_DEVICE_HEAP] + offset;
}

static bool has_room(uint64_t *ticket)
{
    if (one_in(4))
        return false;
    *ticket = ++tickets;
    return true;
}

static bool stage_write(void *dest, shmemi_rows rows, const void *bytes, size_t nbytes,
                        bool continues, uint64_t *ticket)
{
    (void)continues;
    size_t width = rows.width ? rows.width : nbytes;
    CHECK(nbytes > 0 && nbytes <= SHMEMI_STAGING_PIECE && nbytes % width == 0);
    if (!has_room(ticket))
        return false;
    for (size_t row = 0; row < nbytes / width; row++)
        memcpy(behind((char *)dest + row * rows.pitch, width), (char *)bytes + row * width, width);
    return true;
}

static bool stage_packets(shmemi_packet *dest, const void *bytes, size_t nbytes, uint32_t flag,
                          uint64_t *ticket)
{
    if (!has_room(ticket))
        return false;
    for (size_t at = 0; at < nbytes; at += 8) {
        uint64_t data = 0;
        memcpy(&data, (char *)bytes + at, nbytes - at < 8 ? nbytes - at : 8);
        *(shmemi_packet *)behind(dest++, sizeof *dest) = shmemi_packet_of(data, flag);
    }
    return true;
}

static const char *stage_read(const void *source, shmemi_rows rows, size_t nbytes, uint64_t *ticket)
{
    size_t width = rows.width ? rows.width : nbytes;
    CHECK(nbytes > 0 && nbytes <= SHMEMI_STAGING_PIECE && nbytes % width == 0);
    if (!has_room(ticket))
        return NULL;
    ep_message *piece = checked_malloc(sizeof *piece + nbytes);
    SLIST_INSERT_HEAD(&pieces, piece, next);
    for (size_t row = 0; row < nbytes / width; row++)
        memcpy(piece->bytes + row * width, behind((char *)source + row * rows.pitch, width), width);
    return piece->bytes;
}

static void stage_release(const char *piece, size_t nbytes)
{
    memset((char *)piece, 0, nbytes);
}

static bool stage_is_done(uint64_t ticket)
{
    CHECK(ticket > 0 && ticket <= tickets);
    return !one_in(4);
}

static bool stage_post(const shmemi_amo_entry *entry, uint64_t *result, uint64_t *ticket)
{
    char *word = behind(entry->word, entry->width);
    CHECK((uintptr_t)word % entry->width == 0 && entry->width <= 8);
    if (!has_room(ticket))
        return false;
    uint64_t old = 0;
    if (entry->stores)
        memcpy(word, &entry->operand, entry->width);
    else
        old = shmemi_atomic_apply(
            word, (shmemi_atomic_request){entry->operand, entry->compare, entry->op, entry->width});
    if (entry->fetches)
        *result = old;
    return true;
}

static bool stage_takes_stores(void)
{
    return one_in(2);
}

static void stage_show(void)
{
    bench.shows++;
}

static const shmemi_stager stager = {.write = stage_write,
                                     .write_packets = stage_packets,
                                     .read = stage_read,
                                     .release = stage_release,
                                     .finished = stage_is_done,
                                     .post = stage_post,
                                     .applied = stage_is_done,
                                     .takes_stores = stage_takes_stores,
                                     .show_direct_writes = stage_show};

void __wrap_shmemi_die(const char *call, const char *format, ...)
{
    (void)call;
    CHECK(strcmp(format, "refused a message from PE %d: %s") == 0);
    va_list arguments;
    va_start(arguments, format);
    (void)va_arg(arguments, int);
    bench.refusal = va_arg(arguments, const char *);
    va_end(arguments);
    longjmp(bench.on_refusal, 1);
}

void *__wrap_shmemi_registry_key(shmemi_segment_id id, uint64_t offset, size_t *nbytes)
{
    static char key[KEY_BYTES];
    CHECK(id < SHMEMI_USER_SEGMENTS && offset < bench.segments[id].size);
    *nbytes = sizeof key;
    return key;
}

void *__wrap_ucp_am_send_nbx(ucp_ep_h ucp_ep, unsigned id, const void *head, size_t head_bytes,
                             const char *bytes, size_t nbytes, const ucp_request_param_t *params)
{
    (void)id, (void)head, (void)head_bytes, (void)params;
    CHECK(ucp_ep && nbytes <= WIRE_MESSAGE_BYTES);
    memcpy(&bench.heard, bytes, sizeof bench.heard);
    CHECK(bench.heard.sequence == 0 || bench.heard.sequence == ++bench.sent);
    wire_record record;
    for (size_t at = sizeof bench.heard; at < nbytes; at += sizeof record + record.nbytes) {
        memcpy(&record, bytes + at, sizeof record);
        if (record.kind != WIRE_REPLY && record.kind != WIRE_KEY)
            continue;
        CHECK(bench.answered + record.nbytes <= MOST_ANSWERED);
        memcpy(bench.answers + bench.answered, bytes + at + sizeof record, record.nbytes);
        bench.answered += record.nbytes;
    }
    return NULL;
}

ucs_status_t __wrap_ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params,
                                  ucp_ep_h *made)
{
    (void)worker, (void)params;
    *made = (ucp_ep_h)&bench;
    return UCS_OK;
}

ucs_status_t __wrap_ucp_ep_rkey_unpack(ucp_ep_h ucp_ep, const char *packed, ucp_rkey_h *key)
{
    (void)ucp_ep;
    *key = memcpy(checked_malloc(1), packed, 1);
    return UCS_OK;
}

shmemi_status __wrap_shmemi_register(void *start, size_t nbytes, bool on_gpu, ucp_mem_h *handle)
{
    (void)start, (void)nbytes, (void)on_gpu;
    *handle = NULL;
    return SHMEMI_OK;
}

void __wrap_ucp_rkey_destroy(ucp_rkey_h key)
{
    free(key);
}

void *__wrap_ucp_get_nbx(ucp_ep_h ucp_ep, void *dest, size_t nbytes, uint64_t remote,
                         ucp_rkey_h key, const ucp_request_param_t *params)
{
    (void)ucp_ep, (void)dest, (void)params;
    CHECK(key && nbytes > 0 && remote + nbytes > remote);
    bench.keys_used++;
    return NULL;
}

static shmemi_status no_address(int pe, void **address)
{
    (void)pe;
    wire_address *made = shmemi_new(1, sizeof *made);
    made->takes_rma = true;
    *address = made;
    return SHMEMI_OK;
}

void bench_create(void)
{
    arrivals = fenced_pages(64 * KIB, PROT_READ | PROT_WRITE) + 64 * KIB;
    gpu_base = fenced_pages(rooms[SHMEMI_DEVICE_HEAP], PROT_NONE);
    for (int id = 0; id < SHMEMI_SEGMENTS; id++) {
        bench.memory[id] = fenced_pages(rooms[id], PROT_READ | PROT_WRITE);
        bench.model[id] = fenced_pages(rooms[id], PROT_READ | PROT_WRITE);
        fill_pattern(bench.memory[id], rooms[id], id);
    }
}

void bench_open(gpu_mode mode)
{
    for (int id = 0; id < SHMEMI_SEGMENTS; id++) {
        bool absent = mode == NO_GPU && (id == SHMEMI_DEVICE_HEAP || id == SHMEMI_DOORBELLS);
        char *base = id == SHMEMI_DEVICE_HEAP ? gpu_base : bench.memory[id];
        bench.segments[id] =
            absent ? (shmemi_segment){0} : (shmemi_segment){base, rooms[id] - roll(2) * roll(40)};
        memcpy(bench.model[id], bench.memory[id], rooms[id]);
    }
    shmemi_transport =
        (transport_state){.config = {0, N_PES, bench.segments, .address_of = no_address},
                          .key = JOB_KEY,
                          .takes_rma = true,
                          .stager = mode == NO_GPU ? NULL : &stager,
                          .gpu_direct = mode == DIRECT};
    bench.mode = mode;
    bench.heard = (wire_header){0};
    bench.sent = 0;
    bench.channel = shmemi_new(1, sizeof *bench.channel);
    bench.channel->eps_by_pe = shmemi_new(N_PES, sizeof(ep_list));
    pthread_mutex_init(&bench.channel->lock, NULL);
}

static void free_messages(ep_message **first)
{
    for (ep_message *one; (one = *first); free(one))
        *first = SLIST_NEXT(one, next);
}

/* A refusal ends a real PE, so the transport never has to drop work. */
void bench_close(void)
{
    for (int pe = 0; pe < N_PES; pe++) {
        for (shmemi_ep *ep; (ep = SLIST_FIRST(&bench.channel->eps_by_pe[pe]));) {
            SLIST_REMOVE_HEAD(&bench.channel->eps_by_pe[pe], next_of_pe);
            ep_op_queue *queues[] = {&ep->out.queue, &ep->in.gets, &ep->in.landing,
                                     &ep->direct.running};
            for (size_t i = 0; i < COUNT_OF(queues); i++)
                while (!STAILQ_EMPTY(queues[i]))
                    shmemi_ep_retire(ep, queues[i]);
            free_messages(&SLIST_FIRST(&ep->in.backlog));
            shmemi_ep_drop_keys(ep);
            shmemi_ep_close(ep);
        }
    }
    free_messages(&SLIST_FIRST(&bench.channel->spare_messages));
    free_messages(&SLIST_FIRST(&pieces));
    free(bench.channel->spare_op);
    free(bench.channel->eps_by_pe);
    free(bench.channel);
}

/* The message ends where its pages do. */
void bench_deliver(const void *bytes, size_t nbytes)
{
    shmemi_inbound_receive(bench.channel, memcpy(arrivals - nbytes, bytes, nbytes), nbytes,
                           (ep_rendezvous){0}, (ucp_ep_h)&bench);
}

bool bench_poll(void)
{
    shmemi_ep *ep = SLIST_FIRST(&bench.channel->eps_by_pe[PEER]);
    return ep && shmemi_ep_advance(ep);
}

void bench_check_memory(void)
{
    for (int id = 0; id < SHMEMI_SEGMENTS; id++)
        CHECK(memcmp(bench.memory[id], bench.model[id], rooms[id]) == 0);
}
