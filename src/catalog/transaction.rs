//! The one way to talk to the catalog. A pooler gives each transaction any of its connections, so
//! nothing may outlast one: no setting, no lock and no named statement.

use postgres::types::{ToSql, Type};
use postgres::{Client, Row};
use serde_json::Value;

use crate::domain::error::Result;

/// A value whose type in SQL is known without preparing the statement.
pub trait Parameter: Sync {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type);
}

macro_rules! parameters {
    ($($sql:ident: $($rust:ty),+;)+) => {$($(
        impl Parameter for $rust {
            fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
                (self, Type::$sql)
            }
        }
    )+)+};
}

parameters! {
    BOOL: bool;
    INT4: i32;
    INT8: i64;
    TEXT: &str, String, Option<String>;
    JSONB: Value;
    INT4_ARRAY: Vec<i32>;
    INT8_ARRAY: &[i64];
    FLOAT8_ARRAY: Vec<f64>;
    TEXT_ARRAY: Vec<&str>, Vec<String>, Vec<&String>, Vec<Option<String>>;
}

/// It is rolled back unless it is committed.
pub struct Transaction<'a>(postgres::Transaction<'a>);

fn typed<'a>(values: &[&'a dyn Parameter]) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    values.iter().map(|value| value.typed()).collect()
}

impl<'a> Transaction<'a> {
    pub fn begin(client: &'a mut Client) -> Result<Self> {
        Ok(Self(client.transaction()?))
    }

    /// Runs statements that have no parameters.
    pub fn run(&mut self, sql: &str) -> Result<()> {
        Ok(self.0.batch_execute(sql)?)
    }

    pub fn execute(&mut self, sql: &str, values: &[&dyn Parameter]) -> Result<u64> {
        Ok(self.0.execute_typed(sql, &typed(values))?)
    }

    pub fn query(&mut self, sql: &str, values: &[&dyn Parameter]) -> Result<Vec<Row>> {
        Ok(self.0.query_typed(sql, &typed(values))?)
    }

    pub fn query_one(&mut self, sql: &str, values: &[&dyn Parameter]) -> Result<Row> {
        Ok(self.0.query_typed_one(sql, &typed(values))?)
    }

    pub fn query_opt(&mut self, sql: &str, values: &[&dyn Parameter]) -> Result<Option<Row>> {
        Ok(self.0.query_typed_opt(sql, &typed(values))?)
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.0.commit()?)
    }
}
