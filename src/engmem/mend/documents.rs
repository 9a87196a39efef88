//! `check --fix`: fixing documents until they settle, before any is written.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::apply::{Fixed, Fixing};
use super::mending::Mending;
use crate::code::Tree;
use crate::code::paths::name_of;
use crate::domain::error::Result;
use crate::domain::fix::MAX_PASSES;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::SignKind;
use crate::engmem::Engmem;
use crate::engmem::check::{CheckRequest, Checked, CheckedClaim, check_in, fixed_text};

impl Engmem {
    /// Checks documents and fixes them, with the memories that were imported from them. The check
    /// that it returns is of what is left.
    #[doc(hidden)]
    pub fn fix_documents(
        &mut self,
        request: &CheckRequest,
        fixing: Fixing,
        now: Timestamp,
    ) -> Result<(Checked, Fixed)> {
        let mut checked = self.check(request)?;
        let mut mending = Mending::default();
        let mut drafts = self.checkout.in_an_editor();
        let mut claims = checked.claims.clone();
        let mut latest = BTreeMap::<String, Vec<CheckedClaim>>::new();
        let mut new_values = HashSet::new();
        for _ in 0..MAX_PASSES {
            let tree = Tree::new(&self.checkout, None);
            let mut again = BTreeSet::new();
            // A new value may be another setting's old one.
            for claim in &mut claims {
                for sign in claim.signs.iter_mut().filter(|it| it.kind == SignKind::ValueChanged) {
                    sign.fix
                        .take_if(|fix| new_values.contains(&(claim.path.clone(), fix.old.clone())));
                }
            }
            for own in claims.chunk_by(|a, b| a.path == b.path) {
                let Some((original, text, fixes)) = fixed_text(own, fixing.least) else { continue };
                let path = &original.path;
                if let Err(error) =
                    mending.set_file(&self.checkout, path, Some(&original.text), text.clone())
                {
                    mending.left.push(error);
                    continue;
                }
                mending.count += fixes.len();
                new_values.extend(fixes.iter().map(|fix| (path.clone(), fix.new.clone())));
                drafts.set_unsaved(path, Some(&text));
                again.insert(path.clone());
                if !headings(&original.text).eq(headings(&text)) {
                    let anchor = format!("{}#", name_of(path));
                    let links_to_it = |other: &&String| {
                        tree.file(other).is_some_and(|it| it.text.contains(&anchor))
                    };
                    again.extend(checked.files.iter().filter(links_to_it).cloned());
                }
            }
            if again.is_empty() {
                break;
            }
            let files =
                again.iter().map(|path| self.checkout.root().join(path).display().to_string());
            claims = check_in(
                &drafts,
                &CheckRequest { files: files.collect(), ..request.clone() },
                &self.reporter,
            )?
            .claims;
            for path in again {
                let own = claims.iter().filter(|claim| claim.path == path).cloned().collect();
                latest.insert(path, own);
            }
        }
        let planned: Vec<_> = mending.rewrites().into_iter().map(|it| it.forward.path).collect();
        let fixed = self.carry_out(mending, fixing.dry_run, now)?;
        if !fixing.dry_run {
            latest.retain(|path, _| fixed.files.contains(path) || !planned.contains(path));
            let (paths, claims): (Vec<_>, Vec<_>) = latest.into_iter().unzip();
            checked.update(&paths, claims.concat(), &Tree::new(&self.checkout, None));
        }
        Ok((checked, fixed))
    }
}

fn headings(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| line.starts_with('#'))
}
