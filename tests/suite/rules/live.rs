use super::{ADD_WORKTREE, Talk};
use crate::lab::Lab;

const NESTED: &str = "repo/.claude/worktrees/one";

#[test]
fn every_way_to_remove_a_used_worktree_is_asked_about() {
    let lab = Lab::with_repo(
        "git worktree add -q .claude/worktrees/one; mkdir .claude/worktrees/one/src",
    );
    let talk = Talk::start(&lab, "repo");
    let user = lab.sleep_in(&format!("{NESTED}/src"));
    for command in [
        "git worktree remove -f one",
        "git worktree move .claude/worktrees/one ../moved",
        "for w in .claude/worktrees/*; do git worktree remove --force \"$w\"; done",
        "rm -rf .claude",
        "rm .claude/worktrees/one/.git",
        "git clean -ffdx",
        "git clean -ffdX -e .env .claude",
        "rm -rf .git/worktrees/one",
        "mv .git ../elsewhere",
        "cd .. && mv repo old",
    ] {
        talk.shell(command).is(
            "ask",
            &format!("pid {} (\"sleep\") stands in it", user.0.id()),
        );
    }
    talk.shell("rm -rf .claude/worktrees/one/src; ln -s .claude link; rm -rf link; git clean -fdx")
        .passes();
    talk.shell("git clean -ffdx -e /.claude/; git clean -ffdx build")
        .passes();
    drop(user);
    talk.shell("git worktree remove -f one").passes();
    assert!(!lab.exists(NESTED));
}

#[test]
fn a_worktree_of_another_repository_counts_from_outside_any() {
    let lab = Lab::with_repo("git worktree add -q ../farm/deep/wt");
    let _user = lab.sleep_in("farm/deep/wt");
    let talk = Talk::start(&lab, ".");
    talk.shell("rm -rf farm")
        .is("ask", "and with it the worktree");
    talk.shell("rm -rf repo")
        .is("ask", "without which git does not work");
}

#[test]
fn the_agents_own_process_counts_and_the_shell_that_runs_the_hook_does_not() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let payload = serde_json::json!({"cwd": lab.abs("wt"), "tool_name": "Bash", "tool_input": {"command": "git worktree remove ../wt"}});
    lab.write("payload", payload.to_string());
    lab.write(
        "agent",
        "sh -c 'git wt-guard hook --rules; true' < ../payload; true",
    );
    lab.run("wt", "exec bash ../agent")
        .says("(\\\"bash\\\") stands in it");
    lab.run("wt", "git wt-guard hook --rules < ../payload; true")
        .is_silent();
}
