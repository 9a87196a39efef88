use askama::Template;
use engmem::internal::{Cause, Choice, QueueRequest};
use engmem::{Memory, Result, Sign};

use crate::labels::{self, Offer};
use crate::text::{counted, title};
use crate::web::markdown;
use crate::web::visit::{Reply, Visit};

const CHOICES: [Choice; 2] = [Choice::StillTrue, Choice::Archive];

#[derive(Template)]
#[template(path = "cause.html")]
struct Page<'a> {
    cause: Option<&'a Cause>,
    memories: Vec<&'a Memory>,
}

pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let key = fields.text("key");
    let request = QueueRequest { cause: Some(key.into()), quick: true, ..QueueRequest::default() };
    let queue = engmem.queue(&request, *now)?;
    let cause = queue.causes.iter().find(|cause| cause.key == key);
    // The group was made from the last checks, and these memories have just been checked again.
    let has_it = |memory: &&Memory| {
        memory.signs.iter().any(|it| cause.is_some_and(|cause| cause.explains(it)))
    };
    let memories = queue.items.iter().flat_map(|item| &item.memories).filter(has_it);
    let memories: Vec<_> = memories.collect();
    Reply::page("One cause", Page { cause: cause.filter(|_| !memories.is_empty()), memories })
}

impl Page<'_> {
    fn with_other_signs(&self) -> usize {
        let is_other = |sign: &Sign| self.cause.is_some_and(|cause| !cause.explains(sign));
        self.memories.iter().filter(|memory| memory.signs.iter().any(is_other)).count()
    }
}
