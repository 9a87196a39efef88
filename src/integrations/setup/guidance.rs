//! The lines that teach an agent when to look and when to store.

pub const OWN_FILE_MARK: &str = "Written by `engmem setup`, which replaces this file.";

const BEGIN: &str = "<!-- engmem:begin";
const NOTICE: &str = " (`engmem setup` rewrites this block) -->";
const END: &str = "<!-- engmem:end -->";

pub const GUIDANCE: &str = "\
## Engineering memory

engmem keeps this repository's decisions, risks and lessons, and offers them as MCP tools.

- Before a task, `find` what is known about it. Before editing, call `get_relevant_memory` with the paths.
- Heed `outlook`: do not act on an `outdated` note, and read the `signs` of a `doubtful` one. Read both sides of a `contradicted` one.
- After a surprise, a workaround or a design choice, `store` what is so and why, in about 300 characters, and cite the lines. Skip what the code already says.
- `validate` a note that you found still true, and propose a correction to one that is wrong. A person approves your drafts.
";

pub fn with_guidance(text: &str, wanted: bool) -> Result<String, String> {
    let block = format!("{BEGIN}{NOTICE}\n{GUIDANCE}{END}");
    let Some((before, rest)) = text.split_once(BEGIN) else {
        let gap = match text {
            _ if !wanted => return Ok(text.to_owned()),
            "" => "",
            _ if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        return Ok(format!("{text}{gap}{block}\n"));
    };
    let (_, after) =
        rest.split_once(END).ok_or_else(|| format!("its engmem block has no {END}"))?;
    if wanted {
        return Ok(format!("{before}{block}{after}"));
    }
    // The block's own line end goes with it, and so does the blank line that set it off.
    let after = after.strip_prefix("\r\n").or(after.strip_prefix('\n')).unwrap_or(after);
    let shorter = before.strip_suffix("\r\n").or(before.strip_suffix('\n'));
    Ok(format!("{}{after}", shorter.filter(|shorter| shorter.ends_with('\n')).unwrap_or(before)))
}
