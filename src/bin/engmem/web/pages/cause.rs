use askama::Template;
use engmem::internal::{Cause, Choice, Pending, QueueRequest};
use engmem::{Memory, Result, Timestamp};
use itertools::Itertools;

use crate::labels::{self, Offer};
use crate::web::card::Labels;
use crate::web::markdown;
use crate::web::visit::{Reply, Visit};

const CHOICES: [Choice; 3] = [Choice::Fix, Choice::StillTrue, Choice::Archive];

#[derive(Template)]
#[template(path = "cause.html")]
struct Page<'a> {
    cause: Option<&'a Cause>,
    items: Vec<&'a Pending>,
    now: Timestamp,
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
    Reply::page("One cause", Page { cause: cause.filter(|_| !items.is_empty()), items, now: *now })
}

impl Page<'_> {
    fn labels<'m>(&self, memory: &'m Memory) -> Labels<'m> {
        Labels { memory, now: self.now }
    }

    fn members(&self) -> String {
        let claims = self.items.iter().filter_map(|item| item.claim()).count();
        labels::tally(self.items.len() - claims, claims)
    }

    fn with_other_signs(&self, cause: &Cause) -> usize {
        self.items.iter().filter(|item| item.signs().any(|sign| !cause.explains(sign))).count()
    }
}
