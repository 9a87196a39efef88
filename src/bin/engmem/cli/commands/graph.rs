use std::collections::HashMap;

use engmem::internal::{Graph, GraphNode, Strategy};
use engmem::{MemoryId, Result};
use itertools::Itertools;

use crate::cli::args::{DirArgs, SharedOnlyArgs, parsed};
use crate::cli::output::{BOLD, DIM, DOUBTFUL, Output};
use crate::cli::{Context, Outcome, render};
use crate::text::{preview, printable};

/// Deeper nodes are drawn no further in, so that a long chain does not fill the screen with margin.
const MAX_INDENT: usize = 20;

/// Follow a memory's links, and report cycles
#[derive(clap::Args)]
pub struct Args {
    /// The memory to start from
    id: String,

    #[command(flatten)]
    dir: DirArgs,

    #[command(flatten)]
    audience: SharedOnlyArgs,

    /// bfs goes to the nearest first, and dfs follows each branch to its end
    #[arg(long, default_value = "bfs", value_parser = parsed::<Strategy>)]
    strategy: Strategy,

    /// Go at most this many links from the start
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,

    /// The form of the output
    #[arg(long, value_enum, default_value_t = Format::Tree)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Tree,
    Json,
    Mermaid,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    out.json |= args.format == Format::Json;
    let graph = args.dir.open(engmem, Some(&args.id), out)?.graph(
        &args.id,
        args.strategy,
        args.max_depth,
        args.audience.shared_only,
        *now,
    )?;
    out.result(&graph, if args.format == Format::Mermaid { mermaid } else { tree });
    if graph.truncated {
        out.remark("Links lead further than this.");
    }
    Ok(Outcome::Success)
}

fn mark(node: &GraphNode) -> &'static str {
    match (node.private, node.shared) {
        (true, _) => "(private) ",
        (_, false) => "(not shared) ",
        _ => "",
    }
}

fn short_ids(graph: &Graph) -> HashMap<&MemoryId, &str> {
    graph.nodes.iter().map(|node| (&node.memory_id, node.short_id.as_str())).collect()
}

fn tree(out: &mut Output, graph: &Graph) {
    let children = graph.nodes.iter().into_group_map_by(|node| node.parent.as_ref());
    let mut unprinted: Vec<(&GraphNode, String, bool)> =
        graph.nodes.iter().take(1).map(|root| (root, String::new(), true)).collect();
    while let Some((node, margin, is_last)) = unprinted.pop() {
        let (branch, below) = match node.link_type {
            None => (String::new(), ""),
            Some(link_type) if is_last => (format!("└─ {link_type} "), "   "),
            Some(link_type) => (format!("├─ {link_type} "), "│  "),
        };
        let status = render::outlook(out, node.outlook, 0);
        let (lead, id) =
            (out.paint(DIM, format!("{margin}{branch}")), out.paint(BOLD, &node.short_id));
        out.line(format!("{lead}{id}  {status}  {}{}", mark(node), preview(&node.statement, 56)));
        let margin = if node.depth < MAX_INDENT { margin + below } else { margin };
        let own = children.get(&Some(&node.memory_id)).into_iter().flatten().rev();
        unprinted
            .extend(own.enumerate().map(|(index, child)| (*child, margin.clone(), index == 0)));
    }
    let names = short_ids(graph);
    for edge in &graph.cycles {
        let (from, to) = (printable(names[&edge.from]), printable(names[&edge.to]));
        out.line(format!(
            "{} {from} {} {to}, which leads back to it",
            out.paint(DOUBTFUL, "cycle:"),
            edge.link_type
        ));
    }
}

fn mermaid(out: &mut Output, graph: &Graph) {
    // Mermaid reads markup and directives in a label, so all but plain characters go in by number.
    let entity = |c: char| {
        if c.is_alphanumeric() || " .,…_".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    out.line("flowchart LR");
    // A note's own name could be anything, so the nodes go by number.
    let names: HashMap<&MemoryId, String> = (1..)
        .zip(&graph.nodes)
        .map(|(number, node)| (&node.memory_id, format!("n{number}")))
        .collect();
    for node in &graph.nodes {
        let label = |text: &str| preview(text, 56).chars().map(entity).collect::<String>();
        out.line(format!(
            "    {}[\"{}: {}\"]",
            names[&node.memory_id],
            label(&node.short_id),
            label(&format!("{}{}", mark(node), node.statement))
        ));
    }
    for edge in &graph.edges {
        let (arrow, remark) =
            if graph.cycles.contains(edge) { ("-.->", ", cycle") } else { ("-->", "") };
        out.line(format!(
            "    {} {arrow}|{}{remark}| {}",
            names[&edge.from], edge.link_type, names[&edge.to]
        ));
    }
}
