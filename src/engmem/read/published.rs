//! Reading the catalog. Its memories are as their repository's last publication found them.

use std::collections::HashMap;

use super::hit::{Ranking, Search};
use super::memory::{Citation, Home, Memory, Provenance};
use crate::catalog::{Address, CitedCode, Narrowing, Published, Question};
use crate::domain::content::{revision_of, tidy_tags};
use crate::domain::decay::{DecayInputs, DecayPolicy};
use crate::domain::error::{Error, Result};
use crate::domain::event::Actor;
use crate::domain::outlook::Sign;
use crate::domain::reference::Reference;
use crate::domain::remote::Remote;
use crate::domain::secrets;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{CitationState, Corroboration, Status};
use crate::engmem::Engmem;
use crate::engmem::embeddings::{QueryMeanings, in_words};
use crate::engmem::user::catalog_address;
use crate::search::{Candidate, Pool, Query};
use crate::store::Key;

/// The catalog's part in one search.
pub struct CatalogSearch {
    /// This repository, if its store is searched too and so has the later word.
    own: Option<Remote>,
    found: HashMap<Key, Published>,
    warnings: Vec<String>,
}

impl Engmem {
    pub(super) fn catalog_search(&self, includes_own: bool) -> CatalogSearch {
        let own = (includes_own && self.store.exists()).then(|| self.checkout.remote());
        CatalogSearch { own: own.flatten(), found: HashMap::new(), warnings: Vec::new() }
    }

    pub(super) fn show_from_catalog(
        &self,
        id: &str,
        repositories: &[String],
        now: Timestamp,
    ) -> Result<Memory> {
        let mut found = catalog_address()?.look_up(id, repositories)?;
        if found.len() > 1 {
            let places = found.iter().map(|it| format!("{:.16} in {}", it.entry.id, it.repository));
            return Err(Error::ambiguous(format!("\"{id}\" matches several memories")).with_hint(
                format!("name one and its repository: {}", places.collect::<Vec<_>>().join(", ")),
            ));
        }
        found.pop().map(|it| memory_of(it, now)).ok_or_else(|| {
            Error::not_found(format!("the catalog has no memory with the id \"{id}\""))
                .with_hint("`engmem find --catalog` shows ids")
        })
    }
}

impl CatalogSearch {
    pub fn pool(
        &mut self,
        search: &Search,
        query: &Query,
        meanings: &QueryMeanings,
        now: Timestamp,
    ) -> Pool {
        let mut warnings = Vec::new();
        let ask = |address: Address| {
            let narrowing = self.narrowing(search, now)?;
            address.search(|model| Question {
                query: query.clone(),
                meaning: meanings.by(Some(model), &mut warnings),
                narrowing,
                limit: search.limit,
            })
        };
        match catalog_address().and_then(ask) {
            Ok(answer) => {
                (self.found, self.warnings) = (answer.found, [warnings, answer.warnings].concat());
                answer.pool
            }
            Err(error) => {
                self.warnings.push(format!("it was not searched: {}", in_words(&error)));
                Pool::default()
            }
        }
    }

    fn narrowing(
        &self,
        Search { filter, reach, .. }: &Search,
        now: Timestamp,
    ) -> Result<Narrowing> {
        let wants_others =
            !filter.statuses.is_empty() && !filter.statuses.contains(&Status::Active);
        if wants_others || filter.viewpoint().moment().is_some() {
            return Err(Error::invalid("it holds only what is active today"));
        }
        let file = |typed: &String| {
            let path = Reference::parse_quietly(typed).map_or(typed.clone(), |it| it.path);
            path.trim_start_matches("./").trim_end_matches('/').to_owned()
        };
        Ok(Narrowing {
            repositories: reach.repositories.clone(),
            but_remote: self.own.as_ref().map(Remote::to_string),
            tags: tidy_tags(&filter.tags)?.into_iter().collect(),
            kinds: filter.kinds.clone(),
            corroboration: filter.corroboration.clone(),
            outlooks: filter.outlooks.clone(),
            paths: filter.paths.iter().map(file).collect(),
            now,
        })
    }

