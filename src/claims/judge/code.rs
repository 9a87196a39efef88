//! Names and flags that have left the code.

use super::values::Valuer;
use super::{Had, Loss};
use crate::cache::Map;
use crate::claims::mention::Mention;
use crate::claims::names::{Search, noun_for};
use crate::claims::past::Past;
use crate::claims::present::Present;
use crate::claims::subjects::Thing;
use crate::code::{OldFile, is_evidence, is_sideline};
use crate::domain::vocabulary::SignKind;

fn left(mention: &Mention, is_sure: bool, file: &OldFile) -> Loss {
    let name = mention.subject.words.clone();
    let text = format!("{}`{name}` left {}", noun_for(&name), file.path);
    let had = move |text: &str| Search::new(&[&name], [0]).find(text.as_bytes()).next().is_some();
    Loss::new(mention, SignKind::NameGone, is_sure, text, &file.path)
        .seen_in(file, Had::Text(Box::new(had)))
}

pub fn of_flag(present: &Present, past: &Past, mention: &Mention, script: &str) -> Option<Loss> {
    let (now, flag) = (present.script(mention, script)?, [mention.subject.words.as_str()]);
    let search = Search::new(&flag, [0]);
    let defines = |text: &str| search.find(text.as_bytes()).any(|it| it.defines(flag[0]));
    let mut versions = past.files_of(mention).filter(|file| file.path == now.path);
    let file = versions.find(|file| past.text(&file.blob).is_some_and(|text| defines(&text)))?;
    // A script that has no flags left has probably handed them to another file.
    let has_other_flags = ["\"--", "'--", "  --"].iter().any(|start| now.text.contains(start));
    Some(left(mention, has_other_flags, file))
}

/// Both need all the code that has changed, which is read once.
pub fn of_names_and_values(
    present: &Present,
    past: &Past,
    doubts: &[Mention],
    wants_doubtful: bool,
) -> Vec<Loss> {
    let mut by_name = Map::<&str, Vec<&Mention>>::default();
    for doubt in doubts.iter().filter(|doubt| matches!(doubt.subject.thing, Thing::Name)) {
        by_name.entry(&doubt.subject.words).or_default().push(doubt);
    }
    let (names, mentions): (Vec<_>, Vec<_>) = by_name.into_iter().unzip();
    let (search, valuer) = (Search::new(&names, 0..names.len()), Valuer::new(present, doubts));
    let wanted = Wanted::by(mentions.iter().flatten().copied());
    let valued = Wanted::by(valuer.mentions());
    let may_have_changed = |file: &OldFile| valued.has(file) && valuer.may_be_in(&file.path);
    let is_wanted =
        |file: &&OldFile| (wanted.has(file) || may_have_changed(file)) && is_evidence(&file.path);
    // What only a test or an example had is never more than doubtful.
    let counts = |file: &&OldFile| wants_doubtful || !is_sideline(&file.path);
    let mut files: Vec<_> = past.files.iter().filter(counts).filter(is_wanted).collect();
    // Git keeps the versions of a file as changes to each other, so it reads them fastest together.
    files.sort_by_key(|file| (&file.path, std::cmp::Reverse(file.snapshots.end)));
    let found = past.sweep(&files, |file, bytes| {
        let occurrences = search.find(bytes).map(|it| (it.name, it.defines(names[it.name])));
        let changes =
            if may_have_changed(file) { valuer.changes_since(file, bytes) } else { Vec::new() };
        vec![(file, occurrences.collect::<Vec<_>>(), changes)]
    });

    let (mut holders, mut changes) = (vec![Vec::new(); names.len()], Vec::new());
    for (file, occurrences, changed) in found {
        for (name, is_defined) in occurrences {
            holders[name].push((file, is_defined));
        }
        changes.extend(changed);
    }
    let mut losses = valuer.losses(changes);
    for (mentions, holders) in mentions.into_iter().zip(&holders) {
        losses.extend(mentions.into_iter().filter_map(|mention| {
            let is_sure =
                |(file, is_defined): &(&OldFile, bool)| *is_defined && !is_sideline(&file.path);
            let then = holders.iter().filter(|(file, _)| mention.saw(file));
            let best =
                then.max_by_key(|holder| (is_sure(holder), holder.1, holder.0.snapshots.end))?;
            Some(left(mention, is_sure(best), best.0))
        }));
    }
    losses
}

/// The snapshots of some mentions, sorted.
struct Wanted(Vec<usize>);

impl Wanted {
    fn by<'m>(mentions: impl Iterator<Item = &'m Mention>) -> Self {
        let mut snapshots: Vec<_> = mentions.flat_map(|it| &it.snapshots).copied().collect();
        snapshots.sort_unstable();
        Self(snapshots)
    }

    fn has(&self, file: &OldFile) -> bool {
        let first = self.0.get(self.0.partition_point(|it| *it < file.snapshots.start));
        first.is_some_and(|snapshot| file.snapshots.contains(snapshot))
    }
}
