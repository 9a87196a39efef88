//! What must be known of a language to tell its code from its comments, strings and layout.

/// What white space means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Nothing, as in C.
    Free,
    /// Line ends and indentation count outside brackets, as in Python.
    Offside,
    /// Line ends count, and so does whether two tokens touch, as in a shell.
    Commands,
    /// As `Commands`, and indentation counts too, as in YAML.
    Outline,
    /// Only whether two tokens touch, as in prose.
    Prose,
}

impl Layout {
    pub fn counts_indentation(self) -> bool {
        matches!(self, Self::Offside | Self::Outline)
    }

    pub fn counts_line_ends(self) -> bool {
        matches!(self, Self::Offside | Self::Commands | Self::Outline)
    }

    pub fn counts_spaces(self) -> bool {
        matches!(self, Self::Commands | Self::Outline | Self::Prose)
    }
}

/// A kind of string. It ends with the mark that it began with.
#[derive(Clone, Copy, Debug)]
pub struct Quote {
    pub mark: &'static str,
    pub has_escapes: bool,
    pub spans_lines: bool,
}

/// Oddities that a table of marks cannot describe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// `'` quotes one character, and is otherwise a prime or a lifetime.
    CharLiterals,
    NestedComments,
    /// `r#"…"#`, `R"x(…)x"`, `@"…"` and `[[…]]`, as each language has them.
    RawStrings,
    Heredocs,
    RegexLiterals,
    /// `#if 0` comments code out.
    Preprocessor,
    /// `(a,)` is not `(a)`.
    OneTuples,
    /// A line end after `return` ends the statement.
    BareReturns,
    /// Nothing is known, so a comment mark counts only where it stands apart, unlike in `build/*`.
    Guesswork,
}

#[derive(Debug)]
pub struct Syntax {
    /// Code is looked for only in files of the same family.
    pub family: &'static str,
    /// Extensions, and whole file names, in lower case.
    names: &'static str,
    pub layout: Layout,
    pub line_comments: &'static [&'static str],
    pub block_comments: &'static [(&'static str, &'static str)],
    /// Longest mark first.
    pub quotes: &'static [Quote],
    features: &'static [Feature],
}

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

const UNKNOWN: Syntax = Syntax {
    family: "",
    names: "",
    layout: Layout::Free,
    line_comments: &[],
    block_comments: &[("/*", "*/"), ("<!--", "-->"), ("(*", "*)"), ("{-", "-}")],
    quotes: &[TRIPLE, DOUBLE, SINGLE],
    features: &[Feature::Guesswork],
};

const BRACES: Syntax = Syntax {
    line_comments: &["//"],
    block_comments: &[("/*", "*/")],
    quotes: &[TRIPLE, DOUBLE],
    features: &[Feature::CharLiterals],
    ..UNKNOWN
};

const HASHES: Syntax = Syntax {
    line_comments: &["#"],
    block_comments: &[],
    quotes: &[DOUBLE, SINGLE],
    features: &[],
    ..UNKNOWN
};

