//! A file by its lines of code: the keys that each has, and the lines that it stands under.

use super::keys::{Key, each_key};

#[derive(Debug)]
pub struct Outline {
    /// Sorted pairs of the low bits of a key and a line.
    keys: Vec<(u32, u32)>,
    /// For each line, the one that opens its block.
    headers: Vec<Option<u32>>,
}

impl Outline {
    /// Takes the code and the indentation of each line.
    pub fn new<'t>(lines: impl Iterator<Item = (&'t str, usize)>) -> Self {
        let mut keys = Vec::new();
        let mut headers = Vec::new();
        let mut open = Vec::<(usize, u32)>::new();
        for (line, (code, depth)) in lines.enumerate() {
            each_key(code, |key| keys.push((key as u32, line as u32)));
            let outer = open.partition_point(|(other, _)| *other < depth);
            headers.push(open[..outer].last().map(|(_, header)| *header));
            if code.contains(char::is_alphanumeric) && !code.starts_with('#') {
                open.truncate(outer);
                open.push((depth, line as u32));
            }
        }
        keys.sort_unstable();
        keys.dedup();
        Self { keys, headers }
    }

    /// Returns the lines whose code has a key.
    pub fn lines_with(&self, key: Key) -> impl Iterator<Item = usize> {
        let keys = &self.keys;
        let from = &keys[keys.partition_point(|(other, _)| *other < key as u32)..];
        from.iter()
            .take_while(move |(other, _)| *other == key as u32)
            .map(|(_, line)| *line as usize)
    }

    /// Returns the lines that open the blocks around a line, innermost first, as indentation shows
    /// them. That needs no parse, which counts when many files are searched.
    pub fn headers(&self, line: usize) -> impl Iterator<Item = usize> {
        let header = |line: &usize| Some((*self.headers.get(*line)?)? as usize);
        std::iter::successors(header(&line), header)
    }
}
