use super::PRUNE;
use crate::lab::Lab;

const SUBMODULE: &str = "git init -q ../lib; (cd ../lib; commit code); git submodule -q add $LAB/lib; git commit -qm lib; git -C ../repo merge -q wt";

#[test]
fn each_hazard_keeps_the_worktree_untouched() {
    for (script, reason) in [
        ("put work edited", "dirty"),
        ("put new; git add new", "dirty"),
        ("git config status.showUntrackedFiles no; put new", "dirty"),
        (
            "git update-index --skip-worktree work; put work edited",
            "dirty",
        ),
        (
            "git update-index --assume-unchanged work; put work edited",
            "dirty",
        ),
        ("git config core.ignoreCase true; put WORK", "dirty"),
        ("put notes/.git/todo", "dirty"),
        ("put .env secret", "ignored"),
        ("put .env mine; put ../repo/.env theirs", "ignored"),
        ("commit more", "unmerged"),
        ("git switch -q --detach; commit unique", "unmerged"),
        ("git worktree lock .", "locked"),
        (
            "git worktree lock --reason 'on a stick, pid=999999999' .",
            "locked",
        ),
        ("git worktree lock --reason 'hermes pid=1' .", "locked"),
        ("git switch -qc release/1.x", "protected"),
        ("git switch -qc develop", "protected"),
        ("git config wt-prune.keep 'w?'", "protected"),
        (
            "GIT_SEQUENCE_EDITOR='sed -i.bak s/pick/edit/' git rebase -qi HEAD~; git commit -q --amend -m amended",
            "operation",
        ),
        ("git bisect start", "operation"),
        ("git revert --no-commit HEAD", "operation"),
        (
            "git init -q node_modules/pkg; cd node_modules/pkg; commit own",
            "nested",
        ),
        (
            "git init -q --bare node_modules/store; git clone -q --shared node_modules/store ../borrower",
            "nested",
        ),
        (
            "git worktree add -q --lock build/inner; put build/inner/new",
            "nested",
        ),
        (
            &format!("{SUBMODULE}; cd lib; git switch -qc side; commit own; git switch -q main"),
            "nested",
        ),
        ("rm .git", "unsound"),
        ("put $LAB/repo/.git/worktrees/wt/index garbage", "unknown"),
        ("touch $LAB/repo/.git/worktrees/wt/index.lock", "unknown"),
        ("git update-ref -d refs/heads/wt", "unknown"),
    ] {
        let lab = Lab::with_merged_worktree(&format!("git worktree add -q ../z-done; {script}"));
        let before = (
            lab.files("wt", &[]),
            lab.files("repo/.git/worktrees/wt", &[]),
        );
        assert_eq!(lab.kept_for(""), reason, "{script}");
        assert_eq!(
            (
                lab.files("wt", &[]),
                lab.files("repo/.git/worktrees/wt", &[])
            ),
            before,
            "{script}"
        );
        assert!(!lab.exists("z-done"), "the run goes on after {script}");
    }
}

#[test]
fn what_holds_no_work_does_not_keep_it() {
    for script in [
        "put node_modules/pkg/index.js; touch node_modules/pkg/.git",
        "put build/CACHEDIR.TAG 'Signature: 8a477f597d28d172789f06886806bc55'; put build/out",
        "git config wt-prune.cache build; put build/out",
        "put .env same; put ../repo/.env same",
        "put work edited; git stash -q",
        "git worktree lock --reason 'claude agent a1 (pid 999999999 start today)' .",
        SUBMODULE,
        &format!(
            "{SUBMODULE}; (cd ../lib; git switch -q --detach; commit aside; git tag v1); git -C lib fetch -q --tags"
        ),
    ] {
        let lab = Lab::with_merged_worktree(script);
        lab.removes("");
        assert_eq!(
            lab.sh("repo", "find .git/upkeep -name node_modules -o -name build"),
            "",
            "{script}"
        );
    }
}

