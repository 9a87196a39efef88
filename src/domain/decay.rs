//! How much a memory has aged since anyone vouched for it.
//!
//! It is a function of history, churn and the time, and never of an earlier score, so it does not
//! matter how often it is worked out.

use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use super::time::Timestamp;
use super::vocabulary::Outlook;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct DecayPolicy {
    pub half_life_days: f64,
    /// What each further day with a validation adds to the half-life, and the most that all can.
    pub validation_gain: f64,
    pub max_validation_gain: f64,
    /// The same for retrievals. Being retrieved is no evidence, so it counts for little.
    pub retrieval_gain: f64,
    pub max_retrieval_gain: f64,
    /// How much each commit to the cited files speeds decay up, and the most that all can.
    pub commit_cost: f64,
    pub max_commit_cost: f64,
    /// The share of its freshness that a memory loses to a contradiction.
    pub contradiction_penalty: f64,
    /// The share that it loses if it is outdated. A doubtful one loses half as much.
    #[serde(alias = "broken_citation_penalty")]
    pub outdated_penalty: f64,
}

impl Default for DecayPolicy {
    fn default() -> Self {
        Self {
            half_life_days: 90.0,
            validation_gain: 0.25,
            max_validation_gain: 3.0,
            retrieval_gain: 0.02,
            max_retrieval_gain: 0.5,
            commit_cost: 0.1,
            max_commit_cost: 3.0,
            contradiction_penalty: 0.5,
            outdated_penalty: 0.4,
        }
    }
}

/// What a memory's decay is worked out from.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DecayInputs {
    /// Since the statement was written or last validated.
    pub days_since_vouched: f64,
    /// Separate days on which this wording was validated.
    pub validation_days: u32,
    /// Separate days on which it was retrieved.
    pub retrieval_days: u32,
    /// Commits to the cited files since it was vouched for, as far as they have been read.
    pub commits: u32,
    /// When `recompute` last read them.
    pub churn_read_at: Option<Timestamp>,
    /// Whether it has an open contradiction.
    pub contradicted: bool,
    /// Its outlook, if that is outdated or doubtful.
    pub adverse_outlook: Option<Outlook>,
    /// The share of its citations that are changed or missing. It does not bear on the decay.
    pub broken_share: f64,
}

/// Each factor of a memory's decay.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DecayFactors {
    /// The facts.
    #[serde(flatten)]
    pub inputs: DecayInputs,
    /// The half-life before any factor.
    pub base_half_life_days: f64,
    /// What validations multiply it by.
    pub validation_factor: f64,
    /// What retrievals multiply it by.
    pub retrieval_factor: f64,
    /// What commits multiply it by.
    pub churn_factor: f64,
    /// The half-life that comes of them.
    pub half_life_days: f64,
    /// The decay from time alone.
    pub from_age: f64,
    /// The share of the remaining freshness that a contradiction takes.
    pub contradiction_penalty: f64,
    /// The share that an outdated or doubtful outlook takes.
    pub citation_penalty: f64,
}

impl DecayFactors {
    /// From 0, fresh, to 1.
    pub fn decay(&self) -> f64 {
        1.0 - (1.0 - self.from_age)
            * (1.0 - self.contradiction_penalty)
            * (1.0 - self.citation_penalty)
    }
}

impl DecayPolicy {
    pub fn factors(&self, inputs: DecayInputs) -> DecayFactors {
        let capped = |count: u32, each: f64, most: f64| 1.0 + (f64::from(count) * each).min(most);
        // The first validation resets the clock; it is holding up again that earns more time.
        let validation_factor = capped(
            inputs.validation_days.saturating_sub(1),
            self.validation_gain,
            self.max_validation_gain,
        );
        let retrieval_factor =
            capped(inputs.retrieval_days, self.retrieval_gain, self.max_retrieval_gain);
        let churn_factor = 1.0 / capped(inputs.commits, self.commit_cost, self.max_commit_cost);
        let half_life_days =
            self.half_life_days * validation_factor * retrieval_factor * churn_factor;
        let outlook_weight = match inputs.adverse_outlook {
            Some(Outlook::Outdated) => 1.0,
            // A contradiction makes a memory doubtful, and has a penalty of its own.
            Some(Outlook::Doubtful) if !inputs.contradicted => 0.5,
            _ => 0.0,
        };
        DecayFactors {
            base_half_life_days: self.half_life_days,
            validation_factor,
            retrieval_factor,
            churn_factor,
            half_life_days,
            from_age: 1.0 - 0.5_f64.powf(inputs.days_since_vouched / half_life_days),
            contradiction_penalty: self.contradiction_penalty * f64::from(inputs.contradicted),
            citation_penalty: self.outdated_penalty * outlook_weight,
            inputs,
        }
    }

    pub fn check(&self) -> Result<()> {
        let ranges = [
            ("half_life_days", self.half_life_days, 0.01, 36_500.0),
            ("validation_gain", self.validation_gain, 0.0, 100.0),
            ("max_validation_gain", self.max_validation_gain, 0.0, 100.0),
            ("retrieval_gain", self.retrieval_gain, 0.0, 1.0),
            ("max_retrieval_gain", self.max_retrieval_gain, 0.0, 2.0),
            ("commit_cost", self.commit_cost, 0.0, 100.0),
            ("max_commit_cost", self.max_commit_cost, 0.0, 100.0),
            ("contradiction_penalty", self.contradiction_penalty, 0.0, 1.0),
            ("outdated_penalty", self.outdated_penalty, 0.0, 1.0),
        ];
        match ranges.iter().find(|(_, value, least, most)| !(least..=most).contains(&value)) {
            Some((name, _, least, most)) => {
                Err(Error::invalid(format!("decay.{name} must be from {least} to {most}")))
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decay(inputs: &DecayInputs) -> f64 {
        DecayPolicy::default().factors(inputs.clone()).decay()
    }

    fn inputs() -> impl Strategy<Value = DecayInputs> {
        let count = || prop_oneof![0..40_u32, any::<u32>()];
        let outlook =
            prop::option::of(prop::sample::select(&[Outlook::Outdated, Outlook::Doubtful]));
        (0.0..40_000.0, count(), count(), count(), any::<bool>(), outlook).prop_map(
            |(days, validation_days, retrieval_days, commits, contradicted, adverse_outlook)| {
                DecayInputs {
                    days_since_vouched: days,
                    validation_days,
                    retrieval_days,
                    commits,
                    contradicted,
                    adverse_outlook,
                    ..DecayInputs::default()
                }
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_stays_in_range_and_never_falls_with_time(now in inputs(), wait in 0.0..1000.0) {
            let later = DecayInputs { days_since_vouched: now.days_since_vouched + wait, ..now.clone() };
            prop_assert!(0.0 <= decay(&now) && decay(&now) <= decay(&later) && decay(&later) <= 1.0);
        }

        #[test]
        fn a_validation_never_raises_it_then_or_later(before in inputs(), wait in 0.0..1000.0) {
            let validation_days = before.validation_days.saturating_add(1);
            let validated = DecayInputs { days_since_vouched: wait, validation_days, ..before.clone() };
            let left_alone = DecayInputs { days_since_vouched: before.days_since_vouched + wait, ..before };
            prop_assert!(decay(&validated) <= decay(&left_alone));
        }

        #[test]
        fn no_number_of_retrievals_keeps_it_fresh(retrieval_days: u32) {
            let after_a_year = DecayInputs { days_since_vouched: 365.0, retrieval_days, ..DecayInputs::default() };
            prop_assert!(decay(&after_a_year) > 0.8);
        }
    }
}
