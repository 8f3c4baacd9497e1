#include "system/options.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/shape.h"
#include "core/base/text.h"
#include "system/completion.h"
#include "system/manual.h"

/* Set during options_inspect(). A command's entries point at its local variables, so they exist
 * only while it runs. */
static struct {
    OptionsVisitor visit;
    void *data;
} inspector;

static void print_help(FILE *stream, const char *about, const Subcommand *commands)
{
    fprintf(stream, "Usage: %s COMMAND [OPTION...]\n\n%s\n\nCommands:\n", g_get_prgname(), about);
    for (const Subcommand *command = commands; command->name; command++) {
        if (command->summary)
            fprintf(stream, "  %-10s %s\n", command->name, command->summary);
    }
    fprintf(stream, "\n`%s COMMAND --help` describes one.\n", g_get_prgname());
}

static const Subcommand *find(const Subcommand *commands, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const Subcommand *command = commands; command->name; command++) {
        if (g_str_equal(command->name, name))
            return command;
        if (command->summary)
            g_ptr_array_add(names, (char *)command->name);
    }
    g_ptr_array_add(names, NULL);
    shape_check_word(name, (const char *const *)names->pdata, "command", error);
    return NULL;
}

static ExitStatus dispatch(const char *about, const Subcommand *commands, int argc, char **argv,
                           GError **error)
{
    static const char *const help[] = {"help", "--help", "-h", NULL};

    if (argc < 2) {
        print_help(stderr, about, commands);
        return EXIT_USAGE;
    }
    if (g_str_equal(argv[1], "--version")) {
        printf("%s %s\n", g_get_prgname(), BENCHFARM_VERSION);
        return EXIT_PASS;
    }
    if (g_str_equal(argv[1], "--manual")) {
        manual_print(about, commands);
        return EXIT_PASS;
    }
    if (g_str_equal(argv[1], "--complete")) {
        completion_print(commands, argc - 2, argv + 2);
        return EXIT_PASS;
    }
    bool wants_help = g_strv_contains(help, argv[1]);
    if (wants_help && argc == 2) {
        print_help(stdout, about, commands);
        return EXIT_PASS;
    }

    const Subcommand *command = find(commands, argv[wants_help ? 2 : 1], error);
    if (!command)
        return EXIT_USAGE;
    if (wants_help)
        return command->run(command, 2, (char *[]){argv[2], "--help", NULL}, error);
    return command->run(command, argc - 1, argv + 1, error);
}

/* With one of these closed, the next file that we opened would receive our output. */
static void open_standard_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            _exit(EXIT_UNMEASURED);
    }
}

int options_main(const char *program, const char *about, const Subcommand *commands, int argc,
                 char **argv)
{
    g_autoptr(GError) error = NULL;

    open_standard_streams();
    g_set_prgname(program);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if it is inherited as ignored, exit statuses are lost */

    ExitStatus status = dispatch(about, commands, argc, argv, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        g_set_error(&error, BF_ERROR, BF_ERROR_SYSTEM, "cannot write the output: %s",
                    g_strerror(errno));
    if (!error)
        return status;
    g_autofree char *message = text_printable(error->message, -1);
    fprintf(stderr, "%s: %s\n", program, message);
    return bf_error_is(error, BF_ERROR_INPUT) ? EXIT_USAGE : EXIT_UNMEASURED;
}

/* GLib's own help is laid out for a program without commands, and is not ASCII. */
static void print_command_help(const Subcommand *self, const GOptionEntry *entries)
{
    printf("Usage: %s %s %s\n\n%s.\n\nOptions:\n", g_get_prgname(), self->name, self->usage,
           self->summary ? self->summary : "For internal use");
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        g_autofree char *flag = g_strjoin(" ", entry->long_name, entry->arg_description, NULL);
        printf("  --%-22s %s\n", flag, entry->description);
    }
    printf("  --%-22s %s\n", "help", "Show this help");
    if (self->details)
        printf("\n%s\n", self->details);
}

static bool refuse_option(const char *argument, const GOptionEntry *entries, GError **error)
{
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) parts = g_strsplit(argument, "=", 2);

    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        g_ptr_array_add(flags, g_strconcat("--", entry->long_name, NULL));
    g_ptr_array_add(flags, NULL);
    return shape_check_word(parts[0], (const char *const *)flags->pdata, "option", error) &&
           bf_fail(error, BF_ERROR_INPUT, "%s takes no value", parts[0]);
}

GStrv options_parse(const Subcommand *self, const GOptionEntry *entries, int argc, char **argv,
                    guint least, guint most, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    g_autoptr(GError) why = NULL;
    bool options_ended = false;

    if (inspector.visit) {
        inspector.visit(entries, inspector.data);
        return bf_fail_null(error, BF_ERROR_CANCELLED, "the command was only inspected");
    }
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_ignore_unknown_options(context, true);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &why))
        return bf_fail_null(error, BF_ERROR_INPUT, "%s", why->message);

    for (int i = 1; i < argc; i++) {
        if (options_ended || argv[i][0] != '-' || !argv[i][1]) {
            g_strv_builder_add(others, argv[i]);
        } else if (g_str_equal(argv[i], "--")) {
            options_ended = true;
        } else if (g_str_equal(argv[i], "--help") || g_str_equal(argv[i], "-h")) {
            print_command_help(self, entries);
            exit(EXIT_PASS);
        } else {
            refuse_option(argv[i], entries, error);
            return NULL;
        }
    }

    g_auto(GStrv) arguments = g_strv_builder_end(others);
    guint count = g_strv_length(arguments);
    if (count < least || count > most)
        return bf_fail_null(error, BF_ERROR_INPUT, "too %s arguments; usage: %s %s %s",
                            count < least ? "few" : "many", g_get_prgname(), self->name,
                            self->usage);
    return g_steal_pointer(&arguments);
}

void options_inspect(const Subcommand *command, OptionsVisitor visit, void *data)
{
    g_autoptr(GError) stopped = NULL;

    inspector.visit = visit;
    inspector.data = data;
    command->run(command, 2, (char *[]){(char *)command->name, "--help", NULL}, &stopped);
    inspector.visit = NULL;
    inspector.data = NULL;
}

bool options_require(const char *value, const char *flag, GError **error)
{
    return (value && *value) || bf_fail(error, BF_ERROR_INPUT, "%s is required", flag);
}
