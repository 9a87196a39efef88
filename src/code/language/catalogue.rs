//! All that is known of each language. A new one is a new row, and nothing else.

use std::collections::HashMap;
use std::sync::LazyLock;

use tree_sitter::Language;

use foldhash::fast::FixedState;

use super::nesting;
use super::syntax::{Feature, Grammar, Layout, Purpose, Quote, Syntax};

const fn on_one_line(mark: &'static str) -> Quote {
    Quote { mark, has_escapes: true, spans_lines: false }
}

const fn across_lines(mark: &'static str) -> Quote {
    Quote { mark, has_escapes: true, spans_lines: true }
}

const DOUBLE: Quote = on_one_line("\"");
const SINGLE: Quote = on_one_line("'");
const TRIPLE: Quote = across_lines("\"\"\"");
const TRIPLE_SINGLE: Quote = across_lines("'''");

const HTML: (&str, &str) = ("<!--", "-->");
const JINJA: (&str, &str) = ("{#", "#}");

const UNKNOWN: Syntax = Syntax {
    family: "",
    names: "",
    purpose: Purpose::Code,
    layout: Layout::Exact,
    grammar: None,
    line_comments: &[],
    block_comments: &[("/*", "*/"), HTML, ("(*", "*)"), ("{-", "-}"), JINJA, ("{{!--", "--}}")],
    quotes: &[TRIPLE, DOUBLE, SINGLE],
    features: &[Feature::Guesswork],
};

const BRACES: Syntax = Syntax {
    layout: Layout::Free,
    line_comments: &["//"],
    block_comments: &[("/*", "*/")],
    quotes: &[TRIPLE, DOUBLE],
    features: &[Feature::CharLiterals],
    ..UNKNOWN
};

const HASHES: Syntax = Syntax {
    layout: Layout::Lines,
    line_comments: &["#"],
    block_comments: &[],
    quotes: &[DOUBLE, SINGLE],
    features: &[],
    ..UNKNOWN
};

