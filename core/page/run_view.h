/* A report as the sections of its page share it. A section with nothing to say writes nothing. */
#pragma once

#include "core/base/verdict.h"
#include "core/page/parts.h"

typedef struct {
    json_t *row;
    const char *label, *href; /* the second is NULL in a standalone file */
    Verdict verdict;
    int rank;
    bool counts;
    double ratio, urgency;
    guint group;
} Entry;

typedef struct {
    Page *page;
    const json_t *report;
    Entry *entries; /* worst first, without the quiet ones */
    size_t count;
    GPtrArray *groups; /* a row of each comparison on each target */
    bool several_targets, several_comparisons;
} RunView;

void run_view_init(RunView *view, Page *page, const json_t *report);
void run_view_clear(RunView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunView, run_view_clear)

/* "Candidate commit against legacy commit, on NVIDIA H100 (h100)". */
const char *run_view_group_title(Page *page, const json_t *report, const json_t *row);

/* A few lines about a case. */
const char *run_view_tip(const RunView *view, const Entry *entry);

/* " shard 2 of 8", counting from 1, or nothing. */
const char *run_view_shard(Page *page, const json_t *task);

void run_cases(const RunView *view);
void run_devices(const RunView *view);
void run_heat_maps(const RunView *view);
void run_tunings(const RunView *view);
void run_crossovers(const RunView *view);
void run_roofline(const RunView *view);
void run_failures(const RunView *view);
void run_provenance(const RunView *view);
void run_logs(const RunView *view, const json_t *logs);

/* Those of one case, or all if `row` is NULL. */
void run_traces(Page *page, const json_t *report, const json_t *row);
