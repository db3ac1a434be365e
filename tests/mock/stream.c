/* The scheduler. Work starts from the head of a hardware queue, once its stream's earlier work has
 * finished. So what waits there also holds up the other streams of that queue. */
#include "stream.h"

#include "common/basics.h"

#include <pthread.h>

#define MOST_STREAMS 32

struct CUstream_st {
    CUcontext context; /* NULL in a free place */
    int queue;
    mock_work *first, *last;
    uint64_t rests_until;
};

mock_switches mock = {
    .multiprocessors = 4, .gpus = 1, .hardware_queues = 8, .tears = true, .idle_odds = 1};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUstream_st streams[MOST_STREAMS];
static mock_work resident;
static uint64_t enqueued;
static _Atomic uint64_t rolls;
static _Atomic int unfinished;

void mock_seed(uint64_t seed)
{
    rolls = scramble(seed);
}

uint64_t mock_roll(uint64_t bound)
{
    return scramble(rolls++) % bound;
}

CUstream mock_new_stream(CUcontext context)
{
    pthread_mutex_lock(&lock);
    CUstream made = NULL;
    int siblings = 0;
    for (CUstream stream = streams; stream < streams + MOST_STREAMS; stream++) {
        siblings += stream->context == context;
        made = made || stream->context ? made : stream;
    }
    CHECK(made && context);
    *made = (struct CUstream_st){context, .queue = siblings % mock.hardware_queues};
    pthread_mutex_unlock(&lock);
    return made;
}

CUcontext mock_context_of(CUstream stream)
{
    return stream->context;
}

static void retire(CUstream stream)
{
    mock_work *work = stream->first;
    stream->first = work->next;
    unfinished--;
    free(work->snapshot);
    free(work);
}

static bool is_meant(CUstream candidate, CUcontext context, CUstream stream)
{
    return stream ? candidate == stream : !context || candidate->context == context;
}

void mock_destroy_streams(CUcontext context, CUstream stream)
{
    pthread_mutex_lock(&lock);
    for (CUstream each = streams; each < streams + MOST_STREAMS; each++) {
        if (!is_meant(each, context, stream))
            continue;
        while (each->first)
            retire(each);
        each->context = NULL;
    }
    pthread_mutex_unlock(&lock);
}

void mock_enqueue(CUstream stream, mock_work work)
{
    mock_work *queued = memcpy(checked_malloc(sizeof work), &work, sizeof work);
    queued->end_left = work.copy.width * work.copy.rows;
    pthread_mutex_lock(&lock);
    queued->number = ++enqueued;
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    unfinished++;
    pthread_mutex_unlock(&lock);
}

bool mock_is_idle(CUcontext context, CUstream stream)
{
    bool idle = true;
    pthread_mutex_lock(&lock);
    for (CUstream each = streams; each < streams + MOST_STREAMS; each++)
        idle &= !is_meant(each, context, stream) || !each->first;
    pthread_mutex_unlock(&lock);
    return idle;
}

void mock_set_resident(mock_work work, bool (*may_end)(const mock_work *work))
{
    pthread_mutex_lock(&lock);
    while (resident.step && !may_end(&resident))
        resident.step(&resident);
    unfinished += (work.step != NULL) - (resident.step != NULL);
    resident = work;
    pthread_mutex_unlock(&lock);
}

/* Not by memmove, which under AddressSanitizer goes byte by byte, and so tears words. */
static void copy_range(const shmemi_copy *copy, size_t first, size_t end)
{
    for (size_t nbytes; first < end; first += nbytes) {
        size_t row = first / copy->width, at = first % copy->width;
        nbytes = shmemi_min(copy->width - at, end - first);
        memcpy(copy->dest + row * copy->dest_pitch + at,
               copy->source + row * copy->source_pitch + at, nbytes);
    }
}

bool mock_step_copy(mock_work *work)
{
    size_t first = work->first_left, end = work->end_left;
    size_t cut = mock.tears && end - first > 1 && mock_roll(2)
                     ? first + 1 + mock_roll(end - first - 1)
                     : end;
    if (cut < end && work->reads_whole_words) {
        const shmemi_copy *copy = &work->copy;
        size_t at = cut % copy->width;
        size_t into_word =
            ((uintptr_t)copy->source + cut / copy->width * copy->source_pitch + at) % 8;
        cut = into_word <= at && cut - into_word > first ? cut - into_word : end;
    }
    if (cut < end && mock_roll(2)) {
        copy_range(&work->copy, cut, end);
        work->end_left = cut;
    } else {
        copy_range(&work->copy, first, cut);
        work->first_left = cut;
    }
    return work->first_left == work->end_left;
}

static bool heads_its_queue(CUstream stream)
{
    for (CUstream other = streams; other < streams + MOST_STREAMS; other++) {
        const mock_work *waiting = other->first;
        if (!waiting || other->context != stream->context || other->queue != stream->queue)
            continue;
        waiting = waiting->started ? waiting->next : waiting;
        if (waiting && waiting->number < stream->first->number)
            return false;
    }
    return true;
}

static void step_stream(CUstream stream)
{
    mock_work *work = stream->first;
    if (mock.pauses && mock_roll(400) == 0)
        stream->rests_until = shmemi_now_ns() + mock_roll(3 * SHMEMI_MS);
    if (stream->rests_until && shmemi_now_ns() < stream->rests_until)
        return;
    stream->rests_until = 0;
    work->started = work->started || heads_its_queue(stream);
    if (work->started && !(work->is_kernel && work->stage == 0 && mock.full) && work->step(work))
        retire(stream);
}

static void step(void)
{
    CUstream busy[MOST_STREAMS];
    size_t count = 0;
    for (CUstream stream = streams; stream < streams + MOST_STREAMS; stream++)
        if (stream->first)
            busy[count++] = stream;
    if (resident.step && mock_roll(count + 1) == 0)
        resident.step(&resident);
    else if (count > 0)
        step_stream(busy[mock_roll(count)]);
    void (*observe)(void) = mock.observe;
    if (observe)
        observe();
}

void mock_tick(void)
{
    if (!unfinished || mock_roll(mock.idle_odds) != 0 || pthread_mutex_trylock(&lock) != 0)
        return;
    for (uint64_t steps = 1 + mock_roll(6); steps > 0 && !mock.stalled && !mock.crashed; steps--)
        step();
    pthread_mutex_unlock(&lock);
}

void mock_drain(void)
{
    while (!mock_is_idle(NULL, NULL))
        mock_tick();
}

/* NOLINTBEGIN: -finstrument-functions calls these. */
void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)function, (void)caller;
    mock_tick();
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)function, (void)caller;
}
/* NOLINTEND */
