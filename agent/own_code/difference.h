/* How the checkouts of two commits differ once they are built, and which files elsewhere are
 * installed copies of theirs. Folders such as tests/ and third_party/ are taken to have none. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Difference Difference;

Difference *difference_new(void);
void difference_free(Difference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Difference, difference_free)

/* Adds two checkouts, in which nothing may be running. */
void difference_add(Difference *difference, const char *one, const char *other);

/* Whether the sides may have used an installed copy in place of what differs, given the files that
 * they `opened`, from the top of a checkout or a prefix. That is so if a package, library or
 * program differs and was never opened, or if nothing that differs was. */
bool difference_went_unused(const Difference *difference, const GPtrArray *opened);

/* Whether the checkouts differ, and pip would install their own code from `folder`. "" is the top.
 */
bool difference_is_project(const Difference *difference, const char *folder);

/* If `path` is an installed copy of a Python module of the checkouts, or of a library or a program
 * that differs, returns the end of it that a side's own copy would have in its path. Else NULL. */
char *difference_match_code(const Difference *difference, const char *path);

/* The same, for a header that differs. */
char *difference_match_header(const Difference *difference, const char *path);
