//! The part of the gate that code must pass: the team gets nothing that git would not give it,
//! apart from the lines that someone chose to cite.

use std::cell::LazyCell;
use std::collections::HashMap;

use crate::code::{Entry, Tree, has_text};
use crate::domain::citation::Pin;
use crate::domain::event::{Change, Event};
use crate::domain::outlook::{GroundLine, Setting};
use crate::domain::secrets;
use crate::domain::sketch::{line_digest, spelled};
use crate::judge::has_ground;

/// Why code stays on this machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Withholding {
    Untracked,
    Filtered,
    /// Neither a commit nor the index holds the lines.
    Unstaged,
    /// They changed while they waited for that.
    Outrun,
    /// Version 1 left a secret in its snippet. A pin's id depends on that, so it cannot be mended.
    Secret,
}

impl Withholding {
    pub fn in_words(self, path: &str) -> String {
        match self {
            Self::Untracked => format!("git does not track {path}"),
            Self::Filtered => {
                format!("git filters {path}, so only a citation of the whole file is shared")
            }
            Self::Outrun => {
                format!("those lines of {path} changed before git held them; re-pin the memory")
            }
            Self::Unstaged => {
                format!("git lacks those lines of {path}; `git add` it, and sync again")
            }
            Self::Secret => format!("what it quotes of {path} looks like a secret"),
        }
    }
}

/// One change, parted into what is for the team and what follows that on this machine.
#[derive(Default)]
pub struct Parts {
    pub shared: Option<Change>,
    pub local: Vec<Change>,
}

/// The code in a memory's events so far.
#[derive(Default)]
pub struct KnownCode {
    /// By id.
    team_pins: HashMap<String, Pin>,
    own_pins: HashMap<String, Pin>,
    team_grounds: Vec<GroundLine>,
}

impl KnownCode {
    pub fn of(events: &[Event]) -> Self {
        let mut known = Self::default();
        for event in events {
            let Some(change) = event.change() else { continue };
            let pins = change.pins().iter().map(|pin| (pin.id(), pin.clone()));
            if event.shared {
                known.team_pins.extend(pins);
                known.team_grounds.extend_from_slice(change.grounds());
            } else {
                known.own_pins.extend(pins);
            }
        }
        known
    }

    /// Whether the team has this very ground, whatever statement it was for.
    fn has_ground(&self, ground: &GroundLine) -> bool {
        self.team_grounds.iter().any(|known| {
            (&known.path, &known.text, &known.file_digest, &known.setting)
                == (&ground.path, &ground.text, &ground.file_digest, &ground.setting)
        })
    }

    /// Whether the team has the ground's line as part of a citation.
    fn has_cited(&self, ground: &GroundLine) -> bool {
        let pins = self.team_pins.values().filter(|pin| pin.path == ground.path);
        let mut lines = pins.flat_map(|pin| &pin.text);
        lines.any(|line| secrets::mask_unchosen(line).contains(ground.text.trim()))
    }
}

pub struct CodeGate<'a> {
    tree: &'a Tree<'a>,
    /// Whether the change is about to leave. Until then git may yet come to hold its code, so what
    /// passes keeps its digests, by which this machine follows it best.
    is_leaving: bool,
}

impl<'a> CodeGate<'a> {
    pub fn for_new_events(tree: &'a Tree<'a>) -> Self {
        Self { tree, is_leaving: false }
    }

    pub fn for_leaving_events(tree: &'a Tree<'a>) -> Self {
        Self { tree, is_leaving: true }
    }

    /// Parts a change that is meant for the team. `earlier` are the memory's events before it.
    pub fn part(&self, mut change: Change, earlier: &[Event]) -> Parts {
        let known = LazyCell::new(|| KnownCode::of(earlier));
        let revision = change.new_revision().or(change.revision().map(String::from));
        let mut local = Vec::new();
        let cited = |pin: Pin| Change::Cited {
            revision: revision.clone().unwrap_or_default(),
            pin: Box::new(pin),
        };
        let mut pass = |pin: Pin| {
            let id = pin.id();
            if known.team_pins.contains_key(&id) {
                return Some(pin);
            }
            let Ok(passed) = self.pin_for_the_team(&pin) else {
                local.push(cited(pin));
                return None;
            };
            if passed.id() != id && known.own_pins.contains_key(&id) {
                local.push(Change::Uncited { pins: vec![id] });
            }
            Some(passed)
        };
        let is_left = match &mut change {
            Change::Created(whole) | Change::Approved(whole) | Change::Shared(whole) => {
                whole.pins = whole.pins.drain(..).filter_map(pass).collect();
                true
            }
            Change::Cited { pin, .. } => pass((**pin).clone()).map(|new| **pin = new).is_some(),
            // A pin's id is a digest of its code, so only those that the team has may be named.
            Change::Edited(edit) => {
                let others = edit.keep_pins.extract_if(.., |id| !known.team_pins.contains_key(id));
                local.extend(others.filter_map(|id| known.own_pins.get(&id).cloned()).map(cited));
                true
            }
            Change::Uncited { pins } => {
                let others = pins.extract_if(.., |id| !known.team_pins.contains_key(id));
                let own: Vec<String> =
                    others.filter(|id| known.own_pins.contains_key(id)).collect();
                local.extend((!own.is_empty()).then_some(Change::Uncited { pins: own }));
                !pins.is_empty()
            }
            Change::Grounded { revision, lines, renews } => {
                let passed = lines.iter().filter_map(|it| self.ground_for_the_team(it, &known));
                let passed = passed.collect();
                let whole = std::mem::replace(lines, passed);
                let is_whole = lines.len() == whole.len();
                if !is_whole {
                    let revision = revision.clone();
                    local.push(Change::Grounded { revision, lines: whole, renews: *renews });
                }
                is_whole || !lines.is_empty()
            }
            _ => true,
        };
        Parts { shared: is_left.then_some(change), local }
    }

