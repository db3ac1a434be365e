/* The protocol stated a second time, in arithmetic too wide to wrap and with none of the library's
 * helpers. */
#include "fuzz.h"

#include <math.h>

typedef unsigned __int128 wide;

test_oracle oracle;

/* A get may read its bytes as late as it likes, so later writes make its answer uncertain. */
static struct {
    const char *start, *end;
    size_t at, nbytes;
} reads[256];
static size_t read_count;

static char *inside(const wire_record *record, wide nbytes)
{
    bool fits = !oracle.opened_by_pe && record->segment < SHMEMI_SEGMENTS && nbytes > 0 &&
                record->offset + nbytes <= bench.segments[record->segment].size;
    return fits ? bench.model[record->segment] + record->offset : NULL;
}

static void store(char *dest, const void *source, size_t nbytes)
{
    memcpy(dest, source, nbytes);
    for (size_t i = 0; i < read_count; i++) {
        if (dest < reads[i].end && reads[i].start < dest + nbytes) {
            memset(oracle.certain + reads[i].at, false, reads[i].nbytes);
            reads[i].nbytes = 0;
        }
    }
}

static void answer(const void *bytes, size_t nbytes)
{
    CHECK(oracle.answered + nbytes <= MOST_ANSWERED);
    memcpy(oracle.answers + oracle.answered, bytes, nbytes);
    memset(oracle.certain + oracle.answered, true, nbytes);
    oracle.answered += nbytes;
}

static bool transfer(const wire_record *record, const char *payload, bool put, bool strided)
{
    shmemi_rows rows;
    size_t head = strided ? sizeof rows : 0;
    if (put ? record->nbytes <= head : record->nbytes != head + 8)
        return false;
    uint64_t nbytes = record->nbytes - head;
    if (!put)
        memcpy(&nbytes, payload + head, 8);
    rows = (shmemi_rows){nbytes, nbytes};
    memcpy(&rows, payload, head);
    if (nbytes == 0 || rows.width == 0 || nbytes % rows.width || rows.pitch < rows.width ||
        (strided && (record->segment != SHMEMI_DEVICE_HEAP || nbytes > 32 * KIB)))
        return false;
    wide extent = (wide)(nbytes / rows.width - 1) * rows.pitch + rows.width;
    char *start = inside(record, extent);
    if (start && !put) {
        CHECK(read_count < COUNT_OF(reads));
        reads[read_count++] = (__typeof__(*reads)){start, start + extent, oracle.answered, nbytes};
    }
    for (size_t row = 0; start && row < nbytes / rows.width; row++) {
        if (put)
            store(start + row * rows.pitch, payload + head + row * rows.width, rows.width);
        else
            answer(start + row * rows.pitch, rows.width);
    }
    return start;
}

static bool packets(const wire_record *record, const char *payload)
{
    uint32_t flag[2];
    if (record->nbytes <= sizeof flag)
        return false;
    memcpy(flag, payload, sizeof flag);
    size_t nbytes = record->nbytes - sizeof flag, count = (nbytes + 7) / 8;
    char *start = inside(record, (wide)count * 16);
    if (!start || record->segment != SHMEMI_DEVICE_HEAP || record->offset % 16 || !flag[0] ||
        flag[1])
        return false;
    for (size_t at = 0; at < count * 8; at += 4) {
        uint32_t word[2] = {0, flag[0]};
        if (at < nbytes)
            memcpy(word, payload + sizeof flag + at, nbytes - at < 4 ? nbytes - at : 4);
        store(start + 2 * at, word, sizeof word);
    }
    return true;
}

static bool atomic(const wire_record *record, const char *payload)
{
    shmemi_atomic_request request;
    if (record->nbytes != sizeof request)
        return false;
    memcpy(&request, payload, sizeof request);
    char *word = inside(record, request.width);
    if (!word || (request.width != 4 && request.width != 8) || record->offset % request.width ||
        request.op > SHMEMI_ATOMIC_FLOAT_ADD)
        return false;
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } old = {0}, sum, operand = {request.operand};
    memcpy(&old, word, request.width);
    sum = old;
    if (request.width == 8)
        sum.wide += operand.wide;
    else
        sum.narrow += operand.narrow;
    /* Which NaN a sum of two keeps is the compiler's choice. */
    oracle.unsure |= request.op == SHMEMI_ATOMIC_FLOAT_ADD &&
                     (request.width == 8 ? isnan(operand.wide) : isnan(operand.narrow));
    uint64_t a = old.bits, b = operand.bits;
    uint64_t swapped = memcmp(word, &request.compare, request.width) == 0 ? b : a;
    const uint64_t results[] = {a, b, swapped, a + 1, a + b, a & b, a | b, a ^ b, sum.bits};
    store(word, &results[request.op], request.width);
    if (record->kind == WIRE_FETCH)
        answer(&old, request.width);
    return true;
}

