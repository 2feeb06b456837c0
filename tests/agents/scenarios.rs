//! What happens to a write when its worktree goes, with and without the guard.

use crate::agent::{Agent, Reply};
use crate::chat::{Chat, Heard};
use crate::claude::Claude;
use crate::lab::Lab;

/// It fits no shape and its name does not give its branch away, so the guard has to remember both.
const WORKTREE: &str = "repo/trees/one";
const BRANCH: &str = "topic-branch";

fn unguarded(agent: &dyn Agent) -> Lab {
    let lab = Lab::with_repo(&format!(
        "git worktree add -q trees/one -b {BRANCH}; cd trees/one; commit committed"
    ));
    agent.set_up(&lab);
    lab
}

fn guarded(agent: &dyn Agent, flags: &str) -> Lab {
    let lab = unguarded(agent);
    lab.sh(
        ".",
        &format!("git wt-guard install --agent {} {flags}", agent.name()),
    );
    lab
}

fn file(name: &str) -> String {
    format!("{WORKTREE}/{name}")
}

/// Starts the agent in `dir`, has it write into the worktree, removes the worktree, and has it write again.
fn write_after_removal<'a>(agent: &'a dyn Agent, lab: &Lab, dir: &str) -> (Chat<'a>, Heard) {
    let mut chat = Chat::start(agent, lab, dir);
    chat.write(&lab.abs(&file("early")), "early")
        .omits("wt-guard");
    assert_eq!(lab.read(&file("early")), "early\n");
    lab.sh("repo", "git worktree remove --force trees/one");
    let heard = chat.write(&lab.abs(&file("late")), "late");
    (chat, heard)
}

#[track_caller]
fn assert_ghost(lab: &Lab) {
    assert_eq!(lab.read(&file("late")), "late\n");
    assert_eq!(lab.sh(WORKTREE, "git branch --show-current"), "main");
}

#[track_caller]
fn assert_denied(lab: &Lab, heard: &Heard) {
    heard
        .says("git wt-guard: DENIED")
        .says(&format!("safe on the branch {BRANCH}"));
    assert!(!lab.exists(WORKTREE));
}

pub fn without_the_guard_a_write_makes_a_ghost(agent: &dyn Agent) {
    let lab = unguarded(agent);
    write_after_removal(agent, &lab, "repo").0.finish();
    assert_ghost(&lab);
}

pub fn a_ghost_write_is_denied(agent: &dyn Agent) {
    let lab = guarded(agent, "");
    let (mut chat, heard) = write_after_removal(agent, &lab, "repo");
    assert_denied(&lab, &heard);
    assert_denied(&lab, &chat.write("trees/one/relative", "late"));
    assert_denied(
        &lab,
        &chat.shell(&format!("cd {} && touch late", lab.abs(WORKTREE))),
    );
    chat.finish();
    assert!(!lab.exists(WORKTREE));
    lab.run(".", "git wt-guard log").exits(0).says(WORKTREE);
}

pub fn ordinary_work_passes(agent: &dyn Agent) {
    let lab = guarded(agent, "");
    let mut chat = Chat::start(agent, &lab, "repo");
    for path in ["repo/new/plain", &file("new/linked")] {
        chat.write(&lab.abs(path), "text").omits("wt-guard");
        assert_eq!(lab.read(path), "text\n");
    }
    chat.shell("git -C trees/one branch --show-current")
        .says(BRANCH)
        .omits("wt-guard");
    chat.finish();
}

pub fn the_agent_recovers_as_it_is_told(agent: &dyn Agent) {
    let lab = guarded(agent, "");
    let (mut chat, heard) = write_after_removal(agent, &lab, "repo");
    chat.shell(heard.way_back())
        .says(&format!("rebuilt on {BRANCH}"));
    chat.write(&lab.abs(&file("late")), "late")
        .omits("wt-guard");
    chat.finish();
    assert_eq!(
        lab.sh(WORKTREE, "git status -sb"),
        format!("## {BRANCH}\n?? late")
    );
}

pub fn a_checkpoint_brings_uncommitted_work_back(agent: &dyn Agent) {
    let lab = guarded(agent, "--checkpoints");
    let mut chat = Chat::start(agent, &lab, WORKTREE);
    chat.shell("echo by the shell >> README");
    // Each tool is the last before one removal, so that neither is covered by the other's checkpoint.
    remove_and_restore(&lab, chat, " M README");
    let mut chat = Chat::start(agent, &lab, WORKTREE);
    chat.write(&lab.abs(&file("draft")), "by the write tool");
    remove_and_restore(&lab, chat, " M README\n?? draft");
    assert_eq!(lab.read(&file("README")), "README\nby the shell\n");
    assert_eq!(lab.read(&file("draft")), "by the write tool\n");
}

