//! Reading beyond this store: the personal one, the others on this machine, and the catalog.
//!
//! A place that fails costs a warning, and never the answer.

use std::sync::{Mutex, PoisonError};

use super::hit::{Ranking, Reach, Search};
use super::inspect::Inspector;
use super::memory::{Home, Memory};
use super::other_store::{OtherStore, home_of};
use super::published::CatalogSearch;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::embed::Meaning;
use crate::engmem::Engmem;
use crate::engmem::embeddings::{Allowance, QueryMeanings, in_words};
use crate::engmem::user::Repo;
use crate::parallel;
use crate::search::{Candidate, Pool, Query};

/// Each open store takes three files or more, and macOS lets a process have 256.
const OPEN_AT_ONCE: usize = 32;

/// The other places of one search.
pub struct Elsewhere<'a> {
    search: &'a Search,
    now: Timestamp,
    /// What is left for all their backlogs together.
    allowance: Allowance,
    /// Whether this store is searched too.
    pub includes_own: bool,
    /// What this store's hits say of it, where there may be other repositories'.
    pub own_home: Option<Home>,
    stores: Vec<Mutex<OtherStore>>,
    catalog: Option<CatalogSearch>,
    warnings: Vec<String>,
}

impl Engmem {
    pub(super) fn elsewhere<'a>(
        &mut self,
        search: &'a Search,
        allowance: Allowance,
        now: Timestamp,
    ) -> Elsewhere<'a> {
        let (reach, mut stores, mut warnings) = (&search.reach, Vec::new(), Vec::new());
        // No personal memory can match a filter by repository or by path.
        if reach.personal && reach.repositories.is_empty() && search.filter.paths.is_empty() {
            stores.extend(self.personal().map(|personal| OtherStore::new(Ok(personal), None)));
        }
        let listed = reach.everywhere.then(|| self.own_and_other_repos());
        let listed = listed.and_then(|it| it.map_err(|error| warnings.push(in_words(&error))).ok());
        let (own, others) = listed.unwrap_or_else(|| (self.as_repo(), Vec::new()));
        let names = &reach.repositories;
        let is_chosen =
            |repo: &&Repo| names.is_empty() || names.iter().any(|it| repo.is_called(it));
        let chosen: Vec<_> = others.iter().filter(is_chosen).collect();
        stores.extend(chosen.iter().map(|repo| OtherStore::new(self.open_repo(repo), Some(repo))));
        for name in names.iter().filter(|_| !reach.catalog) {
            if !own.is_called(name) && !chosen.iter().any(|repo| repo.is_called(name)) {
                warnings.push(format!("no store is called {name}; `engmem repos` lists them"));
            }
        }
        let includes_own = is_chosen(&&own);
        let is_wide = (reach.everywhere || reach.catalog) && !self.checkout.is_personal();
        Elsewhere {
            search,
            now,
            allowance,
            includes_own,
            own_home: is_wide.then(|| Home::on_this_machine(&own.name, self.repo_root())),
            stores: stores.into_iter().map(Mutex::new).collect(),
            catalog: reach.catalog.then(|| self.catalog_search(includes_own)),
            warnings,
        }
    }

    /// As [`Self::show`], but an id that this store has never heard of is looked for further.
    #[doc(hidden)]
    pub fn show_from_anywhere(
        &mut self,
        id: &str,
        reach: &Reach,
        now: Timestamp,
    ) -> Result<Memory> {
        if reach.catalog {
            return self.show_from_catalog(id, &reach.repositories, now);
        }
        let not_found = match self.show(id, now) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.is_foreign_id(id)? => error,
            shown => return shown,
        };
        if !reach.everywhere || !MemoryId::is_named_surely_by(id) {
            return Err(not_found);
        }
        let (mut found, mut unread) = (Vec::<Memory>::new(), Vec::new());
        for repo in self.own_and_other_repos()?.1 {
            let shown = self.open_repo(&repo).and_then(|mut other| {
                other.take_in(now);
                other.show(id, now)
            });
            match shown {
                Ok(memory) => found.push(Memory { home: Some(home_of(&repo)), ..memory }),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(_) => unread.push(repo.name),
            }
        }
        // Of clones that have the same words, the one that knows most against them speaks.
        found.sort_by_key(|it| (it.revision.clone(), it.outlook));
        found.dedup_by(|later, first| (&later.id, &later.revision) == (&first.id, &first.revision));
        let checkouts: Vec<_> = found.iter().filter_map(|it| it.home.clone()?.checkout).collect();
        match (found.pop(), &checkouts[..]) {
            (Some(memory), [_]) => Ok(memory),
            (Some(_), several) => {
                let message = format!("\"{id}\" matches memories in {} stores", several.len());
                let hint = format!("choose one with --repo-root: {}", several.join(", "));
                Err(Error::ambiguous(message).with_hint(hint))
            }
            (None, _) if unread.is_empty() => Err(not_found),
            (None, _) => Err(not_found.with_hint(format!(
                "it may be in a store that could not be read: {}",
                unread.join(", ")
            ))),
        }
    }
}