static bool reply(const wire_record *record, const char *payload)
{
    if (!oracle.opened_by_pe || record->nbytes == 0 || record->nbytes > oracle.get.nbytes)
        return false;
    int id = oracle.get.local_on_gpu ? SHMEMI_DEVICE_HEAP : SHMEMI_HOST_HEAP;
    store(bench.model[id] + oracle.get_at, payload, record->nbytes);
    oracle.get_at += record->nbytes;
    oracle.get.nbytes -= record->nbytes;
    return true;
}

static bool key(const wire_record *record, const char *payload)
{
    shmemi_transfer *asker = &oracle.direct;
    wire_key range;
    if (!oracle.opened_by_pe || asker->nbytes == 0 || record->segment != asker->segment ||
        record->nbytes < sizeof range)
        return false;
    memcpy(&range, payload, sizeof range);
    wide end = (wide)range.offset + range.nbytes;
    if (asker->offset < range.offset || asker->offset >= end || end > UINT64_MAX ||
        (wide)range.address + range.nbytes > UINT64_MAX ||
        (oracle.keys_held && range.offset < asker->offset))
        return false;
    /* With no key the get goes by messages, and this has no model of a second one. */
    oracle.unsure |= record->nbytes == sizeof range;
    asker->nbytes = end < asker->offset + asker->nbytes ? asker->offset + asker->nbytes - end : 0;
    asker->offset = end;
    oracle.key_came = true;
    oracle.keys_held++;
    oracle.keys += asker->nbytes == 0 ? oracle.keys_held : 0;
    return true;
}

static bool key_request(const wire_record *record)
{
    bool has_key = record->segment == SHMEMI_HOST_HEAP || record->segment == SHMEMI_STATICS ||
                   (record->segment == SHMEMI_DEVICE_HEAP && bench.mode == DIRECT);
    if (record->nbytes || !has_key || !inside(record, 1))
        return false;
    answer((char[KEY_BYTES]){0}, KEY_BYTES);
    return true;
}

static bool takes(const wire_record *record, const char *payload)
{
    switch (record->kind) {
    case WIRE_PUT:
    case WIRE_GET:
        return transfer(record, payload, record->kind == WIRE_PUT, false);
    case WIRE_PUT_ROWS:
    case WIRE_GET_ROWS:
        return transfer(record, payload, record->kind == WIRE_PUT_ROWS, true);
    case WIRE_PUT_PACKETS:
        return packets(record, payload);
    case WIRE_ATOMIC:
    case WIRE_FETCH:
        return atomic(record, payload);
    case WIRE_REPLY:
        return reply(record, payload);
    case WIRE_SHOW:
        return !oracle.opened_by_pe && bench.mode == DIRECT && !record->nbytes && ++oracle.shows;
    case WIRE_KEY_REQUEST:
        return key_request(record);
    case WIRE_KEY:
        return key(record, payload);
    default:
        return false;
    }
}

bool oracle_takes(const char *bytes, size_t nbytes)
{
    wire_record record;
    for (size_t at = 0; at < nbytes; at += sizeof record + record.nbytes) {
        if (at + sizeof record > nbytes)
            return false;
        memcpy(&record, bytes + at, sizeof record);
        if (at + sizeof record + record.nbytes > nbytes || record.kind > WIRE_KEY)
            return false;
        /* The PE may or may not have asked for the next key by then. */
        oracle.unsure |= record.kind == WIRE_KEY && oracle.key_came && oracle.direct.nbytes;
        if (!takes(&record, bytes + at + sizeof record)) {
            oracle.refused[record.kind]++;
            return false;
        }
        oracle.taken[record.kind]++;
    }
    return true;
}

void oracle_compare(void)
{
    bench_check_memory();
    CHECK_EQ(bench.shows, oracle.shows);
    CHECK_EQ(bench.keys_used, oracle.keys);
    CHECK_EQ(bench.answered, oracle.answered);
    for (size_t i = 0; i < oracle.answered; i++)
        CHECK(!oracle.certain[i] || bench.answers[i] == oracle.answers[i]);
    oracle_forget();
}

void oracle_forget(void)
{
    read_count = oracle.answered = oracle.shows = oracle.keys = 0;
    bench.answered = bench.shows = bench.keys_used = 0;
    oracle.key_came = oracle.unsure = false;
}
