#include "core/remarks.h"

#include "core/label.h"

static void remark_on_wall_time(json_t *remarks, const json_t *cases)
{
    json_each (row, cases) {
        if (!json_flag(row, "whole_command"))
            continue;
        json_array_append_new(remarks,
                              json_string("This job times the whole command, start-up and set-up "
                                          "included, which can hide a change in a small part."));
        return;
    }
}

static void remark_on_tolerance(json_t *remarks, const json_t *cases)
{
    const json_t *most = NULL;

    json_each (row, cases) {
        if (json_number_or(row, "tolerance_used", -1) > json_number_or(most, "tolerance_used", -1))
            most = row;
    }
    if (!most)
        return;
    g_autofree char *share = label_tolerance(most);
    g_autofree char *label = label_case(most);
    json_array_append_new(
        remarks,
        json_sprintf("Outputs were compared within a tolerance. The most that a case used of it is "
                     "%s, in %s.",
                     share, label));
}

json_t *remarks_on(const json_t *report)
{
    json_t *remarks = json_array();

    if (json_flag(report, "interrupted"))
        json_array_append_new(remarks, json_string("These are the results of the rounds that were "
                                                   "finished when the run was interrupted."));
    remark_on_wall_time(remarks, json_object_get(report, "cases"));
    remark_on_tolerance(remarks, json_object_get(report, "cases"));
    return remarks;
}
