//! Narrowing a search or a listing.

use std::collections::HashSet;

use super::coverage::is_at_fault;
use super::inspect::Inspector;
use crate::domain::content::tidy_tags;
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::trust::Trust;
use crate::domain::viewpoint::Viewpoint;
use crate::domain::vocabulary::{Corroboration, Kind, Outlook, Status};
use crate::store::{Key, Selection};

/// Which memories to consider. The default is all that are active or drafts, and in force.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Those with all of these tags.
    pub tags: Vec<String>,
    /// Those of any of these kinds.
    pub kinds: Vec<Kind>,
    /// Those whose cited code is now at any of these places, or that cite a folder above one. Each
    /// is a path, a pattern with `*`, `path:N`, `path:N-M` or `path#Symbol`.
    pub paths: Vec<String>,
    /// Those with any of these statuses, in force or not.
    pub statuses: Vec<Status>,
    /// Those that stand in any of these ways in this checkout.
    pub corroboration: Vec<Corroboration>,
    /// Those with any of these outlooks in this checkout.
    pub outlooks: Vec<Outlook>,
    /// Those whose outlook comes from a sign in this [`Area`](super::Area).
    #[doc(hidden)]
    pub signs_in: Option<String>,
    /// Those that held then, with the words that they had.
    pub as_of: Option<Timestamp>,
    /// Those that this store knew of then, as it knew them.
    pub known_at: Option<Timestamp>,
}

/// What a filter comes to.
pub struct Selected {
    pub selection: Selection,
    /// Those of the selection whose words were not their present ones.
    pub earlier_wordings: Vec<(Key, String)>,
}

impl Filter {
    /// The names of its parts, as every front end has them.
    #[doc(hidden)]
    pub const FIELDS: [&str; 7] = ["tag", "kind", "path", "status", "outlook", "as_of", "known_at"];

    /// The filter that a person or an agent has spelled out. `given` has the values of each of
    /// [`Self::FIELDS`]; tags, kinds, statuses and outlooks may be lists with commas.
    #[doc(hidden)]
    pub fn from_fields(
        mut given: impl FnMut(&'static str) -> Result<Vec<String>>,
        now: Timestamp,
    ) -> Result<Self> {
        let mut filter = Self::default();
        for field in Self::FIELDS {
            for value in given(field)? {
                filter.add(field, value.trim(), now).map_err(|error| error.about(field))?;
            }
        }
        Ok(filter)
    }

    fn add(&mut self, field: &str, value: &str, now: Timestamp) -> Result<()> {
        let mut words = value.split(',').map(str::trim);
        match field {
            "tag" => self.tags.push(value.to_owned()),
            "path" => self.paths.push(value.to_owned()),
            "kind" => self.kinds.extend(words.map(str::parse).collect::<Result<Vec<Kind>>>()?),
            "status" => words.try_for_each(|word| self.add_status(word))?,
            "outlook" => {
                self.outlooks.extend(words.map(str::parse).collect::<Result<Vec<Outlook>>>()?)
            }
            "as_of" => self.as_of = Some(Timestamp::parse_at(value, now)?),
            _ => self.known_at = Some(Timestamp::parse_at(value, now)?),
        }
        Ok(())
    }

    /// Adds a status or a corroboration status, since the two have no word in common.
    pub fn add_status(&mut self, word: &str) -> Result<()> {
        match (word.parse(), word.parse()) {
            (Ok(status), _) => self.statuses.push(status),
            (_, Ok(status)) => self.corroboration.push(status),
            _ => {
                let words = [Corroboration::WORDS, Status::WORDS].concat().join(", ");
                return Err(Error::invalid(format!("\"{word}\" is not a status"))
                    .with_hint(format!("use one of: {words}")));
            }
        }
        Ok(())
    }

    pub(crate) fn viewpoint(&self) -> Viewpoint {
        Viewpoint { as_of: self.as_of, known_at: self.known_at }
    }

    /// A contradiction outranks staleness, but does not hide it from someone who asks for that.
    fn admits(&self, trust: Trust, corroboration: Corroboration) -> bool {
        (self.outlooks.is_empty() || self.outlooks.contains(&trust.outlook))
            && (self.corroboration.is_empty()
                || self.corroboration.contains(&corroboration)
                || trust.is_stale && self.corroboration.contains(&Corroboration::Stale))
    }

    /// Whether it picks memories out by subject, so that they are of interest whatever the query.
    pub(crate) fn names_a_subject(&self) -> bool {
        !self.tags.is_empty() || !self.paths.is_empty()
    }
}

impl Inspector<'_> {
    /// What depends on the checkout or on the past is settled here, so that SQL can apply the rest
    /// before any ranking. The inspector must have the filter's viewpoint.
    pub fn select(&self, filter: &Filter) -> Result<Selected> {
        let selection = Selection {
            statuses: if filter.statuses.is_empty() {
                self.statuses_by_default()
            } else {
                filter.statuses.clone()
            },
            kinds: filter.kinds.clone(),
            tags: tidy_tags(&filter.tags)?.into_iter().collect(),
            ..Selection::default()
        };
        let Selected { selection, earlier_wordings } = match self.viewpoint.moment() {
            Some(moment) => self.in_the_past(selection, moment)?,
            None if filter.statuses.is_empty() => {
                let selection = Selection {
                    kinds: selection.kinds,
                    tags: selection.tags,
                    ..self.in_force(None)?
                };
                Selected { selection, earlier_wordings: Vec::new() }
            }
            None => Selected { selection, earlier_wordings: Vec::new() },
        };
        let selection = self.by_checkout(selection, filter)?;
        let keys: Vec<Key> = earlier_wordings.iter().map(|(key, _)| *key).collect();
        let kept: HashSet<Key> = if keys.is_empty() {
            HashSet::new()
        } else {
            self.reader.select_among(&selection, &keys)?.into_iter().collect()
        };
        Ok(Selected {
            selection,
            earlier_wordings: earlier_wordings
                .into_iter()
                .filter(|(key, _)| kept.contains(key))
                .collect(),
        })
    }

