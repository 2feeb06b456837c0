//! Leftover folders whose registration is gone.

#[cfg(target_os = "linux")]
use super::PRUNE;
use crate::lab::{Lab, strings};

const PLACE: &str = "repo/.claude/worktrees/wt";

/// The folder has an edit, a new file, an ignored one, a deleted one and a cache. `loss` then runs in it.
fn with_orphan(loss: &str) -> Lab {
    Lab::with_repo(&format!(
        "commit .gitignore $'.env\\nnode_modules/\\n.claude/'; commit same; commit deleted
         git worktree add -q .claude/worktrees/wt; cd .claude/worktrees/wt
         put README edited; put draft; put .env secret; rm deleted; put node_modules/cache
         rm -r $LAB/repo/.git/worktrees; {loss}"
    ))
}

#[test]
fn an_orphan_is_reported_goes_by_its_flag_and_comes_back() {
    for loss in ["true", "rm .git", "git -C $LAB/repo branch -qD wt"] {
        let lab = with_orphan(loss);
        let work = lab.files(PLACE, &[".git", "node_modules"]);
        assert_eq!(lab.kept_for("--dirty --unmerged"), "unsound", "{loss}");

        let before = lab.files(".", &[]);
        assert_eq!(
            lab.prune("-n --orphans").item("worktrees", "wt")["action"],
            "would-remove",
            "{loss}"
        );
        assert_eq!(lab.files(".", &[]), before, "{loss}");

        lab.removes("--orphans");
        assert!(!lab.exists(PLACE), "{loss}");
        assert_eq!(
            lab.sh(
                "repo",
                "find .git/upkeep/rescues -name same; git worktree list | sed 1d"
            ),
            "",
            "{loss}"
        );
        lab.sh("repo", "git gc -q --prune=now; git wt-prune undo");
        assert_eq!(lab.files(PLACE, &[".git"]), work, "{loss}");
    }
}

#[test]
fn an_orphan_stays_for_the_reasons_that_keep_any_worktree() {
    for (script, options, reason) in [
        ("true", "--orphans", "recent"),
        ("true", "--orphans --idle 0 --keep wt", "protected"),
        ("git init -q inner", "--orphans --idle 0", "nested"),
        ("rm .git; git init -q", "--orphans --idle 0", "unsound"),
        (
            "put sub/.git \"gitdir: $LAB/repo/.git/worktrees/wt/modules/sub\"",
            "--orphans --idle 0",
            "nested",
        ),
        (
            "rm .git; git init -q --bare",
            "--orphans --idle 0",
            "unsound",
        ),
        (
            "put .git 'gitdir: /moved/away/.git/worktrees/wt'",
            "--orphans --idle 0",
            "unsound",
        ),
    ] {
        let lab = with_orphan(script);
        let before = lab.files(PLACE, &[]);
        let item = lab
            .run("repo", &format!("git wt-prune --json {options}"))
            .item("worktrees", "wt");
        assert_eq!(strings(&item["reasons"]), [reason], "{script}");
        assert_eq!(lab.files(PLACE, &[]), before, "{script}");
    }
    let lab = with_orphan("true");
    let _user = lab.sleep_in(PLACE);
    assert_eq!(lab.kept_for("--orphans"), "live");
}

#[test]
fn a_folder_that_some_branch_tracks_is_no_cache_in_an_orphan() {
    let lab = Lab::with_repo(&format!(
        "commit .gitignore node_modules/; git worktree add -q -b feature $LAB/{PLACE}; cd $LAB/{PLACE}
         put node_modules/patched; git add -f node_modules; git commit -qm vendor; put node_modules/patched edited
         rm -r $LAB/repo/.git/worktrees"
    ));
    lab.removes("--orphans");
    lab.sh("repo", "git wt-prune undo");
    assert_eq!(
        lab.read(&format!("{PLACE}/node_modules/patched")),
        "edited\n"
    );
}

#[test]
fn outside_the_agents_places_only_a_gitlink_of_this_repository_makes_an_orphan() {
    let lab = Lab::with_repo(
        "git worktree add -q --lock ../trees/sound; git worktree add -q ../trees/wt; rm -r .git/worktrees/wt
         put ../trees/plain/file; put ../trees/foreign/.git 'gitdir: /elsewhere/.git/worktrees/x'; put .worktrees/notes/file
         commit .claude/worktrees/tracked/file",
    );
    lab.prune("--orphans").exits(0);
    assert_eq!(lab.sh(".", "ls trees"), "foreign\nplain\nsound");
    assert!(
        lab.exists("repo/.worktrees/notes/file")
            && lab.exists("repo/.claude/worktrees/tracked/file")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn killed_at_any_step_an_orphans_files_are_there_or_come_back() {
    let lab = with_orphan("true");
    let work = lab.files(PLACE, &[".git", "node_modules"]);
    let words = ["git-wt-prune", "--idle", "0", "--orphans"];
    lab.kill_at_every_step(
        "repo",
        &words,
        || !lab.exists(PLACE),
        |step| {
            lab.sh("repo", &format!("{PRUNE}; git wt-prune undo || true"));
            let mut found = lab.files(PLACE, &[".git", "node_modules"]);
            // A kill may leave the new gitlink under its temporary name.
            found.retain(|path, _| !path.to_string_lossy().starts_with("tmp_upkeep_"));
            assert_eq!(found, work, "killed at step {step}");
        },
    );
}