#[rustfmt::skip]
static SYNTAXES: &[Syntax] = {
    use Feature::*;
    &[
        Syntax { family: "c", names: "c h cc cpp cxx hh hpp hxx inl m mm cu", quotes: &[DOUBLE], features: &[CharLiterals, RawStrings, Preprocessor], ..BRACES },
        Syntax { family: "csharp", names: "cs", features: &[CharLiterals, RawStrings, Preprocessor], ..BRACES },
        Syntax { family: "rust", names: "rs", quotes: &[across_lines("\"")], features: &[CharLiterals, NestedComments, RawStrings, OneTuples], ..BRACES },
        Syntax { family: "jvm", names: "java", ..BRACES },
        Syntax { family: "jvm", names: "kt kts scala sc", features: &[CharLiterals, NestedComments], ..BRACES },
        Syntax { family: "jvm", names: "groovy gradle jenkinsfile", quotes: &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE], features: &[], ..BRACES },
        Syntax { family: "swift", names: "swift", features: &[NestedComments], ..BRACES },
        Syntax { family: "dart", names: "dart", quotes: &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE], features: &[NestedComments, OneTuples], ..BRACES },
        Syntax { family: "zig", names: "zig", block_comments: &[], ..BRACES },
        Syntax { family: "go", names: "go", quotes: &[DOUBLE, Quote { has_escapes: false, ..across_lines("`") }], features: &[CharLiterals, BareReturns], ..BRACES },
        Syntax { family: "javascript", names: "js jsx mjs cjs ts tsx mts cts", quotes: &[DOUBLE, SINGLE, across_lines("`")], features: &[RegexLiterals, BareReturns], ..BRACES },
        Syntax { family: "javascript", names: "vue svelte astro", block_comments: &[("/*", "*/"), ("<!--", "-->")], quotes: &[DOUBLE, SINGLE, across_lines("`")], features: &[], ..BRACES },
        Syntax { family: "data", names: "json jsonc json5 proto thrift sol", quotes: &[DOUBLE, SINGLE], features: &[], ..BRACES },
        Syntax { family: "css", names: "css scss less", line_comments: &[], quotes: &[DOUBLE, SINGLE], features: &[], ..BRACES },
        Syntax { family: "php", names: "php", line_comments: &["//", "# "], quotes: &[DOUBLE, SINGLE], features: &[Heredocs], ..BRACES },
        Syntax { family: "hcl", names: "tf tfvars hcl nix", line_comments: &["//", "#"], quotes: &[DOUBLE], features: &[Heredocs], ..BRACES },
        Syntax { family: "sql", names: "sql", line_comments: &["--"], quotes: &[DOUBLE, Quote { has_escapes: false, ..SINGLE }], features: &[], ..BRACES },
        Syntax { family: "lua", names: "lua", line_comments: &["--"], block_comments: &[("--[[", "]]")], features: &[RawStrings], ..HASHES },
        Syntax { family: "haskell", names: "hs elm purs", layout: Layout::Offside, line_comments: &["--"], block_comments: &[("{-", "-}")], features: &[CharLiterals, NestedComments], ..BRACES },
        Syntax { family: "ml", names: "ml mli fs fsx", block_comments: &[("(*", "*)")], features: &[CharLiterals, NestedComments], ..BRACES },
        Syntax { family: "lisp", names: "clj cljs cljc el lisp scm rkt", line_comments: &[";"], block_comments: &[("#|", "|#")], quotes: &[across_lines("\"")], ..HASHES },
        Syntax { family: "erlang", names: "erl hrl", line_comments: &["%"], ..HASHES },
        Syntax { family: "python", names: "py pyi pyx bzl star gd nim", layout: Layout::Offside, quotes: &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE], features: &[OneTuples], ..HASHES },
        Syntax { family: "ruby", names: "rb rake gemspec gemfile rakefile cr", block_comments: &[("=begin", "\n=end")], features: &[Heredocs, RegexLiterals], ..HASHES },
        Syntax { family: "perl", names: "pl pm", block_comments: &[("=pod", "\n=cut")], features: &[Heredocs, RegexLiterals], ..HASHES },
        Syntax { family: "elixir", names: "ex exs", quotes: &[TRIPLE, DOUBLE, SINGLE], ..HASHES },
        Syntax { family: "science", names: "jl r", block_comments: &[("#=", "=#")], quotes: &[TRIPLE, DOUBLE, SINGLE], ..HASHES },
        Syntax { family: "toml", names: "toml graphql", quotes: &[TRIPLE, TRIPLE_SINGLE, DOUBLE, SINGLE], ..HASHES },
        Syntax { family: "powershell", names: "ps1 psm1", block_comments: &[("<#", "#>")], ..HASHES },
        Syntax { family: "shell", names: "sh bash zsh fish dockerfile", layout: Layout::Commands, features: &[Heredocs], ..HASHES },
        Syntax { family: "settings", names: "env gitignore dockerignore conf csv tsv", layout: Layout::Commands, ..HASHES },
        Syntax { family: "make", names: "mk makefile justfile", layout: Layout::Outline, ..HASHES },
        Syntax { family: "yaml", names: "yml yaml", layout: Layout::Outline, ..HASHES },
        Syntax { family: "markup", names: "html htm xml svg xaml", block_comments: &[("<!--", "-->")], quotes: &[DOUBLE], features: &[], ..UNKNOWN },
        Syntax { family: "prose", names: "md markdown mdx rst txt adoc", layout: Layout::Prose, block_comments: &[("<!--", "-->")], quotes: &[], features: &[], ..UNKNOWN },
    ]
};

impl Syntax {
    pub fn of(path: &str) -> &'static Self {
        let ending = ending(path);
        SYNTAXES
            .iter()
            .find(|syntax| syntax.names.split(' ').any(|name| name.eq_ignore_ascii_case(ending)))
            .unwrap_or(&UNKNOWN)
    }

    /// The family of the file at `path`; for an unknown language, its extension.
    pub fn family_of(path: &str) -> &str {
        match Self::of(path).family {
            "" if path.rsplit('/').next().is_some_and(|name| name.contains('.')) => ending(path),
            family => family,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}

/// The extension, or the file's name if it has none.
pub(super) fn ending(path: &str) -> &str {
    path.rsplit(['/', '.']).next().unwrap_or(path)
}
