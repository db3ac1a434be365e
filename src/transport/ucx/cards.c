#include "transport/ucx/cards.h"

#include "common/basics.h"
#include "transport/ucx/variables.h"

#include <glob.h>
#include <stdlib.h>
#include <ucp/api/ucp_version.h>
#include <uct/api/uct.h>

#define MOST_DOMAINS 64
#define MOST_EPS "UCX_RC_MAX_NUM_EPS"

/* Each entry pins a buffer of up to 8 KiB. The short ones still hold a window of messages. */
static struct {
    const char *name, *for_server, *for_replies;
    bool is_ours;
} queues[] = {{"UCX_IB_RX_QUEUE_LEN", "2047", "511", false},
              {"UCX_IB_TX_BUFS_GROW", "1024", "256", false}};

/* The number that a file begins with, or 0. */
static unsigned long number_in(const char *path)
{
    char text[64] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    unsigned long number = fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    (void)fclose(file);
    return number;
}

bool shmemi_has_cards(void)
{
    const unsigned long active = 4;
    glob_t states;
    bool found = false;
    if (glob(SHMEMI_HCA_FOLDER "/*/ports/*/state", 0, NULL, &states) != 0)
        return false;
    for (size_t i = 0; i < states.gl_pathc; i++)
        found |= number_in(states.gl_pathv[i]) == active;
    globfree(&states);
    return found;
}

static uint32_t rate_of(const char *name)
{
    char path[256];
    int length = (int)strcspn(name, ":");
    snprintf(path, sizeof path, SHMEMI_HCA_FOLDER "/%.*s/ports/%s/rate", length, name,
             name + length + (name[length] != '\0'));
    return number_in(path) * 1000 / 8;
}

static void note_transport(shmemi_card *card, const char *name, const uct_md_attr_t *domain)
{
    card->scales |= strncmp(name, "dc_", 3) == 0;
    card->is_silent |= strcmp(name, "srd") == 0;
    card->registers_gpu |= (domain->cap.reg_mem_types & UCS_BIT(UCS_MEMORY_TYPE_CUDA)) != 0;
#if UCP_API_VERSION >= UCP_VERSION(1, 15)
    card->takes_dmabuf |= (domain->cap.flags & UCT_MD_FLAG_REG_DMABUF) != 0;
#endif
}

static int add_cards_of(uct_md_h domain, shmemi_card *cards, int count)
{
    uct_md_attr_t attributes;
    uct_tl_resource_desc_t *resources;
    unsigned resource_count;
    if (uct_md_query(domain, &attributes) != UCS_OK ||
        uct_md_query_tl_resources(domain, &resources, &resource_count) != UCS_OK)
        return count;
    for (const uct_tl_resource_desc_t *each = resources; each < resources + resource_count;
         each++) {
        int place = 0;
        while (place < count && strcmp(cards[place].name, each->dev_name) != 0)
            place++;
        if (each->dev_type != UCT_DEVICE_TYPE_NET || place == SHMEMI_MOST_CARDS)
            continue;
        if (place == count) {
            cards[count++] = (shmemi_card){.megabytes_per_s = rate_of(each->dev_name)};
            snprintf(cards[place].name, sizeof cards->name, "%s", each->dev_name);
        }
        note_transport(&cards[place], each->tl_name, &attributes);
    }
    uct_release_tl_resource_list(resources);
    return count;
}

/* Other components have no cards, and opening CUDA's would start CUDA. */
static int add_component(uct_component_h component, shmemi_card *cards, int count)
{
    uct_md_resource_desc_t domains[MOST_DOMAINS];
    uct_component_attr_t attributes = {.field_mask = UCT_COMPONENT_ATTR_FIELD_NAME,
                                       .md_resources = domains};
    if (uct_component_query(component, &attributes) != UCS_OK || strcmp(attributes.name, "ib") != 0)
        return count;
    attributes.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCE_COUNT;
    if (uct_component_query(component, &attributes) != UCS_OK ||
        attributes.md_resource_count > MOST_DOMAINS)
        return count;
    attributes.field_mask |= UCT_COMPONENT_ATTR_FIELD_MD_RESOURCES;
    uct_md_config_t *config;
    if (uct_component_query(component, &attributes) != UCS_OK ||
        uct_md_config_read(component, NULL, NULL, &config) != UCS_OK)
        return count;
    for (unsigned i = 0; i < attributes.md_resource_count; i++) {
        uct_md_h domain;
        if (uct_md_open(component, domains[i].md_name, config, &domain) != UCS_OK)
            continue;
        count = add_cards_of(domain, cards, count);
        uct_md_close(domain);
    }
    uct_config_release(config);
    return count;
}

int shmemi_query_cards(shmemi_card cards[SHMEMI_MOST_CARDS])
{
    uct_component_h *components;
    unsigned component_count;
    int count = 0;
    if (uct_query_components(&components, &component_count) != UCS_OK)
        return 0;
    for (unsigned i = 0; i < component_count; i++)
        count = add_component(components[i], cards, count);
    uct_release_component_list(components);
    return count;
}

void shmemi_tune_cards(const shmemi_card *cards, int count)
{
    /* Above 256 PEs, UCX would leave rc for datagrams, and emulate every put. */
    for (int i = 0; i < count; i++)
        if (cards[i].connects && !cards[i].scales)
            shmemi_export(MOST_EPS, "inf");
    for (size_t i = 0; i < SHMEMI_COUNT_OF(queues); i++)
        queues[i].is_ours = count > 0 && shmemi_export(queues[i].name, queues[i].for_server);
}

/* UCX warns of variables that it has no use for. */
void shmemi_untune_cards(void)
{
    shmemi_withdraw(MOST_EPS);
    for (size_t i = 0; i < SHMEMI_COUNT_OF(queues); i++) {
        shmemi_withdraw(queues[i].name);
        queues[i].is_ours = false;
    }
}

/* Changing a variable that is set leaves other threads' getenv safe. */
void shmemi_shorten_queues(bool is_short)
{
    for (size_t i = 0; i < SHMEMI_COUNT_OF(queues); i++)
        if (queues[i].is_ours)
            setenv(queues[i].name, is_short ? queues[i].for_replies : queues[i].for_server, true);
}
