//! The definitions, keys or headings in a file.

use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::facts::Facts;
use super::syntax::{Feature, Grammar, Syntax};
use crate::prose::{Document, Heading, line_ends};

/// Larger files are generated, and are tracked by their lines.
const MAX_PARSED_BYTES: usize = 2 << 20;

/// Error recovery can take far longer than parsing. The parser reports every hundred steps or so.
const MAX_PROGRESS_REPORTS: usize = 50_000;

/// Definitions nested deeper than this are not named.
const MAX_NESTING: usize = 32;

/// How the kinds of node end that are a name.
const NAME_KINDS: [&str; 11] = [
    "identifier",
    "name",
    "primitive_type",
    "user_type",
    "constant",
    "scope_resolution",
    "word",
    "init",
    "_key",
    "string",
    "_scalar",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    /// With what it is inside, as in `Pool.acquire`.
    pub name: String,
    /// From 0.
    pub lines: Range<usize>,
    /// False for what only groups definitions, like Rust's `impl`.
    pub is_definition: bool,
}

impl Symbol {
    /// Whether `name` is this heading, as it is written or as a link to it has it.
    pub fn is_titled(&self, name: &str) -> bool {
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        letters(&self.name) == letters(name)
    }

    /// Whether `name` is its name, with as much of what it is inside as the writer cared to give.
    pub fn answers_to(&self, name: &str) -> bool {
        let name = name.trim_end_matches("()").replace("::", ".").replace('#', ".");
        self.is_definition
            && self
                .name
                .strip_suffix(&name)
                .is_some_and(|outer| outer.is_empty() || outer.ends_with('.'))
    }
}

/// What one parse of a file gives. The tree itself is too large to keep.
#[derive(Debug)]
pub struct Parsed {
    /// Each before those inside it. Empty for a language without a grammar.
    pub symbols: Vec<Symbol>,
    /// None without a grammar, and for a fragment that the grammar cannot make sense of.
    pub facts: Option<Facts>,
}

impl Parsed {
    /// About how much memory it takes.
    pub fn bytes_held(&self) -> usize {
        let facts = self.facts.as_ref().map_or(0, |it| it.bindings.len() + it.lists.len());
        256 + 80 * (self.symbols.len() + facts)
    }
}

pub fn parse(syntax: &Syntax, text: &str) -> Parsed {
    let mut facts = None;
    let mut symbols = Vec::new();
    match &syntax.grammar {
        _ if text.len() > MAX_PARSED_BYTES => {}
        Some(grammar) => {
            if let Some(tree) = grammar.parse(text) {
                symbols = grammar.symbols(&tree, text);
                facts = Facts::from_tree(tree.root_node(), text, syntax.purpose);
            }
        }
        None if syntax.has(Feature::Headings) => symbols = sections(text),
        None => {}
    }
    // A table or a section reaches to the next one, over the blank lines between them.
    let lines: Vec<_> = text.split('\n').collect();
    for Symbol { lines: own, .. } in &mut symbols {
        while own.len() > 1 && lines.get(own.end - 1).is_none_or(|line| line.trim().is_empty()) {
            own.end -= 1;
        }
    }
    symbols.shrink_to_fit();
    if let Some(facts) = &mut facts {
        facts.bindings.shrink_to_fit();
    }
    Parsed { symbols, facts }
}

/// Each heading, with what follows up to the next of its level or above.
fn sections(text: &str) -> Vec<Symbol> {
    let line_ends = line_ends(text);
    let line_of = |at: usize| line_ends.partition_point(|end| *end < at);
    let section = |heading: Heading| {
        let is_last = heading.content.end == text.len();
        let lines =
            line_of(heading.line.start)..line_of(heading.content.end) + usize::from(is_last);
        Symbol { name: heading.words, lines, is_definition: true }
    };
    Document::parse(text).headings_where(|_| true).into_iter().map(section).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Function,
    Type,
    Value,
}

/// A definition or function that the walk is inside.
struct Scope {
    end_byte: usize,
    name: String,
    is_local: bool,
}

/// What the walk has passed at one depth. Asking a node for its parent or its sibling searches from
/// the top, which in a long list would take quadratic time.
#[derive(Default)]
struct Above<'tree> {
    parent: Option<Node<'tree>>,
    /// The first line of the attributes that stand right before the node in hand.
    attributes_from: Option<usize>,
}

impl Grammar {
    fn parse(&self, text: &str) -> Option<Tree> {
        if !(self.fits)(text) {
            return None;
        }
        let (mut parser, language) = (Parser::new(), (self.language)());
        parser.set_language(&language).ok()?;
        let mut reports = 0..MAX_PROGRESS_REPORTS;
        let mut go_on = |_: &ParseState| {
            reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
        };
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        parser.parse_with_options(
            &mut read,
            None,
            Some(ParseOptions::new().progress_callback(&mut go_on)),
        )
    }

