//! What a command gives to a program.

use itertools::Itertools;

/// A subcommand or a flag that a command gives to a program.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub program: String,
    /// The subcommands before it.
    pub parents: Vec<String>,
    pub name: String,
}

impl Argument {
    pub fn is_flag(&self) -> bool {
        self.name.starts_with('-')
    }

    /// Whether the command gives the program's path, so that one file is all of it.
    pub fn is_for_script(&self) -> bool {
        self.program.contains(['.', '/'])
    }

    pub fn owner(&self) -> String {
        std::iter::once(&self.program).chain(&self.parents).join(" ")
    }
}
