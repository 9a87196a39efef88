//! The memories that one memory leads to.

use serde::Serialize;

use crate::domain::error::{Error, Result};
use crate::domain::graph::{Edge, walk};
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Corroboration, LinkType, Outlook, Status, Strategy};
use crate::engmem::Engmem;

/// A walk along links from one memory.
#[derive(Clone, Debug, Serialize)]
pub struct Graph {
    /// Where it began.
    pub root_id: MemoryId,
    /// The order of `nodes`.
    pub strategy: Strategy,
    /// The most links from the root that it was to go.
    pub max_depth: Option<usize>,
    /// Each memory once, the root first.
    pub nodes: Vec<GraphNode>,
    /// Every link between two of them.
    pub edges: Vec<Edge>,
    /// The links that close a cycle.
    pub cycles: Vec<Edge>,
    /// Whether links lead further than it went.
    pub truncated: bool,
}

/// A memory that a walk reached.
#[derive(Clone, Debug, Serialize)]
pub struct GraphNode {
    /// The memory.
    pub memory_id: MemoryId,
    /// Its id, shortened.
    pub short_id: String,
    /// How many links led here.
    pub depth: usize,
    /// The memory that it was reached from.
    pub parent: Option<MemoryId>,
    /// The link that it was reached by.
    pub link_type: Option<LinkType>,
    /// What it says.
    pub statement: String,
    /// Whether it stays on this machine.
    pub private: bool,
    /// Whether it is for the team, as in [`crate::Memory::shared`].
    pub shared: bool,
    /// Where it stands in its life.
    pub status: Status,
    /// What the states of its citations add up to.
    pub corroboration_status: Corroboration,
    /// Whether it is still true, as far as the code shows.
    pub outlook: Outlook,
}

impl Engmem {
    /// Follows links outward from a memory. With `shared_only`, they lead only to what is for the team.
    #[doc(hidden)]
    pub fn graph(
        &mut self,
        id: &str,
        strategy: Strategy,
        max_depth: Option<usize>,
        shared_only: bool,
        now: Timestamp,
    ) -> Result<Graph> {
        self.inspect(now, |inspector| {
            let root_id = inspector.reader.resolve(id)?;
            let is_shown = |id: &MemoryId| {
                !shared_only || inspector.record(id).is_ok_and(|it| it.is_wholly_shared)
            };
            if !is_shown(&root_id) {
                return Err(Error::invalid(format!("{id} is not for the team"))
                    .with_hint("start from another memory, or leave out --shared-only"));
            }
            let walk = walk(&root_id, strategy, max_depth, |id| {
                let links = inspector.reader.links_from(id)?.into_iter();
                Ok(links.filter(|(_, target)| is_shown(target)).collect())
            })?;
            let ids: Vec<MemoryId> = walk.visits.iter().map(|visit| visit.id.clone()).collect();
            let nodes =
                walk.visits.into_iter().zip(inspector.memories(&ids)?).map(|(visit, memory)| {
                    GraphNode {
                        memory_id: memory.id,
                        short_id: memory.short_id,
                        depth: visit.depth,
                        link_type: visit.via.as_ref().map(|edge| edge.link_type),
                        parent: visit.via.map(|edge| edge.from),
                        statement: memory.statement,
                        private: memory.private,
                        shared: memory.shared,
                        status: memory.status,
                        corroboration_status: memory.corroboration_status,
                        outlook: memory.outlook,
                    }
                });
            let (edges, cycles, truncated) = (walk.edges, walk.cycles, walk.is_cut_short);
            Ok(Graph {
                root_id,
                strategy,
                max_depth,
                nodes: nodes.collect(),
                edges,
                cycles,
                truncated,
            })
        })
    }
}
