/* What loading and generating accept, and the words for what they refuse. */
#include "host/refusal.h"

#include <math.h>
#include <shmemx.h>

/* Texts here use ' for ". */
#define SCATTER "{'type':'scatter','num_gpus':2,"
#define ROUTES "'plan':[[0,0],[0,1]]"
#define BROADCAST \
    "{'type':'broadcast','num_gpus':2,'num_chunks':2,'plan':[[0,0],[0,0],[0,1],[0,1]],"

static const struct {
    const char *text, *reason;
} refused[] = {
    {"", "line 1, column 0"},
    {SCATTER "\n" ROUTES, "line 2, column 20"},
    {"\xff\xfe{", "UTF-16"},
    {"\xfe\xff", "UTF-16"},
    {"\xef\xbb\xbf", "line 1, column 0"},
    {SCATTER "'num_gpus':2," ROUTES "}", "duplicate object key"},
    {"[1]", "the document is [1]; it must be an object"},
    {"{}", "\"type\" is missing"},
    {"{'type':'reduce'}", "\"type\" is \"reduce\""},
    {"{'type':'gather'}", "\"num_gpus\" is missing"},
    {"{'type':'gather','num_gpus':'2'}", "\"num_gpus\" is \"2\"; it must be a whole number"},
    {"{'type':'gather','num_gpus':2.5}", "\"num_gpus\" is 2.5"},
    {"{'type':'gather','num_gpus':65}",
     "\"num_gpus\" is 65; it must be a whole number from 1 to 64"},
    {"{'type':'gather','num_gpus':4294967298}", "\"num_gpus\" is 4294967298"},
    {SCATTER "'num_chunks':0}", "\"num_chunks\" is 0"},
    {SCATTER "'num_chunks':4097}", "from 1 to 4096"},
    {SCATTER "'main_gpu':2," ROUTES "}", "\"main_gpu\" is 2"},
    {SCATTER "'routes':[]}", "\"plan\" is missing"},
    {SCATTER "'plan':[]}", "\"plan\" is []"},
    {SCATTER "'plan':[[0]]}", "route 0 is [0]"},
    {SCATTER "'plan':[[0,0],[0,1,1]]}", "route 1 is [0, 1, 1]; it must be a list of 2 ranks"},
    {SCATTER "'plan':[[0,0],[0,2]]}", "a rank of route 1 is 2"},
    {SCATTER "'main_gpu':0,'plan':[[0,0],[2,1]]}",
     "also, no route carries the pair from rank 0 to rank 1"},
    {SCATTER "'plan':[[0,0],[0,257]]}", "a rank of route 1 is 257"},
    {SCATTER "'plan':[[0,0],[-1,1]]}", "a rank of route 1 is -1"},
    {SCATTER "'num_chunks':2," ROUTES "}", "\"chunks\" is missing"},
    {SCATTER ROUTES ",'chunks':[1]}", "each of the 2 routes"},
    {SCATTER ROUTES ",'chunks':[1,-1]}", "\"chunks\" of route 1 is -1"},
    {SCATTER "'main_gpu':1," ROUTES "}", "route 0 starts at rank 0, but by \"main_gpu\""},
    {SCATTER "'plan':[[0,0],[1,1]]}", "route 1 starts at rank 1, but by route 0"},
    {"{'type':'gather','num_gpus':2," ROUTES "}", "route 1 ends at rank 1"},
    {SCATTER "'plan':[[0,1]]}", "no route carries the pair from rank 0 to rank 0"},
    {"{'type':'all2all','num_gpus':2," ROUTES "}", "from rank 1 to rank 0 (wrong pairs: 2)"},
    {SCATTER "'plan':[[0,0],[0,1],[0,1]]}", "from rank 0 to rank 1 add up to 2"},
    {BROADCAST "'chunks':[0,1,0,2]}", "\"chunks\" of route 3 is 2"},
    {BROADCAST "'chunks':[0,1,1,1]}", "route 3 brings piece 1 to rank 1 a second time"},
};

