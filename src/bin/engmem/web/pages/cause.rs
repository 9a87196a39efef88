use askama::Template;
use engmem::Result;
use engmem::internal::{Cause, Choice, Pending, QueueRequest};
use itertools::Itertools;

use crate::labels::{self, Offer};
use crate::text::title;
use crate::web::markdown;
use crate::web::visit::{Reply, Visit};

const CHOICES: [Choice; 3] = [Choice::Fix, Choice::StillTrue, Choice::Archive];

#[derive(Template)]
#[template(path = "cause.html")]
struct Page<'a> {
    cause: Option<&'a Cause>,
    items: Vec<&'a Pending>,
}

pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let key = fields.text("key");
    let queue =
        engmem.inbox(QueueRequest { cause: Some(key.into()), ..QueueRequest::default() }, *now)?;
    let cause = queue.causes.iter().find(|cause| cause.key == key);
    // The group was made from the last checks, and these items have just been checked again.
    let has_it =
        |item: &&Pending| item.signs().any(|sign| cause.is_some_and(|it| it.explains(sign)));
    let items: Vec<_> = queue.items.iter().filter(has_it).collect();
    Reply::page("One cause", Page { cause: cause.filter(|_| !items.is_empty()), items })
}

impl Page<'_> {
    fn members(&self) -> String {
        let claims = self.items.iter().filter_map(|item| item.claim()).count();
        labels::tally(self.items.len() - claims, claims)
    }

    fn with_other_signs(&self, cause: &Cause) -> usize {
        self.items.iter().filter(|item| item.signs().any(|sign| !cause.explains(sign))).count()
    }
}
