//! Linking memories to each other.

use super::transaction::Transaction;
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Link};
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::LinkType;
use crate::engmem::Engmem;
use crate::engmem::read::Memory;

impl Engmem {
    /// Links one memory to another. Making a link that exists changes nothing.
    pub fn link(
        &mut self,
        from: &str,
        link_type: LinkType,
        to: &str,
        now: Timestamp,
    ) -> Result<Memory> {
        self.change(now, |tx| {
            let (from, target) = (tx.resolve(from)?, tx.resolve(to)?);
            if from == target {
                return Err(Error::invalid("a memory cannot be linked to itself")
                    .with_hint("name two memories"));
            }
            tx.link(&from, link_type, &target).map(|()| from)
        })
    }

    /// Removes the links from one memory to another: those of one type, or all.
    pub fn unlink(
        &mut self,
        from: &str,
        link_type: Option<LinkType>,
        to: &str,
        now: Timestamp,
    ) -> Result<Memory> {
        self.change(now, |tx| {
            let id = tx.resolve(from)?;
            let record = tx.inspector.record(&id)?;
            // A link outlives a target that is forgotten, which then has no other name.
            let dangling =
                record.links.iter().map(|link| &link.target).find(|target| target.as_str() == to);
            let target = dangling.cloned().map_or_else(|| tx.resolve(to), Ok)?;
            let is_meant = |link: &Link| {
                link.target == target && link_type.is_none_or(|wanted| link.link_type == wanted)
            };
            if !tx.revise(&id, |_| {
                Ok(record.links.into_iter().filter(is_meant).map(Change::Unlinked).collect())
            })? {
                return Err(Error::not_found(format!("{from} has no such link to {to}"))
                    .with_hint(format!(
                        "links have a direction; `engmem graph {from}` shows its own"
                    )));
            }
            Ok(id)
        })
    }
}

impl Transaction<'_> {
    pub(super) fn link(&self, from: &MemoryId, link_type: LinkType, to: &MemoryId) -> Result<()> {
        let link = Link { link_type, target: to.clone() };
        let add = |record: &Record| {
            Ok(Vec::from_iter((!record.links.contains(&link)).then_some(Change::Linked(link))))
        };
        self.revise(from, add).map(drop)
    }
}
