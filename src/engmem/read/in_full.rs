//! All there is to know of one memory.

use serde::Serialize;

use super::history::Story;
use super::memory::{Memory, Neighbour};
use crate::domain::decay::{DecayInputs, DecayPolicy};
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::LinkType;
use crate::engmem::Engmem;

/// Points on the curve between one vouching and the next.
const STEPS: u32 = 24;
const FORECAST_DAYS: f64 = 60.0;

/// A memory with its past and its surroundings.
#[derive(Clone, Debug, Serialize)]
pub struct MemoryInFull {
    /// The memory.
    pub memory: Memory,
    /// Its events.
    pub story: Story,
    /// Its decay from its writing until now, and as it will go on if nobody vouches for it. Churn,
    /// contradictions and broken citations are known for the present only.
    pub decay_curve: Vec<DecayPoint>,
    /// Its links, in both directions.
    pub relations: Vec<Relation>,
}

/// A memory's decay at one time.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct DecayPoint {
    /// The time.
    pub at: Timestamp,
    /// From 0, fresh, to 1.
    pub decay: f64,
}

/// A link, seen from one of its ends.
#[derive(Clone, Debug, Serialize)]
pub struct Relation {
    /// What the link says.
    pub link_type: LinkType,
    /// Whether this end is the one that says it.
    pub is_outgoing: bool,
    /// The other end.
    pub other: Neighbour,
}

impl Engmem {
    /// One memory, of any status, with its history, its decay over time and its links.
    #[doc(hidden)]
    pub fn show_in_full(&mut self, id: &str, now: Timestamp) -> Result<MemoryInFull> {
        let story = self.history(id)?;
        self.inspect(now, |inspector| {
            let (id, mut relations) = (&story.memory_id, Vec::new());
            for (is_outgoing, links) in
                [(false, inspector.reader.links_to(id)?), (true, inspector.reader.links_from(id)?)]
            {
                for (link_type, other) in links {
                    relations.push(Relation {
                        link_type,
                        is_outgoing,
                        other: inspector.neighbour(inspector.record(&other)?)?,
                    });
                }
            }
            let memory = inspector.memory(id)?;
            let decay_curve = curve(&memory, &story, &inspector.config.decay, now);
            Ok(MemoryInFull { memory, story, decay_curve, relations })
        })
    }
}

fn curve(memory: &Memory, story: &Story, policy: &DecayPolicy, now: Timestamp) -> Vec<DecayPoint> {
    let present = &memory.decay_factors.inputs;
    let rewordings =
        story.events.iter().filter(|event| event.kind == "edited" && event.statement.is_some());
    let mut vouchings: Vec<Timestamp> = rewordings
        .map(|event| event.at)
        .chain(memory.validations.iter().map(|each| each.at))
        .chain([memory.created_at])
        .filter(|at| *at < memory.vouched_at)
        .chain([memory.vouched_at])
        .collect();
    vouchings.sort();
    vouchings.dedup();
    let stretch = |vouched_at: Timestamp, from: f64, to: f64, inputs: DecayInputs| {
        (0..=STEPS).map(move |step| {
            let days_since_vouched = from + (to - from) * f64::from(step) / f64::from(STEPS);
            let decay =
                policy.factors(DecayInputs { days_since_vouched, ..inputs.clone() }).decay();
            DecayPoint {
                at: vouched_at.plus_seconds((days_since_vouched * 86_400.0).round() as u32),
                decay,
            }
        })
    };
    let earlier = (0..).zip(vouchings.windows(2)).flat_map(|(validation_days, pair)| {
        stretch(
            pair[0],
            0.0,
            pair[1].days_since(pair[0]),
            DecayInputs { validation_days, ..DecayInputs::default() },
        )
    });
    let age = now.days_since(memory.vouched_at);
    let by_age_alone =
        DecayInputs { contradicted: false, adverse_outlook: None, ..present.clone() };
    earlier
        .chain(stretch(memory.vouched_at, 0.0, age, by_age_alone))
        .chain(stretch(memory.vouched_at, age, age + FORECAST_DAYS, present.clone()))
        .collect()
}
