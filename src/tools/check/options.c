#include "tools/check/options.h"

#include "common/basics.h"
#include "tools/check/job.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With the job's start and end, that is under a minute. */
#define DEFAULT_SECONDS 40
#define MOST_SECONDS 3600

static const char usage[] =
    "usage: oshrun -n PES " CHECK_PROGRAM " [OPTION...]\n"
    "Checks and times the paths between the PEs, and says what is wrong with them.\n"
    "  --origin LIST  some of host,stream,kernel (default: all that can run)\n"
    "  --seconds N    start nothing new after this long (default 40)\n"
    "  --json         print everything as JSON, for a bug report or for shmem-plan\n"
    "The status is 1 if data was wrong, lost or out of order, and 0 if it was only slow.\n";

static _Noreturn void refuse(const char *rule, const char *value)
{
    fprintf(stderr, CHECK_PROGRAM ": %s, not \"%s\"; see --help\n", rule, value);
    exit(CHECK_CANNOT_RUN);
}

static void read_origins(char *list, check_options *options)
{
    options->host = options->stream = options->kernel = false;
    for (const char *word; (word = strsep(&list, ","));) {
        if (strcmp(word, "host") == 0)
            options->host = true;
        else if (strcmp(word, "stream") == 0)
            options->stream = true;
        else if (strcmp(word, "kernel") == 0)
            options->kernel = true;
        else
            refuse("--origin takes host, stream and kernel, with commas between", word);
    }
}

static uint64_t read_limit(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= MOST_SECONDS))
        refuse("--seconds takes a number above 0 and up to 3600", text);
    return (uint64_t)(seconds * SHMEMI_SECOND);
}

check_options check_read_options(int argc, char **argv)
{
    static const struct option known[] = {{"origin", required_argument, NULL, 'o'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    check_options options = {true, true, true, false, DEFAULT_SECONDS * SHMEMI_SECOND};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'o':
            read_origins(optarg, &options);
            break;
        case 's':
            options.limit_ns = read_limit(optarg);
            break;
        case 'j':
            options.json = true;
            break;
        default:
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : CHECK_CANNOT_RUN);
        }
    }
    if (optind < argc)
        refuse("it takes only options", argv[optind]);
    return options;
}
