//! Each text of a case gets the findings that it lists.

use std::fs;

use super::cases::{Case, Scene, all_cases, cases_in, folder};
use crate::internal::CheckRequest;
use crate::{Outlook, Sign, parallel};

impl Case {
    /// Returns a report of each text that gets other findings than it should.
    fn failures(&self) -> Vec<String> {
        let names: Vec<_> = (0..self.texts.len()).map(|at| format!("{at}.md")).collect();
        let documents = names.iter().zip(&self.texts);
        let documents: Vec<_> =
            documents.map(|(name, text)| (name.clone(), text.words.clone().into())).collect();
        let Scene { engmem, ids, request, now, .. } = &mut self.played(&documents);
        let claims = engmem.check(request).unwrap().claims;
        let outdated =
            engmem.check(&CheckRequest { doubtful: false, ..request.clone() }).unwrap().claims;
        let expected = claims.iter().filter(|claim| claim.outlook == Outlook::Outdated);
        assert!(
            expected.map(|it| &it.path).eq(outdated.iter().map(|it| &it.path)),
            "{}",
            self.title
        );
        let mut failures = Vec::new();
        for ((text, name), id) in self.texts.iter().zip(&names).zip(ids) {
            let own = claims.iter().filter(|claim| claim.path == *name);
            let as_document = ("document", own.flat_map(|claim| claim.signs.clone()).collect());
            let as_memory = ("memory", engmem.show(id.as_str(), *now).unwrap().signs);
            for (door, signs) in
                [as_memory].into_iter().chain(text.citation.is_none().then_some(as_document))
            {
                let mut found: Vec<_> =
                    signs.iter().map(|sign| finding(sign, &text.words)).collect();
                found.extend(signs.is_empty().then(|| "nothing".to_owned()));
                if found != text.expected && (text.fixed.is_none() || !text.expected.is_empty()) {
                    failures.push(format!(
                        "{}\n  as a {door}: {:?}\n  found {found:?}",
                        self.title, text.words
                    ));
                }
            }
        }
        failures
    }
}

fn finding(sign: &Sign, text: &str) -> String {
    let mention = sign.claim.as_ref().and_then(|claim| claim.mention.clone());
    let mention = mention.map(|bytes| format!(" [{}]", &text[bytes])).unwrap_or_default();
    let blame = if sign.subject.as_deref() == Some("After") { "" } else { " (without its commit)" };
    format!("{} {}{mention}: {}{blame}", sign.outlook, sign.rule, sign.text)
}

#[test]
fn each_case_gets_its_findings_as_a_memory_and_as_a_document() {
    let failures = parallel::map(&all_cases(), Case::failures).concat();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_rule_has_an_example_and_a_counter_example() {
    for entry in fs::read_dir(folder("src/judge/rules")).unwrap() {
        let rule =
            entry.unwrap().file_name().into_string().unwrap().replace(".rs", "").replace('_', "-");
        if rule != "mod" {
            let texts = cases_in(&format!("{rule}.md")).into_iter().flat_map(|case| case.texts);
            let expected: Vec<_> = texts.flat_map(|text| text.expected).collect();
            assert!(
                expected.iter().any(|it| it.contains(&format!(" {rule}"))),
                "{rule} has no example"
            );
            assert!(expected.iter().any(|it| it == "nothing"), "{rule} has no counter-example");
        }
    }
}
