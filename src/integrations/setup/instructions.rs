//! Which of a checkout's instruction files gets the guidance.
//!
//! Claude Code reads `AGENTS.md` only where there is no `CLAUDE.md`, and OpenCode does the reverse.
//! So the guidance joins a file that the team has written, and no new file may hide one.

use super::guidance::{has_guidance, without_guidance};
use super::site::Site;
use super::{json, toml};
use crate::code::Tracker;
use crate::domain::vocabulary::Client;

pub const AGENTS: &str = "AGENTS.md";
pub const CLAUDE: &str = "CLAUDE.md";

/// The files that a client reads, the usual one first.
pub fn read_by(client: Client, site: &Site) -> Vec<String> {
    let (usual, more): (&[&str], _) = match client {
        Client::Claude => (&[CLAUDE, ".claude/CLAUDE.md", AGENTS, ".claude/AGENTS.md"], None),
        Client::OpenCode => (&[AGENTS, CLAUDE], None),
        Client::Codex => {
            (&[AGENTS], site.text(".codex/config.toml").map(|text| toml::fallback_files(&text)))
        }
        Client::Gemini => {
            (&[], site.text(".gemini/settings.json").map(|it| json::context_files(&it)))
        }
        Client::VsCode | Client::Copilot => (&[".github/copilot-instructions.md"], None),
        Client::Cursor => return Vec::new(),
    };
    // A repository's settings must not get guidance written into a script.
    let more = more.into_iter().flatten().filter(|name| name.to_lowercase().ends_with(".md"));
    let names: Vec<_> = usual.iter().map(|name| name.to_string()).chain(more).collect();
    if names.is_empty() { vec!["GEMINI.md".into()] } else { names }
}

/// What the team has written in it, if anything.
pub fn teams_text(site: &Site, name: &str) -> Option<String> {
    let is_unreadable = || site.root().join(name).exists().then(String::new);
    site.text(name).map_or_else(is_unreadable, |text| {
        let own = without_guidance(&text);
        (own.contains(char::is_alphanumeric) || !has_guidance(&text)).then_some(own)
    })
}

/// The team's file that `name` would hide, if it held the guidance alone.
pub fn hidden_by(site: &Site, name: &str) -> Option<&'static str> {
    let is_teams = |name: &str| teams_text(site, name).is_some();
    let is_in_a_folder = || match site {
        Site::Checkout(checkout) => {
            Tracker::new(checkout).files().iter().any(|path| path.ends_with("/AGENTS.md"))
        }
        Site::Home(_) => false,
    };
    match name {
        _ if is_teams(name) => None,
        AGENTS => is_teams(CLAUDE).then_some(CLAUDE),
        CLAUDE => (is_teams(AGENTS) || is_in_a_folder()).then_some(AGENTS),
        _ => None,
    }
}

pub fn file_for(client: Client, site: &Site) -> Option<String> {
    let names = read_by(client, site);
    let teams = names.iter().find_map(|name| Some((name.as_str(), teams_text(site, name)?)));
    let name = match teams {
        Some((CLAUDE, text))
            if client == Client::Claude
                && text.lines().any(|line| line.trim() == "@AGENTS.md")
                && !site.text(CLAUDE).is_some_and(|whole| has_guidance(&whole)) =>
        {
            AGENTS
        }
        Some((name, _)) => name,
        None => names.first()?,
    };
    Some(hidden_by(site, name).unwrap_or(name).to_owned())
}
