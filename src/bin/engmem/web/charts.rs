//! Where things go in the drawings. The templates turn that into SVG.

use askama::Template;
use engmem::Timestamp;
use engmem::internal::{MemoryInFull, Relation, Run};

use crate::text::preview;

/// A plot is drawn on a square of this side, and stretched to its box.
const SIDE: f64 = 100.0;

/// Links drawn on each side of a memory. The rest are listed.
const MAX_DRAWN: usize = 6;
const ROW: usize = 58;

#[derive(Template)]
#[template(path = "plot.html")]
pub struct Plot {
    description: String,
    /// The labels at the bottom, middle and top.
    scale: [String; 3],
    span: [Timestamp; 2],
    lines: Vec<Series>,
    /// Across and down, in percent, and what each says.
    marks: Vec<Mark>,
    /// The classes of the marks that the legend explains.
    legend: &'static [&'static str],
}

struct Series {
    class: &'static str,
    name: &'static str,
    points: String,
}

struct Mark {
    class: &'static str,
    x: f64,
    y: f64,
    title: String,
}

type Count = fn(&Run) -> u32;

const COUNTS: [(&str, Count); 4] = [
    ("all", |run| run.memories),
    ("unaffected", |run| run.unaffected),
    ("doubtful", |run| run.doubtful),
    ("outdated", |run| run.outdated),
];

/// As in `2026-03-01 09:30`.
pub fn minute(at: Timestamp) -> String {
    format!("{:.16}", at.to_string().replace('T', " "))
}

fn across([first, last]: [Timestamp; 2], at: Timestamp) -> f64 {
    SIDE * at.days_since(first) / last.days_since(first).max(f64::EPSILON)
}

fn down(share: f64) -> f64 {
    SIDE * (1.0 - share)
}

fn series(
    class: &'static str,
    name: &'static str,
    points: impl Iterator<Item = (f64, f64)>,
) -> Series {
    Series { class, name, points: points.map(|(x, y)| format!("{x:.2},{y:.2} ")).collect() }
}

impl Plot {
    pub fn of_decay(
        MemoryInFull { memory, decay_curve, .. }: &MemoryInFull,
        now: Timestamp,
    ) -> Option<Self> {
        let span = [decay_curve.first()?.at, decay_curve.last()?.at];
        let part = |is_wanted: &dyn Fn(Timestamp) -> bool| {
            decay_curve
                .iter()
                .filter(|point| is_wanted(point.at))
                .map(|point| (across(span, point.at), down(point.decay)))
                .collect::<Vec<_>>()
                .into_iter()
        };
        let today = (across(span, now), down(memory.decay));
        let validations = memory.validations.iter().map(|each| Mark {
            class: "validation",
            x: across(span, each.at),
            y: down(0.0),
            title: format!("Validated on {} by {}", each.at.day(), each.by),
        });
        Some(Self {
            description: format!("Decay over time. It is {:.0}% now.", 100.0 * memory.decay),
            scale: ["0%", "50%", "100%"].map(String::from),
            span,
            lines: vec![
                series("past", "decay", part(&|at| at < now).chain([today])),
                series(
                    "forecast",
                    "if left alone",
                    [today].into_iter().chain(part(&|at| at > now)),
                ),
            ],
            marks: validations
                .chain([Mark { class: "today", x: today.0, y: today.1, title: "Today".into() }])
                .collect(),
            legend: &["validation", "today"],
        })
    }

    /// None with fewer than two runs.
    pub fn of_runs(runs: &[Run]) -> Option<Self> {
        let [first, .., last] = runs else { return None };
        let most = runs.iter().map(|run| run.memories).max()?.max(1).next_multiple_of(2);
        let span = [first.at, last.at];
        let point = |run: &Run, count: Count| {
            (across(span, run.at), down(f64::from(count(run)) / f64::from(most)))
        };
        let marks = COUNTS.iter().flat_map(|&(class, count)| {
            runs.iter().map(move |run| {
                let ((x, y), title) =
                    (point(run, count), format!("{} UTC, {class}: {}", minute(run.at), count(run)));
                Mark { class, x, y, title }
            })
        });
        let line = |(name, count)| series(name, name, runs.iter().map(|run| point(run, count)));
        Some(Self {
            description: format!(
                "Over {} runs, outdated memories went from {} to {}, and doubtful ones from {} to {}.",
                runs.len(),
                first.outdated,
                last.outdated,
                first.doubtful,
                last.doubtful
            ),
            scale: [0, most / 2, most].map(|count| count.to_string()),
            span,
            lines: COUNTS.map(line).into(),
            marks: marks.collect(),
            legend: &[],
        })
    }
}

/// A memory on the left, and those that it is linked with on the right.
#[derive(Template)]
#[template(path = "links.html")]
pub struct LinkGraph<'a> {
    short_id: &'a str,
    height: usize,
    /// Each with the height of its middle.
    drawn: Vec<(usize, &'a Relation)>,
    listed: Vec<&'a Relation>,
}

impl<'a> LinkGraph<'a> {
    pub fn of(full: &'a MemoryInFull) -> Option<Self> {
        let (mut drawn, mut listed) = (Vec::new(), Vec::new());
        for side in full.relations.chunk_by(|a, b| a.is_outgoing == b.is_outgoing) {
            drawn.extend(side.iter().take(MAX_DRAWN));
            listed.extend(side.iter().skip(MAX_DRAWN));
        }
        let drawn: Vec<_> = drawn
            .into_iter()
            .enumerate()
            .map(|(row, relation)| (row * ROW + ROW / 2, relation))
            .collect();
        (!drawn.is_empty()).then(|| Self {
            short_id: &full.memory.short_id,
            height: drawn.len() * ROW,
            drawn,
            listed,
        })
    }
}