    fn symbols(&self, tree: &Tree, text: &str) -> Vec<Symbol> {
        let lists = [
            (self.functions, Role::Function),
            (self.types, Role::Type),
            (self.values, Role::Value),
        ];
        let kinds: Vec<(&str, Role)> = lists
            .iter()
            .flat_map(|(list, role)| list.split_whitespace().map(|kind| (kind, *role)))
            .collect();
        let (mut symbols, mut scopes, mut cursor) = (Vec::new(), Vec::<Scope>::new(), tree.walk());
        let mut above = vec![Above::default()];
        // A loop and not recursion, since nesting is as deep as the file likes.
        loop {
            let node = cursor.node();
            let own_kind = if node.is_named() { node.kind() } else { "" };
            if let Some(&(_, role)) = kinds.iter().find(|(kind, _)| *kind == own_kind) {
                scopes.retain(|scope| scope.end_byte > node.start_byte());
                if scopes.len() < MAX_NESTING {
                    let lines = lines_of(node, &above);
                    scopes.push(enter(node, role, lines, scopes.last(), text, &mut symbols));
                }
            }
            if cursor.goto_first_child() {
                above.push(Above { parent: Some(node), attributes_from: None });
                continue;
            }
            let mut passed = node;
            while !cursor.goto_next_sibling() {
                let Some(parent) = above.pop().and_then(|level| level.parent) else {
                    return symbols;
                };
                cursor.goto_parent();
                passed = parent;
            }
            if let Some(Above { attributes_from, .. }) = above.last_mut() {
                *attributes_from = (passed.kind() == "attribute_item")
                    .then(|| attributes_from.unwrap_or(passed.start_position().row));
            }
        }
    }
}

fn enter(
    node: Node,
    role: Role,
    lines: Range<usize>,
    outer: Option<&Scope>,
    text: &str,
    symbols: &mut Vec<Symbol>,
) -> Scope {
    let is_local = outer.is_some_and(|outer| outer.is_local);
    let mut name = outer.map(|outer| outer.name.clone()).unwrap_or_default();
    // `struct pool *p` mentions a type and does not define it.
    let is_mention =
        node.kind().ends_with("_specifier") && node.child_by_field_name("body").is_none();
    let holds_function =
        node.child_by_field_name("value").is_some_and(|value| value.kind().contains("function"));
    let counts = !is_mention && (role != Role::Value || !is_local || holds_function);
    if let Some(own) = own_name(node, role, text).filter(|_| counts) {
        // `typedef struct pool {…} pool` is one definition.
        if !(node.kind().ends_with("_specifier") && name == own) {
            name = if name.is_empty() { own } else { format!("{name}.{own}") };
            // Swift's `extension P` is a class declaration whose name is a type.
            let is_extension =
                node.child_by_field_name("name").is_some_and(|name| name.kind() == "user_type");
            let is_definition =
                !is_extension && !matches!(node.kind(), "impl_item" | "namespace_definition");
            symbols.push(Symbol { name: name.clone(), lines, is_definition });
        }
    }
    Scope {
        end_byte: node.end_byte(),
        name,
        is_local: role == Role::Function || (is_local && role == Role::Value),
    }
}

fn own_name(node: Node, role: Role, text: &str) -> Option<String> {
    let text_of = |node: Node| text.get(node.byte_range());
    let bare_type = |spelled: &str| {
        spelled.split(['<', '[']).next()?.rsplit([' ', '*', '&', ':']).next().map(str::to_owned)
    };
    if node.kind() == "impl_item" {
        return bare_type(text_of(node.child_by_field_name("type")?)?);
    }
    let is_name = |node: &Node| NAME_KINDS.iter().any(|ending| node.kind().ends_with(ending));
    let is_wrapper = |node: &Node| {
        node.kind().ends_with("declarator")
            || matches!(node.kind(), "variable_declaration" | "flow_node" | "pattern")
    };
    let unlabelled = || {
        let mut cursor = node.walk();
        let mut children =
            node.named_children(&mut cursor).filter(|child| child.kind() != "user_type");
        children.find(|child| role != Role::Function && (is_name(child) || is_wrapper(child)))
    };
    let mut named = ["name", "declarator", "left", "property", "key"]
        .iter()
        .find_map(|field| node.child_by_field_name(field))
        .or_else(unlabelled)?;
    // C wraps a name in pointers, arrays and parameter lists.
    while is_wrapper(&named) {
        named = named
            .child_by_field_name("declarator")
            .or_else(|| named.child_by_field_name("name"))
            .or_else(|| named.named_child(0))?;
    }
    let name =
        text_of(named).filter(|_| is_name(&named))?.replace("::", ".").replace(['"', '\''], "");
    let name = if named.kind() == "variable_name" {
        name.trim_start_matches('$').to_owned()
    } else {
        name
    };
    let receiver = node
        .child_by_field_name("receiver")
        .and_then(|list| list.named_child(0)?.child_by_field_name("type"));
    Some(
        receiver
            .and_then(text_of)
            .and_then(bare_type)
            .map_or(name.clone(), |receiver| format!("{receiver}.{name}")),
    )
}

