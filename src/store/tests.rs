//! Properties of `apply`, on histories that several clones write apart and merge at random.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Store;
use crate::domain::citation::{Pin, Span};
use crate::domain::content::Content;
use crate::domain::event::{Actor, Change, Edit, Event, Link, Snapshot};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::LinkType;

const MEMORIES: u8 = 3;
const CLONES: usize = 3;

fn memory(number: u8) -> MemoryId {
    MemoryId::imported("test", &number.to_string())
}

fn day(number: u8) -> Timestamp {
    Timestamp::from_unix_ms(i64::from(number) * 86_400_000).unwrap()
}

fn created(statement: &str) -> Change {
    let content = Content { statement: statement.into(), ..Content::default() };
    Change::Created(Snapshot {
        fields: content.fields(),
        tags: ["first".into()].into(),
        ..Snapshot::default()
    })
}

fn set(field: &str, value: Value) -> Change {
    Change::Edited(Edit { set: [(field.into(), value)].into_iter().collect(), ..Edit::default() })
}

fn pin(number: u8) -> Pin {
    let lines = Some(Span { first: 1, last: 1 + u32::from(number) });
    Pin { citation: (number % 2).to_string(), path: "a.rs".into(), lines, ..Pin::default() }
}

/// One clone's events, for every memory.
#[derive(Clone, Default)]
struct Replica(Vec<Event>);

impl Replica {
    fn history(&self, number: u8) -> History {
        History::new(
            memory(number),
            self.0.iter().filter(|event| event.memory == memory(number)).cloned().collect(),
        )
    }

    fn record(&self) -> Record {
        Record::of(&self.history(0)).unwrap()
    }

    fn write(&mut self, number: u8, change: Change, at: Timestamp) -> &mut Event {
        let actor = Actor { name: "Test".into(), email: None, client: None };
        self.0.push(self.history(number).append(change, true, &actor, at));
        self.0.last_mut().unwrap()
    }

    fn with(mut self, change: Change, day_number: u8) -> Self {
        self.write(0, change, day(day_number));
        self
    }

    fn merged(mut self, other: &Self) -> Self {
        let news: Vec<Event> =
            other.0.iter().filter(|event| !self.0.contains(event)).cloned().collect();
        self.0.extend(news);
        self
    }
}

/// Events from a script of (clone, memory, action, variation, day). The days are in no order.
fn events_of(script: &[(usize, u8, u8, u8, u8)]) -> Vec<Event> {
    let mut clones = vec![Replica::default(); CLONES];
    for &(who, number, action, variation, when) in script {
        let link = Link { link_type: LinkType::Related, target: memory(variation) };
        let tag = BTreeSet::from([format!("tag{variation}")]);
        let change = match (Record::of(&clones[who].history(number)), action) {
            (_, 0..=4) => {
                clones[who] = clones[who].clone().merged(&clones[usize::from(variation)]);
                continue;
            }
            (None, _) => created(&format!("words {variation}")),
            (Some(record), action) => match action {
                5..=9 => set("statement", json!(format!("words {variation}"))),
                10 => set("scope", if variation == 0 { Value::Null } else { json!("api") }),
                11 | 12 => Change::Edited(Edit { add_tags: tag, ..Edit::default() }),
                13 => Change::Edited(Edit { remove_tags: tag, ..Edit::default() }),
                14 | 15 => Change::Validated { revision: record.revision, note: None },
                16 | 17 => {
                    Change::Cited { revision: record.revision, pin: Box::new(pin(variation)) }
                }
                18 => Change::Uncited { pins: vec![pin(variation).id()] },
                19 | 20 => Change::Linked(link),
                21 | 22 => Change::Unlinked(link),
                _ => Change::Forgotten,
            },
        };
        let event = clones[who].write(number, change, day(when));
        if action == 22 {
            event.kind = "from_the_future".into();
        }
    }
    clones.iter().fold(Replica::default(), Replica::merged).0
}

fn shuffled_twice() -> impl Strategy<Value = (Vec<Event>, Vec<Event>)> {
    let step = (0..CLONES, 0..MEMORIES, 0..24_u8, 0..3_u8, 0..9_u8);
    (prop::collection::vec(step, 1..60), 0..80_usize).prop_flat_map(|(script, lost)| {
        let mut events = events_of(&script);
        // Now and then one never arrives, so that its children are held.
        if lost < events.len() {
            events.remove(lost);
        }
        (Just(events.clone()).prop_shuffle(), Just(events).prop_shuffle())
    })
}

fn store_of<'a>(batches: impl Iterator<Item = &'a [Event]>) -> Store {
    let mut store = Store::empty().unwrap();
    for batch in batches {
        store.write(|writer| writer.apply(batch, day(99))).unwrap();
    }
    store
}

