use askama::Template;
use engmem::internal::{Candidates, PatchState, Planned, Promotion, ReadyLesson};
use engmem::{Error, ErrorKind, Result, Timestamp};

use crate::text::{ago, counted, preview};
use crate::web::code::Code;
use crate::web::markdown;
use crate::web::visit::{PAGE_SIZE, Pager, Reply, Visit};

/// Of the patches that no longer wait for approval.
const RECENT_PATCHES: usize = 5;

#[derive(Template)]
#[template(path = "curation.html")]
struct Page<'a> {
    patches: Vec<&'a Planned>,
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
    let (waiting, past): (Vec<_>, Vec<_>) =
        all.iter().partition(|each| each.state == PatchState::Planned);
    let patches =
        waiting.into_iter().take(PAGE_SIZE).chain(past.into_iter().take(RECENT_PATCHES)).collect();
    Reply::page(
        "Curation",
        Page {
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
    let mut promotion = Promotion::new(lesson, file, rule);
    (promotion.section, promotion.force) =
        (fields.all("section").next().map(String::from), !fields.text("force").is_empty());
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
            Reply::Done {
                text: format!(
                    "Planned patch {}. Nothing is written until you approve it.",
                    promoted.planned.id
                ),
                then: "/curation".into(),
            }
        }
        Err(error) => Reply::Refusal {
            error,
            body: PromotionForm { lesson, file, section, rule, force: Some(promotion.force) }
                .to_string(),
        },
    })
}

pub fn apply_or_undo(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    // Looked up among this store's own, since the library would also take a file's path.
    let digest = fields.text("digest");
    let planned = engmem.patches()?.into_iter().find(|each| each.patch.digest == digest);
    let planned = planned.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "there is no such patch").with_hint("plan it again")
    })?;
    let text = if fields.text("step") == "undo" {
        format!("Took patch {} back.", engmem.undo_patch(digest, *now)?.id)
    } else {
        let applied = engmem.apply_patch(&planned, digest, *now)?;
        let done = counted(applied.applied.len(), "edit");
        if let Some(error) = applied.error {
            return Err(error
                .about(&format!("the patch stopped after {done}"))
                .with_hint("Curation has the button that takes it back"));
        }
        format!("Applied {done}, and read the targets back.")
    };
    Ok(Reply::Done { text, then: "/curation".into() })
}