/// With its decorators, attributes or its `template` line.
fn lines_of(node: Node, above: &[Above]) -> Range<usize> {
    let is_wrapper =
        |parent: &Node| matches!(parent.kind(), "decorated_definition" | "template_declaration");
    let level = above.last();
    let whole = level.and_then(|level| level.parent).filter(is_wrapper).unwrap_or(node);
    let (start, end) = (whole.start_position().row, whole.end_position());
    level.and_then(|level| level.attributes_from).unwrap_or(start)
        ..(end.row + usize::from(end.column > 0)).max(start + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_gives_its_definitions() {
        for (path, text, wanted) in [
            (
                "a.rs",
                "const N: u8 = 1;\nstruct P;\nimpl<T> Tr for P<T> {\n fn get() {\n let x = 1; }\n}",
                "N:1 P:2 P.get:4-5",
            ),
            (
                "a.py",
                "N = 1\nclass P:\n  @cached\n  def get(self):\n    x = 1\n",
                "N:1 P:2-5 P.get:3-5",
            ),
            (
                "a.js",
                "const n = 1;\nexport const f = () => {\n let x; };\nclass P { get() {} }",
                "n:1 f:2-3 P:4 P.get:4",
            ),
            ("a.ts", "interface I {}\ntype T = 1;\nfunction f<A>(a: A) {\n}", "I:1 T:2 f:3-4"),
            ("a.tsx", "function View() {\n return <p>it's</p>; }", "View:1-2"),
            (
                "a.go",
                "package a\nconst N = 1\ntype P struct{}\nfunc (p *P) Get() {\n var x int }",
                "N:2 P:3 P.Get:4-5",
            ),
            (
                "A.java",
                "class P {\n int n = 1;\n @Override\n void get() { int x; }\n}",
                "P:1-5 P.n:2 P.get:3-4",
            ),
            (
                "a.c",
                "#define N 1\ntypedef struct p { int a; } p;\nstruct p *get(void) {\n int x = 1; }",
                "N:1 p:2 get:3-4",
            ),
            (
                "a.cpp",
                "namespace n {\ntemplate <class T>\nT &P::get() {}\nclass Q { void f() {} };\n}",
                "n.P.get:2-3 n.Q:4 n.Q.f:4",
            ),
            (
                "a.rb",
                "module M\n N = 1\n class P\n  def self.get?\n   x = 1\n  end\n end\nend",
                "M:1-8 M.N:2 M.P:3-7 M.P.get?:4-6",
            ),
            (
                "A.kt",
                "const val N = 1\nclass P {\n  val m: Int = 2\n  fun get() {\n    val x = 1\n  }\n}\nobject O\n",
                "N:1 P:2-7 P.m:3 P.get:4-6 O:8",
            ),
            (
                "A.cs",
                "namespace S;\nclass P {\n const int N = 1;\n int Size { get; }\n void Get() {\n var x = 1; }\n}",
                "P:2-7 P.N:3 P.Size:4 P.Get:5-6",
            ),
            (
                "a.php",
                "<?php\nclass P {\n const N = 1;\n public $m;\n function get() {}\n}\nfunction f() {}",
                "P:2-6 P.N:3 P.m:4 P.get:5 f:7",
            ),
            (
                "a.swift",
                "struct P {\n  let n = 1\n}\nextension P {\n  func get() {\n    let x = 1\n  }\n}\n",
                "P:1-3 P.n:2 P.get:5-7",
            ),
            ("a.sh", "N=1\nget() {\n  x=1\n}\n", "N:1 get:2-4"),
            ("a.json", "{\n \"a\": {\n  \"b:c\": [1]\n }\n}", "a:2-4 a.b:c:3"),
            (
                "a.yml",
                "a:\n  'b': 1\n  c:\n    - d: 2\n\ne: 3\n",
                "a:1-4 a.b:2 a.c:3-4 a.c.d:4 e:6",
            ),
            (
                "a.toml",
                "n = 1\n[p.q]\nr-s = 2\n\n[[t]]\n\"u\" = 3\n",
                "n:1 p.q:2-3 p.q.r-s:3 t:5-6 t.u:6",
            ),
            ("a.md", "# A `b`\n\n## C\n```\n# no\n```\n\n# D\ntext\n", "A b:1-6 C:3-6 D:8-9"),
            ("a.lua", "function get() end", ""),
        ] {
            let describe = |symbol: &Symbol| {
                format!("{}:{}", symbol.name, crate::domain::citation::Span::of(&symbol.lines))
            };
            let found: Vec<String> = parse(Syntax::of(path), text)
                .symbols
                .iter()
                .filter(|symbol| symbol.is_definition)
                .map(describe)
                .collect();
            assert_eq!(found.join(" "), wanted, "{path}");
        }
    }
}
