//! The lines that teach an agent when to look and when to store.

use crate::formats::rule::{BLOCK_BEGIN, BLOCK_END, MERGED_MARK, setup_block};

const NOTICE: &str = " (`engmem setup` rewrites this block) -->";

pub const GUIDANCE: &str = "\
## Engineering memory

engmem's hooks bring this repository's notes unasked, and its `find` tool searches for more.
After a surprise, a workaround or a design choice, `store` what is so and why, briefly, and cite the lines.
";

/// For a client whose hooks cannot add to a prompt.
pub const FIND_FIRST: &str = "Before a task, `find` what is known about it.\n";

pub fn has_guidance(text: &str) -> bool {
    setup_block(text).is_some()
}

pub fn without_guidance(text: &str) -> String {
    with_guidance(text, None).unwrap_or_else(|_| text.to_owned())
}

/// The text with a block of these lines, or with none.
pub fn with_guidance(text: &str, lines: Option<&str>) -> Result<String, String> {
    let block = lines.map(|lines| format!("{BLOCK_BEGIN}{NOTICE}\n{lines}{BLOCK_END}"));
    let Some(old) = setup_block(text) else {
        let gap = match text {
            _ if text.contains(BLOCK_BEGIN) => {
                return Err(format!("its engmem block has no {BLOCK_END}"));
            }
            "" => "",
            _ if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        return Ok(block.map_or(text.to_owned(), |block| format!("{text}{gap}{block}\n")));
    };
    let (before, after) = (&text[..old.start], &text[old.end..]);
    let kept: Vec<_> = block.into_iter().chain(promoted_rules(&text[old])).collect();
    if !kept.is_empty() {
        return Ok(format!("{before}{}{after}", kept.join("\n\n")));
    }
    // The block's own line end goes with it, and so does the blank line that set it off.
    let after = after.strip_prefix("\r\n").or(after.strip_prefix('\n')).unwrap_or(after);
    let shorter = before.strip_suffix("\r\n").or(before.strip_suffix('\n'));
    Ok(format!("{}{after}", shorter.filter(|shorter| shorter.ends_with('\n')).unwrap_or(before)))
}

/// Version 0.1 let `promote` put the team's rules inside the block.
fn promoted_rules(block: &str) -> Vec<String> {
    let block = block.trim_end_matches(BLOCK_END).replace("\r\n", "\n");
    let block = block.replace("\n- ", "\0- ").replacen("\n\n```", "\0```", 1);
    let rules = block.split('\0').skip(1).filter(|item| item.contains(MERGED_MARK));
    rules.map(|rule| rule.trim_end().to_owned()).collect()
}
