//! What the name of a record's file, and of the folders above it, says.

use super::words;
use crate::domain::vocabulary::Status;

/// In one of these, every file is a record.
const FOLDERS: [&str; 6] =
    ["adr", "adrs", "decisions", "decision-records", "decision_records", "architecture-decisions"];

const PREFIXES: [&str; 9] =
    ["", "nr", "no", "dr", "ad", "rfc", "decision", "record", "decision-record"];

/// The number that a record's name begins with, as in `0004-dns`, `ADR-004`, `nr.-004` or `20200924-use-x`.
pub fn number(name: &str) -> Option<u32> {
    let (before, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let prefix = before.trim_matches(['-', '_', ' ', '#', '.']).to_lowercase();
    let is_its_own =
        PREFIXES.contains(&&*prefix) || prefix.ends_with("adr") && !prefix.contains(' ');
    rest.split(|c: char| !c.is_ascii_digit()).next().filter(|_| is_its_own)?.parse().ok()
}

/// `001-drop-the-broker` as "Drop the broker".
pub fn as_title(stem: &str) -> String {
    let after_number = stem.trim_start_matches(|c: char| !c.is_ascii_digit());
    let words = number(stem)
        .map_or(stem, |_| after_number.trim_start_matches(|c: char| !c.is_alphabetic()));
    let mut letters = if words.is_empty() { stem } else { words }.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first
        .chain(letters.map(|c| if matches!(c, '-' | '_') && !words.is_empty() { ' ' } else { c }))
        .collect()
}

/// The path of the nearest folder of records above a file, and the folders between the two.
pub fn folder_of_records(source: &str) -> Option<(&str, Vec<&str>)> {
    const MAX_BETWEEN: usize = 2;
    let (mut folder, mut between) = (source.rsplit_once('/')?.0, Vec::new());
    loop {
        let (above, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        if words::is_of_records(name) {
            return Some((folder, between));
        }
        between.push(name);
        folder = Some(above).filter(|above| !above.is_empty() && between.len() <= MAX_BETWEEN)?;
    }
}

/// Whether its path leaves no doubt that it is a record.
pub fn is_surely_a_record(source: &str, stem: &str) -> bool {
    let parent = source.rsplit('/').nth(1).unwrap_or_default().to_lowercase();
    FOLDERS.contains(&&*parent)
        || number(stem).is_some()
            && (stem.to_lowercase().starts_with("adr") || folder_of_records(source).is_some())
}

/// The status of a folder such as `adr/deprecated`.
pub fn status_of_folder(source: &str) -> Option<(Status, String)> {
    let mut statuses = folder_of_records(source)?.1.into_iter().filter_map(words::status);
    statuses.find(|(.., rest)| rest.is_empty()).map(|(status, words, _)| (status, words))
}
