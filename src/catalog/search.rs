//! Searching the catalog by keywords and by meaning. PostgreSQL finds the candidates, and they are
//! then scored as a store's are.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::address::Address;
use super::connection::within;
use super::entry::Published;
use super::narrowing::{Condition, Narrowing, repositories_named};
use super::schema::Catalog;
use super::transaction::Transaction;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::MemoryId;
use crate::embed::{Meaning, Scale};
use crate::search::{Census, KeywordMatches, Meanings, Pool, Query, Tally, depth, fuse};
use crate::store::{Key, PassageMatch};

const TIME_TO_ANSWER: Duration = Duration::from_secs(8);
const IF_SLOW: &str = "try again, or narrow the search to some repositories";

/// The most rows that keywords may put forward, so that a common word costs no more in a larger catalog.
const KEYWORD_ROWS: usize = 2000;

/// Up to this many selected memories are all compared. The index finds few of a small selection.
const COMPARED_EXACTLY: i64 = 20_000;

/// How many passages the index is asked for, at the least and at the most that pgvector allows.
const NEIGHBOURS: [usize; 2] = [200, 1000];

/// Rows fetched for each hit that is wanted, since trust and other stores can change their order.
const FETCHED_PER_HIT: usize = 3;

/// In bytes. A larger row is not one that engmem wrote.
const MAX_ROW: i32 = 2 << 20;

pub struct Question {
    pub query: Query,
    /// By the catalog's model.
    pub meaning: Option<Meaning>,
    pub narrowing: Narrowing,
    pub limit: usize,
}

pub struct Answer {
    pub pool: Pool,
    /// The best of the pool, by their keys in it.
    pub found: HashMap<Key, Published>,
    pub warnings: Vec<String>,
}

/// The query's terms as the index has them.
struct Vocabulary {
    /// None for a word that is too common to be indexed.
    lexemes: Vec<Option<String>>,
    census: Census,
    mean_length: f64,
}

impl Address {
    /// `ask` is given the identity of the catalog's model. Its own time is not counted.
    pub fn search(self, ask: impl FnOnce(&str) -> Question) -> Result<Answer> {
        let (client, start) = (self.connect()?, Instant::now());
        let mut catalog = within(TIME_TO_ANSWER, IF_SLOW, move || Catalog::on(client))?;
        let (left, question) =
            (TIME_TO_ANSWER.saturating_sub(start.elapsed()), ask(&catalog.model));
        within(left, IF_SLOW, move || catalog.answer(&question))
    }

    /// A few of the memories whose id begins with `name`.
    pub fn look_up(self, name: &str, repositories: &[String]) -> Result<Vec<Published>> {
        let (prefix, names) = (MemoryId::prefix_in(name), repositories.to_vec());
        let client = self.connect()?;
        within(TIME_TO_ANSWER, IF_SLOW, move || {
            let mut catalog = Catalog::on(client)?;
            let mut transaction = catalog.reading()?;
            let repositories = repositories_named(&mut transaction, &names)?;
            let sql = "SELECT key FROM memory_rows WHERE id >= $1 AND id < $1 || 'g'
                         AND (cardinality($2::integer[]) = 0 OR repository_id = ANY($2)) LIMIT 5";
            let keys = keys_in(transaction.query(sql, &[&prefix, &repositories])?)?;
            fetch(&mut transaction, &keys)?.into_iter().map(|(_, row)| row).collect()
        })
    }
}

impl Catalog {
    fn reading(&mut self) -> Result<Transaction<'_>> {
        // Compiling a statement or starting workers takes longer than any of these runs.
        self.begin(&format!(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
             SET LOCAL statement_timeout = '{}s'; SET LOCAL jit = off; SET LOCAL timezone = 'UTC';
             SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL hnsw.iterative_scan = relaxed_order",
            TIME_TO_ANSWER.as_secs()
        ))
    }

    fn answer(&mut self, question: &Question) -> Result<Answer> {
        let Question { query, meaning, narrowing, limit } = question;
        let vector = meaning.as_ref().map(|it| (format!("{:?}", it.vector), it.scale()));
        let transaction = &mut self.reading()?;
        let condition = narrowing.condition(transaction)?;
        let few =
            if narrowing.may_be_narrow() { count_if_few(transaction, &condition)? } else { None };
        let vocabulary = Vocabulary::of(transaction, query)?;
        let mut keys = vocabulary.holders(transaction, &condition, few.is_some(), depth(*limit))?;
        if let Some((vector, _)) = &vector {
            keys.extend(nearest(transaction, &condition, vector, few.is_some(), depth(*limit))?);
        }
        // In the pool, a memory's key is its place in this list.
        let keys = Vec::from_iter(BTreeSet::from_iter(keys));
        let tallies = vocabulary.tallies(transaction, &keys)?;
        let pool = Pool {
            keywords: KeywordMatches::of_tallies(query, vocabulary.census, &tallies, *limit),
            meanings: vector.map_or(Ok(Meanings::default()), |(it, scale)| {
                compare(transaction, &keys, &it, scale)
            })?,
            shows_all: narrowing.names_a_subject() && few.is_some_and(|count| count <= *limit),
        };
        let best = fuse(&[&pool]).concat();
        let best = best.iter().take(limit.saturating_mul(FETCHED_PER_HIT));
        let best: Vec<_> = best.filter_map(|it| keys.get(it.key as usize).copied()).collect();
        let (mut found, mut warnings) = (HashMap::new(), Vec::new());
        for (key, row) in fetch(transaction, &best)? {
            let row = row.map_err(|error| warnings.push(error.to_string()));
            found.extend(place_of(&keys, key).zip(row.ok()));
        }
        warnings.dedup();
        Ok(Answer { pool, found, warnings })
    }
}

