-- The second column counts through: stale, expired, draft, revalidate.
WITH candidates AS (
    SELECT key, 0 AS need, status, valid_from, valid_until, created_at, severity, vouched_at
    FROM stale_marks CROSS JOIN memories ON key = memory_key
    WHERE checkout = :checkout
    UNION ALL
    SELECT key,
           CASE WHEN julianday(:now) - julianday(vouched_at) > max_age_days THEN 1
                WHEN status = 'draft' THEN 2
                WHEN doubted THEN 3 END,
           status, valid_from, valid_until, created_at, severity, vouched_at
    FROM memories INDEXED BY memories_to_review
    WHERE status = 'draft' OR max_age_days IS NOT NULL OR doubted
)
SELECT key, need, (severity != 'high') + (severity = 'low'),
       julianday(iif(status = 'draft', created_at, vouched_at))
FROM candidates
WHERE need IS NOT NULL
  AND (status IN ('active', 'draft') OR status = 'superseded' AND valid_until IS NOT NULL)
  AND (valid_from <= :now OR valid_from = created_at OR status = 'draft')
  AND (valid_until IS NULL OR valid_until > :now)
