//! reStructuredText as Markdown.

use std::ops::Range;

use tree_sitter::{Node, Parser};

/// Directives within directives are parsed again, this many times at most.
const MAX_NESTING: usize = 4;

/// The grammar's scanner keeps a stack of indents, in a buffer that it does not check.
const MAX_INDENT: usize = 48;

const CODE_DIRECTIVES: [&str; 5] = ["code", "code-block", "sourcecode", "prompt", "parsed-literal"];

struct Translation<'t> {
    text: &'t str,
    nesting: usize,
    /// The styles of heading, in the order in which they appear, which gives their levels.
    styles: Vec<(char, bool)>,
    edits: Vec<(Range<usize>, String)>,
}

pub fn to_markdown(text: &str) -> String {
    let shallow = text.split_inclusive('\n').map(|line| {
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        &line[indent.saturating_sub(MAX_INDENT)..]
    });
    translate(&shallow.collect::<String>(), 0)
}

fn translate(text: &str, nesting: usize) -> String {
    // A block at the very end needs a line for its closing fence.
    let text = &format!("{text}\n\n");
    let mut parser = Parser::new();
    let language = parser.set_language(&tree_sitter_rst::LANGUAGE.into());
    let Some(tree) = language.ok().and_then(|()| parser.parse(text, None)) else {
        return text.clone();
    };
    let mut translation = Translation { text, nesting, styles: Vec::new(), edits: Vec::new() };
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        if translation.visit(node).is_none() {
            let children: Vec<_> = node.children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev());
        }
    }
    translation.finish()
}

fn child<'n>(node: Node<'n>, kind: &str) -> Option<Node<'n>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

/// The words and the target of `words <target>`.
fn with_target(inside: &str) -> Option<(&str, &str)> {
    let (words, target) = inside.strip_suffix('>')?.rsplit_once('<')?;
    Some((if words.is_empty() { target } else { words.trim_end() }, target))
}