/// Every table's rows, without the row numbers that are local by design.
fn tables(store: &Store) -> BTreeSet<String> {
    let sources = [
        "all_memories",
        "tags",
        "pins",
        "links",
        "validations",
        "rival_edits",
        "unapplied_events",
        "memory_events",
        "(SELECT m.id, t.statement, t.labels FROM memory_text AS t LEFT JOIN memories AS m ON m.key = t.rowid)",
        "(SELECT id FROM awaiting_vectors LEFT JOIN memories ON key = memory_key)",
    ];
    let rows_of = |source: &str| {
        let describe = |row: &rusqlite::Row| Ok(format!("{source}: {row:?}"));
        store.read(|reader| reader.rows(&format!("SELECT * FROM {source}"), [], describe)).unwrap()
    };
    sources.into_iter().flat_map(rows_of).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_order_of_arrival_gives_the_same_tables((one, other) in shuffled_twice()) {
        let singly = store_of(one.chunks(1));
        let in_batches_and_twice = store_of(other.chunks(7).chain([&one[..]]));
        prop_assert_eq!(tables(&singly), tables(&in_batches_and_twice));
    }

    #[test]
    fn rebuild_changes_nothing_and_undoes_damage((events, _) in shuffled_twice()) {
        let mut store = store_of(events.chunks(1));
        let before = tables(&store);
        store.write(|writer| writer.rebuild()).unwrap();
        prop_assert_eq!(&tables(&store), &before);

        let damage = "DELETE FROM memories WHERE key = 1; UPDATE memories SET statement = 'x'; DELETE FROM tags;";
        store.connection.execute_batch(damage).unwrap();
        store.write(|writer| writer.rebuild()).unwrap();
        prop_assert_eq!(tables(&store), before);
    }
}

#[test]
fn an_edit_wins_over_its_parent_whatever_the_clocks_say() {
    let record =
        Replica::default().with(created("old"), 5).with(set("statement", json!("new")), 1).record();
    assert_eq!((record.content.statement.as_str(), record.rivals.len()), ("new", 0));
}

#[test]
fn rival_edits_are_kept_until_someone_who_saw_both_edits() {
    let base = Replica::default().with(created("30 s"), 0);
    let theirs =
        base.clone().with(set("statement", json!("90 s")), 2).with(set("scope", json!("api")), 2);
    let merged = base.with(set("statement", json!("60 s")), 1).merged(&theirs);
    let sides: Vec<Value> = merged.record().rivals.into_iter().map(|rival| rival.value).collect();
    assert_eq!(sides, ["60 s", "90 s"]);
    assert_eq!(merged.with(set("statement", json!("60 s")), 3).record().rivals, []);
}

#[test]
fn two_imports_of_one_row_agree_even_after_one_is_edited() {
    let untag = Change::Edited(Edit { remove_tags: ["first".into()].into(), ..Edit::default() });
    let early = Replica::default()
        .with(created("same"), 0)
        .with(set("statement", json!("edited")), 1)
        .with(untag, 1);
    let record = early.merged(&Replica::default().with(created("same"), 5)).record();
    assert_eq!(
        (record.content.statement.as_str(), record.rivals.len(), record.tags.len()),
        ("edited", 0, 0)
    );
}

#[test]
fn an_event_waits_for_its_parent_and_an_unknown_one_is_kept() {
    let mut clone = Replica::default().with(created("one"), 0);
    clone.write(0, set("scope", json!("x")), day(1)).kind = "from_the_future".into();
    let events =
        clone.with(set("statement", json!("two")), 2).with(set("kind", json!("recipe")), 3).0;
    let state = |store: &Store| {
        let (counts, record) =
            store.read(|reader| Ok((reader.counts()?, reader.record(&memory(0))?))).unwrap();
        let content = record.unwrap().content;
        (content.statement, content.kind.as_str(), counts.held_events, counts.unknown_events)
    };
    assert_eq!(
        state(&store_of([&events[..1], &events[2..]].into_iter())),
        ("one".into(), "note", 2, 0)
    );
    assert_eq!(state(&store_of(events.rchunks(1))), ("two".into(), "note", 0, 1));
}

#[test]
fn a_tombstone_blanks_events_that_arrive_later() {
    let events = Replica::default().with(created("zebra"), 0).with(Change::Forgotten, 1).0;
    let rows = tables(&store_of(events.rchunks(1)));
    assert_eq!(rows.len(), 2);
    assert!(
        rows.iter().all(|row| row.starts_with("memory_events") && !row.contains("zebra")),
        "{rows:?}"
    );
}

#[test]
fn a_shared_event_never_has_an_unshared_parent() {
    let mut clone = Replica::default().with(created("one"), 0);
    clone.write(0, set("scope", json!("mine")), day(9)).shared = false;
    let clone = clone.with(set("scope", json!("ours")), 2);
    assert_eq!(
        (&clone.0[2].parents, &clone.0[2].follows),
        (&vec![clone.0[0].id.clone()], &vec![clone.0[1].id.clone()])
    );
    let as_shared = Record::of(&clone.history(0).only(|event| event.shared)).unwrap();
    assert_eq!((as_shared.content, clone.record().rivals), (clone.record().content, Vec::new()));
}

#[test]
fn events_cannot_be_changed() {
    let store = store_of([&Replica::default().with(created("one"), 0).0[..]].into_iter());
    for sql in [
        "DELETE FROM events",
        "UPDATE events SET payload = '{}'",
        "UPDATE events SET payload = NULL",
        "UPDATE events SET at = 'then'",
        "INSERT OR REPLACE INTO events (id, format, memory_id, parents, follows, shared, kind, at, arrived_at, actor_name)
         SELECT id, format, memory_id, parents, follows, shared, kind, at, arrived_at, 'Forger' FROM events",
    ] {
        assert!(
            store.connection.execute(sql, []).unwrap_err().to_string().contains("immutable"),
            "{sql}"
        );
    }
}