const fn grammar(language: fn() -> Language, kinds: [&'static str; 3]) -> Option<Grammar> {
    guarded_grammar(language, |_| true, kinds)
}

const fn guarded_grammar(
    language: fn() -> Language,
    fits: fn(&str) -> bool,
    [functions, types, values]: [&'static str; 3],
) -> Option<Grammar> {
    Some(Grammar { language, fits, functions, types, values })
}

const C_KINDS: [&str; 3] = [
    "function_definition",
    "struct_specifier union_specifier enum_specifier class_specifier namespace_definition type_definition \
     alias_declaration preproc_def preproc_function_def",
    "init_declarator",
];

const SCRIPT_KINDS: [&str; 3] = [
    "function_declaration generator_function_declaration method_definition arrow_function function_expression",
    "class_declaration abstract_class_declaration interface_declaration enum_declaration type_alias_declaration internal_module",
    "variable_declarator field_definition public_field_definition",
];

#[rustfmt::skip]
static SYNTAXES: &[Syntax] = {
    use Feature::*;
    use Layout::{Commands, Exact, Free, Lines, Offside, Outline};
    const C: Syntax = Syntax { family: "c", quotes: &[DOUBLE], features: &[CharLiterals, TaggedStrings, Preprocessor], ..BRACES };
    const SCRIPT: Syntax = Syntax { family: "javascript", quotes: &[DOUBLE, SINGLE, across_lines("`")], features: &[RegexLiterals, BareReturns, TypeHints], ..BRACES };
    const KOTLIN: Syntax = Syntax { family: "jvm", layout: Lines, features: &[CharLiterals, NestedComments], ..BRACES };
    const DATA: Syntax = Syntax { family: "data", quotes: &[DOUBLE, SINGLE], features: &[], ..BRACES };
    const PYTHON: Syntax = Syntax { family: "python", layout: Offside, quotes: &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE], features: &[OneTuples, TypeHints], ..HASHES };
    const SHELL: Syntax = Syntax { family: "shell", layout: Commands, features: &[Heredocs, LooseAround("|;")], ..HASHES };
    const PROSE: Syntax = Syntax { family: "prose", purpose: Purpose::Prose, layout: Layout::Prose, block_comments: &[HTML], quotes: &[], features: &[LooseAround("|")], ..UNKNOWN };
    &[
        Syntax { names: "c", grammar: grammar(|| tree_sitter_c::LANGUAGE.into(), C_KINDS), ..C },
        Syntax { names: "h cc cpp cxx hh hpp hxx inl cu", grammar: grammar(|| tree_sitter_cpp::LANGUAGE.into(), C_KINDS), ..C },
        Syntax { names: "m mm", ..C },
        Syntax { family: "csharp", names: "cs", features: &[CharLiterals, VerbatimStrings, Preprocessor], grammar: grammar(|| tree_sitter_c_sharp::LANGUAGE.into(), [
            "method_declaration constructor_declaration local_function_statement property_declaration lambda_expression",
            "class_declaration struct_declaration interface_declaration enum_declaration record_declaration delegate_declaration",
            "variable_declarator enum_member_declaration",
        ]), ..BRACES },
        Syntax { family: "rust", names: "rs", quotes: &[across_lines("\"")], features: &[CharLiterals, NestedComments, HashedStrings, OneTuples, WhereClauses], grammar: grammar(|| tree_sitter_rust::LANGUAGE.into(), [
            "function_item function_signature_item",
            "struct_item enum_item union_item trait_item type_item mod_item impl_item macro_definition const_item static_item",
            "",
        ]), ..BRACES },
        Syntax { family: "jvm", names: "java", grammar: grammar(|| tree_sitter_java::LANGUAGE.into(), [
            "method_declaration constructor_declaration static_initializer lambda_expression",
            "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
            "field_declaration constant_declaration enum_constant",
        ]), ..BRACES },
        Syntax { names: "kt kts", grammar: grammar(|| tree_sitter_kotlin_ng::LANGUAGE.into(), [
            "function_declaration secondary_constructor anonymous_initializer anonymous_function lambda_literal getter setter",
            "class_declaration object_declaration type_alias",
            "property_declaration enum_entry",
        ]), ..KOTLIN },
        Syntax { names: "scala sc", ..KOTLIN },
        Syntax { names: "groovy gradle jenkinsfile", quotes: &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE], features: &[], ..KOTLIN },
        Syntax { family: "swift", names: "swift", layout: Lines, features: &[NestedComments, Preprocessor], grammar: grammar(|| tree_sitter_swift::LANGUAGE.into(), [
            "function_declaration protocol_function_declaration init_declaration lambda_literal computed_property",
            "class_declaration protocol_declaration typealias_declaration",
            "property_declaration enum_entry",
        ]), ..BRACES },
        Syntax { family: "dart", names: "dart", quotes: &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE], features: &[NestedComments, OneTuples], ..BRACES },
        Syntax { family: "zig", names: "zig", block_comments: &[], ..BRACES },
        Syntax { family: "go", names: "go", layout: Lines, quotes: &[DOUBLE, Quote { has_escapes: false, ..across_lines("`") }], grammar: grammar(|| tree_sitter_go::LANGUAGE.into(), [
            "function_declaration method_declaration func_literal", "type_spec type_alias", "const_spec var_spec",
        ]), ..BRACES },
        Syntax { names: "js jsx mjs cjs", grammar: grammar(|| tree_sitter_javascript::LANGUAGE.into(), SCRIPT_KINDS), ..SCRIPT },
        Syntax { names: "ts mts cts", grammar: grammar(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), SCRIPT_KINDS), ..SCRIPT },
        Syntax { names: "tsx", grammar: grammar(|| tree_sitter_typescript::LANGUAGE_TSX.into(), SCRIPT_KINDS), ..SCRIPT },
        Syntax { names: "vue svelte astro", block_comments: &[("/*", "*/"), HTML], ..SCRIPT },
        Syntax { names: "json jsonc json5", purpose: Purpose::Settings, grammar: grammar(|| tree_sitter_json::LANGUAGE.into(), ["", "pair", ""]), ..DATA },
        Syntax { names: "proto thrift sol", ..DATA },
        Syntax { family: "css", names: "css scss less", line_comments: &[], quotes: &[DOUBLE, SINGLE], features: &[Selectors], ..BRACES },
        Syntax { family: "php", names: "php", line_comments: &["//", "# "], block_comments: &[("/*", "*/"), HTML, ("{{--", "--}}")], quotes: &[DOUBLE, SINGLE], features: &[Heredocs], grammar: grammar(|| tree_sitter_php::LANGUAGE_PHP.into(), [
            "function_definition method_declaration anonymous_function",
            "class_declaration interface_declaration trait_declaration enum_declaration",
            "const_element property_element enum_case",
        ]), ..BRACES },
        Syntax { family: "hcl", names: "tf tfvars hcl nix", line_comments: &["//", "#"], quotes: &[DOUBLE], features: &[Heredocs], ..BRACES },
        Syntax { family: "sql", names: "sql", line_comments: &["--"], quotes: &[DOUBLE, Quote { has_escapes: false, ..across_lines("'") }], features: &[AnyCase], ..BRACES },
        Syntax { family: "lua", names: "lua", layout: Free, line_comments: &["--"], block_comments: &[("--[[", "]]")], features: &[BracketStrings], ..HASHES },
        Syntax { family: "haskell", names: "hs elm purs", layout: Offside, line_comments: &["--"], block_comments: &[("{-", "-}")], features: &[CharLiterals, NestedComments], ..BRACES },
        Syntax { family: "ml", names: "ml mli", block_comments: &[("(*", "*)")], features: &[CharLiterals, NestedComments], ..BRACES },
        Syntax { family: "ml", names: "fs fsx", layout: Offside, block_comments: &[("(*", "*)")], features: &[CharLiterals, NestedComments], ..BRACES },
        Syntax { family: "lisp", names: "clj cljs cljc el lisp scm rkt", layout: Layout::Prose, line_comments: &[";"], block_comments: &[("#|", "|#")], quotes: &[across_lines("\"")], features: &[LooseAround("()[]{}")], ..HASHES },
        Syntax { family: "erlang", names: "erl hrl", layout: Free, line_comments: &["%"], ..HASHES },
        Syntax { names: "py pyi", grammar: guarded_grammar(|| tree_sitter_python::LANGUAGE.into(), nesting::fits_python, ["function_definition", "class_definition", "assignment"]), ..PYTHON },
        Syntax { names: "pyx bzl star gd nim", ..PYTHON },
        Syntax { family: "ruby", names: "rb rake gemspec gemfile rakefile cr", block_comments: &[("=begin", "\n=end")], features: &[Heredocs, RegexLiterals, WordLists], grammar: guarded_grammar(|| tree_sitter_ruby::LANGUAGE.into(), nesting::fits_ruby, [
            "method singleton_method do_block block", "class module", "assignment",
        ]), ..HASHES },
        Syntax { family: "perl", names: "pl pm", layout: Free, block_comments: &[("=pod", "\n=cut")], features: &[Heredocs, RegexLiterals], ..HASHES },
        Syntax { family: "elixir", names: "ex exs", quotes: &[TRIPLE, DOUBLE, SINGLE], ..HASHES },
        Syntax { family: "science", names: "jl r", block_comments: &[("#=", "=#")], quotes: &[TRIPLE, DOUBLE, SINGLE], ..HASHES },
        Syntax { family: "toml", names: "toml", purpose: Purpose::Settings, layout: Free, quotes: &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE], features: &[Sections], grammar: grammar(|| tree_sitter_toml_ng::LANGUAGE.into(), ["", "table table_array_element pair", ""]), ..HASHES },
        Syntax { family: "toml", names: "graphql", layout: Free, quotes: &[TRIPLE, DOUBLE], ..HASHES },
        Syntax { family: "powershell", names: "ps1 psm1", layout: Commands, block_comments: &[("<#", "#>")], features: &[LooseAround("|;,=(){}")], ..HASHES },
        Syntax { names: "sh bash zsh", grammar: grammar(|| tree_sitter_bash::LANGUAGE.into(), ["function_definition", "", "variable_assignment"]), ..SHELL },
        Syntax { names: "fish dockerfile", ..SHELL },
        Syntax { family: "settings", names: "env gitignore dockerignore conf csv tsv", layout: Commands, ..HASHES },
        Syntax { family: "ini", names: "ini cfg editorconfig", layout: Exact, line_comments: &["#", ";"], features: &[Sections], ..HASHES },
        Syntax { family: "make", names: "mk makefile gnumakefile justfile", layout: Exact, ..HASHES },
        Syntax { family: "cmake", names: "cmake cmakelists.txt", layout: Commands, block_comments: &[("#[[", "]]")], features: &[LooseAround("()")], ..HASHES },
        Syntax { family: "requirements", names: "requirements.txt constraints.txt", layout: Commands, ..HASHES },
        Syntax { family: "yaml", names: "yml yaml", purpose: Purpose::Settings, layout: Outline, block_comments: &[("{{/*", "*/}}")], features: &[LooseAround("[],")], grammar: guarded_grammar(|| tree_sitter_yaml::LANGUAGE.into(), nesting::fits_yaml, ["", "block_mapping_pair flow_pair", ""]), ..HASHES },
        Syntax { family: "markup", names: "html htm xml svg xaml", layout: Free, block_comments: &[HTML, JINJA], quotes: &[DOUBLE], features: &[], ..UNKNOWN },
        Syntax { names: "md markdown mdx", features: &[Headings, LooseAround("|")], ..PROSE },
        Syntax { names: "rst txt adoc", ..PROSE },
    ]
};