    pub fn rank(&mut self, candidates: &[Candidate], ranking: &mut Ranking, now: Timestamp) {
        for candidate in candidates {
            if let Some(published) = self.found.remove(&candidate.key) {
                ranking.add(memory_of(published, now), candidate);
            }
        }
    }

    pub fn warnings(self) -> impl Iterator<Item = String> {
        self.warnings.into_iter().map(|warning| format!("the catalog: {warning}"))
    }
}

/// The sign with its sentence masked, as the statement is.
fn masked(mut sign: Sign) -> Sign {
    if let Some(claim) = &mut sign.claim {
        claim.text = secrets::mask(&claim.text).into_owned();
    }
    // Only its own repository can mend it.
    Sign { fix: None, ..sign }
}

fn memory_of(published: Published, now: Timestamp) -> Memory {
    let Published { entry, repository, remote, commit, checked_at } = published;
    let citation = |cited: &CitedCode| Citation {
        id: cited.id.clone(),
        path: cited.path.clone(),
        line: cited.line,
        end_line: cited.end_line,
        symbol: cited.symbol.clone(),
        snippet: None,
        state: cited.state,
        valid: cited.state.is_valid(),
        mismatch_reason: cited.reason.clone(),
        diff: None,
        verified: checked_at,
        pinned_place: cited.pinned_place.clone(),
        pinned_commit: None,
        mention: None,
        url: remote
            .as_ref()
            .filter(|_| cited.state != CitationState::Missing)
            .and_then(|remote| remote.link(&commit, &cited.path, cited.line.zip(cited.end_line))),
    };
    let broken = entry.citations.iter().filter(|it| !entry.exempt && it.state.is_broken()).count();
    let decay_factors = DecayPolicy::default().factors(DecayInputs {
        days_since_vouched: now.days_since(entry.vouched_at),
        contradicted: entry.corroboration_status == Corroboration::Contradicted,
        adverse_outlook: Some(entry.outlook).filter(|outlook| outlook.is_adverse()),
        broken_share: broken as f64 / entry.citations.len().max(1) as f64,
        ..DecayInputs::default()
    });
    Memory {
        short_id: format!("{:.16}", entry.id),
        citations: entry.citations.iter().map(citation).collect(),
        id: entry.id,
        external_id: entry.external_id,
        revision: revision_of(&entry.statement),
        statement: secrets::mask(&entry.statement).into_owned(),
        kind: entry.kind,
        tags: entry.tags,
        status: Status::Active,
        severity: entry.severity,
        private: false,
        personal: false,
        shared: true,
        proposed: false,
        exempt: entry.exempt,
        home: Some(Home {
            repository,
            checkout: None,
            checked_commit: Some(commit),
            checked_at: Some(checked_at),
        }),
        corroboration_status: entry.corroboration_status,
        outlook: entry.outlook,
        signs: entry.signs.into_iter().map(masked).collect(),
        outlook_reason: None,
        grounds: Vec::new(),
        confidence: entry.confidence,
        decay: decay_factors.decay(),
        decay_factors,
        contradicted_by: Vec::new(),
        superseded_by: Vec::new(),
        replaces: Vec::new(),
        corrections: Vec::new(),
        agent_proposal: None,
        has_lost_successor: false,
        links: Vec::new(),
        provenance: Provenance {
            evidence: entry.evidence,
            origin: Some("catalog".into()),
            source: entry.source,
            author: entry.author.clone(),
            scope: entry.scope,
            observed_at: None,
        },
        valid_from: entry.valid_from,
        valid_until: entry.valid_until,
        in_force: entry.valid_until.is_none_or(|until| now < until),
        max_age_days: None,
        expired: false,
        needs_revalidation: false,
        created_at: entry.created_at,
        created_by: Actor {
            name: entry.author.unwrap_or_else(|| "unknown".into()),
            email: None,
            client: None,
        },
        updated_at: entry.updated_at,
        validated_at: entry.validated_at,
        vouched_at: entry.vouched_at,
        validations: Vec::new(),
        rival_edits: Vec::new(),
    }
}
