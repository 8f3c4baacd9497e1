#include "coordinator/store/files.h"

#include "core/base/text.h"

json_t *store_trace(Db *db, gint64 run, const char *id, GString *content, GError **error)
{
    /* A task that is not done may have sent only a part. */
    g_autoptr(json_t) found = db_row(
        db, error,
        "SELECT t.id AS task, t.attempt, file FROM tasks t"
        " JOIN file_pieces p ON p.task_id = t.id AND p.attempt = t.attempt"
        " WHERE t.run_id = $1 AND t.result->'traces' IS NOT NULL AND p.id = $2 AND p.start = 0",
        db_int(run), text_is_hex(id, WIRE_FILE_ID_DIGITS) ? id : "");

    for (gsize size = json_is_object(found); size > 0;) {
        g_autoptr(json_t) piece =
            db_row(db, error,
                   "SELECT encode(bytes, 'base64') AS data FROM file_pieces"
                   " WHERE task_id = $1 AND attempt = $2 AND id = $3 AND start = $4",
                   db_int(json_integer_or(found, "task", 0)),
                   db_int(json_integer_or(found, "attempt", 0)), id, db_int((gint64)content->len));
        if (!piece)
            return NULL;
        g_autofree guchar *bytes = g_base64_decode(json_text_or(piece, "data", ""), &size);
        g_string_append_len(content, (const char *)bytes, (gssize)size);
    }
    return g_steal_pointer(&found);
}

bool store_built_chunk(Db *db, Lease lease, const json_t *want, json_t *chunk, GBytes **bytes,
                       GError **error)
{
    g_autoptr(json_t) row = db_row(
        db, error,
        "SELECT p.id AS pack, start AS offset, encode(bytes, 'base64') AS data,"
        " (SELECT start + length(bytes) FROM file_pieces l"
        "  WHERE (l.task_id, l.attempt, l.id) = (p.task_id, p.attempt, p.id)"
        "  ORDER BY start DESC LIMIT 1) AS size"
        " FROM tasks t JOIN tasks b ON b.id = t.needs"
        " JOIN file_pieces p ON p.task_id = b.id AND p.attempt = b.attempt"
        " WHERE t.id = $1 AND p.id = $2 AND start = $3",
        db_int(lease.task), json_text(want, "file"), db_int(json_integer_or(want, "offset", 0)));
    gsize size;

    if (!json_is_object(row)) {
        json_put_text(chunk, "error", "the build's outputs are not stored");
        return row != NULL;
    }
    guchar *data = g_base64_decode(json_text(row, "data"), &size);
    *bytes = g_bytes_new_take(data, size);
    json_object_del(row, "data");
    json_object_update(chunk, row);
    return true;
}
