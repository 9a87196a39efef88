//! A file's bindings, conditions and lists, by line.
//!
//! Stored grounds hold digests of the lines that [`Structure::conditions`] and
//! [`Structure::list_items`] gave. If either gives other lines for the same code, those grounds
//! show a change that nobody made. So the limits here are part of the stored format.

use super::facts::{Binding, CONDITIONS, Facts, List};
use super::lexer::{Class, Lexed};
use super::lines::indentation;
use super::syntax::{Feature, Purpose, Syntax};
use crate::cache::Map;

/// A condition further above a line than this, such as an include guard, is left out.
const MAX_LINES_ABOVE: usize = 400;

/// No statement gives a longer list in full.
const MAX_ITEMS: usize = 40;

#[derive(Debug)]
pub struct Structure {
    bindings: Vec<Binding>,
    lines: Vec<LineFacts>,
    lists: Vec<Vec<usize>>,
}

#[derive(Clone, Debug, Default)]
struct LineFacts {
    indentation: usize,
    /// The line of the innermost condition around it.
    condition: Option<usize>,
    /// The line of the innermost `#if` around it.
    directive: Option<usize>,
    /// The position of the list that it opens, or else is an item of.
    list: Option<usize>,
}

impl Structure {
    pub fn new(text: &str, syntax: &Syntax, lexed: &Lexed, facts: Facts) -> Self {
        let raw: Vec<&str> = text.split('\n').collect();
        let mut code = vec![""; raw.len()];
        for tokens in lexed.tokens.chunk_by(|one, next| one.line == next.line) {
            let mut written = tokens.iter().filter(|token| token.class != Class::Comment);
            if let Some(first) = written.next()
                && let Some(code) = code.get_mut(first.line)
            {
                *code = &text[first.bytes.start..written.next_back().unwrap_or(first).bytes.end];
            }
        }
        let indented =
            |line: &&str| LineFacts { indentation: indentation(line), ..Default::default() };
        let lines = raw.iter().map(indented).collect();
        let mut structure = Self { bindings: facts.bindings, lines, lists: Vec::new() };
        if syntax.purpose == Purpose::Code {
            structure.index_conditions(&code, facts.branch_ends);
        }
        if syntax.has(Feature::Preprocessor) {
            structure.index_directives(&raw);
        }
        structure.index_lists(&code, facts.lists);
        structure
    }

    pub fn bindings_on(&self, line: usize) -> &[Binding] {
        let from = |line: usize| self.bindings.partition_point(|binding| binding.line < line);
        &self.bindings[from(line)..from(line.saturating_add(1))]
    }

    pub fn conditions(&self, line: usize) -> Vec<usize> {
        let Some(own) = self.lines.get(line) else { return Vec::new() };
        let outwards = |outer: fn(&LineFacts) -> Option<usize>| {
            std::iter::successors(outer(own), move |&header| outer(&self.lines[header]))
                .take_while(|header| line - header <= MAX_LINES_ABOVE)
        };
        let is_above = |header: &usize| self.lines[*header].indentation < own.indentation;
        let branches = outwards(|line| line.condition).filter(is_above);
        let mut headers: Vec<_> = branches.chain(outwards(|line| line.directive)).collect();
        headers.sort_unstable_by(|one, other| other.cmp(one));
        headers
    }

    pub fn list_items(&self, line: usize) -> Vec<usize> {
        let list = self.lines.get(line).and_then(|line| line.list).map(|at| &self.lists[at]);
        list.filter(|items| items.len() <= MAX_ITEMS).cloned().unwrap_or_default()
    }

    /// A condition counts if it begins its line, and for the lines that are indented below it.
    /// `ends` is [`Facts::branch_ends`], and rules out what only looks like a condition.
    fn index_conditions(&mut self, code: &[&str], ends: Option<Map<usize, usize>>) {
        let mut open = Vec::<(usize, usize)>::new();
        for (line, code) in code.iter().enumerate() {
            let mut words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
            let first_word = words.find(|word| !word.is_empty()).filter(|_| !code.starts_with('#'));
            let depth = first_word.map_or(usize::MAX, |_| self.lines[line].indentation);
            let has_ended = |(header, end): &mut (usize, usize)| {
                *end <= line || self.lines[*header].indentation >= depth
            };
            while open.pop_if(has_ended).is_some() {}
            self.lines[line].condition = open.last().map(|(header, _)| *header);
            if first_word.is_some_and(|word| CONDITIONS.contains(&word)) {
                let end = ends.as_ref().map_or(Some(usize::MAX), |ends| ends.get(&line).copied());
                open.extend(end.map(|end| (line, end)));
            }
        }
    }

