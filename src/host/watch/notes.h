/* What the PEs' watch threads send each other. Both ends run the same build. */
#ifndef SHMEMI_WATCH_NOTES_H
#define SHMEMI_WATCH_NOTES_H

#include "host/job/control.h"

typedef enum {
    SHMEMI_QUESTION,
    SHMEMI_ANSWER,
    SHMEMI_NOTICE
} shmemi_note_kind;

/* To one PE of a domain, which answers for each of its PEs. */
typedef struct {
    int32_t kind, pe;
    int32_t purpose; /* a shmemi_purpose */
    uint32_t survey;
} shmemi_question;

typedef struct {
    int32_t kind;
    uint32_t survey;
    int64_t claimer; /* in that domain */
    shmemi_pe_status status;
} shmemi_answer;

/* The job has failed. */
typedef struct {
    int32_t kind, status;
    int32_t lost_count, lost[256];
} shmemi_notice;

typedef union {
    int32_t kind; /* a shmemi_note_kind */
    shmemi_question question;
    shmemi_answer answer;
    shmemi_notice notice;
} shmemi_note;

#endif
