#include "tools/status/json.h"

#include "host/watch/diagnosis.h"
#include "host/watch/wording.h"

#include <jansson.h>
#include <stdlib.h>

/* A name may be any bytes, and JSON takes only UTF-8. */
static json_t *text_of(const char *text)
{
    json_t *string = json_string(text);
    return string ? string : json_null();
}

static json_t *heap_of(shmemi_heap_use heap)
{
    return json_pack("{sIsI}", "used_bytes", (json_int_t)heap.used, "bytes", (json_int_t)heap.size);
}

static json_t *waits_of(const shmemi_pe_status *status)
{
    json_t *waits = json_array();
    for (const shmemi_wait_status *wait = status->waits; wait < status->waits + status->wait_count;
         wait++)
        if (wait->waited_ns >= STATUS_LEAST_WAIT_NS)
            json_array_append_new(
                waits,
                json_pack("{sosfsoso?so?}", "call", text_of(wait->call), "seconds",
                          (double)wait->waited_ns / SHMEMI_SECOND, "for",
                          text_of(shmemi_describe_wait(wait).text), "pe",
                          wait->pe < 0 ? NULL : json_integer(wait->pe), "kernel",
                          wait->in_kernel ? json_pack("{sIsI}", "block", (json_int_t)wait->block,
                                                      "thread", (json_int_t)wait->thread)
                                          : NULL));
    return waits;
}

static json_t *pe_of(const shmemi_pe_status *status, int pe)
{
    const shmemi_paths *paths = &status->paths;
    json_t *all =
        json_pack("{siss}", "pe", pe, "state",
                  shmemi_state_name(status, (shmemi_reading){STATUS_LEAST_WAIT_NS, NULL}));
    if (!status->written_at)
        return all;
    json_t *gpu = !*status->pci_id ? NULL
                                   : json_pack("{soso}", "name", text_of(status->gpu), "pci_id",
                                               text_of(status->pci_id));
    json_t *known = json_pack(
        "{sosisisososo?soso?s{sosisosbsb}}", "host", text_of(status->host), "pid",
        status->process.pid, "job_status", status->job_status, "last_call",
        text_of(status->last_call), "waits", waits_of(status), "gpu", gpu, "host_heap",
        heap_of(status->host_heap), "device_heap", gpu ? heap_of(status->device_heap) : NULL,
        "paths", "mapped_pes", text_of(paths->mapped), "network_pes", paths->others, "ucx_devices",
        text_of(paths->devices), "rdma", paths->has_rdma, "gpu_direct", paths->gpu_direct);
    json_object_update(all, known);
    json_decref(known);
    return all;
}

static json_t *report_of(const status_job *job)
{
    json_t *lines = json_array();
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    if (!out)
        shmemi_die(STATUS_PROGRAM, "out of memory");
    shmemi_diagnose(out, "", job->pes, job->n_pes, STATUS_LEAST_WAIT_NS);
    fclose(out);
    for (char *rest, *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        json_array_append_new(lines, text_of(line));
    free(text);
    return lines;
}

void status_print_json(const status_job *jobs)
{
    json_t *list = json_array();
    for (const status_job *job = jobs; job; job = job->next) {
        if (!job->pes)
            continue;
        json_t *pes = json_array();
        for (int pe = 0; pe < job->n_pes; pe++)
            json_array_append_new(pes, pe_of(&job->pes[pe], pe));
        json_array_append_new(list, json_pack("{sososo}", "program", text_of(job->program),
                                              "report", report_of(job), "pes", pes));
    }
    json_t *all = json_pack("{so}", "jobs", list);
    json_dumpf(all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(7));
    putchar('\n');
    json_decref(all);
}
