//! Bringing one repository's rows up to date, in one transaction.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::entry::Entry;
use super::schema::Catalog;
use super::transaction::Transaction;
use crate::code::Lineage;
use crate::domain::content::revision_of;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::digest;
use crate::domain::passage::Passage;
use crate::domain::remote::Remote;
use crate::domain::time::Timestamp;
use crate::domain::words;

/// Memories in one statement.
const BATCH: usize = 128;

/// A repository's memory at one commit.
pub struct Edition {
    pub repository: String,
    pub remote: Option<Remote>,
    pub commit: String,
    /// That commit, and as many of those before it as are at hand.
    pub lineage: Lineage,
    pub checked_at: Timestamp,
    pub entries: Vec<Entry>,
    /// Whether it replaces even a later commit, as after the branch was reset.
    pub is_forced: bool,
}

/// What came of publishing.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Publication {
    /// Its name in the catalog.
    pub repository: String,
    /// The commit that was checked out.
    pub commit: String,
    /// The later commit for whose sake nothing was done, if there is one.
    pub behind: Option<String>,
    /// The memories that are new in the catalog.
    pub added: usize,
    /// Those whose words, code or outlook have changed.
    pub updated: usize,
    /// Those that were forgotten, retired or withdrawn.
    pub removed: usize,
    /// Those whose rows were not written.
    pub unchanged: usize,
}

impl Edition {
    fn committed_at(&self) -> i64 {
        self.lineage.first().map_or(0, |commit| commit.commit_time)
    }

    /// History decides where either side knows the other. Otherwise, as after a force push, the dates do.
    fn is_behind(&self, commit: &str, committed_at: i64, ancestors: &[String]) -> bool {
        let follows = self.lineage.iter().any(|ancestor| ancestor.id == commit);
        !follows
            && !self.is_forced
            && (ancestors.contains(&self.commit) || self.committed_at() <= committed_at)
    }
}

/// PostgreSQL's text cannot hold a NUL.
fn without_nul(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.replace('\0', "\u{fffd}"),
        Value::Array(items) => items.iter_mut().for_each(without_nul),
        Value::Object(members) => members.values_mut().for_each(without_nul),
        _ => {}
    }
}

fn row_of(entry: &Entry) -> Value {
    let paths = entry.citations.iter().map(|cited| &cited.path);
    let labelled = std::iter::once(&entry.statement).chain(&entry.tags).chain(paths);
    let terms =
        words::indexed(&labelled.chain(&entry.external_id).cloned().collect::<Vec<_>>().join(" "));
    let mut row = json!(entry);
    row["digest"] = digest(&[&row.to_string()]).into();
    row["revision"] = revision_of(&entry.statement).into();
    row["word_count"] = terms.split(' ').count().into();
    row["terms"] = terms.into();
    without_nul(&mut row);
    row
}

impl Catalog {
    /// `embed` gives the passages of each entry whose words the catalog lacks.
    pub fn publish(
        &mut self,
        edition: &Edition,
        mut embed: impl FnMut(&[&Entry]) -> Result<Vec<Vec<Passage>>>,
    ) -> Result<Publication> {
        // A publisher whose machine has vanished must not hold the lock for ever.
        let mut transaction = self.begin(
            "SET LOCAL lock_timeout = '10min'; SET LOCAL idle_in_transaction_session_timeout = '10min'",
        )?;
        let (repository, behind) = lock(&mut transaction, edition)?;
        let (name, commit) = (edition.repository.clone(), edition.commit.clone());
        let mut done = Publication { repository: name, commit, behind, ..Publication::default() };
        if done.behind.is_some() {
            return Ok(done);
        }
        let sql = "SELECT id, revision, digest FROM memory_rows WHERE repository_id = $1";
        let mut known = HashMap::<String, (String, String)>::new();
        for row in transaction.query(sql, &[&repository])? {
            known.insert(row.try_get(0)?, (row.try_get(1)?, row.try_get(2)?));
        }
        let kept: HashSet<_> = edition.entries.iter().map(|entry| entry.id.as_str()).collect();
        let gone: Vec<_> = known.keys().filter(|id| !kept.contains(id.as_str())).collect();
        let sql = "DELETE FROM memory_rows WHERE repository_id = $1 AND id = ANY($2)";
        done.removed = transaction.execute(sql, &[&repository, &gone])? as usize;
        for batch in edition.entries.chunks(BATCH) {
            let (mut rows, mut reworded) = (Vec::new(), Vec::new());
            for entry in batch {
                let (row, old) = (row_of(entry), known.get(entry.id.as_str()));
                if old.is_some_and(|(_, digest)| row["digest"] == **digest) {
                    done.unchanged += 1;
                    continue;
                }
                *if old.is_some() { &mut done.updated } else { &mut done.added } += 1;
                reworded.extend(old.is_none_or(|(it, _)| row["revision"] != **it).then_some(entry));
                rows.push(row);
            }
            if !rows.is_empty() {
                transaction
                    .execute(include_str!("put_memories.sql"), &[&repository, &json!(rows)])?;
            }
            if !reworded.is_empty() {
                put_passages(&mut transaction, repository, &reworded, embed(&reworded)?)?;
            }
        }
        if done.added + done.updated + done.removed > 0 {
            transaction.execute(include_str!("count_words.sql"), &[&repository])?;
        }
        note(&mut transaction, repository, edition)?;
        transaction.commit()?;
        Ok(done)
    }
}