#[test]
fn a_symlink_is_unlinked_and_never_followed() {
    let lab = Lab::with_merged_worktree(
        "put ../common/data; mkdir node_modules; ln -s $LAB/common node_modules/link; ln -s ../common .env",
    );
    lab.removes("");
    assert!(lab.exists("common/data"));
}

#[test]
fn a_mount_inside_keeps_it() {
    let lab = Lab::with_merged_worktree("mkdir -p 'node_modules/my data'; put ../volume/data");
    let Some(run) = lab.with_own_mounts(
        "repo",
        &format!("mount --bind ../volume '../wt/node_modules/my data'; {PRUNE} --dirty"),
    ) else {
        return;
    };
    run.exits(0)
        .says("Skipping nested worktree")
        .says("mount point");
    assert!(lab.exists("volume/data"));
}

#[test]
fn idleness_goes_by_use_and_never_by_a_commits_date() {
    let backdate = "backdate ../wt .git/worktrees/wt";
    let lab = Lab::with_merged_worktree("");
    assert_eq!(lab.kept_for("--idle 1d"), "recent");
    for use_of_it in [
        "touch ../wt/work",
        "git -C ../wt add -A; touch .git/worktrees/wt/index",
        "git -C ../wt switch -q --detach",
    ] {
        lab.sh("repo", &format!("{backdate}; {use_of_it}"));
        assert_eq!(lab.kept_for("--idle 1d"), "recent", "{use_of_it}");
    }
    lab.sh(
        "repo",
        &format!("{backdate}; git wt-prune -n; touch .git/worktrees/wt/logs/HEAD || true"),
    );
    lab.removes("--idle 1d");
}

#[test]
fn managed_and_keep_narrow_the_run() {
    let lab = Lab::with_merged_worktree(
        "git worktree add -q -b agent/x/y ../repo/.claude/worktrees/a; put ../repo/.claude/worktrees/a/.env",
    );
    for option in [
        "--keep 'agent/*' --keep wt",
        "--keep '.claude/worktrees/*' --keep ../wt",
        "--keep \"$LAB/*\"",
    ] {
        assert_eq!(lab.kept_for(option), "protected");
        assert!(lab.exists("repo/.claude/worktrees/a"), "{option}");
    }
    assert_eq!(lab.kept_for("--managed"), "protected");
    assert_eq!(
        lab.sh(
            "repo",
            "ls .claude/worktrees; cat .git/upkeep/rescues/*/files/.env"
        ),
        "../repo/.claude/worktrees/a/.env"
    );
}

#[test]
fn a_folder_that_only_looks_like_a_worktree_is_reported_and_left() {
    let lab = Lab::with_repo("put .claude/worktrees/wt/work");
    assert_eq!(lab.kept_for("--dirty --unmerged"), "unsound");
}

#[test]
fn a_missing_folder_is_waited_for_and_its_registration_can_come_back() {
    let lab = Lab::with_merged_worktree(
        "git switch -q --detach; commit unique; put staged; git add staged",
    );
    let before = lab.state("wt");
    lab.sh("repo", "mv ../wt ../away; backdate .git/worktrees; git worktree add -q ../volume/w; rm -r ../volume");
    assert_eq!(lab.kept_for(""), "missing");

    lab.sh("repo", "git config wt-prune.missingIdle 0");
    lab.removes("");
    assert_eq!(
        lab.prune("").item("worktrees", "volume/w")["reasons"][0],
        "missing"
    );
    assert!(lab.has_branch("'rescued-wt-*'"));

    lab.sh(
        "repo",
        "git gc -q --prune=now; mv ../away ../wt; git wt-prune undo",
    );
    assert_eq!(lab.state("wt"), before);
    lab.sh("wt", "git fsck --no-dangling; git wt-guard --linked");
}

#[test]
fn a_missing_folder_that_is_locked_stays_registered() {
    let lab = Lab::with_merged_worktree(
        "git config wt-prune.missingIdle 0; git worktree lock --reason 'on a portable disk' .; rm -r $PWD",
    );
    assert_eq!(lab.kept_for(""), "locked");
}
