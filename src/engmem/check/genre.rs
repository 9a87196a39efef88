//! What a file's path, and the head of its text, say about whether it describes this code as it is.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;

use crate::code::paths::{folder_of, name_of};
use crate::domain::words::is_one_of;
use crate::formats::markup::is_document;

/// Why a document is not checked unless it is named.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    /// It is about another time, as a changelog, a plan or an old version's manual is.
    Record,
    /// It is about another project, as a fixture, a template or a vendored file is.
    Foreign,
    /// The repository's settings exclude it.
    Excluded,
}

const FOR_AGENTS: &str = "agents.md agent.md claude.md gemini.md skill.md copilot-instructions.md \
    .cursorrules .windsurfrules .clinerules";

const RULE_FOLDERS: [&str; 5] = [
    "/.cursor/rules/",
    "/.github/instructions/",
    "/.claude/rules/",
    "/.windsurf/rules/",
    "/.clinerules/",
];

/// What lies in one of these is named after its subject: `commands/changelog.md` is no changelog.
const BY_SUBJECT: &str = "skills commands agents rules clinerules prompts instructions workflows";

const TEST_FOLDERS: &str = "test tests";

/// The marks of a record are looked for among so many lines.
const HEAD_LINES: usize = 15;

// These match a name in the form that `plain` gives.

const DATE: &str = r"(^|\D)(19|20)\d\d(-(0[1-9]|1[0-2])|(0[1-9]|1[0-2])[0-3]\d)(\D|$)";
const NUMBERED: &str = r"^(adr|rfc|spec|[a-z]?ep|proposal|decision|issue|pr|ticket)-?(\d|xxx)";

static FOREIGN_FOLDER: Pattern = Pattern::new(|| {
    any(&[
        r"^(node-modules|bower-components|site-packages|vendor(s|ed)?|(third|3rd)-?party|extern|deps)$",
        r"(^|-)(fixtures|templates?|snapshots)$|^(test-?data|golden|boilerplate)$",
    ])
});

static FOREIGN_FILE: Pattern = Pattern::new(|| {
    any(&[
        r"-(template|tmpl)$|^template$|^(licen[cs]es?|copying|notices?|code-of-conduct)$|^third-party-(licen|notice)",
    ])
});

/// Nothing in such a folder is kept up to date.
static FROZEN_FOLDER: Pattern = Pattern::new(|| {
    any(&[
        DATE,
        NUMBERED,
        r"^(archives?|attic)$|(^|-)(archived|deprecated|obsolete|for-removal)$|^versioned-docs$",
    ])
});

/// Code has folders of these names too, so a `README` or an `AGENTS.md` in one still counts.
static RECORDS_FOLDER: Pattern = Pattern::new(|| {
    any(&[
        r"^(change-?logs?(-d)?|changes|changesets?|history|news(fragments)?|release-?notes)$",
        r"^(blogs?|posts|announcements|meetings|minutes|journal|reports|results|audits|research)$",
        r"^plan$|(^|-)(plans|planning|proposals|pr[dp]s?|specs|specifications?|rfcs?|adrs?|decisions|decision-(records|log))$",
        r"^(post-?mortems|incidents|retros|retrospectives|investigations|tickets|handoffs|thoughts|completed|done|old)$",
        r"^(upgrading|migrating|(migration|upgrade)-guides?)$",
        r"^(version-|v)?\d+(-(\d+|x))+$|^(19|20)\d\d$",
    ])
});

static CHANGELOG: Pattern =
    Pattern::new(|| any(&[r"^(change-?log|changes|history|news|releases|release-?notes)$"]));

