#include "kernels.h"

#include "common/basics.h"
#include "device/kernels/load.h"
#include "host/coll/reducers.h"
#include "host/job/state.h"

struct CUfunc_st {
    char unused;
};

static struct CUfunc_st functions[SHMEMI_KERNELS];

shmemi_status shmemi_load_kernel(shmemi_kernel kernel, shmemi_loaded_kernel *loaded)
{
    *loaded = (shmemi_loaded_kernel){&functions[kernel], true};
    return SHMEMI_OK;
}

static bool claim(const shmemi_claim *ours)
{
    uint32_t number = ours->number;
    if ((int32_t)(ours->claims->cancelled - number) >= 0)
        return false;
    ours->claims->claimed = number;
    ours->claims->cancelled = number - 1;
    return true;
}

static bool step_claimed(mock_work *work, const shmemi_claim *ours, bool (*body)(mock_work *))
{
    enum {
        CLAIMING,
        WORKING,
        FINISHING
    };
    if (work->stage == FINISHING) {
        shmemi_store_release(ours->finished, ours->number);
        return true;
    }
    if (work->stage == CLAIMING && !claim(ours))
        return true;
    work->stage += work->stage == CLAIMING || body(work);
    return false;
}

static bool step_claimed_copy(mock_work *work)
{
    return step_claimed(work, &work->claimed.claim, mock_step_copy);
}

typedef struct SHMEMI_ALIGNED(16) {
    char bytes[16];
} any_number;

static char *on_rank(const shmemi_flat_call *call, const char *address, int rank)
{
    CHECK(call->desc.distances[rank] != SHMEMI_UNMAPPED);
    return (char *)address + call->desc.distances[rank] * SHMEMI_STRIDE_UNIT;
}

static void store_result(const shmemi_reducer *reducer, char *dest, any_number accumulator)
{
    any_number room;
    memcpy(dest, shmemi_conclude(reducer, &accumulator, &room, 1), shmemi_result_size(reducer));
}

static void reduce_element(const shmemi_flat_call *call, const shmemi_reducer *reducer,
                           size_t index)
{
    const char *dest = call->dest + index * shmemi_result_size(reducer);
    const shmemi_level *team = &call->desc.levels[SHMEMI_WHOLE_TEAM];
    any_number accumulator = {0}, next = {0};
    for (int rank = 0; rank < team->members.size; rank++) {
        const char *item = on_rank(call, call->source + index * reducer->item_size, rank);
        if (reducer->widen)
            reducer->widen(&next, item, 1);
        else
            memcpy(&next, item, reducer->item_size);
        if (call->mode == SHMEMI_EXSCAN)
            store_result(reducer, on_rank(call, dest, rank), accumulator);
        if (rank == 0)
            memcpy(&accumulator, &next, sizeof next);
        else
            reducer->combine(&accumulator, &next, 1, NULL);
        if (call->mode == SHMEMI_INSCAN)
            store_result(reducer, on_rank(call, dest, rank), accumulator);
    }
    for (int rank = 0; rank < team->members.size && call->mode < SHMEMI_INSCAN; rank++)
        if (shmemi_gets_slice(call->mode, call->root, team->rank, rank))
            store_result(reducer, on_rank(call, dest, rank), accumulator);
}

/* Without a team, it only counts its runs at `dest`. */
static bool reduce_slice(mock_work *work)
{
    const shmemi_flat_call *call = &work->flat.call;
    if (shmemi_size_of(&call->desc) == 0) {
        ++*call->dest;
        return true;
    }
    CHECK(((uintptr_t)call->dest | (uintptr_t)call->source) % 16 == 0);
    shmemi_reducer reducer = shmemi_standard_reducer(work->flat.operation);
    if (work->flat.widens) {
        CHECK(reducer.widen && call->mode == SHMEMI_SCATTERED);
        reducer.narrow = NULL;
    }
    for (size_t index = 0; index < call->nbytes / reducer.item_size; index++)
        reduce_element(call, &reducer, index);
    return true;
}

static bool step_flat(mock_work *work)
{
    return step_claimed(work, &work->flat.claim, reduce_slice);
}

enum {
    HELPER_QUEUED,
    HELPER_LOOKING,
    HELPER_CLAIMING,
    HELPER_COUNTING,
    HELPER_APPLYING,
    HELPER_REPLYING,
    HELPER_RELEASING,
    HELPER_ENDING
};

static void apply(const shmemi_amo_helper_args *args, uint64_t index)
{
    const shmemi_amo_entry *entry = &args->queue->entries[index % SHMEMI_AMO_QUEUE_ENTRIES];
    CHECK(entry->word);
    if (entry->stores) {
        shmemi_copy_bytes(entry->word, &entry->operand, entry->width);
        return;
    }
    uint64_t old =
        shmemi_atomic_apply(entry->word, (shmemi_atomic_request){entry->operand, entry->compare,
                                                                 entry->op, entry->width});
    if (entry->fetches)
        args->replies->values[index % SHMEMI_AMO_QUEUE_ENTRIES] = old;
}

