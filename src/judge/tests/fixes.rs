//! What fixing promises, for each text of each case, however its file is saved.

use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::cases::{Case, Scene, Text, all_cases, git};
use crate::domain::splice::spliced;
use crate::internal::{CheckedClaim, Fixing};
use crate::{Applicability, HealthCheck, Sign, parallel};

/// Each text is saved in so many ways, beside the plain one.
const VARIANTS: usize = 3;

/// Around each text: what an editor that tidies would change.
const BEFORE: &str = "Größe  and\ttabs 🦀 stay.  \n\n";
const AFTER: &str = "\n\nSo does the end.\u{a0} ";

#[derive(Clone, Copy, Debug)]
struct Variant {
    markup: &'static str,
    /// They take turns.
    ends: &'static [&'static str],
    encoding: &'static str,
}

const PLAIN: Variant = Variant { markup: "md", ends: &["\n"], encoding: "utf-8" };

fn variant() -> impl Strategy<Value = Variant> {
    use prop::sample::select;
    let ends: &[&[&str]] = &[&["\n"], &["\r\n"], &["\r"], &["\r\n", "\n"]];
    let markups = select(&["md", "md", "mdx", "mdc", "txt", "rst", "adoc", "org"][..]);
    let encodings = select(&["utf-8", "utf-8 with a mark", "utf-16le", "utf-16be"][..]);
    (markups, select(ends), encodings).prop_map(|(markup, ends, encoding)| Variant {
        markup,
        ends,
        encoding,
    })
}

impl Variant {
    fn text(self, markdown: &str) -> String {
        let fenced = |open: &str, close: &str, indent: &str, code_mark: &str| {
            let mut is_code = false;
            let line = |line: &str| match line.strip_prefix("```") {
                Some(_) if std::mem::take(&mut is_code) => close.to_owned(),
                Some(language) => {
                    is_code = true;
                    open.replace("{}", language)
                }
                None if is_code => format!("{indent}{line}"),
                None => line.replace('`', code_mark),
            };
            markdown.lines().map(line).collect::<Vec<_>>().join("\n")
        };
        let body = match self.markup {
            "rst" => fenced(".. code-block:: {}\n", "", "   ", "``"),
            "adoc" => fenced("[source,{}]\n----", "----", "", "`"),
            "org" => fenced("#+begin_src {}", "#+end_src", "", "~"),
            _ => markdown.to_owned(),
        };
        let mut ends = self.ends.iter().cycle();
        let text = format!("{BEFORE}{body}{AFTER}");
        let lines = text.split_inclusive('\n').map(|it| it.replace('\n', ends.next().unwrap()));
        let mark = if self.encoding == "utf-8" { "" } else { "\u{feff}" };
        format!("{mark}{}", lines.collect::<String>())
    }

    fn bytes(self, text: &str) -> Vec<u8> {
        match self.encoding {
            "utf-16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into(),
        }
    }
}

/// A sign, whatever its sentence says around it.
type Finding = (String, String);

fn findings<'s>(signs: impl Iterator<Item = &'s Sign>) -> BTreeSet<Finding> {
    signs.map(|sign| (sign.rule.clone(), sign.change())).collect()
}

fn signs_in<'c>(
    claims: &'c [CheckedClaim],
    path: &'c str,
) -> impl Iterator<Item = &'c Sign> + Clone {
    claims.iter().filter(move |claim| claim.path == path).flat_map(|claim| &claim.signs)
}

/// Those that have no fix, and whose words no other's fix changes.
fn unfixed<'s>(signs: impl Iterator<Item = &'s Sign> + Clone) -> BTreeSet<Finding> {
    let edits: Vec<_> = signs.clone().flat_map(|it| &it.fix).flat_map(|it| &it.edits).collect();
    findings(signs.filter(|sign| {
        let words = sign.claim.as_ref().map(|it| it.mention.clone().unwrap_or(it.bytes.clone()));
        let is_edited = |words: std::ops::Range<usize>| {
            edits.iter().any(|it| {
                it.bytes.start <= words.end && words.start < it.bytes.end.max(it.bytes.start + 1)
            })
        };
        sign.fix.iter().all(|fix| fix.edits.is_empty()) && !words.is_some_and(is_edited)
    }))
}

