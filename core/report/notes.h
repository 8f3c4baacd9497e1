/* The failures and findings of a task that is still running, as one line each. */
#pragma once

#include "core/measure/ledger.h"

enum { NOTES_PER_VERDICT = 8, NOTE_CHARS = 240 };

/* Appends to `notes`, an array of strings, what the ledger has settled and `notes` lacks. After
 * NOTES_PER_VERDICT of a kind, one more line says that the rest are left to the report. */
void notes_add_cases(json_t *notes, const Ledger *ledger, const json_t *device);

/* The same for the failure that ended a task. */
void notes_add_failure(json_t *notes, const json_t *failure);
