//! Preparing a database, and opening one that has been prepared.

use postgres::Client;
use serde::Serialize;

use super::address::Address;
use super::transaction::Transaction;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::embed::Manifest;

refinery::embed_migrations!("src/catalog/migrations");

/// The number of the last migration.
const SCHEMA_VERSION: i32 = 1;

/// The first with iterative scans, without which a filter can empty the index's answer.
const LEAST_PGVECTOR: [u32; 2] = [0, 8];

/// "engmem" in ASCII, for the lock that keeps two `init`s apart.
const INIT_LOCK: i64 = 0x656e_676d_656d;

/// A connection to a catalog that this engmem understands.
pub struct Catalog {
    client: Client,
    search_path: SearchPath,
    /// The identity of the model that made every vector in it.
    pub model: String,
}

/// What came of preparing a database.
#[derive(Clone, Debug, Serialize)]
pub struct Prepared {
    /// False if it was ready already.
    pub changed: bool,
    /// The version of the catalog's schema.
    pub version: i32,
    /// The model that publishers must use.
    pub model: String,
}

fn unready(why: impl AsRef<str>) -> Error {
    Error::new(ErrorKind::Database, why).with_hint("an administrator runs `engmem catalog init`")
}

/// Has names resolve in engmem's schema and pgvector's, and in nobody else's.
struct SearchPath {
    /// Quoted for SQL.
    of_pgvector: String,
}

impl SearchPath {
    /// None if the database lacks pgvector.
    fn find(transaction: &mut Transaction) -> Result<Option<Self>> {
        let sql = "SELECT extversion, extnamespace::regnamespace::text, has_schema_privilege(extnamespace, 'USAGE')
                   FROM pg_extension WHERE extname = 'vector'";
        let Some(row) = transaction.query_opt(sql, &[])? else { return Ok(None) };
        let (version, schema): (&str, String) = (row.try_get(0)?, row.try_get(1)?);
        if version.split('.').map(|part| part.parse().unwrap_or(0)).lt(LEAST_PGVECTOR) {
            let message =
                format!("the database has pgvector {version}, and 0.8 or later is needed");
            return Err(Error::new(ErrorKind::Database, message)
                .with_hint("upgrade it, and run ALTER EXTENSION vector UPDATE"));
        }
        if !row.try_get::<_, bool>(2)? {
            let message =
                format!("this role may not use the schema {schema}, which holds pgvector");
            return Err(Error::new(ErrorKind::Database, message).with_hint(format!(
                "have an administrator run GRANT USAGE ON SCHEMA {schema} TO the role"
            )));
        }
        Ok(Some(Self { of_pgvector: schema }))
    }

    fn statement(&self) -> String {
        format!("SET LOCAL search_path = engmem, {}", self.of_pgvector)
    }
}

fn lacks_pgvector() -> Error {
    unready("the database lacks the extension vector, of pgvector")
}

/// 0 for a database that has not been prepared. It refuses a newer one.
fn version(transaction: &mut Transaction) -> Result<i32> {
    let sql = "SELECT to_regclass('engmem.refinery_schema_history') IS NOT NULL";
    if !transaction.query_one(sql, &[])?.try_get::<_, bool>(0)? {
        return Ok(0);
    }
    let sql = "SELECT coalesce(max(version), 0) FROM engmem.refinery_schema_history";
    let found: i32 = transaction.query_one(sql, &[])?.try_get(0)?;
    if found > SCHEMA_VERSION {
        let message =
            format!("its schema has version {found}, and this engmem knows {SCHEMA_VERSION}");
        return Err(Error::new(ErrorKind::NewerStore, message).with_hint("upgrade engmem"));
    }
    Ok(found)
}

fn model(transaction: &mut Transaction) -> Result<Option<String>> {
    let row = transaction.query_opt("SELECT identity FROM engmem.model", &[])?;
    Ok(row.map(|row| row.try_get(0)).transpose()?)
}

