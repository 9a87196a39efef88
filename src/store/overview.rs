//! What a briefing says of the store as a whole.

use super::{Reader, Selection};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;

impl Reader<'_> {
    /// Those that most deserve a place in a briefing, each with whether it is severe or has the tag.
    pub fn select_weightiest(
        &self,
        selection: &Selection,
        tag: &str,
        limit: usize,
    ) -> Result<Vec<(MemoryId, bool)>> {
        let condition = selection.condition();
        let sql = format!(
            "WITH uses (id, count) AS MATERIALIZED (
                 SELECT id, count(*) FROM (SELECT target_id AS id FROM links UNION ALL SELECT memory_id FROM retrievals)
                 GROUP BY id
             ),
             tagged (id) AS (SELECT memory_id FROM tags WHERE tag = ?)
             SELECT m.id, m.status != 'draft' AND (m.id IN tagged OR m.severity = 'high') AS is_weighty
             FROM memories AS m LEFT JOIN uses USING (id) WHERE {}
             ORDER BY is_weighty DESC, m.status = 'draft', m.id IN tagged DESC, m.severity = 'low', m.kind = 'note',
                      uses.count DESC, m.vouched_at DESC, m.key DESC
             LIMIT {}",
            condition.sql,
            limit.min(u32::MAX as usize)
        );
        self.tuples(&sql, condition.after([tag.to_owned().into()]))
    }

    /// How many are drafts, and how many were outdated when this checkout last looked.
    pub fn count_in_doubt(&self, selection: &Selection, checkout: &str) -> Result<(usize, usize)> {
        let condition = selection.condition();
        let count = |which: &str, leading: Option<&str>| {
            let sql =
                format!("SELECT count(*) FROM memories AS m WHERE {which} AND {}", condition.sql);
            self.count(&sql, condition.after(leading.map(|text| text.to_owned().into())))
        };
        let outdated = "m.key IN (SELECT memory_key FROM outlooks WHERE checkout = ? AND outlook = 'outdated' AND affected)";
        Ok((count("m.status = 'draft'", None)?, count(outdated, Some(checkout))?))
    }

    /// Tags, and the folders into which imported notes were sorted, the most used first.
    pub fn topics(&self, selection: &Selection) -> Result<Vec<(String, u32)>> {
        let folders = "SELECT id, substr(external_id, 1, instr(external_id, '/') - 1) FROM memories
                       WHERE instr(external_id, '/') > 1";
        self.most_used(&format!("SELECT memory_id, tag FROM tags UNION {folders}"), selection)
    }

    /// The folders that hold cited files, the most cited first.
    pub fn cited_folders(&self, selection: &Selection) -> Result<Vec<(String, u32)>> {
        // Trimming every character but the slash leaves the folder.
        let folders = "SELECT DISTINCT memory_id, rtrim(path, replace(path, '/', '')) FROM pins WHERE instr(path, '/')";
        self.most_used(folders, selection)
    }

    /// `pairs` selects a memory's id and a name.
    fn most_used(&self, pairs: &str, selection: &Selection) -> Result<Vec<(String, u32)>> {
        let condition = selection.condition();
        let sql = format!(
            "WITH named (id, name) AS ({pairs})
             SELECT name, count(*) FROM named WHERE id IN (SELECT m.id FROM memories AS m WHERE {})
             GROUP BY name ORDER BY 2 DESC, 1 LIMIT 20",
            condition.sql
        );
        self.tuples(&sql, condition.after([]))
    }
}
