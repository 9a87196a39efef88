//! Preparing a database, and opening one that has been prepared.

use postgres::Client;
use serde::Serialize;

use super::address::Address;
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
    pub(super) client: Client,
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
fn set_search_path(client: &mut Client) -> Result<()> {
    let sql = "SELECT extversion, set_config('search_path', 'engmem, ' || extnamespace::regnamespace, false)
               FROM pg_extension WHERE extname = 'vector'";
    let row = client.query_opt(sql, &[])?;
    let row = row.ok_or_else(|| unready("the database lacks the extension vector, of pgvector"))?;
    let version: &str = row.try_get(0)?;
    if version.split('.').map(|part| part.parse().unwrap_or(0)).lt(LEAST_PGVECTOR) {
        let message = format!("the database has pgvector {version}, and 0.8 or later is needed");
        return Err(Error::new(ErrorKind::Database, message)
            .with_hint("upgrade it, and run ALTER EXTENSION vector UPDATE"));
    }
    Ok(())
}

/// 0 for a database that has not been prepared. It refuses a newer one.
fn version(client: &mut Client) -> Result<i32> {
    let sql = "SELECT to_regclass('engmem.refinery_schema_history') IS NOT NULL";
    if !client.query_one(sql, &[])?.try_get::<_, bool>(0)? {
        return Ok(0);
    }
    let sql = "SELECT coalesce(max(version), 0) FROM engmem.refinery_schema_history";
    let found: i32 = client.query_one(sql, &[])?.try_get(0)?;
    if found > SCHEMA_VERSION {
        let message =
            format!("its schema has version {found}, and this engmem knows {SCHEMA_VERSION}");
        return Err(Error::new(ErrorKind::NewerStore, message).with_hint("upgrade engmem"));
    }
    Ok(found)
}

fn model(client: &mut Client) -> Result<Option<String>> {
    Ok(client
        .query_opt("SELECT identity FROM model", &[])?
        .map(|row| row.try_get(0))
        .transpose()?)
}

impl Address {
    pub fn open(self) -> Result<Catalog> {
        let mut client = self.connect()?;
        set_search_path(&mut client)?;
        if version(&mut client)? < SCHEMA_VERSION {
            return Err(unready("the database has not been prepared for this engmem"));
        }
        let model = model(&mut client)?.ok_or_else(|| unready("its preparation was cut short"))?;
        Ok(Catalog { client, model })
    }

    /// Creates or upgrades the schema. A new catalog is for the vectors of `manifest`'s model.
    pub fn prepare(self, manifest: &Manifest) -> Result<Prepared> {
        let mut client = self.connect()?;
        client.execute("SELECT pg_advisory_lock($1)", &[&INIT_LOCK])?;
        let encoding: String = client.query_one("SHOW server_encoding", &[])?.try_get(0)?;
        if encoding != "UTF8" {
            return Err(Error::new(ErrorKind::Database, format!("the database is in {encoding}"))
                .with_hint("create one with ENCODING 'UTF8'"));
        }
        let before = version(&mut client)?;
        client.batch_execute("CREATE EXTENSION IF NOT EXISTS vector").map_err(|failure| {
            Error::from(failure).with_hint(
                "install pgvector on the server, and have a superuser run CREATE EXTENSION vector",
            )
        })?;
        set_search_path(&mut client)?;
        if before < SCHEMA_VERSION {
            client.batch_execute("CREATE SCHEMA IF NOT EXISTS engmem")?;
            migrations::runner().set_grouped(true).run(&mut client).map_err(|cause| {
                Error::new(ErrorKind::Database, format!("cannot migrate: {cause}"))
                    .with_hint("run it as the owner of the schema engmem")
            })?;
        }
        let stored = model(&mut client)?;
        if stored.is_none() {
            let (mut transaction, width) = (client.transaction()?, manifest.width);
            transaction
                .execute("INSERT INTO model (identity) VALUES ($1)", &[&manifest.identity()])?;
            transaction.batch_execute(&format!(
                "ALTER TABLE passage_rows ALTER vector TYPE halfvec({width});
                 CREATE INDEX passage_rows_by_meaning ON passage_rows USING hnsw (vector halfvec_cosine_ops)"
            ))?;
            transaction.commit()?;
        }
        Ok(Prepared {
            changed: before < SCHEMA_VERSION || stored.is_none(),
            version: SCHEMA_VERSION,
            model: stored.unwrap_or_else(|| manifest.identity()),
        })
    }
}