impl<'t> Translation<'t> {
    fn source(&self, node: Node) -> &'t str {
        self.text.get(node.byte_range()).unwrap_or_default().trim_end()
    }

    /// Puts `new` in place of a node, on as many lines.
    fn replace(&mut self, node: Node, new: String) -> Option<()> {
        let (start, old) = (node.start_byte(), self.source(node));
        let lacking = old.matches('\n').count().saturating_sub(new.matches('\n').count());
        self.edits.push((start..start + old.len(), new + &"\n".repeat(lacking)));
        Some(())
    }

    /// None if the node's children are still to be visited.
    fn visit(&mut self, node: Node) -> Option<()> {
        let source = self.source(node);
        let new = match node.kind() {
            "section" => self.heading(node)?,
            "literal" => source.get(1..source.len().checked_sub(1)?)?.to_owned(),
            "interpreted_text" => self.role(node)?,
            "reference" => {
                let inside = source.trim_end_matches('_').trim_matches('`');
                with_target(inside)
                    .map_or(format!("[{inside}]"), |(words, to)| format!("[{words}](<{to}>)"))
            }
            "target" => match source.strip_prefix(".. _").and_then(|rest| rest.split_once(": ")) {
                Some((name, to)) => format!("[{}]: <{}>", name.trim_matches('`'), to.trim()),
                None => String::new(),
            },
            "comment" => format!("<!--{} -->", source.trim_start_matches('.')),
            "substitution_definition" => String::new(),
            "directive" => return self.directive(node),
            "literal_block" | "doctest_block" => return self.fence(node),
            "::" => ":".to_owned(),
            "field" => {
                self.edits.push((node.start_byte()..node.start_byte() + 1, "- ".to_owned()));
                return None;
            }
            // Indented by four, it would be code.
            "block_quote" | "definition" if self.nesting < MAX_NESTING => {
                let start = self.start_of_line(node.start_byte());
                let end = node.start_byte() + source.len();
                self.text[start..node.start_byte()].trim().is_empty().then_some(())?;
                self.edits.push((start..end, self.nested(&self.text[start..end])));
                return Some(());
            }
            _ => return None,
        };
        self.replace(node, new)
    }

    fn heading(&mut self, node: Node) -> Option<String> {
        let title = child(node, "title")?;
        let has_overline = title.start_position().row > node.start_position().row;
        let style = (self.source(node).chars().next_back()?, has_overline);
        if !self.styles.contains(&style) {
            self.styles.push(style);
        }
        let level = self.styles.iter().position(|known| *known == style)? + 1;
        let above = if has_overline { "\n" } else { "" };
        Some(format!(
            "{above}{} {}",
            "#".repeat(level.min(6)),
            self.source(title).replace("``", "`")
        ))
    }

    fn role(&self, node: Node) -> Option<String> {
        let role = self.source(child(node, "role")?);
        let inside = self.source(node).split('`').nth(1)?;
        let (words, target) = with_target(inside).unwrap_or((inside, inside));
        Some(match role {
            ":doc:" => format!("[{words}](<{target}.rst>)"),
            ":ref:" | ":term:" => words.to_owned(),
            _ => format!("`{}`", target.trim_start_matches(['~', '!'])),
        })
    }

    fn directive(&mut self, node: Node) -> Option<()> {
        let source = self.source(node);
        let (first, rest) = source.split_once('\n').unwrap_or((source, ""));
        let (name, argument) = first.trim_start_matches(['.', ' ']).split_once("::")?;
        let argument = argument.trim();
        let is_option = |line: &&str| line.trim_start().starts_with(':') && !line.contains(":`");
        let options = rest.split_inclusive('\n').take_while(is_option);
        let (count, bytes) =
            options.fold((0, 0), |(count, bytes), it| (count + 1, bytes + it.len()));
        let (gap, content) = ("\n".repeat(count + usize::from(!rest.is_empty())), &rest[bytes..]);
        let new = match name {
            _ if CODE_DIRECTIVES.contains(&name) && !content.is_empty() => {
                self.close_fence(node, node.start_position().column)?;
                format!("```{argument}{gap}{content}")
            }
            "image" | "figure" => format!("![](<{argument}>)"),
            "toctree" => {
                let entry =
                    |line: &str| match with_target(line.trim()).map_or(line.trim(), |it| it.1) {
                        "" => "\n".to_owned(),
                        name => format!("- [{name}](<{}.rst>)\n", name.trim_end_matches(".rst")),
                    };
                gap + content.lines().map(entry).collect::<String>().trim_end()
            }
            "contents" | "raw" | "meta" => String::new(),
            _ if self.nesting < MAX_NESTING => {
                format!("{name}: {}{gap}{}", self.nested(argument), self.nested(content))
            }
            _ => return Some(()),
        };
        let new = if content.is_empty() { new.trim_end().to_owned() } else { new };
        self.replace(node, new)
    }

    fn nested(&self, text: &str) -> String {
        translate(&textwrap::dedent(text), self.nesting + 1).trim_end().to_owned()
    }

    /// The fences take the blank lines around the block.
    fn fence(&mut self, node: Node) -> Option<()> {
        let source = self.source(node);
        let first = node.start_byte() + source.len() - source.trim_start().len();
        let blank = self.start_of_line(self.start_of_line(first).checked_sub(1)?);
        let lead = self.text[..blank].trim_end().rsplit('\n').next().unwrap_or_default();
        let column = lead.len() - lead.trim_start_matches([' ', '-', '*']).len();
        self.text[blank..first].trim().is_empty().then_some(())?;
        self.close_fence(node, column)?;
        self.edits.push((blank..blank, format!("{}```", " ".repeat(column))));
        Some(())
    }

    fn close_fence(&mut self, node: Node, column: usize) -> Option<()> {
        let end = node.start_byte() + self.source(node).len();
        let next = end + self.text.get(end..)?.find('\n')? + 1;
        self.text[next..].lines().next()?.trim().is_empty().then_some(())?;
        self.edits.push((next..next, format!("{}```", " ".repeat(column))));
        Some(())
    }

    fn start_of_line(&self, at: usize) -> usize {
        self.text.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1)
    }

    fn finish(mut self) -> String {
        self.edits.sort_by_key(|(range, _)| range.start);
        let (mut markdown, mut done) = (String::new(), 0);
        for (range, new) in &self.edits {
            if let Some(kept) = self.text.get(done..range.start) {
                markdown.extend([kept, new]);
                done = range.end;
            }
        }
        markdown + self.text.get(done..).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_construct_keeps_its_line() {
        let lines = [
            (".. _queue:", ""),
            ("", ""),
            ("=======", ""),
            ("A queue", "# A queue"),
            ("=======", ""),
            ("", ""),
            (":Status: Accepted", "- Status: Accepted"),
            ("", ""),
            ("Context", "## Context"),
            ("-------", ""),
            ("", ""),
            (
                "See ``a_b``, :class:`~x.Y`, :doc:`one <0001-a>` and `two <b.rst>`_::",
                "See `a_b`, `x.Y`, [one](<0001-a.rst>) and [two](<b.rst>):",
            ),
            ("", "```"),
            ("    make all", "    make all"),
            ("", "```"),
            (".. code-block:: sh", "```sh"),
            ("   :linenos:", ""),
            ("", ""),
            ("   make test", "   make test"),
            ("", "```"),
            (".. note::", "note: "),
            ("", ""),
            ("    Mind ``c_d``.", "Mind `c_d`."),
            ("", ""),
            (".. engmem-ignore", "<!-- engmem-ignore -->"),
        ];
        let (rst, markdown): (Vec<_>, Vec<_>) = lines.into_iter().unzip();
        assert_eq!(to_markdown(&rst.join("\n")).trim_end().lines().collect::<Vec<_>>(), markdown);
    }
}
