//! The one transaction of an operation.
//!
//! An [`Operation`] does the slow work first, such as pinning and embedding, and is used up by its
//! commit. The steps are methods of [`Transaction`], which cannot commit, so any number of them
//! succeed or fail together.

use std::cell::RefCell;
use std::ops::Deref;

use super::gate::{Author, Gate};
use crate::code::Tracker;
use crate::domain::content::Content;
use crate::domain::error::Result;
use crate::domain::event::{Change, Step};
use crate::domain::id::MemoryId;
use crate::domain::receipt::Receipt;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Status;
use crate::engmem::Engmem;
use crate::engmem::config::Config;
use crate::engmem::embeddings::{Embeddings, Vectors};
use crate::engmem::location::StoreSlot;
use crate::engmem::read::{Inspector, Memory, Observations, gone};
use crate::judge::Judge;
use crate::store::Writer;

/// A write that has not taken the lock yet. All of it has one view of the checkout, so the code
/// that it checks is the code that it pins.
pub struct Operation<'a> {
    pub author: Author,
    pub judge: Judge<'a>,
    store: &'a mut StoreSlot,
    embeddings: &'a mut Embeddings,
    config: &'a Config,
    observations: &'a RefCell<Observations>,
    receipt: &'a mut Option<Receipt>,
}

impl Operation<'_> {
    pub fn inspect<T>(&mut self, work: impl FnOnce(&Inspector) -> Result<T>) -> Result<T> {
        let Self { author, judge, store, config, observations, .. } = self;
        store.read(|reader| work(&Inspector::new(reader, judge, config, observations, author.now)))
    }

    /// It creates the store, so bad input is to be refused before.
    pub fn embed(&mut self, id: &MemoryId, statement: &str) -> Result<Vectors> {
        self.embeddings.vectors(self.store.created()?, id, statement)
    }

    pub fn commit<T>(self, steps: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let Self { author, judge, store, config, observations, receipt, .. } = self;
        store.write(|writer| {
            let before = writer.last_arrival_number()?;
            let inspector = Inspector::new(writer, &judge, config, observations, author.now);
            let tx = Transaction { writer, author: &author, inspector };
            let outcome = steps(&tx)?;
            // A person's decision on a memory ends the agents' corrections of it.
            for (draft, corrected) in tx.settled_corrections()? {
                let why = format!("a person has settled {corrected:.12} since");
                tx.revise(&draft, |record| Ok(vec![rejection(record, why)]))?;
            }
            *receipt = writer.receipt_since(before)?;
            Ok(outcome)
        })
    }
}

/// The store under the write lock.
pub struct Transaction<'a> {
    writer: &'a Writer<'a>,
    pub author: &'a Author,
    /// It sees what the steps so far have written.
    pub inspector: Inspector<'a>,
}

impl<'a> Deref for Transaction<'a> {
    type Target = Writer<'a>;

    fn deref(&self) -> &Writer<'a> {
        self.writer
    }
}

impl Transaction<'_> {
    pub fn gate(&self) -> Gate<'_> {
        let tree = &self.inspector.tracker.tree;
        Gate { author: self.author, reader: self.writer, tree, also_shared: &[] }
    }

    /// Makes the changes that `decide` asks for, on seeing the memory as it is now. False if it
    /// asks for none.
    pub fn revise(
        &self,
        id: &MemoryId,
        decide: impl FnOnce(&Record) -> Result<Vec<Change>>,
    ) -> Result<bool> {
        self.revise_on(None, id, decide)
    }

    /// The same for one branch alone, if one is given.
    pub(super) fn revise_on(
        &self,
        tie: Option<&String>,
        id: &MemoryId,
        decide: impl FnOnce(&Record) -> Result<Vec<Change>>,
    ) -> Result<bool> {
        let mut history = self.history(id)?;
        let changes = decide(&Record::of(&history).ok_or_else(|| gone(id))?)?;
        let mut events = self.gate().sign(&mut history, changes)?;
        for event in events.iter_mut().filter(|_| tie.is_some()) {
            event.reception.tie = tie.cloned();
        }
        self.apply(&events, self.author.now)?;
        Ok(!events.is_empty())
    }
}

fn rejection(record: &Record, why: String) -> Change {
    let content = Content { status: Status::Rejected, ..record.content.clone() };
    Change::Rejected(Step { note: Some(why), ..record.step_towards(&content) })
}

impl Engmem {
    pub(crate) fn operation(&mut self, now: Timestamp) -> Operation<'_> {
        let mut judge = Judge::new(Tracker::new(&self.checkout));
        judge.forks = &self.log.forks;
        Operation {
            author: self.author(now),
            judge,
            store: &mut self.store,
            embeddings: &mut self.embeddings,
            config: &self.config,
            observations: &self.observations,
            receipt: &mut self.last_receipt,
        }
    }

    /// An operation with nothing to prepare. It returns the memory that its steps name, as that is then.
    pub(crate) fn change(
        &mut self,
        now: Timestamp,
        steps: impl FnOnce(&Transaction) -> Result<MemoryId>,
    ) -> Result<Memory> {
        let id = self.operation(now).commit(steps)?;
        self.inspect(now, |inspector| inspector.memory(&id))
    }

    /// The same for each memory that is named. Either all take the step or none.
    pub(super) fn change_each(
        &mut self,
        names: &[impl AsRef<str>],
        now: Timestamp,
        step: impl Fn(&Transaction, &MemoryId) -> Result<()>,
    ) -> Result<Vec<Memory>> {
        let ids = self.operation(now).commit(|tx| {
            let ids = tx.resolve_all(names)?;
            ids.iter().try_for_each(|id| step(tx, id)).map(|()| ids)
        })?;
        self.inspect(now, |inspector| inspector.memories(&ids))
    }

    pub(crate) fn author(&self, now: Timestamp) -> Author {
        Author { actor: self.actor(), now }
    }
}
