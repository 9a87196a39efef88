use std::collections::BTreeMap;

use askama::Template;
use engmem::internal::{AddedRule, Candidates, PatchState, Planned, Promotion, ReadyLesson};
use engmem::{Error, ErrorKind, Result, Timestamp};

use crate::labels;
use crate::text::{ago, counted, preview};
use crate::web::code::Code;
use crate::web::fields::{PAGE_SIZE, Pager};
use crate::web::ledger::{Notice, Undo};
use crate::web::markdown;
use crate::web::visit::{Reply, Visit};

/// How many patches of each state are shown, so that no state can crowd another out.
const PATCHES_OF_A_STATE: usize = 10;

#[derive(Template)]
#[template(path = "curation.html")]
struct Page<'a> {
    /// Each with whether it can be undone.
    patches: Vec<(&'a Planned, bool)>,
    older: usize,
    found: &'a Candidates,
    offset: usize,
    now: Timestamp,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "promotion.html")]
struct PromotionForm<'a> {
    lesson: &'a str,
    file: &'a str,
    section: &'a str,
    rule: &'a str,
    /// None if the lesson needs no forcing.
    force: Option<bool>,
    /// The digest of the void patch that it takes the place of, if any.
    in_place_of: &'a str,
}

/// What several of its edits do, and how many, so that a long patch can be judged at a glance.
fn common_effects(planned: &Planned) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    planned.patch.edits.iter().for_each(|it| *counts.entry(it.effect.as_str()).or_default() += 1);
    counts.retain(|_, count| *count > 1);
    counts
}

fn form_for(lesson: &ReadyLesson) -> PromotionForm<'_> {
    let (file, section) =
        lesson.target.as_ref().map_or(("", ""), |target| (&target.file, &target.section));
    PromotionForm {
        lesson: &lesson.label,
        file,
        section,
        rule: &lesson.memory.statement,
        force: lesson.needs_force.then_some(false),
        in_place_of: "",
    }
}

fn form_in_place_of<'a>(void: &'a Planned, rule: &'a AddedRule) -> PromotionForm<'a> {
    PromotionForm {
        lesson: &rule.lesson,
        file: &rule.file,
        section: &rule.section,
        rule: &rule.text,
        force: rule.is_forced.then_some(true),
        in_place_of: &void.patch.digest,
    }
}

fn files_of(planned: &Planned) -> String {
    let paths: Vec<_> = planned.patch.files.iter().map(|file| file.path.clone()).collect();
    labels::files(&paths)
}

pub fn show(Visit { engmem, now, fields, warnings }: &mut Visit) -> Result<Reply> {
    let found = engmem.promotion_candidates(fields.offset() + PAGE_SIZE, *now)?;
    warnings.extend(found.warnings.clone());
    let all = engmem.patches()?;
    let states = [
        PatchState::Planned,
        PatchState::Interrupted,
        PatchState::Failed,
        PatchState::Applied,
        PatchState::Void,
        PatchState::Rejected,
        PatchState::Undone,
    ];
    let of_state = |state| all.iter().filter(move |it| it.state == state).take(PATCHES_OF_A_STATE);
    let listed = states.into_iter().flat_map(of_state);
    let patches: Vec<_> = listed.map(|it| (it, engmem.can_undo_patch(&it.patch.digest))).collect();
    Reply::page(
        "Curation",
        Page {
            older: all.len() - patches.len(),
            patches,
            found: &found,
            offset: fields.offset(),
            now: *now,
            pager: fields.pager(found.total),
        },
    )
}

pub fn promote(Visit { engmem, now, fields, warnings }: &mut Visit) -> Result<Reply> {
    let [lesson, file, section, rule, in_place_of] =
        ["lesson", "file", "section", "rule", "in_place_of"].map(|name| fields.text(name));
    let promotion = Promotion {
        lesson: lesson.into(),
        into: file.into(),
        section: fields.all("section").next().map(String::from),
        text: rule.into(),
        replace: None,
        force: !fields.text("force").is_empty(),
    };
    Ok(match engmem.promote(&promotion, *now) {
        Ok(promoted) => {
            let is_replaced =
                |it: &Planned| it.state == PatchState::Void && it.patch.digest == in_place_of;
            if engmem.patches()?.iter().any(is_replaced) {
                engmem.reject_patch(Some(in_place_of), *now)?;
            }
            warnings.extend(promoted.planned.warnings);
            warnings.extend(promoted.similar.iter().map(|rule| {
                format!(
                    "a similar rule is at {}:{}: {}",
                    rule.path,
                    rule.line,
                    preview(&rule.text, 160)
                )
            }));
            Reply::Done(Notice::new(format!(
                "Planned patch {}, at the top of this page. Nothing is written until you approve it.",
                promoted.planned.id
            )))
        }
        Err(error) => {
            let force = Some(promotion.force);
            let form = PromotionForm { lesson, file, section, rule, force, in_place_of };
            Reply::Refusal { error, body: form.to_string() }
        }
    })
}

pub fn take_step(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    // Looked up among this store's own, since the library would also take a file's path.
    let digest = fields.text("digest");
    let planned = engmem.patches()?.into_iter().find(|each| each.patch.digest == digest);
    let planned = planned.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "there is no such patch").with_hint("plan it again")
    })?;
    let (id, state, undo) = (&planned.id, planned.state, Some(Undo::Patch(digest.to_owned())));
    let notice = match (fields.text("step"), state) {
        ("undo", PatchState::Undone | PatchState::Planned | PatchState::Void) => {
            Notice { undoes: undo, ..Notice::new(format!("Patch {id} is {state}.")) }
        }
        ("undo", _) => {
            let notice = match engmem.undo_patch(digest, *now) {
                Ok(undone) => Notice::new(format!("Patch {id} is {}.", undone.state)),
                Err(error) if error.kind() == ErrorKind::Stale => {
                    Notice::idle(format!("Nothing was taken back: {error}."))
                }
                Err(error) => return Err(error),
            };
            Notice { undoes: undo, ..notice }
        }
        ("reject", _) => {
            engmem.reject_patch(Some(digest), *now)?;
            Notice { undo, ..Notice::new(format!("Turned patch {id} down.")) }
        }
        (_, PatchState::Applied) => Notice { undo, ..Notice::new(applied(&planned)) },
        _ => {
            let outcome = engmem.apply_patch(&planned, digest, *now)?;
            if let Some(error) = outcome.error {
                let done = counted(outcome.applied.len(), "edit");
                return Err(error
                    .about(&format!("the patch stopped after {done}"))
                    .with_hint("Curation has the button that takes it back"));
            }
            Notice { undo, ..Notice::new(applied(&planned)) }
        }
    };
    Ok(Reply::Done(notice))
}

fn applied(planned: &Planned) -> String {
    let (edits, id) = (counted(planned.patch.edits.len(), "edit"), &planned.id);
    let written = Some(files_of(planned)).filter(|files| !files.is_empty());
    let written = written.map(|files| format!(" Wrote {files}.")).unwrap_or_default();
    format!("Applied {edits} of patch {id}, and read the targets back.{written}")
}
