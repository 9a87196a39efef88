//! The definitions in a file, from tree-sitter.

use std::ops::{ControlFlow, Range};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser};

use super::syntax::ending;

/// Larger files are generated, and are tracked by their lines.
const MAX_PARSED_BYTES: usize = 2 << 20;

/// Error recovery can take far longer than parsing. The parser reports every hundred steps or so.
const MAX_PROGRESS_REPORTS: usize = 50_000;

/// Definitions nested deeper than this are not named.
const MAX_NESTING: usize = 32;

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

struct Grammar {
    endings: &'static str,
    language: fn() -> Language,
    /// Node kinds that have code inside, whose variables are local.
    functions: &'static str,
    /// Node kinds that are definitions wherever they stand.
    types: &'static str,
    /// Node kinds that are definitions outside functions.
    values: &'static str,
}

const SCRIPT: Grammar = Grammar {
    endings: "js jsx mjs cjs",
    language: || tree_sitter_javascript::LANGUAGE.into(),
    functions: "function_declaration generator_function_declaration method_definition arrow_function function_expression",
    types: "class_declaration abstract_class_declaration interface_declaration enum_declaration type_alias_declaration internal_module",
    values: "variable_declarator field_definition public_field_definition",
};

const C: Grammar = Grammar {
    endings: "c",
    language: || tree_sitter_c::LANGUAGE.into(),
    functions: "function_definition",
    types: "struct_specifier union_specifier enum_specifier class_specifier namespace_definition type_definition alias_declaration \
            preproc_def preproc_function_def",
    values: "init_declarator",
};

const GRAMMARS: [Grammar; 9] = [
    Grammar {
        endings: "rs",
        language: || tree_sitter_rust::LANGUAGE.into(),
        functions: "function_item function_signature_item",
        types: "struct_item enum_item union_item trait_item type_item mod_item impl_item macro_definition const_item static_item",
        values: "",
    },
    Grammar {
        endings: "py pyi",
        language: || tree_sitter_python::LANGUAGE.into(),
        functions: "function_definition",
        types: "class_definition",
        values: "assignment",
    },
    Grammar {
        endings: "go",
        language: || tree_sitter_go::LANGUAGE.into(),
        functions: "function_declaration method_declaration func_literal",
        types: "type_spec type_alias",
        values: "const_spec var_spec",
    },
    Grammar {
        endings: "java",
        language: || tree_sitter_java::LANGUAGE.into(),
        functions: "method_declaration constructor_declaration static_initializer lambda_expression",
        types: "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
        values: "field_declaration constant_declaration enum_constant",
    },
    SCRIPT,
    Grammar {
        endings: "ts mts cts",
        language: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        ..SCRIPT
    },
    Grammar { endings: "tsx", language: || tree_sitter_typescript::LANGUAGE_TSX.into(), ..SCRIPT },
    C,
    Grammar {
        endings: "h cc cpp cxx hh hpp hxx inl cu",
        language: || tree_sitter_cpp::LANGUAGE.into(),
        ..C
    },
];

fn listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|each| each == word)
}

fn grammar(path: &str) -> Option<&'static Grammar> {
    GRAMMARS.iter().find(|grammar| listed(grammar.endings, ending(path)))
}

pub fn has_grammar(path: &str) -> bool {
    grammar(path).is_some()
}

/// Each before those inside it. Empty for a language without a grammar.
pub fn symbols(path: &str, text: &str) -> Vec<Symbol> {
    grammar(path)
        .filter(|_| text.len() <= MAX_PARSED_BYTES)
        .and_then(|grammar| grammar.symbols(text))
        .unwrap_or_default()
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

impl Grammar {
    fn symbols(&self, text: &str) -> Option<Vec<Symbol>> {
        let (mut parser, language) = (Parser::new(), (self.language)());
        parser.set_language(&language).ok()?;
        let mut reports = 0..MAX_PROGRESS_REPORTS;
        let mut go_on = |_: &ParseState| {
            reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
        };
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        let tree = parser.parse_with_options(
            &mut read,
            None,
            Some(ParseOptions::new().progress_callback(&mut go_on)),
        )?;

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
        // A loop and not recursion, since nesting is as deep as the file likes.
        loop {
            let node = cursor.node();
            if let Some(&(_, role)) =
                kinds.iter().find(|(kind, _)| node.is_named() && *kind == node.kind())
            {
                scopes.retain(|scope| scope.end_byte > node.start_byte());
                if scopes.len() < MAX_NESTING {
                    scopes.push(enter(node, role, scopes.last(), text, &mut symbols));
                }
            }
            if !cursor.goto_first_child() {
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        return Some(symbols);
                    }
                }
            }
        }
    }
}

fn enter(
    node: Node,
    role: Role,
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
    if let Some(own) = own_name(node, text).filter(|_| counts) {
        // `typedef struct pool {…} pool` is one definition.
        if !(node.kind().ends_with("_specifier") && name == own) {
            name = if name.is_empty() { own } else { format!("{name}.{own}") };
            let is_definition = !matches!(node.kind(), "impl_item" | "namespace_definition");
            symbols.push(Symbol { name: name.clone(), lines: lines_of(node), is_definition });
        }
    }
    Scope {
        end_byte: node.end_byte(),
        name,
        is_local: role == Role::Function || (is_local && role == Role::Value),
    }
}

fn own_name(node: Node, text: &str) -> Option<String> {
    let text_of = |node: Node| text.get(node.byte_range());
    let bare_type = |spelled: &str| {
        spelled.split(['<', '[']).next()?.rsplit([' ', '*', '&', ':']).next().map(str::to_owned)
    };
    if node.kind() == "impl_item" {
        return bare_type(text_of(node.child_by_field_name("type")?)?);
    }
    let mut named = ["name", "declarator", "left", "property"]
        .iter()
        .find_map(|field| node.child_by_field_name(field))?;
    // C wraps a name in pointers, arrays and parameter lists.
    while named.kind().ends_with("declarator") {
        named = named
            .child_by_field_name("declarator")
            .or_else(|| named.child_by_field_name("name"))
            .or_else(|| named.named_child(0))?;
    }
    let is_plain = ["identifier", "_name", "primitive_type"]
        .iter()
        .any(|ending| named.kind().ends_with(ending));
    let name = text_of(named).filter(|_| is_plain)?.replace("::", ".");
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
fn lines_of(node: Node) -> Range<usize> {
    let is_wrapper =
        |parent: &Node| matches!(parent.kind(), "decorated_definition" | "template_declaration");
    let whole = node.parent().filter(is_wrapper).unwrap_or(node);
    let mut first = whole;
    while let Some(attribute) =
        first.prev_sibling().filter(|sibling| sibling.kind() == "attribute_item")
    {
        first = attribute;
    }
    let end = whole.end_position();
    first.start_position().row
        ..(end.row + usize::from(end.column > 0)).max(whole.start_position().row + 1)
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
            ("a.rb", "def get; end", ""),
        ] {
            let describe = |symbol: &Symbol| {
                format!("{}:{}", symbol.name, crate::domain::citation::Span::of(&symbol.lines))
            };
            let found: Vec<String> = symbols(path, text)
                .iter()
                .filter(|symbol| symbol.is_definition)
                .map(describe)
                .collect();
            assert_eq!(found.join(" "), wanted, "{path}");
        }
    }
}
