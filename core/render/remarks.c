#include "core/render/remarks.h"

#include "core/report/label.h"

RemarkedRows remarks_rows(const json_t *report)
{
    RemarkedRows rows = {0};

    json_each (row, json_object_get(report, "cases")) {
        if (json_flag(row, "whole_command"))
            rows.whole_command = row;
        if (json_number_or(row, "tolerance_used", -1) >
            json_number_or(rows.most_tolerance, "tolerance_used", -1))
            rows.most_tolerance = row;
    }
    return rows;
}

json_t *remarks_on(const json_t *report)
{
    RemarkedRows rows = remarks_rows(report);
    json_t *remarks = json_array();

    if (json_flag(report, "interrupted"))
        json_array_append_new(remarks, json_string("These are the results of the rounds that were "
                                                   "finished when the run was interrupted."));
    if (rows.whole_command)
        json_array_append_new(remarks,
                              json_string("This job times the whole command, start-up and set-up "
                                          "included, which can hide a change in a small part."));
    if (rows.most_tolerance) {
        g_autofree char *share = label_tolerance(rows.most_tolerance);
        g_autofree char *label = label_case(rows.most_tolerance);
        json_array_append_new(remarks, json_sprintf("Outputs were compared within a tolerance. The "
                                                    "most that a case used of it is %s, in %s.",
                                                    share, label));
    }
    return remarks;
}
