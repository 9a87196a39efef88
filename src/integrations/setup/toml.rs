//! The server's entry in Codex's TOML settings.

use toml_edit::{Array, DocumentMut, Item, Table, value};

const SERVERS: &str = "mcp_servers";

pub fn with_server(text: &str, wanted: bool) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.matches('\n').count() + 1, cause.message())
    })?;
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(Item::Table(unwritten));
    let servers =
        servers.as_table_like_mut().ok_or_else(|| format!("its {SERVERS} is not a table"))?;
    match (wanted, servers.contains_key("engmem")) {
        (true, false) => {
            let mut server = Table::new();
            server["command"] = value("engmem");
            server["args"] = value(Array::from_iter(["mcp"]));
            servers.insert("engmem", Item::Table(server));
        }
        (false, true) => drop(servers.remove("engmem")),
        _ => return Ok(text.to_owned()),
    }
    Ok(document.to_string())
}