    /// The pin as the team may have it. Of a version of the file that git does not hold, it has no
    /// digest, by which a reader could test a guess at the rest of that file.
    pub fn pin_for_the_team(&self, pin: &Pin) -> Result<Pin, Withholding> {
        let Pin { path, commit, .. } = pin;
        if pin.snippet.as_deref().is_some_and(|snippet| secrets::first(snippet).is_some()) {
            return Err(Withholding::Secret);
        }
        // A pin that was never read from a file holds only the note's own words.
        if pin.unseen || pin.lines.is_none() && pin.file_digest.is_none() && commit.is_none() {
            return Ok(pin.clone());
        }
        if !self.admits_path(path, commit.as_deref(), pin.chosen) {
            return Err(Withholding::Untracked);
        }
        if pin.lines.is_some() && self.tree.filters.may_apply_to(path) {
            return Err(Withholding::Filtered);
        }
        if !self.is_leaving && (pin.chosen || pin.lines.is_none()) {
            return Ok(pin.clone());
        }
        let mut passed = if pin.has_plain_surroundings() { pin.veiled() } else { pin.clone() };
        if pin.is_folder || self.tree.discloses(path, commit.as_deref(), pin.file_digest.as_deref())
        {
            return Ok(passed);
        }
        let versions: Vec<_> = self.tree.disclosed_versions(path, commit.as_deref()).collect();
        let has_secret = passed.text.iter().any(|line| secrets::is_masked(line));
        let may_leave = pin.lines.is_none()
            || pin.chosen && !has_secret
            || versions.iter().any(|version| has_text(version, &passed));
        if !may_leave {
            return Err(Withholding::Unstaged);
        }
        if !self.is_leaving {
            return Ok(passed);
        }
        let lines = versions.iter().flat_map(|version| version.text.lines());
        let digests = lines.filter_map(line_digest).map(spelled);
        passed.sample_digests.retain(|sample| digests.clone().any(|digest| digest == *sample));
        Ok(Pin { file_digest: None, ..passed })
    }

    /// The ground as the team may have it. Nobody chose it, so git must hold it, unless it is cited too.
    pub fn ground_for_the_team(
        &self,
        ground: &GroundLine,
        known: &KnownCode,
    ) -> Option<GroundLine> {
        // A citation's id is a digest of its code, so only those that the team has may be named.
        let is_teams = |id: &String| known.team_pins.values().any(|pin| pin.citation == *id);
        if !ground.citation.iter().all(is_teams) {
            return None;
        }
        let (path, commit) = (ground.path.as_str(), ground.commit.as_deref());
        let is_admitted = self.admits_path(path, commit, false);
        if is_admitted
            && (ground.is_place()
                || self.tree.discloses(path, commit, ground.file_digest.as_deref()))
            || known.has_ground(ground)
        {
            return Some(ground.clone());
        }
        let mut symbol = ground.symbol.clone();
        if ground.is_place() || !known.has_cited(ground) {
            let mut versions = self.tree.disclosed_versions(path, commit).filter(|_| is_admitted);
            let version = versions.find(|version| has_ground(version, ground))?;
            symbol.take_if(|name| version.symbols().iter().all(|known| known.name != *name));
        }
        if !self.is_leaving {
            return Some(ground.clone());
        }
        let setting = ground.setting.as_ref().map(Setting::blurred);
        Some(GroundLine { file_digest: None, symbol, setting, ..ground.clone() })
    }

    /// Whether git tracks this file, or did when its code was taken, or someone chose it. Nothing
    /// passes from a file that git has come to ignore.
    fn admits_path(&self, path: &str, commit: Option<&str>, is_chosen: bool) -> bool {
        let was_tracked =
            |commit| !matches!(self.tree.look_at(commit, path), Entry::Absent | Entry::Barred(_));
        self.tree.tracks(path)
            || !self.tree.ignores(path) && (is_chosen || commit.is_some_and(was_tracked))
    }
}
