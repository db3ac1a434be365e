#include "exchange.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <getopt.h>

static const char usage[] =
    "usage: exchange all2all|all2all_async|broadcast PLAN [OPTION...]\n"
    "       exchange scatter_gather SCATTER_PLAN GATHER_PLAN [OPTION...]\n"
    "Makes random 8-byte keys, splits them by owner, moves them by the plan, and checks them.\n"
    "A broadcast sends the root's keys to every PE. all2all alone runs step by step.\n"
    "  --size N           2 to the N keys per PE (22)\n"
    "  --memory-factor X  room for X times an even share of the keys (1.5)\n"
    "  --repeats N        timed runs, whose median is printed (5)\n"
    "  --host             use host memory even if there is a GPU\n";

[[noreturn]] static void refuse(const std::string &cause)
{
    std::fprintf(stderr, "exchange: %s; see --help\n", cause.c_str());
    std::exit(2);
}

static double number(const char *option, int least, int most, bool whole)
{
    char *end;
    double value = std::strtod(optarg, &end);
    if (end == optarg || *end || !(value >= least && value <= most) ||
        (whole && value != std::floor(value)))
        refuse(std::string(option) + " needs a " + (whole ? "whole " : "") + "number from " +
               std::to_string(least) + " to " + std::to_string(most) + ", not \"" + optarg + '"');
    return value;
}

static Pattern pattern_named(const std::string &name)
{
    static const char *const names[] = {"all2all", "all2all_async", "broadcast", "scatter_gather"};
    auto found = std::find(std::begin(names), std::end(names), name);
    if (found == std::end(names))
        refuse("there is no exchange called \"" + name + '"');
    return static_cast<Pattern>(found - names);
}

Options parse_options(int argc, char **argv)
{
    static const option known[] = {{"size", required_argument, nullptr, 's'},
                                   {"memory-factor", required_argument, nullptr, 'm'},
                                   {"repeats", required_argument, nullptr, 'r'},
                                   {"host", no_argument, nullptr, 'H'},
                                   {"help", no_argument, nullptr, 'h'},
                                   {}};
    Options options{};
    for (int letter; (letter = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        switch (letter) {
        case 's':
            options.keys_per_pe = size_t(1) << static_cast<int>(number("--size", 0, 34, true));
            break;
        case 'm':
            options.memory_factor = number("--memory-factor", 1, 64, false);
            break;
        case 'r':
            options.repeats = static_cast<int>(number("--repeats", 1, 1 << 20, true));
            break;
        case 'H':
            options.host_only = true;
            break;
        case 'h':
            std::fputs(usage, stdout);
            std::exit(0);
        default:
            std::exit(2);
        }
    }
    if (optind == argc)
        refuse("name an exchange and its plan");
    options.name = argv[optind];
    options.pattern = pattern_named(options.name);
    options.plans.assign(argv + optind + 1, argv + argc);
    bool two = options.pattern == Pattern::scatter_gather;
    if (options.plans.size() != (two ? 2 : 1))
        refuse(std::string(options.name) + " takes " + (two ? "two plans" : "one plan"));
    return options;
}