impl Elsewhere<'_> {
    fn each_store(&mut self) -> impl Iterator<Item = &mut OtherStore> {
        self.stores.iter_mut().map(|it| it.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Opens the first stores, for as long as there is nothing better to do.
    pub fn open_while(&mut self, is_waiting: impl Fn() -> bool) {
        let now = self.now;
        let stores = self.each_store().take(OPEN_AT_ONCE).take_while(|_| is_waiting());
        stores.for_each(|store| store.take_in(now));
    }

    /// One for each store, and then the catalog's.
    pub fn pools(&mut self, query: &Query, meanings: &QueryMeanings) -> Vec<Pool> {
        let (search, now) = (self.search, self.now);
        let pool_of =
            |inspector: &Inspector, meaning: Option<&Meaning>, warnings: &mut Vec<String>| {
                let inspector = Inspector { viewpoint: search.filter.viewpoint(), ..*inspector };
                let selected = match inspector.select(&search.filter) {
                    Err(error) if error.is_bad_input() => return Ok(Pool::default()),
                    selected => selected?,
                };
                let keywords = inspector.keywords(query, &selected, search.breadth())?;
                inspector.pool(search, &selected, keywords, meaning, warnings)
            };
        let mut pools = parallel::map(&self.stores, |store| {
            let mut store = store.lock().unwrap_or_else(PoisonError::into_inner);
            store.take_in(now);
            store.step(|engmem, warnings| {
                let store = engmem.store.existing()?;
                let (stored, size) = store.read(|it| Ok((it.vector_model()?, it.last_key()?)))?;
                let meaning =
                    (size > 0).then(|| meanings.by(stored.as_deref(), warnings)).flatten();
                if let Some(Meaning { model, .. }) = &meaning {
                    self.allowance.spend(store, |_| Some(model.clone()))?;
                }
                engmem.inspect(now, |inspector| pool_of(inspector, meaning.as_ref(), warnings))
            })
        });
        pools.extend(self.catalog.as_mut().map(|it| it.pool(search, query, meanings, now)));
        pools
    }

    /// `candidates` are those of each pool. Only a store that can still make the list is read again.
    pub fn rank(&mut self, mut candidates: Vec<Vec<Candidate>>, ranking: &mut Ranking) {
        let published = candidates.split_off(self.stores.len());
        let (viewpoint, now) = (self.search.filter.viewpoint(), self.now);
        let mut stores: Vec<_> = self.each_store().zip(candidates).collect();
        let best = |candidates: &[Candidate]| candidates.first().map_or(0.0, Candidate::relevance);
        stores.sort_by(|a, b| best(&b.1).total_cmp(&best(&a.1)));
        for (store, candidates) in stores {
            if candidates.first().is_some_and(|best| ranking.has_room_for(best)) {
                let home = store.home.clone();
                let rank = |it: &Inspector| {
                    Inspector { viewpoint, ..*it }.rank(&candidates, home.as_ref(), ranking)
                };
                store.step(|engmem, _| engmem.inspect(now, rank));
            }
        }
        self.catalog.iter_mut().for_each(|it| it.rank(&published.concat(), ranking, now));
    }

    /// Notes the retrievals in their own stores, closes them, and returns the warnings.
    pub fn finish(self, retrieved: &[&Memory]) -> Vec<String> {
        let of_stores = parallel::map(&self.stores, |store| {
            store.lock().unwrap_or_else(PoisonError::into_inner).finish(retrieved, self.now)
        });
        let of_catalog = self.catalog.into_iter().flat_map(CatalogSearch::warnings);
        self.warnings.into_iter().chain(of_stores.concat()).chain(of_catalog).collect()
    }
}