static RECORD_FILE: Pattern = Pattern::new(|| {
    any(&[
        DATE,
        NUMBERED,
        r"(^|-)(change-?log|release-?notes|whats-?new|breaking-changes|post-?mortem|roadmap)(-|$)",
        r"(^|-)(plan|todos?|current-tasks|backlog|proposal|rfc|retrospective|report|decisions|deprecated)$",
        r"^(todo|audit|historical)-|^pr-(description|documentation|body)$|-(summary|archived?|audit|analysis|findings)$|^(migration|work|dev|decision)-log$",
        r"^(upgrade|upgrading|migration|migrating)($|-(from|to|notes|v?\d))|(migration|upgrade)-guide|\d-upgrade$",
        r"^v?\d+(-(\d+|x))+($|-(rc|alpha|beta))",
    ])
});

/// These two match the path of a folder, each of whose names is plain and ends in a slash.
static NUMBERED_WORK: Pattern =
    Pattern::new(|| any(&[r"(^|/)(specs|plans|proposals|rfcs|adrs?|decisions)/\d+-"]));
static OLD_MANUAL: Pattern =
    Pattern::new(|| any(&[r"(^|/)(docs?|documentation|content|versions)/v\d+/"]));

static RECORD_HEAD: Pattern = Pattern::new(|| {
    any(&[
        r"^\W*status\W+(completed?|done|finished|shipped|accepted|proposed|rejected|abandoned|superseded|archived|obsolete|historical)\b",
        r"^# \W*(investigation|(implementation |feature )?plan|prd|proposal|rfc|post-?mortem|research|handoff)\W*:",
        r"^# .* (plan|report|investigation|post-?mortem|retrospective)\s*$",
        r"^\W*historical\b.*\b(document|note|record|reference)",
        r"^\W*\*(date|created|investigated)\W+20\d\d-",
    ])
});

type Pattern = LazyLock<Regex>;

fn any(patterns: &[&str]) -> Regex {
    RegexBuilder::new(&patterns.join("|")).unicode(false).build().expect("it is a constant")
}

fn is(pattern: &Pattern, name: &str) -> bool {
    pattern.is_match(name.as_bytes())
}

