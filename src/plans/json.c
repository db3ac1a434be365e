/* Plans in gossip's JSON format. Each value is checked here, and the whole in verify.c. */
#include "plans/json.h"

#include "plans/hops.h"
#include "plans/text.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define SHOWN_BYTES 40

/* NULL stands for a missing key. */
static shmemi_status refuse(const char *name, const json_t *value, const char *wanted)
{
    if (!value)
        return shmemi_fail("%s is missing; it must be %s", name, wanted);
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    shmemi_set_failure("%s is %.*s%s; it must be %s", name, SHOWN_BYTES, text ? text : "wrong",
                       text && strlen(text) > SHOWN_BYTES ? "..." : "", wanted);
    free(text);
    return SHMEMI_FAILED;
}

static bool is_within(const json_t *value, int least, int most, int *result)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number < least || number > most || number != (int)number)
        return false;
    *result = (int)number;
    return true;
}

static shmemi_status refuse_number(const char *name, const json_t *value, int least, int most)
{
    char wanted[64];
    snprintf(wanted, sizeof wanted, "a whole number from %d to %d", least, most);
    return refuse(name, value, wanted);
}

/* An optional key that is missing leaves *result as it is. */
static shmemi_status read_number(const json_t *document, const char *key, bool required, int least,
                                 int most, int *result)
{
    const json_t *value = json_object_get(document, key);
    if ((!value && !required) || is_within(value, least, most, result))
        return SHMEMI_OK;
    char name[32];
    snprintf(name, sizeof name, "\"%s\"", key);
    return refuse_number(name, value, least, most);
}

static shmemi_status read_type(const json_t *document, shmemx_plan_type_t *type)
{
    const json_t *value = json_object_get(document, "type");
    for (*type = 0; *type < SHMEMI_PLAN_TYPES; (*type)++)
        if (json_is_string(value) &&
            !strcmp(json_string_value(value), shmemi_plan_type_names[*type]))
            return SHMEMI_OK;
    return refuse("\"type\"", value, "\"all2all\", \"scatter\", \"gather\" or \"broadcast\"");
}

static shmemi_status measure_routes(const json_t *routes, shmemx_plan_info_t *info)
{
    size_t count = json_array_size(routes), length = json_array_size(json_array_get(routes, 0));
    if (count == 0)
        return refuse("\"plan\"", routes, "a list of routes");
    if (count > SHMEMX_PLAN_MAX_ROUTES)
        return shmemi_fail("\"plan\" has %zu routes, and the limit is %d", count,
                           SHMEMX_PLAN_MAX_ROUTES);
    if (length < 2)
        return refuse("route 0", json_array_get(routes, 0), "a list of two ranks or more");
    if (length - 1 > SHMEMX_PLAN_MAX_STEPS)
        return shmemi_fail("route 0 has %zu steps, and the limit is %d", length - 1,
                           SHMEMX_PLAN_MAX_STEPS);
    info->routes = (int)count;
    info->steps = (int)length - 1;
    return SHMEMI_OK;
}

static shmemi_status read_info(const json_t *document, shmemx_plan_info_t *info)
{
    *info = (shmemx_plan_info_t){.root = SHMEMI_NO_ROOT, .chunks = 1};
    if (!json_is_object(document))
        return refuse("the document", document,
                      "an object with \"type\", \"num_gpus\" and \"plan\"");
    if (read_type(document, &info->type) ||
        read_number(document, "num_gpus", true, 1, SHMEMX_PLAN_MAX_PES, &info->n_pes) ||
        read_number(document, "num_chunks", false, 1, SHMEMX_PLAN_MAX_CHUNKS, &info->chunks) ||
        measure_routes(json_object_get(document, "plan"), info))
        return SHMEMI_FAILED;
    if (info->type != SHMEMX_PLAN_ALL2ALL)
        return read_number(document, "main_gpu", false, 0, info->n_pes - 1, &info->root);
    info->root = 0;
    return SHMEMI_OK;
}

static shmemi_status read_route(const json_t *route, int index, shmemx_plan_t *plan)
{
    const shmemx_plan_info_t *info = &plan->info;
    char name[64], wanted[64];
    if (json_array_size(route) != (size_t)info->steps + 1) {
        snprintf(name, sizeof name, "route %d", index);
        snprintf(wanted, sizeof wanted, "a list of %d ranks, like route 0", info->steps + 1);
        return refuse(name, route, wanted);
    }
    for (int i = 0, rank; i <= info->steps; i++) {
        if (!is_within(json_array_get(route, i), 0, UINT8_MAX, &rank)) {
            snprintf(name, sizeof name, "a rank of route %d", index);
            return refuse_number(name, json_array_get(route, i), 0, info->n_pes - 1);
        }
        shmemi_plan_route(plan, index)[i] = rank;
    }
    return SHMEMI_OK;
}