    /// Directives are read from the text, since they may cut across what the grammar parses.
    fn index_directives(&mut self, raw: &[&str]) {
        let mut open = Vec::new();
        for (line, text) in raw.iter().enumerate() {
            self.lines[line].directive = open.last().copied();
            let directive = text.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
            if directive.starts_with("if") {
                open.push(line);
            } else if directive.starts_with("endif") {
                open.pop();
            }
        }
    }

    fn index_lists(&mut self, code: &[&str], lists: Vec<List>) {
        let has_words =
            |line: &usize| code.get(*line).is_some_and(|it| it.contains(char::is_alphanumeric));
        let mut headers = Vec::new();
        for List { header, mut items } in lists {
            // YAML's block of text has no items, and hides the list that it is in.
            let is_text =
                items.is_empty() && code[header].trim_end_matches('-').ends_with(['|', '>']);
            items.dedup();
            items.retain(|item| *item > header && has_words(item));
            if items.is_empty() && !is_text {
                continue;
            }
            for &item in &items {
                self.lines[item].list = Some(self.lists.len());
            }
            self.lists.push(items);
            headers.push(header);
        }
        for (position, header) in headers.into_iter().enumerate() {
            self.lines[header].list = Some(position);
            // A brace on a line of its own belongs to the declaration above it.
            if let Some(above) = header.checked_sub(1).filter(|_| code[header] == "{")
                && code[above].ends_with(|c: char| c.is_alphanumeric() || c == '=')
            {
                self.lines[above].list = Some(position);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::code::SourceFile;

    #[test]
    fn each_language_gives_its_bindings() {
        for (path, text, wanted) in [
            ("a.rs", "const N: u8 = 1;\nenum E { A = 2 }\ntype T = u8;", "N=1 A=2"),
            (
                "a.rs",
                "fn f(n: u8) {\n let mut x: u8 = 1;\n self.y = P { z: 2 };\n}",
                "x=1 y=P { z: 2 } z=2",
            ),
            ("a.py", "N: int = 1  # one\ndef f(a=2, b: int = 3):\n  self.x = 4", "N=1 a=2 b=3 x=4"),
            (
                "a.py",
                "f(port=80)\nenv['HOME'] = {'k': 5}\nif a == 1: pass",
                "port=80 HOME={'k': 5} k=5",
            ),
            (
                "a.js",
                "const n = 1, m = 2;\nclass P { x = 3 }\nf({ 'a-b': 4 });",
                "n=1 m=2 x=3 a-b=4",
            ),
            (
                "a.ts",
                "let n: number = 1;\nenum E { A = 2 }\nfunction f(a: T = 3) {}",
                "n=1 A=2 a=3",
            ),
            (
                "a.go",
                "package a\nconst N int = 1\nfunc f() { x := 2; g(P{Size: 3}) }",
                "N=1 x=2 Size=3",
            ),
            ("A.java", "class P {\n static final int N = 1;\n enum E { A(2), B }\n}", "N=1 A=2"),
            (
                "a.c",
                "#define N 1 // one\nchar *s[2] = 0;\nenum { A = 2 };\nP p = { .x = 3 };",
                "N=1 s=0 A=2 p={ .x = 3 } x=3",
            ),
            ("a.cpp", "struct P {\n int n = 1;\n void f(int &a = b);\n};", "n=1 a=b"),
            (
                "A.cs",
                "class P {\n int N { get; } = 1;\n void F(int a = 2) { G(b: 3); }\n}",
                "N=1 a=2 b=3",
            ),
            (
                "A.kt",
                "const val N: Int = 1\nclass P(val m: Int = 2)\nfun f(a: Int = 3) = g(b = 4)\n",
                "N=1 m=2 a=3 b=4",
            ),
            (
                "a.swift",
                "let n: Int = 1\nfunc f(a: Int = 2) { g(b: 3) }\nenum E: Int { case c = 4 }",
                "n=1 a=2 b=3 c=4",
            ),
            (
                "a.rb",
                "N = 1\ndef f(a = 2, b: 3)\n @x = g(:c => 4, d: 5)\nend",
                "N=1 a=2 b=3 x=g(:c => 4, d: 5) c=4 d=5",
            ),
            ("a.php", "<?php\nconst N = 1;\n$this->x = ['k' => 2];", "N=1 x=['k' => 2] k=2"),
            ("a.sh", "N=1\nexport M=\"a\"\n[ $a = 2 ]\n", "N=1 M=\"a\""),
            ("a.json", "{\n \"a.b\": 1,\n \"c\": [2]\n}", "a.b=1 c=[2]"),
            ("a.yml", "'a': 1 # one\nrun: B=2 make\nc: {d: 3}\n", "a=1 run=B=2 make c={d: 3} d=3"),
            ("a.toml", "[t]\nmax-size = 1 # one\n\"b\" = 'x'\n", "max-size=1 b='x'"),
            // Without a grammar.
            ("A.scala", "val n: Int = 1 // one\nf(a = 2, b == 3)\nx.y = g(4)\n", "n=1 a=2 y=g(4)"),
            ("A.scala", "def f(name: String, size: Int = 2) = {}\n", "size=2"),
            ("a.ini", "[s]\nmax-size = 1\nurl = http://a\n", "max-size=1 url=http://a"),
            ("Makefile", "JOBS ?= 4\nCC := gcc\nX += 1\n", "JOBS=4 CC=gcc"),
            ("a.md", "Note: a = 1\n", ""),
            // Lines without their files.
            ("a.ts", "  timeout: 30,", "timeout=30"),
            ("a.py", "    retries=3, delay=0.5,", "retries=3 delay=0.5"),
            ("a.rs", "    timeout: u64,", ""),
            ("a.json", "  \"port\": 80,", "port=80"),
            ("A.java", "  private static final int N = 1;", "N=1"),
            ("a.rs", "    pub const N: Duration = secs(5);", "N=secs(5)"),
        ] {
            let file = SourceFile::new(path, text.into());
            let bindings = (0..file.line_count()).flat_map(|line| file.bindings_on(line));
            let found: Vec<_> =
                bindings.map(|it| format!("{}={}", it.key, &text[it.value.clone()])).collect();
            assert_eq!(found.join(" "), wanted, "{path}: {text}");
        }
    }

    /// Returns the lines that `ask` gives for the line that has the word `here`.
    fn around(path: &str, text: &str, ask: fn(&SourceFile, usize) -> Vec<usize>) -> String {
        let file = SourceFile::new(path, text.into());
        let here = text.lines().position(|line| line.contains("here")).unwrap();
        let lines: Vec<_> = ask(&file, here).iter().map(|&line| file.line(line).trim()).collect();
        lines.join(" | ")
    }

    #[test]
    fn each_language_gives_its_conditions() {
        for (path, text, wanted) in [
            ("a.rs", "fn f() {\n if a {\n  if b {\n   here();\n  }\n }\n}", "if b { | if a {"),
            ("a.rs", "fn f() {\n if a {\n } else if b {\n  here();\n }\n}", "} else if b {"),
            ("a.py", "if a:\n  pass\nelse:\n  for x in y:\n    here()\n", "else:"),
            ("a.py", "if a:\n  pass\nhere()\n", ""),
            ("a.py", "\"\"\"\nif you like\n  here\n\"\"\"\n", ""),
            ("a.ts", "switch (a) {\n case 1:\n  here();\n}", "case 1:"),
            ("a.go", "package a\nfunc f() {\n\tif a {\n\t\there()\n\t}\n}", "if a {"),
            (
                "A.java",
                "class A { void f() {\n switch (a) {\n  case 1:\n   here();\n }\n} }",
                "case 1:",
            ),
            (
                "a.c",
                "void f() {\n if (a) {\n#ifdef B\n  here();\n#endif\n }\n}",
                "#ifdef B | if (a) {",
            ),
            ("a.c", "void f() {\n if (a)\n  g();\n  here();\n}", ""),
            ("A.cs", "class A { void F() {\n if (a)\n {\n  here();\n }\n} }", "if (a)"),
            ("A.kt", "fun f() {\n when (a) {\n  1 -> here()\n }\n}\n", "when (a) {"),
            ("a.swift", "func f() {\n guard a else {\n  here()\n }\n}", "guard a else {"),
            ("a.rb", "case a\nwhen 1\n unless b\n  here\n end\nend", "unless b | when 1"),
            ("a.php", "<?php\nif ($a) {\n} elseif ($b) {\n here();\n}", "} elseif ($b) {"),
            ("a.sh", "if a; then\n here\nfi\n", "if a; then"),
            ("a.lua", "if a then\n here()\nend\n", "if a then"),
            ("a.yml", "if: a\nelse:\n  here: 1\n", ""),
        ] {
            assert_eq!(around(path, text, SourceFile::conditions), wanted, "{path}: {text}");
        }
    }

    #[test]
    fn each_language_gives_its_lists() {
        for (path, text, wanted) in [
            ("a.rs", "enum here {\n A,\n #[default]\n B,\n}", "A, | B,"),
            ("a.rs", "fn f() {\n g(a, b);\n here();\n}", ""),
            ("a.py", "N = [\n 1,\n # two\n here,\n f(\n  3,\n ),\n]", "1, | here, | f("),
            ("a.ts", "f([\n here({\n  a: 1,\n  b: 2\n }),\n c,\n]);", "a: 1, | b: 2"),
            ("a.go", "package a\nconst (\n here = iota\n B\n)", "here = iota | B"),
            ("A.java", "enum here {\n A,\n B;\n void f() {}\n}", "A, | B;"),
            ("a.c", "int here[] = {\n 1,\n 2\n};", "1, | 2"),
            ("A.cs", "enum here\n{\n A,\n B\n}", "A, | B"),
            ("A.kt", "val here = listOf(\n 1,\n 2,\n)\n", "1, | 2,"),
            ("a.swift", "enum here {\n case a\n case b\n func f() {}\n}", "case a | case b"),
            ("a.rb", "here = %w[\n a\n b\n]", "a | b"),
            ("a.php", "<?php\n$here = [\n 'a' => 1,\n 'b' => 2,\n];", "'a' => 1, | 'b' => 2,"),
            ("a.json", "{\n \"here\": [\n  1\n ],\n \"b\": 2\n}", "1"),
            ("a.yml", "a:\n  - here\n  - b\nc: 1\n", "- here | - b"),
            ("a.yml", "a:\n  here: |\n    make\n  b: 1\n", ""),
            ("a.toml", "[here]\na = 1\nb = 2\n\n[c]\nd = 3\n", "a = 1 | b = 2"),
            ("a.lua", "here = {\n a = 1,\n b = 2\n}", "a = 1, | b = 2"),
            ("a.dart", "void f() {\n int a, b;\n here();\n}", ""),
        ] {
            assert_eq!(around(path, text, SourceFile::list_items), wanted, "{path}: {text}");
        }
    }

    #[test]
    fn deep_or_broken_code_has_a_structure() {
        for path in ["a.js", "a.c", "a.json", "a.yml", "a.lua"] {
            for piece in ["a = (\n", "{é: [\n", ")\n", "if a {\n", "#if a\n", "a = 1, ", "*é = "]
            {
                let file = SourceFile::new(path, piece.repeat(3000));
                for line in [0, file.line_count() - 1, usize::MAX] {
                    assert!(file.conditions(line).len() <= super::MAX_LINES_ABOVE);
                    assert!(file.list_items(line).len() <= super::MAX_ITEMS);
                    assert!(
                        file.bindings_on(line)
                            .iter()
                            .all(|it| !file.text[it.value.clone()].is_empty())
                    );
                }
            }
        }
    }
}