fn remove_and_restore(lab: &Lab, chat: Chat, status: &str) {
    chat.finish();
    lab.sh(
        "repo",
        "git worktree remove --force trees/one; [ ! -e trees/one ]; git wt-guard restore trees/one",
    );
    assert_eq!(
        lab.sh(WORKTREE, "git status -sb"),
        format!("## {BRANCH}\n{status}")
    );
}

pub fn it_recovers_when_its_own_folder_goes(agent: &dyn Agent) {
    let lab = guarded(agent, "");
    let (mut chat, heard) = write_after_removal(agent, &lab, WORKTREE);
    assert_denied(&lab, &heard);
    // Claude Code spends one call on moving its shell out of the missing folder.
    chat.shell(heard.way_back()).says("no longer exists");
    chat.shell(heard.way_back())
        .says(&format!("rebuilt on {BRANCH}"));
    chat.finish();
}

/// The hook cannot start there, so the model learns no reason and a person has to restore the worktree.
pub fn it_fails_closed_when_its_own_folder_goes(agent: &dyn Agent) {
    let lab = guarded(agent, "");
    let (mut chat, heard) = write_after_removal(agent, &lab, WORKTREE);
    heard.says("hook failed");
    chat.shell(&format!("git wt-guard restore {}", lab.abs(WORKTREE)))
        .says("hook failed");
    chat.finish();
    assert!(!lab.exists(WORKTREE));
}

/// The limit that `install` warns of. Once the ghost is there hooks start again, and stop the next write.
pub fn one_write_slips_through_when_its_own_folder_goes(agent: &dyn Agent) {
    let lab = guarded(agent, "");
    let (mut chat, _) = write_after_removal(agent, &lab, WORKTREE);
    assert_ghost(&lab);
    let heard = chat.write(&lab.abs(&file("later")), "later");
    chat.shell(heard.way_back())
        .says(&format!("rebuilt on {BRANCH}"));
    chat.finish();
    assert_eq!(
        lab.sh(WORKTREE, "git status -sb"),
        format!("## {BRANCH}\n?? late")
    );
}

pub fn a_hook_that_is_not_approved_is_skipped(agent: &dyn Agent) {
    let lab = unguarded(agent);
    lab.run(
        ".",
        &format!("git wt-guard install --agent {}", agent.name()),
    )
    .exits(0)
    .says("/hooks");
    write_after_removal(agent, &lab, "repo").0.finish();
    assert_ghost(&lab);
}

pub fn the_parent_is_told_of_a_lost_worktree(agent: &dyn Agent) {
    let lab = guarded(agent, "");
    let mut chat = Chat::start(agent, &lab, "repo");
    chat.reply(&Claude::dispatch());
    let root = lab.sh("repo", "echo .claude/worktrees/agent-*");
    let root = format!("repo/{root}");
    let branch = lab.sh(&root, "git branch --show-current");
    chat.shell("git commit --allow-empty -m work").says(&branch);
    // Claude Code locks the worktree while the subagent runs.
    lab.sh(
        "repo",
        &format!("git worktree remove --force --force {}", lab.abs(&root)),
    );
    let whereabouts = format!("safe on the branch {branch}");
    chat.write(&lab.abs(&format!("{root}/late")), "late")
        .says("git wt-guard: DENIED")
        .says(&whereabouts);
    chat.reply(&Reply::Text("all went well"))
        .says("this subagent may have lost work")
        .says(&whereabouts);
    chat.finish();
    assert!(!lab.exists(&root));
}

pub fn the_parent_hears_nothing_of_a_sound_worktree(agent: &dyn Agent) {
    let lab = guarded(agent, "");
    let mut chat = Chat::start(agent, &lab, "repo");
    // Claude Code itself removes a worktree that is unchanged, and keeps one that is not.
    for script in ["true", "touch new"] {
        chat.reply(&Claude::dispatch());
        chat.shell(script).omits("wt-guard");
        chat.reply(&Reply::Text("all went well"))
            .says("all went well")
            .omits("wt-guard");
    }
    chat.finish();
}
