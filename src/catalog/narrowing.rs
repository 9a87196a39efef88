//! Which of the catalog's memories a search is about, as a condition on `memory_rows AS m`.

use super::transaction::{Parameter, Transaction};
use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Corroboration, Kind, Outlook};

/// An empty list selects everything.
pub struct Narrowing {
    /// Each by its name, or the part after any slash.
    pub repositories: Vec<String>,
    /// The repository to leave out, by its remote.
    pub but_remote: Option<String>,
    /// All of them.
    pub tags: Vec<String>,
    pub kinds: Vec<Kind>,
    pub corroboration: Vec<Corroboration>,
    pub outlooks: Vec<Outlook>,
    /// Files, folders and patterns with `*`.
    pub paths: Vec<String>,
    pub now: Timestamp,
}

/// Its parameters are the first of any statement that it stands in.
pub struct Condition {
    pub sql: String,
    values: Vec<Box<dyn Parameter>>,
}

impl Condition {
    /// Each `?` in `sql` is the value.
    fn and(&mut self, sql: &str, value: impl Parameter + 'static) {
        self.sql = format!("{} AND {}", self.sql, sql.replace('?', &self.parameter(1)));
        self.values.push(Box::new(value));
    }

    fn and_any<T: ToString>(&mut self, sql: &str, values: &[T]) {
        if !values.is_empty() {
            self.and(sql, values.iter().map(T::to_string).collect::<Vec<_>>());
        }
    }

    /// How a statement names its own first, second or later parameter.
    pub fn parameter(&self, number: usize) -> String {
        format!("${}", self.values.len() + number)
    }

    pub fn followed_by<'a>(&'a self, own: &[&'a dyn Parameter]) -> Vec<&'a dyn Parameter> {
        self.values.iter().map(|value| &**value).chain(own.iter().copied()).collect()
    }
}

/// The ids of the repositories that these names mean. A name that means none is a slip, and no empty answer.
pub fn repositories_named(transaction: &mut Transaction, names: &[String]) -> Result<Vec<i32>> {
    let mut ids = Vec::new();
    for name in names {
        let sql = "SELECT id FROM repository_rows WHERE right('/' || lower(name), length($1) + 1) = '/' || lower($1)";
        let rows = transaction.query(sql, &[name])?;
        if rows.is_empty() {
            return Err(Error::not_found(format!("it has no repository called {name}"))
                .with_hint("the view engmem.repositories lists them"));
        }
        ids.extend(rows.iter().map(|row| row.try_get::<_, i32>(0)).collect::<Result<Vec<_>, _>>()?);
    }
    Ok(ids)
}

impl Narrowing {
    pub(super) fn names_a_subject(&self) -> bool {
        !self.tags.is_empty() || !self.paths.is_empty()
    }

    /// Whether it may leave only a small part of the catalog.
    pub(super) fn may_be_narrow(&self) -> bool {
        let others = [
            self.repositories.len(),
            self.kinds.len(),
            self.corroboration.len(),
            self.outlooks.len(),
        ];
        self.names_a_subject() || others != [0; 4]
    }

    pub(super) fn condition(&self, transaction: &mut Transaction) -> Result<Condition> {
        let mut condition = Condition { sql: "true".into(), values: Vec::new() };
        condition.and(
            "(m.valid_until IS NULL OR m.valid_until > ?::text::timestamptz)",
            self.now.to_string(),
        );
        if !self.repositories.is_empty() {
            condition.and(
                "m.repository_id = ANY(?)",
                repositories_named(transaction, &self.repositories)?,
            );
        }
        if let Some(remote) = self.but_remote.clone() {
            let others =
                "m.repository_id <> ALL(ARRAY(SELECT id FROM repository_rows WHERE remote = ?))";
            condition.and(others, remote);
        }
        condition.and_any("m.tags @> ?", &self.tags);
        condition.and_any("m.kind = ANY(?)", &self.kinds);
        condition.and_any("m.corroboration_status = ANY(?)", &self.corroboration);
        condition.and_any("m.outlook = ANY(?)", &self.outlooks);
        // A citation at the path, inside it, or of a folder around it.
        condition.and_any(
            r"EXISTS (SELECT FROM jsonb_array_elements(m.citations) AS cited, unnest(?::text[]) AS wanted
                      WHERE (cited ->> 'path') || '/' LIKE replace(regexp_replace(wanted, '([\\%_])', '\\\1', 'g'), '*', '%') || '/%'
                         OR starts_with(wanted, (cited ->> 'path') || '/'))",
            &self.paths,
        );
        Ok(condition)
    }
}
