//! The `engmem` command. It uses the library only through its public API.

mod cli;

fn main() -> std::process::ExitCode {
    cli::run()
}
