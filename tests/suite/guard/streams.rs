//! The guard may start without Rust's runtime, and then has to look after its standard streams itself.

use serde_json::json;

use super::AGENT;
use crate::lab::Lab;

#[test]
fn a_denial_that_nobody_reads_still_denies_and_is_logged() {
    let lab = Lab::with_repo("");
    let input = json!({"file_path": lab.abs(&format!("{AGENT}/unheard"))});
    let payload = lab.payload("PreToolUse", "repo", "Write", input);
    lab.write("payload", payload.to_string());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let mut hook = lab.script(".", "exec git-wt-guard hook < payload");
    assert_eq!(hook.stderr(writer).status().unwrap().code(), Some(2));
    lab.run(".", "git wt-guard log --json").says("unheard");
}

#[cfg(target_os = "linux")]
#[test]
fn no_file_can_take_the_place_of_a_closed_stream() {
    let lab = Lab::new();
    // Git fills the closed streams of a subcommand, so the program is started without it.
    let hook = lab.start(
        ".",
        "mkfifo silent; exec git-wt-guard hook <> silent >&- 2>&-",
    );
    for stream in [1, 2] {
        let link = format!("/proc/{}/fd/{stream}", hook.0.id());
        crate::lab::wait_until("the stream leads to /dev/null", || {
            std::fs::read_link(&link).is_ok_and(|target| target == *"/dev/null")
        });
    }
}
