/* An agent's way to its farm: a link to one coordinator at a time, which gives way to the next when
 * that one is gone, out of reach, or cut off from its database. */
#pragma once

#include "link/link.h"

typedef struct Uplink Uplink;

/* The arguments must outlive it. */
Uplink *uplink_new(const char *const *endpoints, const KeyPair *keys, const Key *server,
                   GError **error);
void uplink_free(Uplink *uplink);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Uplink, uplink_free)

/* Whether the present coordinator knows us, so that more than a hello may be sent. */
bool uplink_is_welcome(const Uplink *uplink);

/* Ends the welcome, so that the next hello comes before anything else. */
void uplink_start_over(Uplink *uplink);

bool uplink_send(Uplink *uplink, const json_t *message);

/* Moves a round out of `record` into a frame of its own, if this coordinator takes that. */
bool uplink_send_record(Uplink *uplink, json_t *record);

/* Sends a heartbeat, which it may add to. With `confirm`, the coordinator is made to answer. */
bool uplink_beat(Uplink *uplink, json_t *heartbeat, bool confirm);

/* Whether a heartbeat with `confirm` is unanswered, and an answer can still come. */
bool uplink_awaits_answer(const Uplink *uplink);

/* As link_receive(). */
Message *uplink_receive(Uplink *uplink, int wake_fd, int timeout_ms);