/* `value` is the next entry, and `count` the end of those that are claimed. */
static bool step_helper(mock_work *work)
{
    const shmemi_amo_helper_args *args = &work->helper;
    shmemi_amo_queue *queue = args->queue;
    switch (work->stage++) {
    case HELPER_LOOKING:
        if (args->finished && (queue->applied >= args->goal || queue->barred))
            work->stage = HELPER_ENDING;
        else if (queue->posted == queue->applied)
            work->stage = HELPER_LOOKING;
        break;
    case HELPER_CLAIMING:
        if (queue->claimed || queue->barred)
            work->stage = HELPER_LOOKING;
        else
            queue->claimed = 1;
        break;
    case HELPER_COUNTING:
        work->value = queue->applied;
        work->count = queue->posted;
        break;
    case HELPER_APPLYING:
        for (uint64_t some = 1 + mock_roll(16); some > 0 && work->value < work->count; some--)
            apply(args, work->value++);
        if (work->value < work->count)
            work->stage = HELPER_APPLYING;
        else
            queue->applied = work->value;
        break;
    case HELPER_REPLYING:
        shmemi_store_release(&args->replies->applied, work->value);
        break;
    case HELPER_RELEASING:
        queue->claimed = 0;
        work->stage = HELPER_LOOKING;
        break;
    case HELPER_ENDING:
        shmemi_store_release(args->finished, args->number);
        return true;
    default:
        break;
    }
    return false;
}

static bool holds_no_entries(const mock_work *work)
{
    return work->stage <= HELPER_CLAIMING;
}

void mock_run_waiting_kernel(shmemi_amo_queue *queue, shmemi_amo_replies *replies)
{
    mock_set_resident(
        (mock_work){.step = queue ? step_helper : NULL, .helper = {queue, .replies = replies}},
        holds_no_entries);
}

/* `value` is the number of the command that is next. */
static bool read_command(mock_work *work)
{
    uint32_t halves[SHMEMI_COMMAND_HALVES];
    for (size_t i = 0; i < SHMEMI_COMMAND_HALVES; i++) {
        uint64_t word = shmemi_load_acquire(&work->persistent.args.slot->halves[i]);
        if (word >> 32 != (uint32_t)work->value)
            return false;
        halves[i] = (uint32_t)word;
    }
    memcpy(&work->persistent.command, halves, sizeof halves);
    return true;
}

/* Leaves the result in `count`. */
static void carry_out(mock_work *work)
{
    const shmemi_command *command = &work->persistent.command;
    if (command->verb == SHMEMI_COMMAND_COPY)
        memcpy(command->dest, (const void *)command->operand, command->nbytes);
    else if (command->verb == SHMEMI_COMMAND_STORE)
        shmemi_copy_bytes(command->dest, &command->operand, command->nbytes);
    else
        work->count = shmemi_atomic_apply(
            command->dest, (shmemi_atomic_request){command->operand, command->compare, command->op,
                                                   command->nbytes});
}

static bool step_persistent(mock_work *work)
{
    enum {
        ARRIVING,
        WAITING,
        WORKING,
        REPLYING_HIGH,
        REPLYING_LOW,
        LEAVING
    };
    const shmemi_persistent_args *args = &work->persistent.args;
    switch (work->stage++) {
    case ARRIVING:
        work->value = args->first_command;
        work->deadline = shmemi_now_ns() + args->longest_ns;
        shmemi_store_release(&args->slot->arrived, args->launch);
        break;
    case WAITING:
        if (shmemi_now_ns() >= work->deadline || (mock.pauses && mock_roll(40) == 0)) {
            work->stage = LEAVING;
            break;
        }
        if (!read_command(work))
            work->stage = WAITING;
        else if (work->persistent.command.verb == SHMEMI_COMMAND_LEAVE)
            work->stage = LEAVING;
        break;
    case WORKING:
        carry_out(work);
        break;
    case REPLYING_HIGH:
        shmemi_store_release(&args->slot->reply[1],
                             shmemi_numbered(work->count >> 32, work->value));
        break;
    case REPLYING_LOW:
        shmemi_store_release(&args->slot->reply[0], shmemi_numbered(work->count, work->value++));
        work->stage = WAITING;
        break;
    default:
        shmemi_store_release(&args->slot->left, args->launch);
        return true;
    }
    return false;
}

mock_work mock_kernel_work(CUfunction function, void **arguments)
{
    mock_work work = {.is_kernel = true};
    shmemi_kernel kernel = function - functions;
    if (kernel == SHMEMI_KERNEL_CLAIMED_COPY) {
        work.step = step_claimed_copy;
        work.claimed = *(shmemi_claimed_copy_args *)arguments[0];
        work.copy = work.claimed.tiled.copy;
    } else if (kernel == SHMEMI_KERNEL_COPY) {
        work.step = mock_step_copy;
        work.copy = ((shmemi_copy_args *)arguments[0])->copy;
    } else if (kernel == SHMEMI_KERNEL_AMO_HELPER) {
        work.step = step_helper;
        work.helper = *(shmemi_amo_helper_args *)arguments[0];
    } else if (kernel == SHMEMI_KERNEL_PERSISTENT) {
        work.step = step_persistent;
        work.persistent.args = *(shmemi_persistent_args *)arguments[0];
    } else if (kernel >= SHMEMI_KERNEL_FAMILIES &&
               (kernel - SHMEMI_KERNEL_FAMILIES) % SHMEMI_FAMILY_SIZE == SHMEMI_BY_GRID) {
        work.step = step_flat;
        work.flat.call = *(shmemi_flat_call *)arguments[0];
        work.flat.operation = *(shmemi_operation *)arguments[1];
        work.flat.widens = kernel >= SHMEMI_KERNEL_OF(SHMEMI_WIDENING(SHMEMI_DTYPE_half), 0);
        mock.widened_bytes += work.flat.widens ? work.flat.call.nbytes : 0;
        work.flat.claim = *(shmemi_claim *)arguments[2];
    }
    return work;
}
