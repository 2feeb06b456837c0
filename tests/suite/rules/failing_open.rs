use serde_json::json;

use super::{ADD_WORKTREE, DELETE_HELPER, HOOK, Talk, events};
use crate::lab::Lab;

#[test]
fn a_rule_that_hangs_lets_the_call_go_on_and_the_others_still_count() {
    let lab = Lab::with_repo(&format!("{DELETE_HELPER}; {ADD_WORKTREE}"));
    // This git waits for as long as the hook lives.
    let real = lab.sh(".", "command -v git");
    lab.write("shim/git", format!("#!/bin/sh\ncase \"$*\" in *rev-list*) while kill -0 $PPID; do sleep 0.1; done;; esac\nexec {real} \"$@\""));
    let write = |file: &str| {
        let input = json!({"file_path": lab.abs(file)});
        lab.write(
            "payload",
            json!({"cwd": lab.abs("wt"), "tool_name": "Write", "tool_input": input}).to_string(),
        );
        lab.run(
            ".",
            "chmod +x shim/git; PATH=$LAB/shim:$PATH git-wt-guard hook --rules < payload",
        )
    };
    write("wt/src/helper.py").is_silent();
    let logged = &events(&lab)[0];
    assert_eq!(
        [&logged["event"], &logged["rule"], &logged["message"]],
        ["unjudged", "resurrection", "it took more than a second"]
    );
    write("repo/src/helper.py")
        .says("(stray)")
        .omits("(resurrection)");
}

#[test]
fn a_rule_that_fails_lets_the_call_go_on_and_is_logged_once() {
    let lab = Lab::with_repo(&format!(
        "{DELETE_HELPER}; t=$(git rev-parse HEAD~^{{tree}}); rm -f .git/objects/${{t:0:2}}/${{t:2}}"
    ));
    let talk = Talk::start(&lab, "repo");
    talk.write("repo/src/helper.py", "x").passes();
    talk.write("repo/other", "x").passes();
    let logged = events(&lab);
    assert_eq!(
        logged
            .iter()
            .filter(|event| event["rule"] == "resurrection")
            .count(),
        1,
        "{logged:?}"
    );
}

#[test]
fn a_command_that_cannot_be_read_passes_behind_a_checkpoint_and_never_weakens_the_ghost_rule() {
    let lab = Lab::with_repo("mkdir -p .claude/worktrees/ghost");
    for (number, command) in [
        "rm -rf 'unclosed".to_owned(),
        "echo x; ".repeat(500_000),
        "(".repeat(200_000),
        format!("echo {}x{}", "$(".repeat(500), ")".repeat(500)),
        format!("{}x", "(".repeat(60)),
        format!("echo {}", "${a:-".repeat(300)),
        "\u{0}\u{feff}<<".to_owned(),
    ]
    .into_iter()
    .enumerate()
    {
        let run = |cwd: &str| {
            let payload = json!({"cwd": lab.abs(cwd), "tool_name": "Bash", "tool_input": {"command": command}});
            lab.write("payload", payload.to_string());
            lab.run(".", &format!("{HOOK} < payload"))
        };
        lab.write("repo/draft", number.to_string());
        run("repo").is_silent();
        assert_eq!(
            lab.run("repo", "git upkeep log --json").json()["entries"]
                .as_array()
                .unwrap()
                .len(),
            number + 1,
            "{command:.20}"
        );
        run("repo/.claude/worktrees/ghost")
            .exits(2)
            .says("not really there");
    }
}
