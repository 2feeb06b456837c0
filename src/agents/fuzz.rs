//! The entry points of the fuzzers in `fuzz/`. They exist only in a build for those, and only read.

use std::path::Path;

use super::{Answer, first_words, read_hook_call};
use crate::sys::input;
use crate::sys::working_dir::WorkingDir;

pub fn payload(bytes: &[u8]) {
    if let Ok(Some((agent, hook))) = read_hook_call(
        &input::decode(bytes.to_vec()),
        &WorkingDir::of_this_process(),
    ) {
        assert!(
            hook.call
                .places()
                .iter()
                .all(|(path, _)| path.is_absolute())
        );
        assert_eq!(
            agent
                .reply(&hook.event, &Answer::Deny(hook.call.fingerprint()))
                .status,
            2
        );
    }
}

pub fn shell(bytes: &[u8]) {
    first_words::read(bytes);
    let command = String::from_utf8_lossy(bytes);
    // A glob from the root would spend the fuzzer's time on walking this machine's folders.
    if !(command.contains('/') && command.contains(['*', '?', '['])) {
        super::shell::read(&command, Path::new("/nonexistent/checkout"));
    }
}
