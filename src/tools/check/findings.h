/* What the results mean. */
#ifndef CHECK_FINDINGS_H
#define CHECK_FINDINGS_H

#include "tools/check/results.h"

typedef enum {
    CHECK_ERROR, /* programs would get wrong results, or hang */
    CHECK_WARNING,
    CHECK_NOTE
} check_severity;

extern const char *const check_severity_names[];

/* One stands for all pairs that have the same trouble. */
typedef struct {
    check_severity severity;
    const char *kind;
    char *problem;
    const char *remedy; /* empty if the problem's text has it */
} check_finding;

typedef struct {
    check_finding *list;
    size_t count;
    bool failed;
} check_findings;

check_findings check_judge(const check_results *results);
void check_findings_free(check_findings *findings);

#endif
