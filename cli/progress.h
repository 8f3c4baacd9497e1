/* Progress on standard error. A terminal gets one line that is redrawn. A log gets a new line when
 * the text before the colon changes, so that it does not fill with every round. */
#pragma once

#include <glib.h>

void progress_show(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A line that stays. */
void progress_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same for a task's note, unless it has been shown. `target` may be NULL. */
void progress_note_once(const char *target, const char *text);

/* Call before anything else is printed. */
void progress_clear(void);
