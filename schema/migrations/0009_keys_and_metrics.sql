-- What each request with an Idempotency-Key made, so that a repeat makes nothing.
CREATE TABLE idempotency_keys (
    caller     text NOT NULL, -- the token's name
    key        text NOT NULL,
    digest     text NOT NULL, -- of the request's path and body
    made       bigint NOT NULL, -- the id of a run, a night or a bisection
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (caller, key)
);

ALTER TABLE cases
    ADD secondary boolean NOT NULL DEFAULT false, -- a worker's call_time or memory
    ADD threshold double precision; -- null in runs from before this migration

CREATE OR REPLACE VIEW medians AS
SELECT c.run_id, c.name AS case_name, c.axes, c.metric, c.comparison, c.target, c.device,
       s.side, s.median, c.unit, c.rounds, c.secondary
FROM cases c
CROSS JOIN LATERAL (VALUES ('legacy', c.legacy), ('candidate', c.candidate)) AS s (side, median)
WHERE s.median IS NOT NULL;
