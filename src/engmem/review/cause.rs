//! Grouping the queue by what went wrong: one deleted file can explain dozens of memories.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde::Serialize;

use crate::domain::id::MemoryId;
use crate::domain::outlook::Sign;

/// One change in the code that speaks against several items of the queue. Each has one cause at most.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    /// What commands call it.
    pub key: String,
    /// The change, as the gravest of their signs has it.
    pub sign: Sign,
    /// The memories.
    pub memories: Vec<MemoryId>,
    /// The ids of the documents' claims.
    pub claims: Vec<String>,
}

impl Cause {
    /// Whether it explains this sign of a memory or a claim.
    pub fn explains(&self, sign: &Sign) -> bool {
        key_of(sign) == self.key
    }

    /// How many items it explains.
    pub fn size(&self) -> usize {
        self.memories.len() + self.claims.len()
    }

    /// Whether the memory or the claim with this id is one of them.
    pub fn has(&self, id: &str) -> bool {
        self.memories.iter().any(|it| it.as_str() == id) || self.claims.iter().any(|it| it == id)
    }
}

pub enum Member<'a> {
    Memory(&'a MemoryId),
    Claim(String),
}

/// Files that went from one folder to another have one cause.
fn key_of(sign: &Sign) -> String {
    sign.of_move(|_| true).as_ref().unwrap_or(sign).cause_key()
}

/// The causes that several items share, the gravest first and then the largest. Of its gravest
/// signs, an item goes by the one that most others have.
pub fn causes_of(items: Vec<(Member, &[Sign])>) -> Vec<Cause> {
    let gravest: Vec<_> = items.iter().map(|(_, signs)| gravest_by_cause(signs)).collect();
    let sizes = gravest.iter().flat_map(BTreeMap::keys).counts();
    let mut causes = HashMap::<&str, Cause>::new();
    for ((member, _), signs) in items.into_iter().zip(&gravest) {
        let Some((key, sign)) = signs.iter().max_by_key(|(key, _)| sizes[key]) else { continue };
        let new = || Cause {
            key: key.clone(),
            sign: sign.of_cause(),
            memories: Vec::new(),
            claims: Vec::new(),
        };
        let cause = causes.entry(key).or_insert_with(new);
        if let Some(folder) = sign.of_move(|_| true).filter(|_| cause.sign.old != sign.old) {
            cause.sign = Sign {
                text: format!("files of {}", folder.text),
                outlook: cause.sign.outlook,
                ..folder
            };
        }
        cause.sign.outlook = cause.sign.outlook.min(sign.outlook);
        match member {
            Member::Memory(id) => cause.memories.push(id.clone()),
            Member::Claim(id) => cause.claims.push(id),
        }
    }
    let mut causes: Vec<_> = causes.into_values().filter(|it| it.size() > 1).collect();
    causes.sort_by_key(|it| (it.sign.outlook, Reverse(it.size()), it.key.clone()));
    causes
}

fn gravest_by_cause(signs: &[Sign]) -> BTreeMap<String, &Sign> {
    let in_code = signs.iter().filter(|sign| sign.is_about_code());
    let worst = in_code.clone().map(|sign| sign.outlook).min();
    let gravest = in_code.filter(|sign| Some(sign.outlook) == worst);
    gravest.map(|sign| (key_of(sign), sign)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::vocabulary::Outlook::{self, Doubtful, Outdated};
    use crate::domain::vocabulary::SignKind;
    use SignKind::{Edited, NameGone, ValueChanged};

    fn sign(kind: SignKind, outlook: Outlook, path: &str, old: Option<&str>) -> Sign {
        let text = format!("{old:?} in {path}");
        Sign { path: Some(path.into()), old: old.map(Into::into), ..Sign::new(kind, outlook, text) }
    }

    fn gone_with(deleted: &str, outlook: Outlook, name: &str) -> Sign {
        Sign { deleted: Some(deleted.into()), ..sign(NameGone, outlook, "old/pool.py", Some(name)) }
    }

    /// Each cause's outlook and words, and the positions of its memories.
    fn grouped(memories: &[Vec<Sign>]) -> Vec<(Outlook, String, Vec<usize>)> {
        let ids: Vec<_> = (0..memories.len()).map(|n| MemoryId::of_note(&n.to_string())).collect();
        let signs: Vec<_> =
            ids.iter().map(Member::Memory).zip(memories.iter().map(Vec::as_slice)).collect();
        let describe = |cause: Cause| {
            let members = (0..ids.len()).filter(|at| cause.memories.contains(&ids[*at]));
            (cause.sign.outlook, cause.sign.text.clone(), members.collect())
        };
        causes_of(signs).into_iter().map(describe).collect()
    }

    #[test]
    fn all_that_one_deletion_explains_is_one_cause() {
        let memories = [
            vec![gone_with("old", Doubtful, "drain")],
            vec![gone_with("old", Outdated, "reap_idle")],
            vec![Sign { kind: SignKind::Deleted, ..gone_with("old", Outdated, "old/pool.py") }],
            vec![gone_with("other.py", Outdated, "reap_idle")],
        ];
        assert_eq!(grouped(&memories), [(Outdated, "old was deleted".into(), vec![0, 1, 2])]);
    }

    #[test]
    fn one_change_is_one_cause_in_any_file_and_a_bare_edit_only_in_its_own() {
        let value = |path, old| vec![sign(ValueChanged, Outdated, path, Some(old))];
        let edit = |path| vec![sign(Edited, Doubtful, path, None)];
        let memories =
            [edit("a"), edit("a"), edit("b"), value("a", "45"), value("b", "45"), value("a", "3")];
        let groups: Vec<_> = grouped(&memories).into_iter().map(|(.., ids)| ids).collect();
        assert_eq!(groups, [[3, 4], [0, 1]]);
    }

    #[test]
    fn a_memory_goes_by_the_cause_that_most_others_have_however_many_signs_it_has_of_another() {
        let shared = sign(ValueChanged, Outdated, "a", Some("45"));
        let mut own = ["one", "two", "three"].map(|name| gone_with("old", Outdated, name)).to_vec();
        own.push(shared.clone());
        assert_eq!(grouped(&[own, vec![shared.clone()]]), [(Outdated, shared.text, vec![0, 1])]);
    }
}
