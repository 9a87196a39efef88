//! Which files git passes through a filter, as git-crypt and LFS have it do.

use super::Checkout;
use crate::code::git::path_rules::PathRules;
use crate::files::RealPath;
use crate::parallel::OnceMap;

pub struct Filters<'a> {
    checkout: &'a Checkout,
    rules: Option<PathRules>,
    known: OnceMap<String, Option<bool>>,
}

impl<'a> Filters<'a> {
    pub fn new(checkout: &'a Checkout) -> Self {
        Self { checkout, rules: checkout.git().ok().map(PathRules::new), known: OnceMap::default() }
    }

    /// Whether a filter applies to `path`, or to the file that it leads to. None if git does not say.
    fn ask(&self, path: &str) -> Option<bool> {
        let Some(rules) = &self.rules else { return Some(false) };
        self.known.get_or_init(&path.to_owned(), || {
            let named = self.checkout.root().join(path);
            let real = named.real().ok().filter(|real| *real != named);
            for path in [named].into_iter().chain(real).filter_map(|it| self.checkout.within(&it)) {
                if self.checkout.ask_git(|_| rules.conversion(&path))?.filter.is_some() {
                    return Some(true);
                }
            }
            Some(false)
        })
    }

    pub fn apply_to(&self, path: &str) -> bool {
        self.ask(path) == Some(true)
    }

    /// The same, but true where git does not say: for what would be shared for good.
    pub fn may_apply_to(&self, path: &str) -> bool {
        self.ask(path) != Some(false)
    }
}

impl Checkout {
    /// Whether git keeps a file's text from the team, by ignoring it or by filtering it.
    pub fn conceals(&self, path: &str) -> bool {
        self.ignores(path) || Filters::new(self).may_apply_to(path)
    }
}
