//! What readers have said of the sentences that a recheck listed. Local to this machine.

use rusqlite::{Row, params};

use super::{Reader, Writer};
use crate::domain::advice::Advice;
use crate::domain::error::Result;
use crate::domain::vocabulary::Reading;

impl Reader<'_> {
    pub fn answers(&self) -> Result<Vec<Advice>> {
        let advice = |row: &Row| {
            Ok(Advice {
                subject: row.get("subject")?,
                sentence: row.get("sentence")?,
                verdict: row.get::<_, String>("verdict")?.parse().unwrap_or(Reading::CannotTell),
                reader: row.get("reader")?,
                path: row.get("path")?,
                quote: row.get("quote")?,
                correction: row.get("correction")?,
                commit: row.get("commit_id")?,
                seen: serde_json::from_str(&row.get::<_, String>("seen")?).unwrap_or_default(),
                is_overruled: row.get("is_overruled")?,
                at: row.get("answered_at")?,
            })
        };
        self.rows("SELECT * FROM answers", [], advice)
    }
}

impl Writer<'_> {
    pub fn put_answer(&self, it: &Advice) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO answers
                 (subject, sentence, verdict, reader, path, quote, correction, commit_id, seen, answered_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                it.subject,
                it.sentence,
                it.verdict.as_str(),
                it.reader,
                it.path,
                it.quote,
                it.correction,
                it.commit,
                serde_json::json!(it.seen).to_string(),
                it.at
            ],
        )
    }

    /// Takes a verdict of `false` out of the queue. The sentence is not asked about again.
    pub fn overrule_answer(&self, subject: &str, sentence: &str) -> Result<()> {
        let sql = "UPDATE answers SET is_overruled = 1
                   WHERE subject = ? AND sentence = ?";
        self.execute(sql, [subject, sentence])
    }
}
