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

#[expect(unsafe_code, reason = "ONNX Runtime and SQLite take these settings in no safe way")]
fn main() -> std::process::ExitCode {
    // SAFETY: no other thread has been started, and SQLite has not been used.
    unsafe {
        std::env::set_var(engmem::internal::NO_TELEMETRY, "1");
        // Counting its memory puts one lock around every allocation, for all connections.
        rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0);
    }
    cli::run()
}
