//! How many fixes a report's findings have, and the commands that apply them.

use engmem::{Applicability, Fix};

use crate::text::counted;

#[derive(Default)]
pub struct Available {
    pub safe: usize,
    pub others: usize,
    /// All of them, for `git apply`. Empty if they are memories'.
    pub patch: String,
}

impl Available {
    pub fn of<'f>(fixes: impl Iterator<Item = &'f Fix> + Clone) -> Self {
        let count = |wanted| fixes.clone().filter(|fix| fix.applicability == wanted).count();
        let (safe, others) = (count(Applicability::Safe), count(Applicability::Unsafe));
        Self { safe, others, patch: String::new() }
    }

    /// A sentence for each sort of fix. `command` gives the one that has these flags.
    pub fn sentences(&self, command: impl Fn(&str) -> String) -> Vec<String> {
        let safe = format!("{} applies {}.", command("--fix"), counted(self.safe, "safe fix"));
        let others = format!(
            "{} {} {}, which can change what is said; --diff shows {} first.",
            command("--fix --unsafe-fixes"),
            if self.safe > 0 { "also applies" } else { "applies" },
            counted(self.others, "unsafe fix"),
            if self.others > 1 { "them" } else { "it" },
        );
        let all = [(self.safe, safe), (self.others, others)].into_iter();
        all.filter(|(count, _)| *count > 0).map(|(_, sentence)| sentence).collect()
    }
}

/// Arguments as a shell would need them, each after a space. Empty if one cannot be shown.
pub fn quoted(arguments: &[String]) -> String {
    let is_plain = arguments.iter().all(|it| !it.contains(char::is_control));
    let words = arguments.iter().filter(|_| is_plain).filter_map(|it| shlex::try_quote(it).ok());
    words.map(|word| format!(" {word}")).collect()
}
