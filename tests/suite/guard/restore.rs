use serde_json::json;

use super::{ADD_AGENT, AGENT};
use crate::lab::{Lab, Outcome};

impl Lab {
    /// An agent writes a file in `wt`, with checkpoints on.
    fn agent_writes(&self, file: &str, script: &str) -> Outcome {
        self.sh("wt", script);
        self.hook(&self.payload("PostToolUse", "wt", "Write", json!({"file_path": file})))
    }
}

#[test]
fn gives_back_the_commits_and_every_edit() {
    for start in ["-b topic", "--detach"] {
        for removal in ["rm -rf ../wt", "git worktree remove --force ../wt"] {
            let lab = Lab::with_repo(&format!(
                "commit .gitignore .env; commit gone; git worktree add -q {start} ../wt"
            ));
            lab.agent_writes(".env", "put .env secret").is_silent();
            lab.agent_writes("new/tool", "put new/tool; chmod +x new/tool")
                .is_silent();
            lab.sh("wt", "commit done; put README edited; rm gone; put staged; git add staged; ln -s README link");
            let (before, index) = (
                lab.state("wt"),
                lab.files("repo/.git/worktrees/wt/index", &[]),
            );
            lab.hook(&lab.payload(
                "AfterTool",
                "wt",
                "run_shell_command",
                json!({"command": "make"}),
            ))
            .is_silent();
            assert_eq!(lab.files("repo/.git/worktrees/wt/index", &[]), index);
            lab.run("wt", "git cat-file -e $(git hash-object .env)")
                .exits(1);

            lab.sh("repo", &format!("{removal}; git gc -q --prune=now"));
            lab.sh(".", "git wt-guard restore wt");

            assert_eq!(lab.state("wt"), before, "{start}, {removal}");
        }
    }
}

