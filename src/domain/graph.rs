//! Walking links, with no recursion, since a chain is as long as people make it.

use std::collections::{HashMap, HashSet, VecDeque};

use serde::Serialize;

use super::error::Result;
use super::id::MemoryId;
use super::vocabulary::{LinkType, Strategy};

/// A walk stops at this many memories.
const MAX_NODES: usize = 10_000;

/// A link, with both of its ends.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Edge {
    /// The memory that has the link.
    pub from: MemoryId,
    /// How it bears on the other.
    pub link_type: LinkType,
    /// The other memory.
    pub to: MemoryId,
}

pub struct Visit {
    pub id: MemoryId,
    pub depth: usize,
    pub via: Option<Edge>,
}

pub struct Walk {
    pub visits: Vec<Visit>,
    /// Every link between two visited memories.
    pub edges: Vec<Edge>,
    /// The links that lead back to a memory that leads to them.
    pub cycles: Vec<Edge>,
    pub is_cut_short: bool,
}

type Links = HashMap<MemoryId, Vec<Edge>>;

pub fn walk(
    root: &MemoryId,
    strategy: Strategy,
    max_depth: Option<usize>,
    mut links_from: impl FnMut(&MemoryId) -> Result<Vec<(LinkType, MemoryId)>>,
) -> Result<Walk> {
    let mut depths = HashMap::from([(root.clone(), 0)]);
    let mut queue = VecDeque::from([Visit { id: root.clone(), depth: 0, via: None }]);
    let (mut visits, mut links, mut is_cut_short) = (Vec::new(), Links::new(), false);
    while let Some(visit) = queue.pop_front() {
        for (link_type, to) in links_from(&visit.id)? {
            let edge = Edge { from: visit.id.clone(), link_type, to: to.clone() };
            if !depths.contains_key(&to) {
                if max_depth == Some(visit.depth) || depths.len() == MAX_NODES {
                    is_cut_short = true;
                    continue;
                }
                depths.insert(to.clone(), visit.depth + 1);
                queue.push_back(Visit { id: to, depth: visit.depth + 1, via: Some(edge.clone()) });
            }
            links.entry(visit.id.clone()).or_default().push(edge);
        }
        visits.push(visit);
    }
    let edges = visits.iter().filter_map(|visit| links.get(&visit.id)).flatten().cloned().collect();
    let (deep_first, cycles) = depth_first(root, &links, |_| true);
    match (strategy, max_depth) {
        (Strategy::BreadthFirst, _) => {}
        (Strategy::DepthFirst, None) => visits = deep_first,
        // Reaching a memory the long way round would put it past the limit.
        (Strategy::DepthFirst, Some(_)) => {
            visits = depth_first(root, &links, |edge| depths[&edge.to] > depths[&edge.from]).0
        }
    }
    Ok(Walk { visits, edges, cycles, is_cut_short })
}

fn depth_first(
    root: &MemoryId,
    links: &Links,
    may_take: impl Fn(&Edge) -> bool,
) -> (Vec<Visit>, Vec<Edge>) {
    let leaving = |id: &MemoryId| links.get(id).into_iter().flatten();
    let (mut visits, mut cycles) =
        (vec![Visit { id: root.clone(), depth: 0, via: None }], Vec::new());
    let (mut seen, mut on_path, mut path) =
        (HashSet::from([root]), HashSet::from([root]), vec![(root, leaving(root))]);
    while let Some((id, edges)) = path.last_mut() {
        match edges.find(|edge| may_take(edge)) {
            Some(edge) if on_path.contains(&edge.to) => cycles.push(edge.clone()),
            Some(edge) if seen.insert(&edge.to) => {
                visits.push(Visit {
                    id: edge.to.clone(),
                    depth: path.len(),
                    via: Some(edge.clone()),
                });
                on_path.insert(&edge.to);
                path.push((&edge.to, leaving(&edge.to)));
            }
            Some(_) => {}
            None => {
                on_path.remove(*id);
                path.pop();
            }
        }
    }
    (visits, cycles)
}
