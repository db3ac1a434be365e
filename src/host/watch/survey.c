#include "host/watch/survey.h"

#include "common/deadline.h"
#include "host/node/modex.h"
#include "host/node/peers.h"
#include "host/node/process.h"
#include "host/watch/board.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

/* Each round asks another PE of each domain that has not answered, as one may be stopped. */
#define ROUNDS 4
#define ROUND_NS (500 * SHMEMI_MS)
/* A claim is the time in this unit, above its PE. */
#define CLAIM_UNIT_NS (10 * SHMEMI_MS)

typedef struct {
    uint64_t domain;
    int pe;
} member;

typedef struct open_question {
    SLIST_ENTRY(open_question) next;
    shmemi_question question;
} open_question;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SLIST_HEAD(, open_question) questions;

static struct {
    /* These are under the lock. */
    uint32_t number;
    shmemi_pe_status *pes; /* NULL between surveys */
    int missing;
    bool is_outdone;

    shmemi_purpose purpose;
    member *others; /* by domain */
    int other_count, rounds;
    uint64_t began_at;
} survey;

static uint64_t *claim_word(shmemi_purpose purpose)
{
    return &shmemi_first_control()->claims[purpose];
}

uint64_t shmemi_latest_claim(shmemi_purpose purpose)
{
    return shmemi_load_acquire(claim_word(purpose));
}

