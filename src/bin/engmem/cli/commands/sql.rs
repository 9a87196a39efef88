use engmem::{Error, ErrorKind, Result, Table};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome, input};
use crate::text::{columns, preview, printable};

/// In a terminal no cell is wider than this. A pipe gets every value whole.
const MAX_CELL_COLUMNS: usize = 60;

/// Run a read-only SQL query
#[derive(clap::Args)]
#[command(after_help = "Start with: SELECT id, kind, statement FROM current_memories")]
pub struct Args {
    /// One statement; - reads standard input
    #[arg(allow_hyphen_values = true)]
    query: String,

    /// Print CSV
    #[arg(long)]
    csv: bool,
}

pub fn run(args: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    if args.csv && out.json {
        return Err(
            Error::invalid("--csv and --json cannot be used together").with_hint("choose one")
        );
    }
    let table = engmem.sql(&input::statement(args.query)?)?;
    if out.json {
        out.result(&Objects(&table), |_, _| {});
    } else if args.csv {
        print_csv(out, &table).map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()))?;
    } else {
        print_table(out, &table);
    }
    Ok(Outcome::Success)
}

/// Each row as an object. All of them at once would take several times the table's memory.
struct Objects<'a>(&'a Table);

impl Serialize for Objects<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(Table { columns, rows, .. }) = self;
        let object =
            |row: &Vec<Value>| columns.iter().cloned().zip(row.clone()).collect::<Map<_, _>>();
        serializer.collect_seq(rows.iter().map(object))
    }
}

fn print_csv(out: &mut Output, table: &Table) -> csv::Result<()> {
    let is_terminal = out.width.is_some();
    let text_cell = |text: &str| {
        // A spreadsheet would run such a cell as a formula.
        let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
        format!("{guard}{}", if is_terminal { printable(text) } else { text.to_owned() })
    };
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(table.columns.iter().map(|name| text_cell(name)))?;
    table
        .rows
        .iter()
        .try_for_each(|row| writer.write_record(row.iter().map(|value| cell(value, text_cell))))
}

fn cell(value: &Value, of_text: impl Fn(&str) -> String) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => of_text(text),
        number => number.to_string(),
    }
}

fn print_table(out: &mut Output, table: &Table) {
    let is_terminal = out.width.is_some();
    let text_cell =
        |text: &str| if is_terminal { preview(text, MAX_CELL_COLUMNS) } else { printable(text) };
    let names: Vec<String> = table.columns.iter().map(|name| text_cell(name)).collect();
    let rows: Vec<Vec<String>> = table
        .rows
        .iter()
        .map(|row| row.iter().map(|value| cell(value, text_cell)).collect())
        .collect();
    let widest = |column: usize| {
        rows.iter().chain([&names]).map(|row| columns(&row[column])).max().unwrap_or(0)
    };
    let widths: Vec<usize> =
        (0..names.len()).map(|column| widest(column).min(MAX_CELL_COLUMNS)).collect();
    let aligned = |cells: &[String]| {
        let pad = |(cell, width): (&String, &usize)| {
            format!("{cell}{}", " ".repeat(width.saturating_sub(columns(cell))))
        };
        cells.iter().zip(&widths).map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    out.styled(BOLD, aligned(&names));
    out.styled(DIM, aligned(&widths.iter().map(|&width| "─".repeat(width)).collect::<Vec<_>>()));
    for row in &rows {
        out.line(aligned(row));
    }
}