/// A name in lower case, with one hyphen between its words and no other mark.
fn plain(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// Whether a coding agent loads this file by itself.
pub fn is_for_agents(path: &str) -> bool {
    let is_rule = || RULE_FOLDERS.iter().any(|folder| format!("/{path}").contains(folder));
    is_one_of(FOR_AGENTS, &name_of(path).to_lowercase()) || is_document(path) && is_rule()
}

/// Whether it is one of the files that agents and newcomers read first.
pub fn instructs(path: &str) -> bool {
    let name = name_of(path);
    let stem = name.split(['.', '_', '-']).next().unwrap_or(name);
    let is_for_newcomers = is_one_of("readme contributing", &stem.to_lowercase())
        && (name == stem || name.ends_with(".txt") || is_document(name));
    is_for_newcomers || is_for_agents(path)
}

/// Whether it is prose that can be checked, of whatever time.
pub fn is_prose(path: &str) -> bool {
    is_document(path) || instructs(path)
}

pub fn is_changelog(path: &str) -> bool {
    let stem = name_of(path).split('.').next().unwrap_or_default();
    is(&CHANGELOG, &plain(stem)) && !is_one_of(BY_SUBJECT, &plain(name_of(folder_of(path))))
}

/// Why the document at this path does not describe the present. None if it may.
pub fn omission(path: &str) -> Option<Omission> {
    let name = name_of(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let folders: Vec<_> = folder_of(path).split_terminator('/').map(plain).collect();
    let has_folder = |pattern: &Pattern| {
        let is_skill = |at: usize| at > 0 && folders[at - 1] == "skills";
        folders.iter().enumerate().any(|(at, folder)| !is_skill(at) && is(pattern, folder))
    };
    let is_in = |list: &str| folders.iter().any(|folder| is_one_of(list, folder));
    let place = folders.join("/") + "/";
    if has_folder(&FOREIGN_FOLDER) {
        return Some(Omission::Foreign);
    }
    if has_folder(&FROZEN_FOLDER) || is(&NUMBERED_WORK, &place) || is(&OLD_MANUAL, &place) {
        return Some(Omission::Record);
    }
    if instructs(path) {
        return None;
    }
    // Among tests, a guide is named in capitals, and the other documents are data.
    let is_test_data =
        is_in(TEST_FOLDERS) && !is_in("doc docs") && stem.contains(char::is_lowercase);
    let is_a_subject = folders.iter().rev().take(2).any(|folder| is_one_of(BY_SUBJECT, folder));
    let is_named = |pattern: &Pattern| is(pattern, &plain(stem));
    if is_test_data && !is_a_subject || is_named(&FOREIGN_FILE) {
        return Some(Omission::Foreign);
    }
    let is_record = is_changelog(path) || is_named(&RECORD_FILE);
    let is_command = is_a_subject && !stem.starts_with("CHANGE");
    (has_folder(&RECORDS_FOLDER) || is_record && !is_command).then_some(Omission::Record)
}

/// Whether a text opens with the title, the date or the status of a piece of work or a decision.
pub fn opens_as_record(text: &str) -> bool {
    text.lines().take(HEAD_LINES).any(|line| is(&RECORD_HEAD, &line.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(expected: Option<Omission>, paths: &str) {
        for path in paths.split_whitespace() {
            assert_eq!(omission(path), expected, "{path}");
        }
    }

    #[test]
    fn guides_skills_and_commands_describe_the_present() {
        assert_all(
            None,
            "README ARCHITECTURE.md RELEASING.md docs/design/storage.md docs/migrations.md \
            docs/templates.md docs/01-install.md docs/api/v1/users.md docs/commands/history.md \
            docs/history-management.md docs/oauth2.md docs/tests/running.md docs/adr/README.md \
            .claude/commands/release/changelog.md .claude/agents/plan.md .cursor/rules/todo.mdc \
            skills/make-template/SKILL.md skills/writing-plans/usage.md src/reports/AGENTS.md \
            tests/README.md tests/e2e/SETUP.md .serena/memories/style.md 文档/指南.md",
        );
    }

    #[test]
    fn records_and_old_copies_do_not() {
        assert_all(
            Some(Omission::Record),
            "CHANGELOG.md CHANGELOG-next.md HISTORY.rst UPGRADING.md TODO.md docs/MERGER_PLAN.md \
            .changeset/red-fox.md docs/Release_Notes/spring.md docs/releases/1.2.0.md \
            docs/plans/cache.md notes/2024-03-25-outage.md notes/sync_20240325.md _posts/hi.md \
            docs/adr/0004-dns.md docs/ADR-001-no-orm.md rfcs/0002-io/README.md specs/005-sync/api.md \
            docs/v2/index.mdx docs/1.x/index.md versioned_docs/version-1/README.md \
            docs/archive/README.md docs/migrating-from-v1.md docs/Pro-7.0-Upgrade.md skills/sync/CHANGELOG.md",
        );
    }

    #[test]
    fn nor_do_other_projects_files() {
        assert_all(
            Some(Omission::Foreign),
            "vendor/x/README.md Third_Party/x/guide.md src/Fixtures/a.md tests/pages/expected.md \
            .github/ISSUE_TEMPLATE/bug.md .github/pull_request_template.md LICENSE.md \
            skills/qa/templates/report.md src/persona_templates/AGENTS.md",
        );
    }

    #[test]
    fn a_record_is_known_only_by_its_head() {
        assert!(opens_as_record("---\nstatus: done\n---\n"));
        assert!(opens_as_record("# Cache\n\n> **Status:** ✅ Completed in March\n"));
        assert!(opens_as_record("# Investigation: slow starts\n"));
        assert!(opens_as_record("# Cache\n\n**Date**: 2024-03-25\n"));
        assert!(!opens_as_record(
            "---\ndate: 2024-03-25\n---\n# Plan mode\n\n**Updated**: 2024-03-25\n"
        ));
        assert!(!opens_as_record("# Cache\n\nStatus: stable\n\nThe status is done.\n"));
        assert!(!opens_as_record(&("Words\n".repeat(HEAD_LINES) + "Status: done\n")));
    }
}
