/* What `benchfarm compare` says before its end. */
#include "tests/support/reports.h"
#include "tests/support/repository.h"

#define COMPARE "benchfarm compare --job job.json --repo repo HEAD~1 HEAD"

TestSuite(progress, .init = scratch_enter, .fini = scratch_leave);

static void commit_changes(void)
{
    repo_commit("say slower 100; say same 100; say gone 1");
    repo_commit("say slower 130; say same 100");
    job_write("");
}

Test(progress, a_log_has_each_finding_once_in_the_order_of_their_coming)
{
    commit_changes();
    g_autofree char *notes = shell_output(COMPARE " 2>&1 >/dev/null | grep -E '^re[a-z]+:'");

    cr_expect_str_eq(notes, "removed: gone\nregression: slower, at +30.0%");
}

Test(progress, a_terminal_keeps_findings_above_a_line_with_the_time_left)
{
    commit_changes();
    shell_ok("TERM=xterm script -qc '" COMPARE " >/dev/null' /dev/null </dev/null >screen; true");
    g_autofree char *screen = shell_output("cat screen");
    g_autofree char *count = shell_output("grep -c 'regression: slower' screen");

    assert_contains(screen, "\r\033[Kremoved: gone\r\n");
    assert_contains(screen, "round 2, 1 point open, about ");
    cr_expect_str_eq(count, "1");
}