fn keys_in(rows: Vec<postgres::Row>) -> Result<Vec<i64>> {
    Ok(rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?)
}

fn place_of(keys: &[i64], key: i64) -> Option<Key> {
    keys.binary_search(&key).ok().map(|place| place as Key)
}

fn count_if_few(transaction: &mut Transaction, condition: &Condition) -> Result<Option<usize>> {
    let sql = format!(
        "SELECT count(*) FROM (SELECT FROM memory_rows AS m WHERE {} LIMIT {COMPARED_EXACTLY}) AS selected",
        condition.sql
    );
    let count: i64 = transaction.query_one(&sql, &condition.followed_by(&[]))?.try_get(0)?;
    Ok((count < COMPARED_EXACTLY).then_some(count as usize))
}

impl Vocabulary {
    fn of(transaction: &mut Transaction, query: &Query) -> Result<Self> {
        let sql = "SELECT coalesce(sum(memories), 0)::bigint, coalesce(sum(word_count), 0)::float8 FROM repository_rows";
        let totals = transaction.query_one(sql, &[])?;
        let (size, word_count) =
            (totals.try_get::<_, i64>(0)? as usize, totals.try_get::<_, f64>(1)?);
        let terms: Vec<_> = query.terms.iter().map(|term| &term.text).collect();
        let sql = r#"SELECT lexeme, (SELECT coalesce(sum(memories), 0) FROM word_rows WHERE word = lexeme COLLATE "C")
                     FROM unnest($1::text[]) WITH ORDINALITY AS terms (term, place),
                          LATERAL (SELECT (tsvector_to_array(to_tsvector('english', term)))[1]) AS stem (lexeme)
                     ORDER BY place"#;
        let (mut lexemes, mut holders) = (Vec::new(), Vec::new());
        for row in transaction.query(sql, &[&terms])? {
            let lexeme: Option<String> = row.try_get(0)?;
            holders.push(if lexeme.is_some() { row.try_get::<_, i64>(1)? as usize } else { size });
            lexemes.push(lexeme);
        }
        let mean_length = (word_count / size.max(1) as f64).max(1.0);
        Ok(Self { lexemes, census: Census { size, holders }, mean_length })
    }

    /// The selected memories that hold the rarest terms.
    fn holders(
        &self,
        transaction: &mut Transaction,
        condition: &Condition,
        is_narrow: bool,
        depth: usize,
    ) -> Result<Vec<i64>> {
        let quoted =
            |lexeme: &String| format!("'{}'", lexeme.replace('\\', "\\\\").replace('\'', "''"));
        let terms = self.lexemes.iter().zip(&self.census.holders).filter(|(_, count)| **count > 0);
        let mut terms: Vec<_> =
            terms.filter_map(|(it, count)| Some((*count, quoted(it.as_ref()?)))).collect();
        terms.sort();
        let weights: Vec<_> = terms.iter().map(|(count, _)| self.census.rarity(*count)).collect();
        let mut rows = 0;
        let is_affordable = |(count, _): &&(usize, String)| {
            rows += count;
            is_narrow || rows <= KEYWORD_ROWS
        };
        let affordable = terms.iter().take_while(is_affordable).count();
        let terms: Vec<_> = terms.into_iter().map(|(_, lexeme)| lexeme).collect();
        // Of the common terms, the two rarest must come together.
        let (rare, common) = terms.split_at(affordable);
        let pair = (!common.is_empty()).then(|| common[..common.len().min(2)].join(" & "));
        let most = if is_narrow { COMPARED_EXACTLY as usize } else { KEYWORD_ROWS };
        let [wanted, lexemes, weighed] = [1, 2, 3].map(|number| condition.parameter(number));
        let sql = format!(
            "SELECT key
             FROM (SELECT key, words, word_count FROM memory_rows AS m
                   WHERE words @@ {wanted}::text::tsquery AND {} LIMIT {most}) AS holders
             ORDER BY (SELECT sum(weight) FROM unnest({lexemes}::text[]::tsquery[], {weighed}::float8[]) AS terms (lexeme, weight)
                       WHERE words @@ lexeme) DESC, word_count
             LIMIT {}",
            condition.sql,
            depth.saturating_mul(3).min(most)
        );
        let mut keys = Vec::new();
        for wanted in (!rare.is_empty()).then(|| rare.join(" | ")).into_iter().chain(pair) {
            keys.extend(keys_in(
                transaction.query(&sql, &condition.followed_by(&[&wanted, &terms, &weights]))?,
            )?);
        }
        Ok(keys)
    }

