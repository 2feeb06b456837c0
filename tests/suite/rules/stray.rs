use serde_json::json;

use super::{ADD_WORKTREE, Talk};
use crate::lab::Lab;

#[test]
fn a_conversation_in_a_worktree_is_asked_before_it_changes_another_checkout() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; git worktree add -q ../wt/inner; put README mine"
    ));
    let talk = Talk::start(&lab, "wt");
    talk.write("repo/README", "x")
        .is("ask", &format!("Your own is \"{}\"", lab.abs("wt/README")));
    talk.write("repo/new/file", "x").is("ask", "(stray)");
    talk.write("wt/inner/README", "x").is("ask", "(stray)");
    for command in [
        "git -C ../repo reset --hard",
        "cd ../repo && git commit -am x",
        "GIT_DIR=../repo/.git git checkout -b x",
        "sh -c 'echo x > ../repo/README'",
        "M=../repo; sed -i s/a/b/ $M/README",
        "cp README ../repo",
        "rm ../repo/READ*",
        "find ../repo -name README -delete",
    ] {
        talk.shell(command).is("ask", "(stray)");
    }
    let question = talk.at("repo").shell("git stash");
    assert_eq!(
        question.is("ask", "`git stash`").way_out(),
        format!("cd {}", lab.abs("wt"))
    );
    assert_eq!(lab.read("repo/README"), "mine\n");
}

#[test]
fn what_changes_no_work_of_another_checkout_passes() {
    let lab = Lab::with_repo(&format!(
        "commit .gitignore scratch; {ADD_WORKTREE}; git init -q ../other; git worktree add -q ../idle"
    ));
    let talk = Talk::start(&lab, "wt");
    for file in [
        "wt/README",
        "repo/scratch/plan.md",
        "repo/.git/info/exclude",
        "other/file",
        "notes",
    ] {
        talk.write(file, "x\n").passes();
    }
    for command in [
        "git -C ../repo log -1; git -C ../repo fetch; git -C ../repo branch spare; cp ../repo/README copy",
        "cd ../repo && git worktree add -q sub && cd sub && git commit --allow-empty -qm x",
        "mkdir ../repo/scratch/empty; rm -rf ../repo/scratch/empty ../repo/absent; git worktree remove ../idle",
    ] {
        talk.shell(command).passes();
    }
    Talk::start(&lab, "repo")
        .at("wt")
        .write("repo/README", "x")
        .passes();
}

#[test]
fn a_submodule_belongs_to_its_superproject() {
    let lab = Lab::with_repo(&format!(
        "git init -q ../lib; (cd ../lib; commit code); git submodule -q add $LAB/lib; git commit -qm lib
         {ADD_WORKTREE}; git -C ../wt submodule -q update --init"
    ));
    let talk = Talk::start(&lab, "wt/lib");
    talk.write("wt/README", "x").passes();
    talk.write("wt/lib/code", "x").passes();
    talk.write("repo/lib/code", "x").is("ask", "(stray)");
}

#[test]
fn a_subagent_belongs_to_its_own_worktree_or_else_to_its_parents() {
    let lab = Lab::with_repo(&format!("{ADD_WORKTREE}; git worktree add -q ../second"));
    let free = Talk::start(&lab, "repo");
    free.subagent("isolated", "wt")
        .at("repo")
        .shell("git reset --hard")
        .is("ask", "this subagent belongs");
    free.at("wt").shell("ls").passes();
    free.subagent("plain", "wt")
        .write("second/README", "x")
        .passes();
    Talk::start(&lab, "wt")
        .subagent("plain", "repo")
        .write("repo/README", "x")
        .is("ask", "(stray)");
}

#[test]
fn a_conversation_belongs_to_a_worktree_from_entering_until_leaving_it() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let talk = Talk::start(&lab, "repo");
    let entered =
        json!({"tool_name": "EnterWorktree", "tool_response": {"worktreePath": lab.abs("wt")}});
    talk.at("wt").event("PostToolUse", entered).passes();
    talk.event("SessionStart", json!({"source": "compact"}))
        .passes();
    talk.write("repo/README", "x").is("ask", "(stray)");

    lab.write("wt/draft", "an hour of work");
    let leaving = json!({"tool_name": "ExitWorktree", "tool_input": {"action": "remove", "discard_changes": true}});
    talk.at("wt").event("PreToolUse", leaving.clone()).passes();
    lab.sh("repo", "git worktree remove --force ../wt");
    let told = talk.event("PostToolUse", leaving);
    talk.write("repo/README", "x").passes();
    lab.sh(
        ".",
        told.is("warn", "took away")
            .text
            .split_once("run: ")
            .unwrap()
            .1,
    );
    assert_eq!(lab.read("wt/draft"), "an hour of work");
}

#[test]
fn a_conversation_whose_worktree_has_gone_is_shown_the_way_back() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let talk = Talk::start(&lab, "wt");
    lab.sh("repo", "git worktree remove ../wt");
    let question = talk.at("repo").write("repo/README", "x");
    talk.at("repo")
        .shell(question.is("ask", "is gone").way_out())
        .passes();
    talk.write("wt/README", "x").passes();
}

#[test]
fn a_search_and_a_worktree_of_its_own_making_are_no_straying() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let talk = Talk::start(&lab, "wt");
    talk.shell("find ../repo -name git -exec grep -l git {} +")
        .passes();
    talk.shell("git worktree add -q -b baseline ../baseline")
        .passes();
    talk.shell("cd ../baseline && git reset -q --hard && ls > out")
        .passes();
    talk.shell("git worktree add ../repo").passes();
    talk.shell("find ../repo -name x -exec rm {} +")
        .is("ask", "would remove files in");
    for step in [
        "update-ref HEAD wt",
        "symbolic-ref HEAD refs/heads/x",
        "branch -m x",
    ] {
        talk.shell(&format!("git -C ../repo {step}"))
            .is("ask", "(stray)");
    }
}

#[test]
fn a_free_conversation_stays_free_when_it_is_resumed_in_a_worktree() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let talk = Talk::start(&lab, "repo").at("wt");
    talk.event("SessionStart", serde_json::json!({"source": "resume"}));
    talk.write("repo/README", "x").passes();
}

#[test]
fn a_callers_setting_for_pathspecs_does_not_blind_the_rule() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let talk = Talk::start(&lab, "wt");
    talk.write("repo/first", "text").is("ask", "");
    let script = format!(
        "sed s/first/second/ ~/payload | GIT_LITERAL_PATHSPECS=1 {}",
        super::HOOK
    );
    lab.run(".", &script).says("\"ask\"");
}
