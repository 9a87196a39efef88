//! Grouping claims by the deletion or the move that broke them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::claim::CheckedClaim;
use crate::code::paths::has_file_in;
use crate::domain::outlook::Sign;

/// Fewer claims than this are easier to read one by one.
const MIN_CLAIMS: usize = 3;

/// A file or a folder whose deletion or move speaks against several claims.
#[derive(Debug, Serialize)]
pub struct CommonCause {
    /// The change, with the outlook of the gravest sign that it explains.
    pub sign: Sign,
    /// For each of those claims' positions, the positions of its signs that this explains.
    #[serde(rename = "claims", serialize_with = "keys")]
    pub signs: BTreeMap<usize, Vec<usize>>,
}

fn keys<S: serde::Serializer>(map: &BTreeMap<usize, Vec<usize>>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(map.keys())
}

/// The gravest first, and then the largest. `listing` is the sorted files that there are now.
pub fn causes_of(claims: &[CheckedClaim], listing: &[String]) -> Vec<CommonCause> {
    let is_gone = |folder: &str| !has_file_in(listing, folder);
    let mut causes = BTreeMap::new();
    for (claim_at, claim) in claims.iter().enumerate() {
        for (sign_at, sign) in claim.signs.iter().enumerate() {
            let change = sign.of_deletion(is_gone).or_else(|| sign.of_move(is_gone));
            let Some(change) = change else { continue };
            let cause = causes
                .entry(change.cause_key())
                .or_insert(CommonCause { sign: change, signs: BTreeMap::new() });
            cause.sign.outlook = cause.sign.outlook.min(sign.outlook);
            // A folder may have gone a file at a time.
            if cause.sign.commit != sign.commit {
                (cause.sign.commit, cause.sign.subject) = (None, None);
            }
            cause.signs.entry(claim_at).or_default().push(sign_at);
        }
    }
    let mut causes: Vec<_> =
        causes.into_values().filter(|it| it.signs.len() >= MIN_CLAIMS).collect();
    causes.sort_by_key(|it| (it.sign.outlook, Reverse(it.signs.len())));
    causes
}