/// Refinery's own runner takes several transactions, and named statements. This keeps its table.
fn migrate(transaction: &mut Transaction, from: i32) -> Result<()> {
    // Even with IF NOT EXISTS, creating a schema takes a right on the whole database.
    if transaction.query_one("SELECT to_regnamespace('engmem') IS NULL", &[])?.try_get(0)? {
        transaction.run("CREATE SCHEMA engmem")?;
    }
    transaction.run(
        "CREATE TABLE IF NOT EXISTS engmem.refinery_schema_history (
             version int4 PRIMARY KEY, name varchar(255), applied_on varchar(255), checksum varchar(255))",
    )?;
    let mut pending = migrations::runner().get_migrations().clone();
    pending.retain(|migration| migration.version() > from);
    pending.sort();
    for migration in pending {
        transaction.run(migration.sql().unwrap_or_default())?;
        transaction.execute(
            "INSERT INTO engmem.refinery_schema_history VALUES ($1, $2, to_jsonb(now()) #>> '{}', $3)",
            &[&migration.version(), &migration.name(), &migration.checksum().to_string()],
        )?;
    }
    Ok(())
}

impl Catalog {
    pub(super) fn on(mut client: Client) -> Result<Self> {
        let mut transaction = Transaction::begin(&mut client)?;
        let search_path = SearchPath::find(&mut transaction)?.ok_or_else(lacks_pgvector)?;
        if version(&mut transaction)? < SCHEMA_VERSION {
            return Err(unready("the database has not been prepared for this engmem"));
        }
        let model =
            model(&mut transaction)?.ok_or_else(|| unready("its preparation was cut short"))?;
        transaction.commit()?;
        Ok(Self { client, search_path, model })
    }

    /// `settings` are the statements that come first.
    pub(super) fn begin(&mut self, settings: &str) -> Result<Transaction<'_>> {
        let mut transaction = Transaction::begin(&mut self.client)?;
        transaction.run(&format!("{settings}; {}", self.search_path.statement()))?;
        Ok(transaction)
    }
}

impl Address {
    pub fn open(self) -> Result<Catalog> {
        Catalog::on(self.connect()?)
    }

    /// Creates or upgrades the schema. A new catalog is for the vectors of `manifest`'s model.
    pub fn prepare(self, manifest: &Manifest) -> Result<Prepared> {
        let mut client = self.connect()?;
        let mut transaction = Transaction::begin(&mut client)?;
        // Whoever has waited for the lock must see what was done meanwhile.
        transaction.run(&format!(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({INIT_LOCK})"
        ))?;
        let encoding: String = transaction.query_one("SHOW server_encoding", &[])?.try_get(0)?;
        if encoding != "UTF8" {
            return Err(Error::new(ErrorKind::Database, format!("the database is in {encoding}"))
                .with_hint("create one with ENCODING 'UTF8'"));
        }
        let before = version(&mut transaction)?;
        transaction.run("CREATE EXTENSION IF NOT EXISTS vector").map_err(|error| {
            error.with_hint(
                "install pgvector on the server, and have a superuser run CREATE EXTENSION vector",
            )
        })?;
        let search_path = SearchPath::find(&mut transaction)?.ok_or_else(lacks_pgvector)?;
        transaction.run(&search_path.statement())?;
        if before < SCHEMA_VERSION {
            migrate(&mut transaction, before).map_err(|error| {
                error.with_hint(
                    "run it as the owner of the schema engmem, or as a role that may create it",
                )
            })?;
        }
        let stored = model(&mut transaction)?;
        if stored.is_none() {
            transaction
                .execute("INSERT INTO model (identity) VALUES ($1)", &[&manifest.identity()])?;
            transaction.run(&format!(
                "ALTER TABLE passage_rows ALTER vector TYPE halfvec({});
                 CREATE INDEX passage_rows_by_meaning ON passage_rows USING hnsw (vector halfvec_cosine_ops)",
                manifest.width
            ))?;
        }
        transaction.commit()?;
        Ok(Prepared {
            changed: before < SCHEMA_VERSION || stored.is_none(),
            version: SCHEMA_VERSION,
            model: stored.unwrap_or_else(|| manifest.identity()),
        })
    }
}
