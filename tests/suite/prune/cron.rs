use super::PRUNE;
use crate::lab::Lab;

#[test]
fn all_repositories_under_a_bare_environment_and_quiet_when_idle() {
    let lab = Lab::with_repo(
        "git worktree add -q ../a; git clone -q . nested/clone; git -C nested/clone worktree add -q $LAB/b",
    );
    lab.sh(".", "git clone -q --bare repo bare.git; git -C bare.git worktree add -q ../c; git clone -q repo ~/outside; git -C ~/outside worktree add -q ~/d; ln -s ~ link");
    let cron = "env -i PATH=\"$PATH\" GIT_CONFIG_NOSYSTEM=1 git wt-prune -q --idle 0 --all $LAB";
    let run = lab.run(".", cron);
    assert_eq!(
        (
            run.exits(0).stdout.matches("Removed worktree").count(),
            run.stderr.as_str()
        ),
        (3, ""),
        "{run}"
    );
    assert!(lab.exists("../home/d"));
    lab.run(".", cron).is_silent();
}

#[test]
fn one_bad_repository_does_not_end_the_run() {
    let lab = Lab::with_merged_worktree("git init -q ../bad; echo '[broken' >> ../bad/.git/config");
    lab.run(".", &format!("{PRUNE} --all . absent"))
        .exits(1)
        .says("bad/.git/config")
        .says("absent does not exist")
        .says("removed_worktrees=1");
}

#[test]
fn a_repository_that_git_refuses_gets_a_clear_line() {
    let lab = Lab::with_merged_worktree("");
    let Some(_) = lab.as_nobody() else { return };
    lab.run(".", &format!("{PRUNE} --all"))
        .exits(1)
        .says("because another user owns it")
        .says("safe.directory");
    assert!(lab.exists("wt"));
}

#[test]
fn an_inherited_git_dir_touches_no_other_repository() {
    let lab = Lab::with_merged_worktree("put work edited; git worktree add -q ../clean");
    lab.sh(".", &format!("GIT_DIR=$LAB/repo/.git GIT_INDEX_FILE=$LAB/repo/.git/index GIT_WORK_TREE=$LAB/repo {PRUNE}"));
    assert!(lab.exists("wt") && !lab.exists("clean"));
}

#[test]
fn a_base_is_needed_only_where_there_is_something_to_prune() {
    let lab = Lab::with_merged_worktree("git branch staging; git init -q ../plain; mkdir ../empty");
    lab.run(".", &format!("{PRUNE} --all --base staging"))
        .exits(0)
        .says("removed_worktrees=1");
    lab.run("empty", "git wt-prune --all")
        .exits(0)
        .says("base=none, idle_minutes=1440,");
}

#[test]
fn an_error_under_all_names_its_repository() {
    let lab = Lab::with_merged_worktree("git config wt-prune.idle soon");
    lab.run(".", "git wt-prune --all .")
        .exits(1)
        .says(&format!("error: in {}: ", lab.abs("repo")));
}

#[test]
fn the_places_of_other_tools_count_as_managed() {
    let lab = Lab::with_repo("commit .gitignore dist");
    for (number, place) in [
        "~/conductor/workspaces/repo/oslo",
        "~/.t3/worktrees/repo/b",
        "~/.local/share/opencode/worktree/abc/w",
        "$TMPDIR/vibe-kanban/worktrees/ab/repo",
        "../repo.worktrees/copilot-worktree-1",
    ]
    .iter()
    .enumerate()
    {
        lab.sh(
            "repo",
            &format!("git worktree add -q -b b{number} {place}; put {place}/dist/out"),
        );
    }
    lab.sh("repo", "git worktree add -q ../repo.worktrees/mine");
    let summary = &lab.prune("--managed").json()["summary"];
    assert_eq!(summary["removed_worktrees"], 5);
    assert_eq!(summary["reasons"], serde_json::json!({"protected": 1}));
}