static int parse(const char *text, shmemx_plan_info_t *info)
{
    char *json = strdup(text);
    CHECK(json);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    shmemx_plan_t *plan;
    int result = shmemx_plan_parse(json, strlen(json), &plan);
    CHECK_EQ(result == 0, plan != NULL);
    if (plan && info)
        shmemx_plan_get_info(plan, info);
    shmemx_plan_destroy(plan);
    free(json);
    return result;
}

static void test_accepted(void)
{
    shmemx_plan_info_t info = {0};
    CHECK_EQ(
        parse("{\r\n'note':{},'type':'gather','num_gpus':2.0,'plan':[[0,1],[1,1]]}\r\n", &info), 0);
    CHECK(info.type == SHMEMX_PLAN_GATHER && info.root == 1 && info.chunks == 1);
    CHECK_EQ(parse("{'type':'all2all','num_gpus':1,'main_gpu':-1,'plan':[[0,0]]}", &info), 0);
    CHECK_EQ(parse("\xef\xbb\xbf" SCATTER ROUTES "}", &info), 0);
    CHECK_REFUSED(parse(SCATTER "'num_steps':3," ROUTES "}", &info) == 0, "\"num_steps\" is 3");
    CHECK(info.steps == 1 && info.routes == 2);
}

static void check_too_long(const char *head, const char *unit, size_t count, const char *tail,
                           const char *reason)
{
    char *text = checked_malloc(strlen(head) + count * strlen(unit) + strlen(tail) + 1);
    char *end = stpcpy(text, head);
    while (count-- > 0)
        end = stpcpy(end, unit);
    stpcpy(end, tail);
    CHECK_REFUSED(parse(text, NULL), reason);
    free(text);
}

static void test_limits(void)
{
    shmemx_plan_t *plan;
    check_too_long(SCATTER "'plan':[", "[0,0],", SHMEMX_PLAN_MAX_ROUTES, "[0,1]]}", "32769 routes");
    check_too_long(SCATTER "'plan':[[0,", "0,", SHMEMX_PLAN_MAX_STEPS, "0]]}", "65 steps");
    check_too_long(SCATTER ROUTES, " ", SHMEMX_PLAN_MAX_BYTES, "}", "limit of 4194304 bytes");
    check_too_long("", "[", 100000, "", "depth");
    CHECK_REFUSED(shmemx_plan_load("/dev/zero", &plan), "limit of 4194304 bytes");
    CHECK_REFUSED(shmemx_plan_load("missing.json", &plan), "missing.json: No such file");
    CHECK_REFUSED(shmemx_plan_load(".", &plan), "Is a directory");
}

static void test_recipes(void)
{
    const struct {
        shmemx_plan_recipe_t recipe;
        const char *reason;
    } cases[] = {
        {{.type = 4, .n_pes = 2}, "type is 4"},
        {{.routing = 3, .n_pes = 2}, "routing is 3"},
        {{.n_pes = 65}, "n_pes is 65"},
        {{SHMEMX_PLAN_GATHER, .n_pes = 2, .root = 2}, "root is 2"},
        {{.n_pes = 64, .chunks = 9}, "chunks is 9; it must be from 1 to 8"},
        {{.routing = SHMEMX_PLAN_BALANCED, 2}, "needs bandwidths"},
        {{.routing = SHMEMX_PLAN_BALANCED, 2, .bandwidths = (double[]){0, 1, NAN, 0}},
         "from rank 1 to rank 0 is nan"},
        {{.routing = SHMEMX_PLAN_BALANCED, 2, .bandwidths = (double[]){0, 1, 0, 0}},
         "no links lead from rank 1 to rank 0"},
    };
    shmemx_plan_t *plan;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(shmemx_plan_generate(&cases[i].recipe, &plan), cases[i].reason);
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        CHECK_REFUSED(parse(refused[i].text, NULL), refused[i].reason);
    test_accepted();
    test_limits();
    test_recipes();
    return 0;
}