static bool replace_claim(shmemi_purpose purpose, uint64_t latest, int pe)
{
    uint64_t claim = shmemi_now_ns() / CLAIM_UNIT_NS << 32 | (uint32_t)pe;
    return __atomic_compare_exchange_n(claim_word(purpose), &latest, claim, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

bool shmemi_claim_report(shmemi_purpose purpose, uint64_t latest)
{
    return replace_claim(purpose, latest, shmemi_state.job.my_pe);
}

/* An older one was for another hang. */
static bool is_current(uint64_t claim, shmemi_purpose purpose)
{
    uint64_t age = (uint32_t)(shmemi_now_ns() / CLAIM_UNIT_NS - (claim >> 32)) * CLAIM_UNIT_NS;
    return claim && (purpose == SHMEMI_FOR_TIMEOUT || age < shmemi_state.settings.hang_report_ns);
}

/* Returns the PE that has the claim afterwards. */
static int claim_for(const shmemi_question *question)
{
    shmemi_purpose purpose = question->purpose;
    while (purpose != SHMEMI_FOR_TOOL) {
        uint64_t latest = shmemi_latest_claim(purpose);
        if (is_current(latest, purpose) && (int32_t)latest <= question->pe)
            return (int32_t)latest;
        if (replace_claim(purpose, latest, question->pe))
            break;
    }
    return question->pe;
}

static shmemi_pe_status status_of_mapped(int pe)
{
    const void *board = shmemi_mapped(SHMEMI_HOST_CONTROL, &shmemi_own_control()->board, pe);
    shmemi_pe_status status = shmemi_board_read(board, &shmemi_state.process);
    status.pe = pe;
    return status;
}

static void answer(const shmemi_question *question)
{
    shmemi_answer note = {SHMEMI_ANSWER, question->survey, .claimer = claim_for(question)};
    for (int rank = 0; rank < shmemi_peers.size; rank++) {
        note.status = status_of_mapped(shmemi_peers.pes[rank]);
        shmemi_transport_send_note(question->pe, &note, sizeof note);
    }
}

static open_question *next_question(void)
{
    pthread_mutex_lock(&lock);
    open_question *first = SLIST_FIRST(&questions);
    if (first)
        SLIST_REMOVE_HEAD(&questions, next);
    pthread_mutex_unlock(&lock);
    return first;
}

bool shmemi_answer_questions(void)
{
    bool any = false;
    for (open_question *open; (open = next_question()); any = true) {
        answer(&open->question);
        free(open);
    }
    return any;
}

void shmemi_forget_questions(void)
{
    for (open_question *open; (open = next_question());)
        free(open);
}

static bool is_known(const shmemi_pe_status *status)
{
    return status->written_at || status->liveness != SHMEMI_UNREACHABLE;
}

static void take_answer(const shmemi_answer *note)
{
    int pe = note->status.pe;
    if (!survey.pes || note->survey != survey.number || pe < 0 || pe >= shmemi_state.job.n_pes)
        return;
    survey.missing -= !is_known(&survey.pes[pe]) && is_known(&note->status);
    survey.is_outdone |= note->claimer != shmemi_state.job.my_pe;
    if (is_known(&note->status))
        survey.pes[pe] = note->status;
}

void shmemi_survey_take(const shmemi_note *note)
{
    const shmemi_question *question = &note->question;
    pthread_mutex_lock(&lock);
    if (note->kind == SHMEMI_ANSWER) {
        take_answer(&note->answer);
    } else if (question->pe >= 0 && question->pe < shmemi_state.job.n_pes &&
               question->purpose >= 0 && question->purpose <= SHMEMI_FOR_TOOL) {
        open_question *open = shmemi_new(1, sizeof *open);
        open->question = *question;
        SLIST_INSERT_HEAD(&questions, open, next);
    }
    pthread_mutex_unlock(&lock);
}

static int by_domain(const void *left, const void *right)
{
    const member *a = left, *b = right;
    return a->domain != b->domain ? (a->domain > b->domain) - (a->domain < b->domain)
                                  : a->pe - b->pe;
}

/* A PE of this node that cannot answer need not be asked. */
static void look_at_node(shmemi_pe_status *pes)
{
    const shmemi_job *job = &shmemi_state.job;
    for (int i = 0; i < job->node_size; i++) {
        int pe = job->node_pes[i];
        shmemi_liveness liveness = shmemi_liveness_on_node(i);
        if (shmemi_mapped(SHMEMI_HOST_CONTROL, shmemi_own_control(), pe))
            pes[pe] = status_of_mapped(pe);
        else if (liveness != SHMEMI_RUNNING)
            pes[pe].liveness = liveness;
    }
}

void shmemi_survey_begin(shmemi_purpose purpose, shmemi_pe_status *pes)
{
    int n_pes = shmemi_state.job.n_pes, count = 0;
    member *others = shmemi_new(n_pes, sizeof *others);
    for (int pe = 0; pe < n_pes; pe++)
        pes[pe] = (shmemi_pe_status){.pe = pe};
    look_at_node(pes);
    for (int pe = 0; pe < n_pes; pe++)
        if (!is_known(&pes[pe]) && !shmemi_mapped(SHMEMI_HOST_CONTROL, shmemi_own_control(), pe) &&
            shmemi_modex_domain(pe, &others[count].domain) == SHMEMI_OK)
            others[count++].pe = pe;
    qsort(others, count, sizeof *others, by_domain);

    pthread_mutex_lock(&lock);
    survey = (__typeof__(survey)){survey.number + 1, pes,    count, false,
                                  purpose,           others, count, .began_at = shmemi_awake_ns()};
    pthread_mutex_unlock(&lock);
}

static bool has_answered(int pe)
{
    pthread_mutex_lock(&lock);
    bool known = is_known(&survey.pes[pe]);
    pthread_mutex_unlock(&lock);
    return known;
}

static void ask_domains(int round)
{
    shmemi_question question = {SHMEMI_QUESTION, shmemi_state.job.my_pe, survey.purpose,
                                survey.number};
    for (int i = 0, first = 0; i < survey.other_count; i++) {
        first = survey.others[i].domain == survey.others[first].domain ? first : i;
        if (i - first == round && !has_answered(survey.others[i].pe))
            shmemi_transport_send_note(survey.others[i].pe, &question, sizeof question);
    }
}

bool shmemi_survey_advance(void)
{
    pthread_mutex_lock(&lock);
    bool is_over = survey.missing == 0 || survey.is_outdone;
    pthread_mutex_unlock(&lock);
    if (is_over || shmemi_awake_ns() < survey.began_at + survey.rounds * ROUND_NS)
        return is_over;
    if (survey.rounds == ROUNDS)
        return true;
    ask_domains(survey.rounds++);
    return false;
}

bool shmemi_survey_end(void)
{
    pthread_mutex_lock(&lock);
    survey.pes = NULL;
    pthread_mutex_unlock(&lock);
    free(survey.others);
    return survey.purpose == SHMEMI_FOR_TOOL ||
           (!survey.is_outdone &&
            (int32_t)shmemi_latest_claim(survey.purpose) == shmemi_state.job.my_pe);
}
