//! What a release has printed and stored, which every later one must still print and open.
//!
//! The transcripts are in `expected`. `UPKEEP_TEST_RECORD=1 cargo test --test released NAME` writes those of the tests
//! that it runs. That is for a new test: a change to a line that is there already is a change to released behaviour.

#[allow(dead_code, unused_imports, reason = "the suite uses the rest")]
#[path = "../suite/lab/mod.rs"]
mod lab;

mod alternates;
mod common;
mod fresh;
mod guard;
mod prune;
mod stored;
mod transcript;
mod varying;
