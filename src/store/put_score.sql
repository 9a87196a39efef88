INSERT OR REPLACE INTO scores (
    memory_id, checkout, run, corroboration, confidence, condition, reported_condition,
    outlook, reported_outlook, decay, half_life_days, vouched_at, validation_days, retrieval_days, commits, churn_read_at,
    contradicted, broken_share
)
SELECT id, :checkout, :run, :corroboration, :confidence, :condition,
       coalesce((SELECT reported_condition FROM scores WHERE memory_id = :memory AND checkout = :checkout), 'sound'),
       :outlook,
       coalesce((SELECT reported_outlook FROM scores WHERE memory_id = :memory AND checkout = :checkout), 'unknown'),
       :decay, :half_life_days, :vouched_at, :validation_days, :retrieval_days, :commits, :churn_read_at,
       :contradicted, :broken_share
-- The memory may be only proposed, or have been forgotten since it was scored.
FROM main.memories WHERE id = :memory