static shmemi_status read_shares(const json_t *shares, shmemx_plan_t *plan)
{
    const shmemx_plan_info_t *info = &plan->info;
    bool broadcast = info->type == SHMEMX_PLAN_BROADCAST;
    int most = broadcast ? info->chunks - 1 : info->chunks;
    char text[64];
    if ((shares || info->chunks > 1) && json_array_size(shares) != (size_t)info->routes) {
        snprintf(text, sizeof text, "a list with a number for each of the %d routes", info->routes);
        return refuse("\"chunks\"", shares, text);
    }
    for (int route = 0; route < info->routes; route++) {
        plan->shares[route] = most;
        if (shares && !is_within(json_array_get(shares, route), 0, most, &plan->shares[route])) {
            snprintf(text, sizeof text, "\"chunks\" of route %d", route);
            return refuse_number(text, json_array_get(shares, route), 0, most);
        }
    }
    return SHMEMI_OK;
}

static shmemi_status read_plan(const json_t *document, shmemx_plan_t **plan)
{
    shmemx_plan_info_t info;
    if (read_info(document, &info))
        return SHMEMI_FAILED;
    *plan = shmemi_plan_new(info);
    for (int route = 0; route < info.routes; route++)
        if (read_route(json_array_get(json_object_get(document, "plan"), route), route, *plan))
            return SHMEMI_FAILED;
    return read_shares(json_object_get(document, "chunks"), *plan);
}

static shmemi_status decode(const char *text, size_t nbytes, json_t **document)
{
    size_t start;
    if (shmemi_plan_check_text(text, nbytes, &start))
        return SHMEMI_FAILED;
    json_error_t error;
    *document = json_loadb(text + start, nbytes - start, JSON_REJECT_DUPLICATES, &error);
    if (*document)
        return SHMEMI_OK;
    return shmemi_fail("line %d, column %d: %s; a plan is JSON, in UTF-8", error.line, error.column,
                       error.text);
}

static shmemi_status parse(const char *call, const char *origin, const char *text, size_t nbytes,
                           shmemx_plan_t **plan)
{
    json_t *document = NULL;
    shmemi_status status = decode(text, nbytes, &document);
    if (status == SHMEMI_OK)
        status = read_plan(document, plan);
    status = shmemi_plan_finish(status, plan);
    int steps;
    const json_t *stated = json_object_get(document, "num_steps");
    if (*plan && stated && !is_within(stated, (*plan)->info.steps, (*plan)->info.steps, &steps)) {
        char wanted[64];
        snprintf(wanted, sizeof wanted, "%d to match the routes, which decide",
                 (*plan)->info.steps);
        refuse("\"num_steps\"", stated, wanted);
        shmemi_warn("%s: %s: %s", call, origin, shmemi_failure());
    }
    json_decref(document);
    return status;
}

int shmemx_plan_parse(const char *json, size_t nbytes, shmemx_plan_t **plan)
{
    shmemi_plan_require(__func__, "json", json);
    shmemi_plan_require(__func__, "plan", plan);
    *plan = NULL;
    return shmemi_plan_result(__func__, "the text",
                              parse(__func__, "the text", json, nbytes, plan));
}

shmemi_status shmemi_plan_load(const char *call, const char *path, shmemx_plan_t **plan)
{
    char *text;
    size_t nbytes;
    *plan = NULL;
    shmemi_status status = shmemi_plan_read_file(path, &text, &nbytes);
    if (status == SHMEMI_OK)
        status = parse(call, path, text, nbytes, plan);
    free(text);
    return status;
}

int shmemx_plan_load(const char *path, shmemx_plan_t **plan)
{
    shmemi_plan_require(__func__, "path", path);
    shmemi_plan_require(__func__, "plan", plan);
    return shmemi_plan_result(__func__, path, shmemi_plan_load(__func__, path, plan));
}

static json_t *encode(const shmemx_plan_t *plan)
{
    const shmemx_plan_info_t *info = &plan->info;
    json_t *routes = json_array(), *shares = json_array();
    for (int index = 0; index < info->routes; index++) {
        json_t *route = json_array();
        for (int i = 0; i <= info->steps; i++)
            json_array_append_new(route, json_integer(shmemi_plan_route(plan, index)[i]));
        json_array_append_new(routes, route);
        json_array_append_new(shares, json_integer(plan->shares[index]));
    }
    return json_pack("{ss si si si si so so}", "type", shmemi_plan_type_names[info->type],
                     "num_gpus", info->n_pes, "main_gpu", info->root, "num_steps", info->steps,
                     "num_chunks", info->chunks, "plan", routes, "chunks", shares);
}

static shmemi_status write_document(const json_t *document, const char *path)
{
    if (json_dumpb(document, NULL, 0, JSON_COMPACT) > SHMEMX_PLAN_MAX_BYTES)
        return shmemi_fail("it would be longer than the limit of %d bytes", SHMEMX_PLAN_MAX_BYTES);
    if (json_dump_file(document, path, JSON_COMPACT) != 0)
        return shmemi_fail("%s", strerror(errno));
    return SHMEMI_OK;
}

shmemi_status shmemi_plan_save(const shmemx_plan_t *plan, const char *path)
{
    json_t *document = encode(plan);
    shmemi_status status = write_document(document, path);
    json_decref(document);
    return status;
}

int shmemx_plan_save(const shmemx_plan_t *plan, const char *path)
{
    shmemi_plan_require(__func__, "plan", plan);
    shmemi_plan_require(__func__, "path", path);
    return shmemi_plan_result(__func__, path, shmemi_plan_save(plan, path));
}
