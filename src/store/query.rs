//! Users' own SQL, on a connection that cannot change anything.

use std::time::{Duration, Instant};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde_json::{Map, Value};

use super::connection::{connect_as_allowed, copy_in_memory};
use super::{BUSY_TIMEOUT, Reader, Store};
use crate::domain::error::{Error, Result};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_RESULT_BYTES: usize = 512 << 20;
const MAX_VALUE_BYTES: i32 = 64 << 20;

/// A row's place in a list that grows by doubling. Texts too are counted with what an allocator adds.
const ROW_BYTES: usize = 3 * size_of::<Vec<Value>>();

/// Pragmas whose argument says what to look at.
const INSPECTING_PRAGMAS: [&str; 10] = [
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "index_xinfo",
    "foreign_key_list",
    "foreign_key_check",
    "integrity_check",
    "quick_check",
];

/// Pragmas that only report, as long as they have no argument.
const REPORTING_PRAGMAS: [&str; 10] = [
    "user_version",
    "schema_version",
    "data_version",
    "page_count",
    "page_size",
    "freelist_count",
    "journal_mode",
    "compile_options",
    "database_list",
    "function_list",
];

/// The result of a query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The columns' names. A repeated one gets a suffix, as in `id:2`.
    pub columns: Vec<String>,
    /// Nulls, numbers and strings. A blob is a string of hex digits.
    pub rows: Vec<Vec<Value>>,
}

impl Table {
    /// Each row as an object, keyed by column.
    pub fn into_objects(self) -> Vec<Map<String, Value>> {
        self.rows.into_iter().map(|row| self.columns.iter().cloned().zip(row).collect()).collect()
    }
}

impl Store {
    /// With `with_proposals`, the views also show what counts only in the viewing checkout.
    pub fn query(&self, sql: &str, with_proposals: bool) -> Result<Table> {
        let attempt = || {
            let mut connection = match self.path.as_ref().filter(|_| !self.is_in_memory) {
                Some(path) => {
                    connect_as_allowed(path, OpenFlags::SQLITE_OPEN_READ_ONLY, BUSY_TIMEOUT)?.0
                }
                None => copy_in_memory(&self.connection)?,
            };
            if with_proposals {
                Reader(&connection, self.viewer.as_deref(), None).put_overlays_in_every_view()?;
            }
            run(&mut connection, sql)
        };
        attempt().map_err(|error| self.named_in(error))
    }
}

fn run(connection: &mut Connection, sql: &str) -> Result<Table> {
    let started = Instant::now();
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.progress_handler(10_000, Some(move || started.elapsed() > TIME_LIMIT))?;
    connection.authorizer(Some(authorize))?;
    let mut statement = connection.prepare(sql).map_err(explain)?;
    // SQLite counts every `journal_mode` pragma as a write; the authorizer has vetted pragmas.
    let is_pragma =
        sql.trim_start().get(..6).is_some_and(|start| start.eq_ignore_ascii_case("pragma"));
    if !statement.readonly() && !is_pragma {
        return Err(not_read_only());
    }
    if statement.column_count() == 0 {
        return Err(Error::invalid("that is not a query")
            .with_hint("try: SELECT id, statement FROM current_memories"));
    }
    let mut table = Table {
        columns: distinct(&statement.column_names().collect::<Vec<_>>()),
        rows: Vec::new(),
    };
    let (mut rows, mut bytes) = (statement.query([]).map_err(explain)?, 0);
    while let Some(row) = rows.next().map_err(explain)? {
        // Collecting would reserve room for four values, however few there are.
        let mut values = Vec::with_capacity(table.columns.len());
        bytes += ROW_BYTES;
        for column in 0..table.columns.len() {
            let value = json_value(row.get_ref(column)?);
            bytes += size_of::<Value>() + value.as_str().map_or(0, |text| text.len() * 9 / 8 + 8);
            if bytes > MAX_RESULT_BYTES {
                let limit = MAX_RESULT_BYTES >> 20;
                return Err(Error::invalid(format!("the result is over {limit} MiB"))
                    .with_hint("add a LIMIT"));
            }
            values.push(value);
        }
        table.rows.push(values);
    }
    Ok(table)
}

/// Denies what SQLite calls read-only, although it reaches other files or changes settings.
fn authorize(context: AuthContext<'_>) -> Authorization {
    let allowed = match context.action {
        AuthAction::Pragma { pragma_name, pragma_value } => {
            let name = pragma_name.to_ascii_lowercase();
            INSPECTING_PRAGMAS.contains(&&*name) || (pragma_value.is_none() && REPORTING_PRAGMAS.contains(&&*name))
        }
        AuthAction::Attach { .. }
        | AuthAction::Detach { .. }
        | AuthAction::Transaction { .. }
        | AuthAction::Savepoint { .. }
        // ATTACH with a computed file name is reported this way.
        | AuthAction::Unknown { .. } => false,
        _ => true,
    };
    if allowed { Authorization::Allow } else { Authorization::Deny }
}

fn not_read_only() -> Error {
    Error::invalid("sql is read-only, and this statement would write, attach or change a setting")
        .with_hint(
            "change memories with `engmem store`, `edit` and `forget`, which keep their history",
        )
}

/// Tells a fault in the query from a fault in the store.
fn explain(cause: rusqlite::Error) -> Error {
    let in_query = |message: &str| {
        Error::invalid(format!("the query failed: {message}"))
            .with_hint("list the views with: SELECT name FROM sqlite_schema WHERE type = 'view'")
    };
    match (&cause, cause.sqlite_error_code()) {
        (rusqlite::Error::MultipleStatement, _) => {
            Error::invalid("sql runs one statement, and this is several")
                .with_hint("run them one at a time")
        }
        (_, Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly)) => {
            not_read_only()
        }
        (_, Some(ErrorCode::OperationInterrupted)) => {
            Error::invalid(format!("the query ran for more than {} seconds", TIME_LIMIT.as_secs()))
                .with_hint("narrow it, or run it in `sqlite3 -readonly \"$(engmem path)\"`")
        }
        (rusqlite::Error::SqlInputError { msg, .. }, _) => in_query(msg),
        (_, None | Some(ErrorCode::Unknown | ErrorCode::TooBig | ErrorCode::TypeMismatch)) => {
            in_query(&cause.to_string())
        }
        _ => cause.into(),
    }
}

fn distinct(names: &[&str]) -> Vec<String> {
    let numbered = |(index, name): (usize, &&str)| match names[..index]
        .iter()
        .filter(|earlier| *earlier == name)
        .count()
    {
        0 => (*name).to_owned(),
        repeats => format!("{name}:{}", repeats + 1),
    };
    names.iter().enumerate().map(numbered).collect()
}

fn json_value(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) if number.is_finite() => number.into(),
        ValueRef::Real(infinite) => infinite.to_string().into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => hex::encode(bytes).into(),
    }
}
