//! A person's acceptance of agents' answers, many at once.

use itertools::Itertools;

use super::key::name_of_subject;
use super::request::RecheckRequest;
use crate::code::Tree;
use crate::domain::advice::Advice;
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Choice, Need, Reading};
use crate::engmem::Engmem;
use crate::engmem::answers::Answers;
use crate::engmem::review::{Answer, Pending, QueueRequest};

/// Some memories and claims, and the one decision that agrees with what an agent said of them.
#[derive(Clone, Debug)]
pub struct Agreed {
    /// As they are now.
    pub items: Vec<Pending>,
    /// Its note says who read the code.
    pub answer: Answer,
}

impl Engmem {
    /// The decisions that would accept all standing answers with this verdict. It makes none.
    #[doc(hidden)]
    pub fn agreeing_with(&mut self, verdict: Reading, now: Timestamp) -> Result<Vec<Agreed>> {
        let answers = self.store.read(Answers::read)?;
        if answers.all().all(|advice| advice.verdict != verdict) {
            return Ok(Vec::new());
        }
        let queue = self.queue(&QueueRequest::everything(), now)?.items;
        let decisions = match verdict {
            Reading::False => corrections(&answers, queue),
            Reading::StillTrue => self.confirmations(&answers, queue, now)?,
            Reading::CannotTell => Vec::new(),
        };
        let groups =
            decisions.into_iter().into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
        let agreed = groups.map(|((choice, reader), items)| {
            let note = format!("read by {reader}, an agent, and accepted on its word");
            Agreed { items, answer: Answer { note: Some(note), ..Answer::new(choice) } }
        });
        Ok(agreed.collect())
    }

    /// The memories of which every sentence in question has been called true, and the claims that have.
    fn confirmations(
        &mut self,
        answers: &Answers,
        queue: Vec<Pending>,
        now: Timestamp,
    ) -> Result<Vec<((Choice, String), Pending)>> {
        let is_true = |advice: &&Advice| advice.verdict == Reading::StillTrue;
        let subjects =
            answers.all().filter(is_true).map(|it| name_of_subject(&it.subject)).collect();
        let asked = self.questions(&RecheckRequest::default(), Some(&subjects), now)?.items;
        let checkout = self.checkout.clone();
        let tree = Tree::new(&checkout, None);
        let mut decisions = Vec::new();
        for (id, own) in &asked.iter().chunk_by(|question| question.memory.clone()) {
            let said: Option<Vec<_>> =
                own.map(|it| it.answer(answers, &tree).filter(is_true)).collect();
            let (Some(id), Some(said)) = (id, said) else { continue };
            let memory = self.show(id.as_str(), now)?;
            if memory.agent_proposal.is_none() && memory.vouched_at <= said[0].at {
                let readers = said.iter().map(|it| &it.reader).unique().join(" and ");
                let item = Pending::new(Need::Stale, vec![memory], Vec::new());
                decisions.push(((Choice::StillTrue, readers), item));
            }
        }
        let claims =
            queue.into_iter().filter(|item| item.claim().is_some_and(|it| tree.tracks(&it.path)));
        decisions.extend(
            claims.filter_map(|it| Some(((Choice::StillTrue, it.called_true_by.clone()?), it))),
        );
        Ok(decisions)
    }
}

/// The items that an agent has called false, and that one key would put right.
fn corrections(answers: &Answers, queue: Vec<Pending>) -> Vec<((Choice, String), Pending)> {
    let decision = |item: Pending| {
        let (choice, subject) = match (item.claim(), &item.memories[..]) {
            (Some(claim), _) if claim.is_refuted() => (Choice::Fix, claim.path.clone()),
            (_, [memory]) if !memory.agent_proposal.as_ref()?.stale => {
                (Choice::Accept, memory.id.to_string())
            }
            _ => return None,
        };
        let reason = item.memories.first().and_then(|it| it.agent_proposal.as_ref()?.note.clone());
        let mut said = answers.about(&subject).iter().filter(|it| it.verdict == Reading::False);
        let advice = said.find(|it| choice == Choice::Fix || reason == Some(it.in_words()))?;
        item.takes(choice).then(|| ((choice, advice.reader.clone()), item))
    };
    queue.into_iter().filter_map(decision).collect()
}