    /// For each of the memories, in order.
    fn tallies(&self, transaction: &mut Transaction, keys: &[i64]) -> Result<Vec<Tally>> {
        let unindexed: Vec<_> =
            self.lexemes.iter().map(|lexeme| u32::from(lexeme.is_none())).collect();
        let empty =
            Tally { occurrences: vec![0; self.lexemes.len()], relative_length: 1.0, bytes: 0 };
        let mut tallies = vec![empty; keys.len()];
        let sql = "SELECT key, word_count, lexeme, coalesce(cardinality(positions), 1), octet_length(statement)
                   FROM memory_rows, unnest(words) WHERE key = ANY($1) AND lexeme = ANY($2)";
        for row in transaction.query(sql, &[&keys, &self.lexemes])? {
            let Some(place) = place_of(keys, row.try_get(0)?) else { continue };
            let (tally, held): (_, &str) = (&mut tallies[place as usize], row.try_get(2)?);
            tally.relative_length = f64::from(row.try_get::<_, i32>(1)?.max(0)) / self.mean_length;
            tally.bytes = row.try_get::<_, i32>(4)?.unsigned_abs();
            for (term, lexeme) in self.lexemes.iter().enumerate() {
                tally.occurrences[term] = if lexeme.as_deref() == Some(held) {
                    row.try_get::<_, i32>(3)?.unsigned_abs()
                } else {
                    tally.occurrences[term].max(unindexed[term])
                };
            }
        }
        Ok(tallies)
    }
}

/// The selected memories with the nearest passages.
fn nearest(
    transaction: &mut Transaction,
    condition: &Condition,
    vector: &str,
    is_narrow: bool,
    depth: usize,
) -> Result<Vec<i64>> {
    let count = depth.saturating_mul(3).clamp(NEIGHBOURS[0], NEIGHBOURS[1]);
    transaction.run(&format!("SET LOCAL hnsw.ef_search = {count}"))?;
    let (selected, query) = (&condition.sql, condition.parameter(1));
    let sql = if is_narrow {
        format!(
        "SELECT key FROM memory_rows AS m WHERE {selected}
         ORDER BY (SELECT min(vector <=> (SELECT {query}::text::halfvec)) FROM passage_rows WHERE memory_key = key)
         LIMIT {count}"
    )
    } else {
        format!(
            "SELECT memory_key FROM passage_rows
         WHERE (SELECT {selected} FROM memory_rows AS m WHERE key = memory_key)
         ORDER BY vector <=> (SELECT {query}::text::halfvec) LIMIT {count}"
        )
    };
    keys_in(transaction.query(&sql, &condition.followed_by(&[&vector]))?)
}

fn compare(
    transaction: &mut Transaction,
    keys: &[i64],
    vector: &str,
    scale: Scale,
) -> Result<Meanings> {
    let sql = "SELECT memory_key, start_byte, end_byte, 1 - (vector <=> (SELECT $2::text::halfvec))
               FROM passage_rows WHERE memory_key = ANY($1)";
    let mut meanings = Meanings::default();
    for row in transaction.query(sql, &[&keys, &vector])? {
        let (start, end, cosine): (i32, i32, f64) =
            (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
        // A vector of zeros has no direction, and its NaN would outrank everything.
        if let Some(key) = place_of(keys, row.try_get(0)?).filter(|_| cosine.is_finite()) {
            meanings
                .consider(PassageMatch { key, range: start as usize..end as usize, cosine }, scale);
        }
    }
    Ok(meanings)
}

/// Each memory, or why it cannot be read.
fn fetch(transaction: &mut Transaction, keys: &[i64]) -> Result<Vec<(i64, Result<Published>)>> {
    let sql = "SELECT key, name, CASE WHEN octet_length(whole::text) <= $2 THEN whole::text END
               FROM memory_rows AS m JOIN repository_rows AS r ON r.id = m.repository_id,
                    LATERAL (SELECT to_jsonb(m) - 'words' || jsonb_build_object(
                        'repository', name, 'remote', remote, 'commit', commit_id, 'checked_at', checked_at)) AS entry (whole)
               WHERE key = ANY($1) ORDER BY name";
    let read = |row: &postgres::Row| {
        let (name, whole): (&str, Option<&str>) = (row.try_get(1)?, row.try_get(2)?);
        let published = serde_json::from_str(whole.unwrap_or_default()).map_err(|_| {
            Error::new(
                ErrorKind::Damaged,
                format!("a memory of {name} is malformed, and was left out"),
            )
        });
        Ok((row.try_get(0)?, published))
    };
    transaction.query(sql, &[&keys, &MAX_ROW])?.iter().map(read).collect()
}
