//! What must be known of a language to tell its code from its comments, strings and layout.

use tree_sitter::Language;

/// What a language's files are for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Code,
    /// Its symbols are keys, which mean something else under another parent.
    Settings,
    /// Its symbols are headings.
    Prose,
}

/// What white space means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Nothing, as in C.
    Free,
    /// A line end counts where a statement could end, as in Kotlin.
    Lines,
    /// Line ends and indentation count outside brackets, as in Python.
    Offside,
    /// Line ends count, and so does whether two tokens touch, as in a shell.
    Commands,
    /// As `Commands`, and indentation counts too, as in YAML.
    Outline,
    /// Only whether two tokens touch, as in prose.
    Prose,
    /// All of it counts, for all that is known.
    Exact,
}

impl Layout {
    pub fn counts_indentation(self) -> bool {
        matches!(self, Self::Offside | Self::Outline | Self::Exact)
    }

    pub fn counts_line_ends(self) -> bool {
        matches!(self, Self::Offside | Self::Commands | Self::Outline | Self::Exact)
    }

    pub fn counts_spaces(self) -> bool {
        matches!(self, Self::Commands | Self::Outline | Self::Prose | Self::Exact)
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
    /// `r#"…"#`.
    HashedStrings,
    /// `R"x(…)x"`.
    TaggedStrings,
    /// `@"…"`.
    VerbatimStrings,
    /// `[[…]]`.
    BracketStrings,
    /// `%w[…]`.
    WordLists,
    Heredocs,
    RegexLiterals,
    /// `#if 0` comments code out.
    Preprocessor,
    /// `(a,)` is not `(a)`.
    OneTuples,
    /// A line end after `return` ends the statement.
    BareReturns,
    /// The comma that ends a `where` clause means nothing.
    WhereClauses,
    /// `a .b` is not `a.b`, and `1 -2` is not `1 - 2`.
    Selectors,
    /// A line such as `[name]` opens a section.
    Sections,
    /// `#` begins a heading, as in Markdown.
    Headings,
    /// White space beside these marks means nothing, although it does elsewhere.
    LooseAround(&'static str),
    /// Type annotations may be left out, and change nothing when they run.
    TypeHints,
    /// Its words may be written in either case.
    AnyCase,
    /// Nothing is known, so a comment mark counts only where it stands apart, unlike in `build/*`.
    Guesswork,
}

#[derive(Debug)]
pub struct Syntax {
    /// Code is looked for only in files of the same family.
    pub family: &'static str,
    /// Extensions, and whole file names, in lower case.
    pub names: &'static str,
    pub purpose: Purpose,
    pub layout: Layout,
    pub line_comments: &'static [&'static str],
    pub block_comments: &'static [(&'static str, &'static str)],
    /// Longest mark first.
    pub quotes: &'static [Quote],
    pub features: &'static [Feature],
    pub grammar: Option<Grammar>,
}

impl Syntax {
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}

/// How tree-sitter parses a language, and which of its node kinds are definitions.
#[derive(Debug)]
pub struct Grammar {
    pub language: fn() -> Language,
    /// Whether the grammar can be trusted with a text.
    pub fits: fn(&str) -> bool,
    /// Those that have code inside, whose variables are local.
    pub functions: &'static str,
    /// Those that are definitions wherever they stand.
    pub types: &'static str,
    /// Those that are definitions outside functions.
    pub values: &'static str,
}