impl Scene {
    fn fix(&mut self, least: Applicability) -> [usize; 2] {
        let fixing = Fixing { least, dry_run: false };
        let of_documents = self.engmem.fix_documents(&self.request, fixing, self.now).unwrap().1;
        let of_memories =
            self.engmem.fix_memories(&HealthCheck::default(), fixing, self.now).unwrap();
        [of_documents, of_memories].map(|fixed| {
            assert!(fixed.left.is_empty(), "{:?}", fixed.left);
            fixed.count
        })
    }

    fn claims(&self) -> Vec<CheckedClaim> {
        self.engmem.check(&self.request).unwrap().claims
    }

    fn memory(&mut self, at: usize) -> crate::Memory {
        self.engmem.show(self.ids[at].as_str(), self.now).unwrap()
    }
}

impl Case {
    fn with_other_fixes(&self) -> Vec<String> {
        let name = |at: usize| format!("{at}.md");
        let texts = || self.texts.iter().enumerate();
        let documents: Vec<_> =
            texts().map(|(at, it)| (name(at), it.words.clone().into())).collect();
        let mut scene = self.played(&documents);
        let mut failures = Vec::new();
        for (level, least) in [("safe", Applicability::Safe), ("unsafe", Applicability::Unsafe)] {
            scene.fix(least);
            for (at, Text { words, fixed, .. }) in texts() {
                let Some((how, fixed)) = fixed else { continue };
                let expected = if how == "unsafe" && level == "safe" { words } else { fixed };
                let document = fs::read_to_string(scene.root.join(name(at))).unwrap();
                for (door, found) in
                    [("document", document), ("memory", scene.memory(at).statement)]
                {
                    if found.trim() != expected {
                        failures.push(format!(
                            "{}: {level} fixes left the {door}\n{found}",
                            self.title
                        ));
                    }
                }
            }
        }
        failures
    }

