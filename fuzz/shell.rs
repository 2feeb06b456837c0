//! Any text as a shell command. See `docs/architecture.md`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| git_upkeep::fuzz::shell(bytes));
