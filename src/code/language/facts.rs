//! The bindings, conditions and lists that a syntax tree shows.
//!
//! Each rule looks at the children of one node, and goes by their punctuation and their fields, so
//! it holds for every grammar. Without a grammar, the lexer's tokens are grouped by their brackets.

use std::mem;
use std::ops::Range;

use tree_sitter::Node;

use super::lexer::{Class, Token};
use super::syntax::Purpose;
use crate::cache::Map;

/// The keywords that begin a condition or one of its branches.
pub const CONDITIONS: [&str; 9] =
    ["if", "elif", "elsif", "elseif", "else", "unless", "guard", "case", "when"];

/// The kind of a bracket with the bare tokens in it, as Rust's grammar calls a macro's arguments.
const TOKEN_TREE: &str = "token_tree";

/// The kinds of node in which `:` or `=>` binds a key, and gives no type.
const PAIRS: &str = "pair flow_pair block_mapping_pair keyed_element field_initializer \
    keyword_parameter argument value_argument attribute_argument dictionary_literal \
    array_element_initializer token_tree";

/// The kinds of node in which a value follows a name without an operator.
const BARE_PAIRS: [&str; 3] = ["preproc_def", "enum_constant", "enum_entry"];

/// The kinds of node that are lists although they have no commas.
const BARE_LISTS: [&str; 4] =
    ["enum_class_body", "const_declaration", "string_array", "symbol_array"];

/// The fields that hold what a node binds.
const KEY_FIELDS: [&str; 7] = ["name", "left", "key", "pattern", "declarator", "property", "field"];

const OPENERS: [&str; 5] = ["(", "[", "{", "%w(", "%i("];
const CLOSERS: [&str; 3] = [")", "]", "}"];

/// A fragment is a line, after one that reopens the brackets around it.
const MAX_FRAGMENT_LINES: usize = 2;

/// Anything longer is an expression.
const MAX_KEY_BYTES: usize = 200;

/// A name or key with the value that the code gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// Without quotes, a type, or what it is a member of.
    pub key: String,
    /// In bytes of the file's text.
    pub value: Range<usize>,
    /// The key's line, from 0.
    pub line: usize,
}

/// A list, map, enum or table that is written over several lines.
#[derive(Clone, Debug)]
pub struct List {
    /// The line that opens it.
    pub header: usize,
    /// The first line of each item that begins below the header.
    pub items: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// By line, and then from left to right.
    pub bindings: Vec<Binding>,
    /// By the line of a condition's keyword, the line after its statement. None without a faultless parse.
    pub branch_ends: Option<Map<usize, usize>>,
    /// Each before those inside it, if they have one header.
    pub lists: Vec<List>,
}

/// A node of the syntax tree, a token, or a bracket with its tokens.
struct Child<'a> {
    /// For punctuation and keywords, their spelling.
    kind: &'a str,
    bytes: Range<usize>,
    /// The first line.
    line: usize,
    /// Whether it stands in one of the [`KEY_FIELDS`].
    is_key: bool,
    node: Option<Node<'a>>,
}

impl Facts {
    /// Returns None for a line that was taken out of its file, unless it is a whole statement that binds.
    pub fn from_tree(root: Node, text: &str, purpose: Purpose) -> Option<Self> {
        let mut reader = Reader { text, purpose, facts: Self::default() };
        let mut branch_ends = Map::default();
        let mut cursor = root.walk();
        let mut pending = vec![root];
        let mut children = Vec::new();
        while let Some(node) = pending.pop() {
            children.clear();
            cursor.reset(node);
            let mut has_more = cursor.goto_first_child();
            while has_more {
                let child = cursor.node();
                if !child.is_extra() || child.is_error() {
                    children.push(Child {
                        kind: child.kind(),
                        bytes: child.byte_range(),
                        line: child.start_position().row,
                        is_key: cursor.field_name().is_some_and(|it| KEY_FIELDS.contains(&it)),
                        node: Some(child),
                    });
                }
                has_more = cursor.goto_next_sibling();
            }
            reader.read(node.kind(), &children);
            reader.facts.lists.extend(unbracketed_list(node, &children));
            for keyword in children.iter().filter(|child| begins_branch(child)) {
                branch_ends.entry(keyword.line).or_insert(node.end_position().row + 1);
            }
            pending
                .extend(children.iter().filter_map(|it| it.node).filter(|it| it.child_count() > 0));
        }
        let is_fragment = text.lines().nth(MAX_FRAGMENT_LINES).is_none()
            && (root.has_error()
                || reader.facts.bindings.is_empty()
                || text.trim_end().ends_with(','));
        let branch_ends = (!root.has_error()).then_some(branch_ends);
        (!is_fragment).then(|| Self { branch_ends, ..reader.finish() })
    }