#[test]
fn merges_three_ways_and_never_undoes_a_newer_commit() {
    let lab = Lab::with_repo(
        r#"commit both "$(text both)"; commit clash; commit same; git worktree add -q ../wt"#,
    );
    lab.agent_writes(
        "both",
        "echo from the checkpoint >> both; put clash old; put same final; put rewritten old; put extra",
    );
    lab.sh("wt", r#"git stash -qu; commit both "$(echo newer; text both)"; commit clash newer; commit same final; git worktree remove ."#);
    lab.sh(".", "put wt/rewritten new; put wt/ghost ghost");

    lab.run("repo", "git wt-guard restore ../wt")
        .exits(0)
        .says("clash.checkpoint")
        .says("kept the 2 files");

    let files = lab.sh(
        "wt",
        "head -1 both; tail -1 both; cat clash clash.checkpoint same rewritten rewritten.checkpoint extra ghost",
    );
    assert_eq!(
        files,
        "newer\nfrom the checkpoint\nnewer\nold\nfinal\nnew\nold\nextra\nghost"
    );
}

#[test]
fn a_partial_ghost_is_filled_but_a_folder_that_only_lost_its_link_is_not() {
    let lab = Lab::with_repo(&format!(
        "commit a; {ADD_AGENT}; rm .claude/worktrees/agent-1/{{a,.git}}"
    ));
    assert_eq!(
        lab.sh(AGENT, "git wt-guard restore . >&2; git status --porcelain"),
        "D a"
    );
    lab.sh(".", &format!("rm -r {AGENT}; put {AGENT}/README rewritten"));
    assert_eq!(
        lab.sh(
            AGENT,
            "git wt-guard restore README >&2; git status --porcelain"
        ),
        "M README"
    );
}

#[test]
fn an_interrupted_removal_is_made_good_from_the_checkpoint() {
    let lab = Lab::with_repo("commit a; commit b; git worktree add -q ../wt");
    lab.agent_writes("new", "put new; rm b");
    let before = lab.state("wt");
    lab.sh("wt", "rm .git new a; git wt-guard restore .");
    assert_eq!(lab.state("wt"), before);
}

#[test]
fn private_files_survive_a_rewrite_a_second_removal_and_a_submodule_without_a_repository() {
    let lab = Lab::with_repo(
        "commit .gitignore .env; git init -q ../lib; (cd ../lib; commit code); git submodule -q add $LAB/lib; git commit -qm lib",
    );
    lab.sh(
        "repo",
        "git worktree add -q ../wt; git -C ../wt submodule -q update --init",
    );
    lab.agent_writes(".env", "put .env first");
    lab.agent_writes("lib/code", "put lib/code edited");
    lab.run(
        "repo",
        "rm -rf ../wt .git/modules .git/worktrees/wt/modules; put ../wt/.env second; git wt-guard restore ../wt",
    )
    .exits(0)
    .says("its submodule is not checked out");
    assert_eq!(
        lab.sh("wt", "cat .env .env.checkpoint lib.checkpoint/code"),
        "second\nfirst\nedited"
    );

    lab.agent_writes("more", "put more");
    assert_eq!(
        lab.sh(
            "repo",
            "git worktree remove -ff ../wt; git wt-guard restore ../wt >&2; cat ../wt/.env"
        ),
        "second"
    );
}

#[test]
fn the_checkpoint_of_an_earlier_worktree_is_not_merged() {
    let lab = Lab::with_repo("git worktree add -q ../wt");
    lab.agent_writes("junk", "put junk");
    lab.sh(
        "repo",
        "git worktree remove -f ../wt; git worktree add -q -b other ../wt; rm -r ../wt; git wt-guard restore ../wt",
    );
    assert!(!lab.exists("wt/junk"));
}

#[test]
fn a_slip_of_the_hand_makes_no_worktree() {
    let lab = Lab::with_repo("commit dir/file");
    for arguments in ["main", "dir --branch new", ". --branch new"] {
        lab.run("repo", &format!("git wt-guard restore {arguments}"))
            .exits(1)
            .says("no worktree is known");
    }
}

#[test]
fn works_from_inside_the_deleted_folder() {
    let lab = Lab::with_repo(ADD_AGENT);
    lab.run(AGENT, "git worktree remove .; git wt-guard restore .")
        .exits(0)
        .says("rebuilt on worktree-agent-1");
}

#[test]
fn a_ghost_that_never_had_a_branch_keeps_its_files() {
    let lab = Lab::with_repo("put .claude/worktrees/agent-1/work");
    lab.run(AGENT, "git wt-guard restore .")
        .exits(1)
        .says("--branch");
    lab.recover(AGENT, &lab.shell_tool(AGENT, "git commit -am x"));
    assert_eq!(
        lab.sh(AGENT, "git branch --show-current; git status --porcelain"),
        "worktree-agent-1\n?? work"
    );
}

#[test]
fn a_repository_made_in_the_ghost_is_set_aside_whole() {
    let lab = Lab::with_repo(
        "git worktree add -q ../wt; rm -r ../wt; git init -q ../wt; cd ../wt; commit stray",
    );
    let stray = lab.head("wt");
    lab.run("repo", "git wt-guard restore ../wt")
        .exits(0)
        .says("displaced");
    assert_eq!(
        lab.sh(
            "repo",
            "git --git-dir .git/upkeep/displaced/* rev-parse HEAD"
        ),
        stray
    );
}

#[test]
fn a_deleted_or_taken_branch_does_not_stop_it() {
    for (script, branch) in [("git branch -qD wt", "wt"), ("git switch -q wt", "")] {
        let lab = Lab::with_repo("git worktree add -q ../wt");
        lab.agent_writes("new", "commit done; put new");
        let tip = lab.head("wt");
        lab.sh(
            "repo",
            &format!("git worktree remove --force ../wt; {script}; git wt-guard restore ../wt"),
        );
        assert_eq!(
            (
                lab.head("wt"),
                lab.sh("wt", "git branch --show-current"),
                lab.exists("wt/new")
            ),
            (tip, branch.into(), true)
        );
    }
}

#[test]
fn a_new_worktree_in_the_same_place_does_not_overwrite_the_old_checkpoint() {
    let lab = Lab::with_repo("git worktree add -q ../wt");
    lab.agent_writes("first", "put first");
    lab.sh(
        "repo",
        "git worktree remove --force ../wt; git worktree add -q ../wt",
    );
    lab.agent_writes("second", "put second");
    assert_eq!(
        lab.sh(
            "wt",
            "git upkeep undo $(git upkeep log | tail -1 | cut -f1) >&2; ls"
        ),
        "README\nfirst"
    );
}

#[test]
fn a_checkpoint_skips_a_huge_file_and_never_fails_the_call() {
    let lab = Lab::with_repo("git worktree add -q ../wt");
    lab.agent_writes("huge", "dd if=/dev/null of=huge bs=1048576 seek=40")
        .exits(0)
        .says("skips huge");
    lab.agent_writes("new", "put ../repo/.git/worktrees/wt/index garbage")
        .exits(0)
        .says("no checkpoint was saved");
}

#[test]
fn a_dry_run_writes_nothing() {
    let lab = Lab::with_repo("git worktree add -q ../wt; rm -r ../wt");
    let before = lab.files("..", &[]);
    lab.run(
        "repo",
        "git wt-guard -n restore ../wt; git wt-guard -n add ../new; git wt-guard -n install",
    )
    .exits(0)
    .says("would");
    assert_eq!(lab.files("..", &[]), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_restore_killed_at_any_step_is_finished_by_the_next() {
    let lab = Lab::with_repo("commit a; git worktree add -q ../wt");
    lab.agent_writes("new", "put new; put README edited; rm a");
    let before = lab.state("wt");
    lab.sh("repo", "git worktree remove --force ../wt");
    let check = |step| {
        lab.sh("repo", "git wt-guard restore ../wt");
        assert_eq!(lab.state("wt"), before, "killed at step {step}");
    };
    let is_halfway = || lab.exists("wt/README") && !lab.exists("wt/new");
    lab.kill_at_every_step(
        "repo",
        &["git-wt-guard", "restore", "../wt"],
        is_halfway,
        check,
    );
}
