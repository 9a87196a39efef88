INSERT INTO memories (
    id, status, kind, valid_from, valid_until, severity, private, exempt, max_age_days, doubted,
    created_at, updated_at, validated_at, vouched_at, revision, external_id, created_by,
    evidence, origin, source, scope, observed_at, statement
)
VALUES (
    :id, :status, :kind, :valid_from, :valid_until, :severity, :private, :exempt, :max_age_days, :doubted,
    :created_at, :updated_at, :validated_at, :vouched_at, :revision, :external_id, :created_by,
    :evidence, :origin, :source, :scope, :observed_at, :statement
)
-- Updating in place keeps the key, and with it the vectors and retrievals.
ON CONFLICT (id) DO UPDATE SET (
    status, kind, valid_from, valid_until, severity, private, exempt, max_age_days, doubted,
    created_at, updated_at, validated_at, vouched_at, revision, external_id, created_by,
    evidence, origin, source, scope, observed_at, statement
) = (
    :status, :kind, :valid_from, :valid_until, :severity, :private, :exempt, :max_age_days, :doubted,
    :created_at, :updated_at, :validated_at, :vouched_at, :revision, :external_id, :created_by,
    :evidence, :origin, :source, :scope, :observed_at, :statement
)