    pub fn from_tokens(tokens: &[Token], text: &str, purpose: Purpose) -> Self {
        let mut reader = Reader { text, purpose, facts: Self::default() };
        let mut outer = Vec::new();
        let mut children = Vec::<Child>::new();
        let mut last_line = 0;
        for token in tokens.iter().filter(|token| token.class != Class::Comment) {
            let kind =
                if token.class == Class::Code { &text[token.bytes.clone()] } else { "string" };
            let leaf =
                |kind, bytes| Child { kind, bytes, line: token.line, is_key: false, node: None };
            if mem::replace(&mut last_line, token.line) < token.line {
                children.push(leaf("\n", token.bytes.start..token.bytes.start));
            }
            if OPENERS.contains(&kind) {
                outer.push(mem::take(&mut children));
            }
            children.push(leaf(kind, token.bytes.clone()));
            if CLOSERS.contains(&kind)
                && let Some(around) = outer.pop()
            {
                children = reader.close_bracket(&children, around);
            }
        }
        while let Some(around) = outer.pop() {
            children = reader.close_bracket(&children, around);
        }
        reader.read(TOKEN_TREE, &children);
        reader.finish()
    }
}

struct Reader<'a> {
    text: &'a str,
    purpose: Purpose,
    facts: Facts,
}

impl Reader<'_> {
    fn finish(mut self) -> Facts {
        self.facts.bindings.sort_by_key(|binding| (binding.line, binding.value.start));
        self.facts
    }

    /// Reads the tokens of a bracket, and returns those `around` it with the bracket as one more.
    fn close_bracket<'a>(
        &mut self,
        inside: &[Child],
        mut around: Vec<Child<'a>>,
    ) -> Vec<Child<'a>> {
        self.read(TOKEN_TREE, inside);
        if let Some((first, last)) = inside.first().zip(inside.last()) {
            let bytes = first.bytes.start..last.bytes.end;
            around.push(Child {
                kind: TOKEN_TREE,
                bytes,
                line: first.line,
                is_key: false,
                node: None,
            });
        }
        around
    }

    fn read(&mut self, kind: &str, children: &[Child]) {
        let separates = |child: &Child| {
            matches!(child.kind, "," | ";" | "\n" | "else" | "(" | "[" | "{" | ")" | "]" | "}")
        };
        for clause in children.split(separates).filter(|clause| clause.len() > 1) {
            self.facts.bindings.extend(self.binding(kind, clause));
        }
        self.facts.lists.extend(self.bracketed_list(kind, children));
    }

    fn binding(&self, kind: &str, clause: &[Child]) -> Option<Binding> {
        let (left, right) = self.sides(kind, clause)?;
        let untyped = left.split(|child| matches!(child.kind, ":" | "type_annotation")).next()?;
        let last = || untyped.iter().rfind(|child| child.kind != "?");
        let key = left.iter().find(|child| child.is_key).or_else(last)?;
        let start = right.first()?.bytes.start;
        let mut value = self.text.get(start..right.last()?.bytes.end)?;
        if kind == "preproc_def" {
            // The grammar leaves a comment in a macro's body.
            value = value.split(" //").next()?;
        }
        let mut value =
            start + value.len() - value.trim_start().len()..start + value.trim_end().len();
        if BARE_PAIRS.contains(&kind) && right.first()?.kind.contains("argument") {
            value = value.start + 1..value.end.saturating_sub(1);
        }
        self.text.get(value.clone()).filter(|value| !value.is_empty())?;
        Some(Binding { key: self.key(key)?, value, line: key.line })
    }

    /// Returns what stands before the operator that binds, and what after.
    fn sides<'c>(
        &self,
        kind: &str,
        clause: &'c [Child<'c>],
    ) -> Option<(&'c [Child<'c>], &'c [Child<'c>])> {
        let find = |operators: [&str; 2]| clause.iter().position(|it| operators.contains(&it.kind));
        let pairs_at = |at: &usize| {
            // Among bare tokens, a colon may also belong to an address, a type or `a ? b : c`.
            let Range { start, end } = clause[*at].bytes;
            let is_spaced_as_pair = || {
                let before = &self.text[..start];
                let after = &self.text[end..];
                before.ends_with('"') || after.starts_with(' ') && !before.ends_with(' ')
            };
            let gives_type = || {
                let rest = clause.last().and_then(|last| self.text.get(end..last.bytes.end));
                let rest = rest.unwrap_or_default().trim_start();
                self.purpose == Purpose::Code
                    && looks_like_type(&rest[..rest.floor_char_boundary(MAX_KEY_BYTES)])
            };
            PAIRS.split(' ').any(|pair| pair == kind)
                && (kind != TOKEN_TREE || is_spaced_as_pair() && !gives_type())
        };
        let pair = find([":", "=>"]).filter(pairs_at);
        let operator = match find(["=", ":="]) {
            Some(_) if ["type_", "alias", "binary_"].iter().any(|it| kind.contains(it)) => None,
            Some(at) if self.purpose == Purpose::Settings => Some(pair.unwrap_or(at).min(at)),
            assignment => assignment.or(pair),
        };
        if let Some(at) = operator {
            return Some((&clause[..at], &clause[at + 1..]));
        }
        let is_value = |child: &Child| child.kind.contains("_arg") || child.kind == "argument_list";
        let at = clause.iter().position(is_value).filter(|_| BARE_PAIRS.contains(&kind))?;
        Some((&clause[..at], &clause[at..=at]))
    }

    fn key(&self, child: &Child) -> Option<String> {
        let mut bytes = child.bytes.clone();
        let mut node = child.node;
        // A declarator wraps the name in pointers and arrays, and a parameter adds its type.
        while let Some(outer) = node.filter(|node| {
            ["declarator", "declaration", "parameter"].iter().any(|it| node.kind().ends_with(it))
        }) {
            let labelled = KEY_FIELDS.iter().find_map(|field| outer.child_by_field_name(field));
            node = labelled.or_else(|| outer.named_child(0));
            bytes = node?.byte_range();
        }
        if child.node.is_none() && child.kind != TOKEN_TREE {
            // The lexer splits `max-size` into three tokens.
            let before = self.text[..bytes.start].bytes().rev().take(MAX_KEY_BYTES);
            bytes.start -=
                before.take_while(|it| it.is_ascii_alphanumeric() || b"_-.".contains(it)).count();
        }
        let spelled = self.text.get(bytes).filter(|key| key.len() <= MAX_KEY_BYTES)?;
        let quotes = ['"', '\'', '`'];
        let index = spelled.strip_suffix(']').and_then(|rest| rest.rsplit('[').next());
        let literal = index.unwrap_or(spelled);
        if let Some(quoted) = literal.strip_prefix(quotes).and_then(|it| it.strip_suffix(quotes)) {
            return Some(quoted.to_owned());
        }
        if self.purpose == Purpose::Settings {
            return Some(spelled.to_owned());
        }
        let name = spelled.rsplit(['.', '>', ':']).next()?.trim_start_matches(['$', '@', '#', '-']);
        let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
        (is_name && !name.is_empty() && !spelled.contains(", ")).then(|| name.to_owned())
    }

    /// Returns the list in a bracket that ends its line, if commas separate what is in it.
    fn bracketed_list(&self, kind: &str, children: &[Child]) -> Option<List> {
        let opens = |pair: &[Child]| OPENERS.contains(&pair[0].kind) && pair[1].line > pair[0].line;
        let inside = &children[children.windows(2).position(opens)?..];
        let is_end = |child: &Child| {
            CLOSERS.contains(&child.kind)
                || kind.starts_with("enum")
                    && child.kind.contains("_declaration")
                    && !kind.ends_with("_list")
        };
        let inside = inside.split(is_end).next()?;
        let ends_item =
            |child: &Child| self.text.get(child.bytes.clone()).is_some_and(|it| it.ends_with(','));
        let is_statement_end = |pair: &[Child]| match pair[1].kind {
            "\n" => !ends_item(&pair[0]),
            other => other == ";" && kind == TOKEN_TREE,
        };
        let has_statements = inside[..inside.len() - 1].windows(2).skip(1).any(is_statement_end);
        let is_list = self.purpose == Purpose::Settings
            || BARE_LISTS.contains(&kind)
            || inside.iter().any(ends_item) && !has_statements;
        let (opener, rest) = inside.split_first().filter(|_| is_list)?;
        let mut previous = None;
        let mut items = Vec::new();
        for child in
            rest.iter().filter(|it| !matches!(it.kind, "\n" | "attribute_item" | "comment"))
        {
            if previous.is_none_or(|it: &Child| ends_item(it) || it.kind == child.kind) {
                items.push(child.line);
            }
            previous = Some(child);
        }
        Some(List { header: opener.line, items })
    }
}