/// Waits for any other publisher of this repository. Returns its id, and its commit if that is the later one.
fn lock(transaction: &mut Transaction, edition: &Edition) -> Result<(i32, Option<String>)> {
    let name = &edition.repository;
    transaction.execute(
        "INSERT INTO repository_rows (name) VALUES ($1) ON CONFLICT DO NOTHING",
        &[name],
    )?;
    // A commit cannot be later than its publication, whatever its date says.
    let sql = "SELECT id, commit_id, coalesce(extract(epoch FROM least(committed_at, checked_at)), 0)::bigint, ancestors
               FROM repository_rows WHERE lower(name) = lower($1) AND publisher = current_user FOR UPDATE";
    let row = transaction.query_opt(sql, &[name])?.ok_or_else(|| {
        Error::new(ErrorKind::Database, format!("{name} is published by another role")).with_hint(
            "connect as the publisher that engmem.repositories names, or choose another --name",
        )
    })?;
    let (commit, at, ancestors): (Option<String>, i64, Vec<String>) =
        (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
    Ok((row.try_get(0)?, commit.filter(|commit| edition.is_behind(commit, at, &ancestors))))
}

fn put_passages(
    transaction: &mut Transaction,
    repository: i32,
    entries: &[&Entry],
    passages: Vec<Vec<Passage>>,
) -> Result<()> {
    let ids: Vec<_> = entries.iter().map(|entry| entry.id.as_str()).collect();
    let rows = ids.iter().zip(passages).flat_map(|(id, passages)| {
        passages.into_iter().map(move |Passage { range, vector }| {
            json!({ "id": id, "start_byte": range.start, "end_byte": range.end, "vector": format!("{vector:?}") })
        })
    });
    let rows: Value = rows.collect();
    transaction.execute(
        "DELETE FROM passage_rows
         WHERE memory_key IN (SELECT key FROM memory_rows WHERE repository_id = $1 AND id = ANY($2))",
        &[&repository, &ids],
    )?;
    transaction.execute(
        "INSERT INTO passage_rows (repository_id, memory_key, start_byte, end_byte, vector)
         SELECT $1, (SELECT key FROM memory_rows WHERE repository_id = $1 AND id = new.id),
                start_byte, end_byte, vector::halfvec
         FROM jsonb_to_recordset($2) AS new (id text, start_byte integer, end_byte integer, vector text)",
        &[&repository, &rows],
    )?;
    Ok(())
}

fn note(transaction: &mut Transaction, repository: i32, edition: &Edition) -> Result<()> {
    let ancestors: Vec<_> = edition.lineage.iter().skip(1).map(|commit| &commit.id).collect();
    transaction.execute(
        "UPDATE repository_rows
         SET remote = $2, commit_id = $3, committed_at = to_timestamp($4::bigint), checked_at = $5::text::timestamptz,
             -- A shallow clone knows none, and what an earlier one knew still holds.
             ancestors = CASE WHEN $7 THEN $6::text[] WHEN commit_id = $3 THEN ancestors
                              ELSE (array_remove($6::text[] || commit_id, NULL) || ancestors)[:1000] END,
             (memories, word_count) =
                 (SELECT count(*), coalesce(sum(word_count), 0) FROM memory_rows WHERE repository_id = $1)
         WHERE id = $1",
        &[
            &repository,
            &edition.remote.as_ref().map(Remote::to_string),
            &edition.commit,
            &edition.committed_at(),
            &edition.checked_at.to_string(),
            &ancestors,
            &edition.is_forced,
        ],
    )?;
    Ok(())
}
