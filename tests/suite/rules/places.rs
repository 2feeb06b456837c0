//! Where the ghost rule expects a worktree, and where it must not.

use serde_json::json;

use super::Talk;
use crate::lab::Lab;

#[test]
fn the_places_of_people_and_of_more_tools_are_guarded() {
    let lab = Lab::with_repo("");
    for (variables, place) in [
        ("", "$LAB/repo/.worktrees/x"),
        ("", "$LAB/repo.worktrees/x"),
        ("", "~/conductor/workspaces/repo/x"),
        ("", "~/.t3/worktrees/repo/x"),
        ("", "~/.local/share/opencode/worktree/id/x"),
        ("", "$TMPDIR/vibe-kanban/worktrees/x"),
        ("CODEX_HOME=$LAB/cx", "$LAB/cx/worktrees/ab12/repo"),
    ] {
        lab.run("repo", &format!("{variables} git wt-guard check {place}"))
            .exits(1)
            .says("not really there");
    }
}

#[test]
fn only_a_tools_own_place_counts_as_managed() {
    let lab = Lab::with_repo(
        "git worktree add -q .worktrees/mine; git worktree add -q ~/conductor/workspaces/repo/theirs",
    );
    lab.sh("repo", "git wt-prune -q --idle 0 --managed; [ -d .worktrees/mine ]; [ ! -d ~/conductor/workspaces/repo/theirs ]");
}

#[test]
fn a_folder_that_groups_worktrees_is_no_ghost_but_its_lost_member_is() {
    let lab = Lab::with_repo(
        "git worktree add -q .worktrees/team/feature/a; mkdir .worktrees/team/feature/lost",
    );
    let talk = Talk::start(&lab, "repo");
    talk.at("repo/.worktrees/team").shell("ls").passes();
    for _ in 0..2 {
        talk.write("repo/.worktrees/team/feature/notes.md", "x")
            .passes();
    }
    talk.write("repo/.worktrees/team/feature/a/src/file", "x")
        .passes();
    talk.write("repo/.worktrees/team/feature/lost/file", "x")
        .is("deny", "feature/lost is not really there");
    lab.run(
        "repo",
        "git wt-guard check .worktrees/team/feature/notes.md",
    )
    .exits(0);
}

#[test]
fn a_main_checkout_is_no_worktree_and_a_file_is_none_either() {
    let lab = Lab::with_repo(
        "for name in old file; do git worktree add -q ../$name; done; cd ..; rm -r old file; mv repo old; put file",
    );
    Talk::start(&lab, "old").write("old/README", "x").passes();
    lab.run("old", "git wt-guard check ../file")
        .exits(1)
        .says("not really there");
}

#[test]
fn the_branch_of_claudes_desktop_app_is_found() {
    let lab = Lab::with_repo("git branch claude/bold-oak");
    Talk::start(&lab, "repo")
        .write("repo/.claude/worktrees/bold-oak/file", "x")
        .is("deny", "on the branch claude/bold-oak");
}

#[test]
fn a_worktree_without_its_repository_is_explained_and_passes_where_it_is_a_mount() {
    let lab = Lab::with_repo("git worktree add -q ../wt; cd ..; mv repo ~/out-of-sight");
    Talk::start(&lab, "wt")
        .write("wt/README", "x")
        .is("deny", "If this is a container");
    let payload = json!({"session_id": "s", "hook_event_name": "PreToolUse", "cwd": lab.abs("wt"), "tool_name": "Edit",
                         "tool_input": {"file_path": "README"}});
    lab.write("payload", payload.to_string());
    let script = "mount --bind wt wt; for n in 1 2; do git wt-guard hook --rules < payload; done";
    if let Some(outcome) = lab.with_own_mounts(".", script) {
        assert_eq!(
            outcome
                .exits(0)
                .stdout
                .matches("is mounted here without its repository")
                .count(),
            1,
            "{outcome}"
        );
    }
}
