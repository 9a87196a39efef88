//! Linking memories to each other.

use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::{Change, Link};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::LinkType;
use crate::engmem::Engmem;
use crate::engmem::read::{Memory, gone};

impl Engmem {
    /// Links one memory to another. Making a link that exists changes nothing.
    pub fn link(
        &mut self,
        from: &str,
        link_type: LinkType,
        to: &str,
        now: Timestamp,
    ) -> Result<Memory> {
        let author = self.author(now);
        let from = self.store.existing()?.write(|writer| {
            let (from, target) = (writer.resolve(from)?, writer.resolve(to)?);
            if from == target {
                return Err(Error::invalid("a memory cannot be linked to itself")
                    .with_hint("name two memories"));
            }
            let link = Link { link_type, target };
            author.revise(writer, &from, |record| {
                Ok(Vec::from_iter((!record.links.contains(&link)).then_some(Change::Linked(link))))
            })?;
            Ok(from)
        })?;
        self.inspect(now, |inspector| inspector.memory(&from))
    }

    /// Removes the links from one memory to another: those of one type, or all.
    pub fn unlink(
        &mut self,
        from: &str,
        link_type: Option<LinkType>,
        to: &str,
        now: Timestamp,
    ) -> Result<Memory> {
        let author = self.author(now);
        let from = self.store.existing()?.write(|writer| {
            let id = writer.resolve(from)?;
            let record = writer.record(&id)?.ok_or_else(|| gone(&id))?;
            // A link outlives a target that is forgotten, which then has no other name.
            let dangling =
                record.links.iter().map(|link| &link.target).find(|target| target.as_str() == to);
            let target = dangling.cloned().map_or_else(|| writer.resolve(to), Ok)?;
            let is_meant = |link: &Link| {
                link.target == target && link_type.is_none_or(|wanted| link.link_type == wanted)
            };
            if !author.revise(writer, &id, |_| {
                Ok(record.links.into_iter().filter(is_meant).map(Change::Unlinked).collect())
            })? {
                return Err(Error::new(
                    ErrorKind::NotFound,
                    format!("{from} has no such link to {to}"),
                )
                .with_hint(format!(
                    "links have a direction; `engmem graph {from}` shows its own"
                )));
            }
            Ok(id)
        })?;
        self.inspect(now, |inspector| inspector.memory(&from))
    }
}
