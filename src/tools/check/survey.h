/* Takes the job through its schedule by each method, within the time limit. */
#ifndef CHECK_SURVEY_H
#define CHECK_SURVEY_H

#include "tools/check/options.h"
#include "tools/check/results.h"

/* Collective. Fills in this PE's sheet, and in the results which methods ran. */
void check_survey(const check_options *options, check_sheet *sheet, check_results *results);

#endif