    /// The promises that were broken, and the markup of each document that was fixed.
    fn broken_promises(&self, variants: &[Variant]) -> (Vec<String>, Vec<&'static str>) {
        let mut documents = Vec::new();
        for (text, others) in self.texts.iter().zip(variants.chunks(VARIANTS)) {
            for variant in [PLAIN].iter().chain(others) {
                let name = format!("{}.{}", documents.len(), variant.markup);
                documents.push((name, *variant, variant.text(&text.words)));
            }
        }
        let saved =
            documents.iter().map(|(name, variant, text)| (name.clone(), variant.bytes(text)));
        let mut scene = self.played(&saved.collect::<Vec<_>>());
        let before = scene.claims();
        let memories: Vec<_> = (0..self.texts.len()).map(|at| scene.memory(at)).collect();
        let (mut broken, mut markups) = (Vec::new(), Vec::new());
        let mut expect = |holds: bool, promise: &str, text: &str| {
            broken.extend((!holds).then(|| format!("{}: {promise}: {text:?}", self.title)));
        };
        if scene.fix(Applicability::Unsafe) == [0, 0] {
            let mut signs = before
                .iter()
                .flat_map(|it| &it.signs)
                .chain(memories.iter().flat_map(|it| &it.signs));
            expect(signs.all(|it| it.fix.iter().all(|fix| fix.edits.is_empty())), "is fixed", "");
            return (broken, markups);
        }
        let uncommitted = scene.claims();
        expect(scene.fix(Applicability::Unsafe) == [0, 0], "settles", "");
        git(&scene.root, &["commit", "-aqm", "Fix", "--allow-empty"]);
        expect(scene.fix(Applicability::Unsafe) == [0, 0], "stays settled once committed", "");
        let committed = scene.claims();
        for (at, (path, variant, text)) in documents.iter().enumerate() {
            let signs = signs_in(&before, path);
            for after in [&uncommitted, &committed] {
                let left = findings(signs_in(after, path));
                expect(
                    left == unfixed(signs.clone()),
                    "only the fixed findings are gone",
                    &format!("{path} {left:?} {text}"),
                );
            }
            if variant.markup == "md" && variant.encoding.starts_with("utf-8") {
                let plain = &documents[at - at % (VARIANTS + 1)].0;
                let is_same = findings(signs.clone()) == findings(signs_in(&before, plain));
                expect(is_same, "has the plain file's findings", &format!("{variant:?} {text}"));
            }
            let own = before.iter().filter(|claim| claim.path == *path);
            let fixes = crate::internal::applicable(
                own.flat_map(|it| it.fixes(Applicability::Unsafe)),
                Applicability::Unsafe,
            );
            let edits: Vec<_> = fixes.iter().flat_map(|fix| fix.edits.clone()).collect();
            for edit in &edits {
                let old = &text[edit.bytes.clone()];
                let is_of_a_mention = signs
                    .clone()
                    .filter_map(|it| it.claim.as_ref()?.mention.clone())
                    .any(|bytes| {
                        let is_entry = edit.text.is_empty() && old.contains(&text[bytes.clone()]);
                        text[bytes].contains(old) || is_entry
                    });
                let is_form = old == "s" || old.chars().all(|c| "├│|".contains(c));
                let is_named = fixes.iter().any(|fix| fix.old.contains(old))
                    || signs.clone().any(|sign| sign.text.contains(old));
                expect(is_of_a_mention || is_form || is_named, "only mentions change", old);
            }
            let expected = variant.bytes(&spliced(text, &edits));
            let is_one_pass = edits.len()
                == signs.clone().flat_map(|it| &it.fix).map(|it| it.edits.len()).sum::<usize>();
            let found = fs::read(scene.root.join(path)).unwrap();
            expect(
                found == expected || !is_one_pass,
                "every other byte stays",
                &format!("{path} {}", String::from_utf8_lossy(&found)),
            );
            markups.extend((!edits.is_empty()).then_some(variant.markup));
        }
        for (at, memory) in memories.iter().enumerate() {
            let after = scene.memory(at);
            let is_about_words = |sign: &&Sign| sign.claim.is_some();
            let left = findings(after.signs.iter().filter(is_about_words));
            let expected = unfixed(memory.signs.iter().filter(is_about_words));
            expect(
                left == expected,
                "only a memory's fixed findings are gone",
                &format!("{left:?} {}", after.statement),
            );
            expect(after.vouched_at == memory.vouched_at, "vouches for nothing", &after.statement);
        }
        (broken, markups)
    }
}

#[test]
fn each_text_gets_the_fix_that_its_case_gives() {
    let mut cases = all_cases();
    cases.retain(|case| case.texts.iter().any(|text| text.fixed.is_some()));
    let failures = parallel::map(&cases, Case::with_other_fixes).concat();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn fixing_settles_hides_nothing_and_changes_no_other_byte() {
    let mut runner = TestRunner::deterministic();
    let mut cases = all_cases();
    cases.retain(|case| case.texts.iter().any(|text| text.expected != ["nothing"]));
    let with_variants = |case: Case| {
        let variants = prop::collection::vec(variant(), case.texts.len() * VARIANTS);
        (case, variants.new_tree(&mut runner).unwrap().current())
    };
    let cases: Vec<_> = cases.into_iter().map(with_variants).collect();
    let outcomes = parallel::map(&cases, |(case, variants)| case.broken_promises(variants));
    let (broken, markups): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
    assert!(broken.concat().is_empty(), "{}", broken.concat().join("\n"));
    assert_eq!(BTreeSet::from_iter(markups.concat()).len(), 7, "a markup was never fixed");
}
