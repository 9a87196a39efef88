//! The change in the code behind a sign, which many signs may share.

use super::id::digest;
use super::outlook::Sign;
use super::vocabulary::SignKind;

impl Sign {
    /// The key of its cause: the deletion that explains it, or else what changed, in whichever file.
    /// A sign that says only that some code changed has its file for a cause.
    pub(crate) fn cause_key(&self) -> String {
        let facts = [&self.name, &self.old, &self.new];
        let [name, old, new] = facts.map(|fact| fact.as_deref().unwrap_or_default());
        let key = match &self.deleted {
            Some(path) => digest(&[path]),
            None if facts.iter().all(|fact| fact.is_none()) => self.change(),
            None => digest(&[self.kind.as_str(), name, old, new]),
        };
        format!("{key:.8}")
    }

    /// The sign of its cause, which is about no one sentence.
    pub(crate) fn of_cause(&self) -> Self {
        self.of_deletion(|_| false).unwrap_or_else(|| Self {
            claim: None,
            fix: None,
            ..self.clone()
        })
    }

    /// If a deletion explains it, the sign of the largest folder that went with that file.
    pub(crate) fn of_deletion(&self, is_gone: impl Fn(&str) -> bool) -> Option<Self> {
        let mut path = self.deleted.as_deref()?;
        while let Some((folder, _)) = path.rsplit_once('/').filter(|(folder, _)| is_gone(folder)) {
            path = folder;
        }
        Some(Self {
            path: Some(path.to_owned()),
            old: Some(path.to_owned()),
            deleted: Some(path.to_owned()),
            commit: self.commit.clone(),
            subject: self.subject.clone(),
            ..Self::new(SignKind::Deleted, self.outlook, format!("{path} was deleted"))
        })
    }

    /// For a path that moved, the sign of the largest folder that went with it, or else its own.
    pub(crate) fn of_move(&self, is_gone: impl Fn(&str) -> bool) -> Option<Self> {
        let is_of_path = self.kind == SignKind::Renamed && self.line.is_none();
        let paths = self.old.as_deref().zip(self.new.as_deref()).filter(|_| is_of_path);
        let (mut old, mut new) = paths?;
        while let Some((old_folder, old_name)) = old.rsplit_once('/')
            && let Some((new_folder, new_name)) = new.rsplit_once('/')
            && old_name == new_name
            && is_gone(old_folder)
        {
            (old, new) = (old_folder, new_folder);
        }
        Some(Self {
            text: format!("{old} moved to {new}"),
            path: Some(new.to_owned()),
            old: Some(old.to_owned()),
            new: Some(new.to_owned()),
            claim: None,
            fix: None,
            ..self.clone()
        })
    }
}