/// Returns the table of TOML that this node is, or the block of YAML that it holds.
fn unbracketed_list(node: Node, children: &[Child]) -> Option<List> {
    let header = node.start_position().row;
    let items = match node.kind() {
        "table" | "table_array_element" => {
            children.iter().filter(|child| child.kind == "pair").map(|pair| pair.line).collect()
        }
        "block_mapping_pair" | "block_sequence_item" => {
            let value = children.last().filter(|child| child.kind == "block_node")?.node?;
            let block = value
                .named_children(&mut value.walk())
                .find(|it| it.kind().starts_with("block_"))?;
            let mut cursor = block.walk();
            let entries = block.named_children(&mut cursor).filter(|entry| !entry.is_extra());
            entries.map(|entry| entry.start_position().row).collect()
        }
        _ => return None,
    };
    Some(List { header, items })
}

/// Returns whether a child is the keyword that begins a branch. Java wraps `case` in a label.
fn begins_branch(child: &Child) -> bool {
    let is_leaf = child.node.is_some_and(|node| node.child_count() == 0);
    is_leaf && CONDITIONS.contains(&child.kind) || child.kind == "switch_label"
}

/// Returns whether what follows a colon among bare tokens is more likely a type than a value.
fn looks_like_type(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '&')
        && text.contains(char::is_lowercase)
        && !text.contains(['(', '.'])
        && !["true", "false", "True", "False", "None", "null", "nil"].contains(&text)
}
