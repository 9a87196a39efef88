use std::collections::BTreeMap;

use askama::Template;
use engmem::internal::{Candidates, PatchState, Planned, Promotion, ReadyLesson};
use engmem::{Error, ErrorKind, Result, Timestamp};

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
    patches: Vec<&'a Planned>,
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
    }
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
    let patches: Vec<_> = states.into_iter().flat_map(of_state).collect();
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
    let [lesson, file, section, rule] =
        ["lesson", "file", "section", "rule"].map(|name| fields.text(name));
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
        Err(error) => Reply::Refusal {
            error,
            body: PromotionForm { lesson, file, section, rule, force: Some(promotion.force) }
                .to_string(),
        },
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
            let state = engmem.undo_patch(digest, *now)?.state;
            Notice { undoes: undo, ..Notice::new(format!("Patch {id} is {state}.")) }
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

fn applied(Planned { id, patch, .. }: &Planned) -> String {
    format!(
        "Applied {} of patch {id}, and read the targets back.",
        counted(patch.edits.len(), "edit")
    )
}
