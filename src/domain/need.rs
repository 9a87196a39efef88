//! Why a memory needs a person.

use super::time::Timestamp;
use super::vocabulary::{Need, Outlook};

/// A memory is due for its decay from this much, if it was retrieved in this many days.
const DECAYED: f64 = 0.5;
pub const RECENT_DAYS: i64 = 30;

/// What can be said against a memory that is in no conflict.
pub struct Concerns {
    pub has_proposal: bool,
    /// Its outlook, if a change in the code has put it in question.
    pub affected: Option<Outlook>,
    pub has_lost_successor: bool,
    pub is_expired: bool,
    pub is_draft: bool,
    pub needs_revalidation: bool,
    /// Its decay, if it was retrieved lately.
    pub decay_in_use: Option<f64>,
}

impl Concerns {
    /// The most pressing reason.
    pub fn need(&self) -> Option<Need> {
        let reasons = [
            (Need::Proposal, self.has_proposal),
            (Need::SuccessorGone, self.has_lost_successor),
            (Need::Outdated, self.affected == Some(Outlook::Outdated)),
            (Need::Doubtful, self.affected == Some(Outlook::Doubtful)),
            (Need::Stale, self.affected.is_some()),
            (Need::Expired, self.is_expired),
            (Need::Draft, self.is_draft),
            (Need::Revalidate, self.needs_revalidation),
            (Need::Decayed, self.decay_in_use.is_some_and(|decay| decay >= DECAYED)),
        ];
        reasons.into_iter().find(|(_, applies)| *applies).map(|(reason, _)| reason)
    }
}

pub fn has_expired(max_age_days: Option<u32>, vouched_at: Timestamp, now: Timestamp) -> bool {
    max_age_days.is_some_and(|days| now.days_since(vouched_at) > f64::from(days))
}
