/* stress_fuzz SESSIONS: a session is one endpoint, up to its first refusal. */
#include "fuzz.h"

#define MOST_POLLS 10000

uint64_t dice;

static uint64_t session, sequence; /* the last that the peer has used */
static bool finished;

static wire_header header_of(uint64_t number)
{
    return (wire_header){number, bench.sent, 0, PEER, 0, !oracle.opened_by_pe, JOB_KEY};
}

static void deliver_bare(wire_header header)
{
    bench_deliver(&header, sizeof header);
}

/* Behaves well until the PE has acknowledged and answered everything. */
static void let_pe_catch_up(void)
{
    for (int polls = 0, calm = 0; calm < 2; polls++) {
        CHECK(polls < MOST_POLLS);
        wire_header header = header_of(0);
        header.wanted = sequence;
        deliver_bare(header);
        bool waits = bench_poll() && !oracle.opened_by_pe;
        calm += !waits && bench.heard.acked == sequence;
    }
}

/* Returns whether the PE refused, which it must do exactly if `valid` is false. */
static bool refuses(void (*act)(void), bool valid)
{
    if (setjmp(bench.on_refusal) == 0) {
        act();
        CHECK(valid);
        return false;
    }
    if (valid)
        check_failed(__FILE__, __LINE__, bench.refusal);
    return true;
}

static message batch[4];
static size_t batch_size;

