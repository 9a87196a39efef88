//! The `engmem` command. It uses the library only through its public API.

mod cli;
mod hook;
mod mcp;
mod text;
mod web;

// Reading events and source is mostly small allocations, from several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
