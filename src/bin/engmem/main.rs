//! The `engmem` command. It uses the library only through its public API.

mod cli;
mod escape;
mod hints;
mod hook;
mod labels;
mod lsp;
mod mcp;
mod text;
mod thread;
mod web;

// Reading events and source is mostly small allocations, from several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[expect(unsafe_code, reason = "ONNX Runtime takes this setting only from the environment")]
fn main() -> std::process::ExitCode {
    // SAFETY: no other thread has been started.
    unsafe { std::env::set_var(engmem::internal::NO_TELEMETRY, "1") };
    cli::run()
}