    fn statuses_by_default(&self) -> Vec<Status> {
        let is_shown =
            |status: &Status| *status != Status::Draft || !self.config.search.hide_drafts;
        Status::LIVE.into_iter().filter(is_shown).collect()
    }

    /// What the default filter selects: of all memories, or `only` of some.
    pub fn in_force(&self, only: Option<Vec<MemoryId>>) -> Result<Selection> {
        Ok(Selection {
            statuses: self.statuses_by_default(),
            in_force_at: Some(self.now),
            also: self.superseded_but_true_here(only.as_deref())?,
            only,
            ..Selection::default()
        })
    }

    /// The active and draft memories that are in force.
    pub fn live(&self) -> Result<Vec<MemoryId>> {
        self.reader.select_all(&Selection::live(self.now))
    }

    fn in_the_past(&self, mut wanted: Selection, moment: Timestamp) -> Result<Selected> {
        // What has been superseded held in its time, even if it was recorded that way from the start.
        wanted
            .statuses
            .extend(wanted.statuses.contains(&Status::Active).then_some(Status::Superseded));
        let passes_today: HashSet<MemoryId> = self
            .reader
            .select_all(&Selection { held_at: Some(moment), ..wanted.clone() })?
            .into_iter()
            .collect();
        let passed_then = |record: &Record| {
            let content = &record.content;
            record.valid_from() <= moment
                && content.valid_until.is_none_or(|until| moment < until)
                && wanted.statuses.contains(&content.status)
                && (wanted.kinds.is_empty() || wanted.kinds.contains(&content.kind))
                && wanted.tags.iter().all(|tag| record.tags.contains(tag))
        };
        let (mut only, mut earlier_wordings) = (Vec::new(), Vec::new());
        for (id, key, revision, has_changed_since) in self.reader.through(self.viewpoint)? {
            if !has_changed_since {
                only.extend(passes_today.contains(&id).then_some(id));
            } else if let Some(record) = self.record_then(&id)?.filter(passed_then) {
                earlier_wordings.extend(
                    (record.revision != revision).then_some((key, record.content.statement)),
                );
                only.push(id);
            }
        }
        Ok(Selected {
            selection: Selection { only: Some(only), ..Selection::default() },
            earlier_wordings,
        })
    }

    /// On a branch that still has the old code, the old memory is the true one.
    fn superseded_but_true_here(&self, only: Option<&[MemoryId]>) -> Result<Vec<MemoryId>> {
        let mut still_true = Vec::new();
        for (old, new) in self.reader.successions_with_code()? {
            if only.is_none_or(|only| only.contains(&old))
                && self.memory(&new)?.has_broken_citation()
                && self.memory(&old)?.citations.iter().all(|citation| citation.valid)
            {
                still_true.push(old);
            }
        }
        Ok(still_true)
    }

    fn by_checkout(&self, mut selection: Selection, filter: &Filter) -> Result<Selection> {
        let places = self.places(&filter.paths)?;
        let is_by_place = !places.is_empty() || filter.signs_in.is_some();
        if !is_by_place && filter.corroboration.is_empty() && filter.outlooks.is_empty() {
            return Ok(selection);
        }
        if !places.is_empty() && selection.only.is_none() {
            selection.only = Some(self.may_cite(&places)?);
        }
        let mut to_read = self.reader.select_all(&selection)?;
        let mut passing = Vec::new();
        if !is_by_place && self.viewpoint.moment().is_none() {
            let in_question: HashSet<_> = self.reader.open_to_other_doubts()?.into_iter().collect();
            let plain: Vec<_> = to_read.extract_if(.., |id| !in_question.contains(id)).collect();
            for (gist, id) in self.trust_by_code(&plain)?.into_iter().zip(plain) {
                match gist {
                    Some((trust, status)) if filter.admits(trust, status) => passing.push(id),
                    Some(_) => {}
                    None => to_read.push(id),
                }
            }
        }
        self.each(&to_read, |_, memory| {
            let memory = memory?;
            if filter.admits(memory.trust(), memory.corroboration_status)
                && (places.is_empty() || self.nearness(&memory, &places).is_some())
                && filter.signs_in.as_ref().is_none_or(|area| is_at_fault(area, &memory))
            {
                passing.push(memory.id);
            }
            Ok(())
        })?;
        Ok(Selection { only: Some(passing), ..selection })
    }
}
