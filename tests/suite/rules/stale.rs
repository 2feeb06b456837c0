use super::{ADD_WORKTREE, Talk};
use crate::lab::Lab;

const THEY_DELETE: &str = "cd ../other; drop README; git push -q; cd ../repo; git fetch -q";

#[test]
fn a_conversation_that_starts_behind_is_told_once_and_can_catch_up() {
    let lab = Lab::with_clones(THEY_DELETE);
    let (talk, greeting) = Talk::start_and_listen(&lab, "repo");
    greeting
        .is("warn", "1 commit behind \"origin/main\"")
        .is("warn", "1 file (\"README\")");
    Talk::start_and_listen(&lab, "repo").1.passes();
    talk.shell(greeting.way_out()).passes();
    assert_eq!(lab.head("repo"), lab.head("other"));
}

#[test]
fn with_no_remote_the_base_is_the_local_default_branch() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; commit theirs; cd ../wt; commit ours"
    ));
    let greeting = Talk::start_and_listen(&lab, "wt").1;
    lab.run(".", greeting.is("warn", "behind \"main\"").way_out())
        .says("add theirs");
    Talk::start_and_listen(&lab, "repo").1.passes();
}

#[test]
fn an_edit_of_a_file_that_the_base_has_deleted_since_is_told_once() {
    let lab = Lab::with_clones("git switch -qc topic");
    let talk = Talk::start(&lab, "repo");
    talk.write("repo/README", "one").passes();
    lab.sh("repo", THEY_DELETE);
    talk.write("repo/new", "x").passes();
    talk.write("repo/README", "two")
        .is("warn", "which \"origin/main\" has deleted");
    talk.write("repo/README", "three").passes();
    lab.sh("repo", "git config wt-guard.stale deny");
    talk.write("repo/README", "four").is("deny", "(stale)");
}

#[test]
fn a_stale_catalog_is_told_of_at_the_start() {
    let lab = Lab::with_repo("git fresh catalog; commit more");
    lab.sh(
        ".",
        Talk::start_and_listen(&lab, "repo")
            .1
            .is("warn", "the catalog")
            .way_out(),
    );
    Talk::start_and_listen(&lab, "repo/.agent").1.passes();
}

#[test]
fn only_a_change_of_branch_by_somebody_else_is_told() {
    let lab = Lab::with_repo(&format!("commit second; {ADD_WORKTREE}"));
    let talk = Talk::start(&lab, "repo");
    talk.write("wt/a", "x").passes();
    talk.shell("git -C ../wt switch -qc own; git switch -qc mine; git commit -q --amend -m other")
        .passes();
    talk.write("wt/a", "y").passes();
    lab.sh("repo", "commit by-a-person");
    talk.write("repo/a", "x").passes();

    lab.sh("repo", "git reset -q HEAD~2");
    talk.shell("touch b")
        .is("warn", "somebody else has changed the branch");
    lab.sh("wt", "git switch -qc theirs");
    talk.write("wt/a", "z")
        .is("warn", "was on \"own\"")
        .is("warn", "now on \"theirs\"");
    talk.write("wt/a", "again").passes();
}

#[test]
fn a_command_whose_end_is_never_reported_counts_as_our_own() {
    let lab = Lab::with_repo("");
    let talk = Talk::start(&lab, "repo");
    talk.event("PreToolUse", serde_json::json!({"tool_name": "Bash", "tool_input": {"command": "git switch -c own; false"}}));
    lab.sh("repo", "git switch -qc own");
    talk.write("repo/a", "x").passes();
    lab.sh("repo", "git switch -qc theirs");
    talk.write("repo/a", "y").is("warn", "somebody else");
}

#[test]
fn a_commit_that_undoes_merged_work_is_told_of_once() {
    let lab = Lab::with_clones(
        "git switch -qc topic; commit mine; cd ../other; commit README fixed; git push -q",
    );
    let talk = Talk::start(&lab, "repo");
    talk.shell("git fetch -q; git reset -q --soft origin/main")
        .passes();
    let warning = talk.shell("git commit -qm squashed");
    lab.run(
        ".",
        warning
            .is("warn", "undoes 1 commit of \"origin/main\"")
            .way_out(),
    )
    .says("cherry-pick");
    talk.shell("git commit -q --allow-empty -m more").passes();
}

#[test]
fn the_way_to_catch_up_overwrites_no_ignored_file() {
    let lab = Lab::with_clones(
        "(cd ../other; commit .env theirs; git push -q); git fetch -q; echo .env >> .git/info/exclude; put .env precious",
    );
    let (_, heard) = Talk::start_and_listen(&lab, "repo");
    lab.run("repo", heard.way_out()).exits(1).says(".env");
    lab.run("repo", "git fresh --expect origin/main")
        .says("first move .env away")
        .omits("git switch");
    assert_eq!(lab.read("repo/.env"), "precious\n");
}
