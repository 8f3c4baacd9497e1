/* The operator's commands, which work on the database directly. */
#pragma once

#include "system/options.h"

ExitStatus admin_add_token(const Subcommand *self, int argc, char **argv, GError **error);
ExitStatus admin_add_agent(const Subcommand *self, int argc, char **argv, GError **error);
ExitStatus admin_revoke_token(const Subcommand *self, int argc, char **argv, GError **error);
ExitStatus admin_revoke_agent(const Subcommand *self, int argc, char **argv, GError **error);
ExitStatus admin_list_tokens(const Subcommand *self, int argc, char **argv, GError **error);
