//! Which memories a search or a listing is about, as a condition on `memories AS m`.

use rusqlite::types::Value;
use rusqlite::{ToSql, params_from_iter};
use serde_json::json;

use super::{Key, Reader};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Kind, Status};

/// An empty list selects everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Any of them.
    pub statuses: Vec<Status>,
    /// Any of them.
    pub kinds: Vec<Kind>,
    /// All of them.
    pub tags: Vec<String>,
    /// With this, a memory that is superseded only from a later time counts as active.
    pub in_force_at: Option<Timestamp>,
    /// Strictly within their interval then.
    pub held_at: Option<Timestamp>,
    /// Selected whatever their status and interval.
    pub also: Vec<MemoryId>,
    /// None selects everything; an empty list, nothing.
    pub only: Option<Vec<MemoryId>>,
}

pub(super) struct Condition {
    pub sql: String,
    values: Vec<Value>,
}

impl Condition {
    fn and(&mut self, sql: &str, values: impl IntoIterator<Item = String>) {
        self.sql = format!("{} AND {sql}", self.sql);
        self.values.extend(values.into_iter().map(Value::Text));
    }

    /// The values of a statement whose own parameters come first, followed by the condition's.
    pub fn after(&self, leading: impl IntoIterator<Item = Value>) -> impl rusqlite::Params {
        params_from_iter(leading.into_iter().chain(self.values.clone()))
    }
}

impl Selection {
    /// The active and draft memories that are in force.
    pub fn live(now: Timestamp) -> Self {
        Self { statuses: Status::LIVE.into(), in_force_at: Some(now), ..Self::default() }
    }

    pub(super) fn condition(&self) -> Condition {
        let mut condition = Condition { sql: "TRUE".into(), values: Vec::new() };
        let marks = |count: usize| vec!["?"; count].join(", ");
        if !self.statuses.is_empty() {
            let pending = if self.in_force_at.is_some() {
                " OR m.status = 'superseded' AND m.valid_until IS NOT NULL"
            } else {
                ""
            };
            let sql = format!("(m.status IN ({}){pending})", marks(self.statuses.len()));
            condition.and(&sql, self.statuses.iter().map(Status::to_string));
        }
        if let Some(at) = self.in_force_at {
            // A memory that only seems to come from the future, because a clock is wrong, is in force.
            condition.and(
                "(m.valid_from <= ? OR m.valid_from = m.created_at) AND (m.valid_until IS NULL OR m.valid_until > ?)",
                [at.to_string(), at.to_string()],
            );
        }
        if let Some(at) = self.held_at {
            condition.and(
                "m.valid_from <= ? AND (m.valid_until IS NULL OR m.valid_until > ?)",
                [at.to_string(), at.to_string()],
            );
        }
        if !self.also.is_empty() {
            condition.sql =
                format!("({} OR m.id IN (SELECT value FROM json_each(?)))", condition.sql);
            condition.values.push(json!(self.also).to_string().into());
        }
        if !self.kinds.is_empty() {
            condition.and(
                &format!("m.kind IN ({})", marks(self.kinds.len())),
                self.kinds.iter().map(Kind::to_string),
            );
        }
        for tag in &self.tags {
            condition.and("m.id IN (SELECT memory_id FROM tags WHERE tag = ?)", [tag.clone()]);
        }
        if let Some(ids) = &self.only {
            condition.and("m.id IN (SELECT value FROM json_each(?))", [json!(ids).to_string()]);
        }
        condition
    }
}

impl Reader<'_> {
    /// One page of the selection, newest first.
    pub fn select(
        &self,
        selection: &Selection,
        limit: usize,
        offset: usize,
    ) -> Result<Vec<MemoryId>> {
        let condition = selection.condition();
        let (limit, offset) = (limit.min(i64::MAX as usize), offset.min(i64::MAX as usize));
        let sql = format!(
            "SELECT m.id FROM memories AS m WHERE {}
             ORDER BY m.created_at DESC, m.key DESC LIMIT {limit} OFFSET {offset}",
            condition.sql
        );
        self.column(&sql, condition.after([]))
    }

    pub fn select_all(&self, selection: &Selection) -> Result<Vec<MemoryId>> {
        self.select(selection, usize::MAX, 0)
    }

    pub fn count_selected(&self, selection: &Selection) -> Result<usize> {
        let condition = selection.condition();
        self.count(
            &format!("SELECT count(*) FROM memories AS m WHERE {}", condition.sql),
            condition.after([]),
        )
    }

    /// Those of `keys` that the selection includes.
    pub fn select_among(&self, selection: &Selection, keys: &[Key]) -> Result<Vec<Key>> {
        let condition = selection.condition();
        // With overlays, `memories` is a view, for which no index can be named.
        let index = if self.has_overlays()? { "" } else { "INDEXED BY memories_in_force" };
        let sql = format!(
            "SELECT m.key FROM rarray(?) AS wanted CROSS JOIN memories AS m {index}
               ON m.key = wanted.value WHERE {}",
            condition.sql
        );
        let keys = super::array(keys);
        let values = condition.values.iter().map(|value| value as &dyn ToSql);
        self.column(&sql, params_from_iter([&keys as &dyn ToSql].into_iter().chain(values)))
    }
}