impl Syntax {
    /// By the file's whole name, or else by its extension.
    pub fn of(path: &str) -> &'static Self {
        static BY_NAME: LazyLock<HashMap<&str, &Syntax, FixedState>> = LazyLock::new(|| {
            SYNTAXES
                .iter()
                .flat_map(|syntax| syntax.names.split(' ').map(move |name| (name, syntax)))
                .collect()
        });
        let name = after_last(path, b"/").to_ascii_lowercase();
        BY_NAME.get(&*name).or_else(|| BY_NAME.get(ending(&name))).copied().unwrap_or(&UNKNOWN)
    }

    /// The family of the file at `path`; for an unknown language, its extension.
    pub fn family_of(path: &str) -> &str {
        match Self::of(path).family {
            "" if after_last(path, b"/").contains('.') => ending(path),
            family => family,
        }
    }

    /// Whether parts of its files can be cited by name.
    pub fn has_symbols(&self) -> bool {
        self.grammar.is_some() || self.has(Feature::Headings)
    }
}

/// Whether the file is code whose definitions can be found.
pub fn has_definitions(path: &str) -> bool {
    let syntax = Syntax::of(path);
    syntax.purpose == Purpose::Code && syntax.grammar.is_some()
}

/// The extension, or the file's name if it has none.
fn ending(path: &str) -> &str {
    after_last(path, b"/.")
}

/// Every path of a repository goes through this on most reads, and `rsplit` is slow to start.
fn after_last<'p>(path: &'p str, marks: &[u8]) -> &'p str {
    &path[path.bytes().rposition(|byte| marks.contains(&byte)).map_or(0, |at| at + 1)..]
}