static void deliver_batch(void)
{
    size_t order[COUNT_OF(batch)] = {0};
    for (size_t i = 0; i < batch_size; i++) {
        size_t other = roll(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < batch_size; i++) {
        bench_deliver(batch[order[i]].bytes, batch[order[i]].nbytes);
        if (one_in(2))
            bench_poll();
    }
    let_pe_catch_up();
}

static message forged;

static void deliver_forged(void)
{
    bench_deliver(forged.bytes, forged.nbytes);
}

/* It must change nothing, or the real one would have come twice. */
static void deliver_without_key(const message *real)
{
    memcpy(forged.bytes, real->bytes, forged.nbytes = real->nbytes);
    ((unsigned char *)forged.bytes)[offsetof(wire_header, key) + roll(sizeof JOB_KEY)] ^=
        1u << roll(8);
    CHECK(!refuses(deliver_forged, true));
}

/* Right headers in any order, and records that may be wrong. Returns whether the endpoint lives. */
static bool try_records(void)
{
    const size_t head = sizeof(wire_header);
    bool valid = true;
    batch_size = 1 + roll(COUNT_OF(batch));
    for (message *one = batch; one < batch + batch_size; one++) {
        wire_header header = header_of(++sequence);
        memcpy(one->bytes, &header, one->nbytes = head);
        for (uint64_t left = roll(oracle.opened_by_pe ? 2 : one_in(8) ? 24 : 4); left > 0; left--)
            append_record(one, one_in(8));
        if (one_in(64))
            one->nbytes -= roll(one->nbytes - head + 1);
        if (one_in(8))
            deliver_without_key(one);
        valid = valid && oracle_takes(one->bytes + head, one->nbytes - head);
    }
    if (oracle.unsure)
        return false;
    if (refuses(deliver_batch, valid)) {
        bench_check_memory();
        return false;
    }
    oracle_compare();
    return true;
}

static void deliver_first(void)
{
    bench_deliver(batch->bytes, batch->nbytes);
}

static wire_header mutated(wire_header header)
{
    switch (roll(24)) {
    case 0:
        header.sequence = near_border(sequence + roll(2) * WIRE_WINDOW);
        break;
    case 1:
        header.acked = near_border(bench.sent);
        break;
    case 2:
        header.wanted = near_border(sequence + WIRE_WINDOW);
        break;
    case 3:
        header.pe = (int32_t)near_border(N_PES);
        break;
    case 4:
        header.channel = near_border(1);
        break;
    case 5:
        header.from_opener ^= 1;
        break;
    default:
        break;
    }
    return header;
}

/* Headers that may be wrong, with no poll between them. */
static bool try_headers(void)
{
    bool seen[WIRE_WINDOW + 1] = {false};
    for (uint64_t left = 1 + roll(6); left > 0; left--) {
        wire_header header = mutated(header_of(one_in(8) ? 0 : sequence + 1 + roll(4)));
        memcpy(batch->bytes, &header, sizeof header);
        batch->nbytes = one_in(32) ? roll(sizeof header) : sizeof header;
        if (batch->nbytes < sizeof header) {
            CHECK(!refuses(deliver_first, true));
            continue;
        }
        if (one_in(32))
            batch->nbytes = header.sequence ? WIRE_MESSAGE_BYTES + 1 : sizeof header + 16;

        bool ours =
            header.pe == PEER && header.channel == 0 && header.from_opener != oracle.opened_by_pe;
        uint64_t before = ours ? sequence : 0, ahead = header.sequence - before;
        bool valid = batch->nbytes == sizeof header && header.pe >= 0 && header.pe < N_PES &&
                     (ours || header.from_opener) && header.acked <= (ours ? bench.sent : 0) &&
                     header.wanted <= before + WIRE_WINDOW &&
                     (header.sequence == 0 ||
                      (ahead >= 1 && ahead <= WIRE_WINDOW && !(ours && seen[ahead])));
        if (refuses(deliver_first, valid) || !ours)
            return false;
        seen[header.sequence ? ahead : 0] = true;
    }
    for (uint64_t ahead = 1; ahead <= WIRE_WINDOW; ahead++)
        if (!seen[ahead])
            deliver_bare(header_of(sequence + ahead));
    sequence += WIRE_WINDOW;
    return !refuses(let_pe_catch_up, true);
}

static void have_pe_ask(void)
{
    bool to_gpu = bench.mode != NO_GPU && one_in(2);
    const shmemi_segment *home = &bench.segments[to_gpu ? SHMEMI_DEVICE_HEAP : SHMEMI_HOST_HEAP];
    size_t nbytes = 1 + roll(one_in(2) ? 64 : 8 * KIB);
    oracle.get_at = home->size - nbytes;
    oracle.get = (shmemi_transfer){SHMEMI_GET, PEER, .local_on_gpu = to_gpu,
                                   .local = home->base + oracle.get_at, .nbytes = nbytes};
    oracle.direct = (shmemi_transfer){SHMEMI_GET,
                                      PEER,
                                      one_in(2) ? SHMEMI_STATICS : SHMEMI_HOST_HEAP,
                                      .offset = roll(2) * roll(GIB),
                                      .local = bench.answers,
                                      .nbytes = SHMEMI_LEAST_DIRECT_BYTES};
    shmemi_channel_submit(bench.channel, &oracle.get, 0, &(shmemi_request){0});
    shmemi_channel_submit(bench.channel, &oracle.direct, 0, &(shmemi_request){0});
    bench_poll();
}

static void open_session(gpu_mode mode, bool opened_by_pe)
{
    bench_open(mode);
    oracle_forget();
    oracle.opened_by_pe = opened_by_pe;
    oracle.keys_held = 0;
    sequence = 0;
    if (opened_by_pe)
        have_pe_ask();
}

static void open_eps_without_end(void)
{
    wire_header header = header_of(2);
    for (; header.channel < 1000; header.channel++)
        deliver_bare(header);
}

/* Returns the bytes that it asks for. */
static size_t fill_with_requests(wire_kind kind)
{
    const shmemi_atomic_request load = {.operand = 8, .op = SHMEMI_ATOMIC_LOAD, .width = 8};
    wire_record record = {.kind = kind};
    record.nbytes = kind == WIRE_FETCH ? sizeof load : kind == WIRE_GET ? sizeof load.operand : 0;
    size_t count = 1000;
    wire_header header = header_of(++sequence);
    header.acked = 0;
    char *end = mempcpy(batch->bytes, &header, sizeof header);
    for (size_t i = 0; i < count; i++)
        end = mempcpy(mempcpy(end, &record, sizeof record), &load, record.nbytes);
    batch->nbytes = end - batch->bytes;
    return count * (kind == WIRE_KEY_REQUEST ? KEY_BYTES : 8);
}

/* A peer that asks and takes no answers is made to wait, and gets them all once it does. */
static void check_answers_are_bounded(wire_kind kind)
{
    open_session(NO_GPU, false);
    size_t asked = 0;
    for (shmemi_ep *ep = NULL; !ep || sequence < ep->in.settled + WIRE_WINDOW;) {
        CHECK(sequence < 100);
        asked += fill_with_requests(kind);
        refuses(deliver_first, true);
        bench_poll();
        ep = SLIST_FIRST(&bench.channel->eps_by_pe[PEER]);
    }
    refuses(let_pe_catch_up, true);
    CHECK_EQ(bench.answered, asked);
    bench_close();
}

static size_t rendezvous_bytes;

static void deliver_rendezvous(void)
{
    shmemi_inbound_receive(bench.channel, batch->bytes, batch->nbytes,
                           (ep_rendezvous){.payload = batch, .nbytes = rendezvous_bytes},
                           (ucp_ep_h)&bench);
    bench_poll();
}

/* Each is refused before UCX is asked for its payload. */
static void check_wrong_rendezvous(void)
{
    const struct {
        wire_record record;
        size_t nbytes, padding;
    } cases[] = {
        {{.kind = WIRE_PUT}, GIB, 0},
        {{.kind = WIRE_PUT, .offset = UINT64_MAX}, 8, 0},
        {{.kind = WIRE_PUT}, 0, 0},
        {{.kind = WIRE_PUT}, 8, 1},
        {{.kind = WIRE_PUT, .segment = SHMEMI_DEVICE_HEAP}, SHMEMI_STAGING_PIECE + 1, 0},
        {{.kind = WIRE_PUT, .segment = SHMEMI_SEGMENTS}, 8, 0},
        {{.kind = WIRE_REPLY}, 8, 0},
        {{.kind = WIRE_ATOMIC}, 8, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        open_session(DIRECT, false);
        wire_header header = header_of(1);
        memcpy(mempcpy(batch->bytes, &header, sizeof header), &cases[i].record,
               sizeof(wire_record));
        batch->nbytes = sizeof header + sizeof(wire_record) + cases[i].padding;
        rendezvous_bytes = cases[i].nbytes;
        refuses(deliver_rendezvous, false);
        bench_close();
    }
}

static void say_where(void)
{
    if (!finished)
        fprintf(stderr, "with TEST_SEED=%lu, in session %lu\n", test_seed(), session);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    uint64_t sessions = strtoull(argv[1], NULL, 10);
    atexit(say_where);
    bench_create();
    for (session = 0; session < sessions; session++) {
        dice = scramble(test_seed()) + session;
        open_session(roll(GPU_MODES), one_in(4));
        for (int step = 0; step < 20 && (one_in(6) ? try_headers() : try_records()); step++)
            continue;
        bench_close();
    }
    for (int kind = 0; kind <= WIRE_KEY; kind++) {
        printf("kind %d: %lu taken, %lu refused\n", kind, oracle.taken[kind], oracle.refused[kind]);
        CHECK(oracle.taken[kind] > sessions / 100 && oracle.refused[kind] > sessions / 1000);
    }

    check_wrong_rendezvous();
    check_answers_are_bounded(WIRE_GET);
    check_answers_are_bounded(WIRE_FETCH);
    check_answers_are_bounded(WIRE_KEY_REQUEST);
    open_session(NO_GPU, false);
    refuses(open_eps_without_end, false);
    bench_close();
    finished = true;
    return 0;
}
