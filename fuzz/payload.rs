//! Any bytes as an agent's payload. See `docs/architecture.md`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| git_upkeep::fuzz::payload(bytes));
