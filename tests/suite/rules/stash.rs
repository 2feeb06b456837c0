use super::{ADD_WORKTREE, Talk};
use crate::lab::Lab;

#[test]
fn detached_worktrees_each_get_their_own_entry_back() {
    let lab = Lab::with_repo("for name in one two; do git worktree add -q --detach ../$name; done");
    let (one, two) = (Talk::start(&lab, "one"), Talk::start(&lab, "two"));
    one.shell("put README first; git stash -q").passes();
    two.shell("put README second; git stash -q").passes();
    for verb in ["apply", "drop", "clear", "branch new"] {
        one.shell(&format!("git stash {verb}"))
            .is("ask", &lab.abs("two"));
    }
    let question = one.shell("git stash pop");
    one.shell(question.is("ask", "stash@{1}").way_out())
        .passes();
    two.shell("git stash pop").passes();
    assert_eq!(
        (lab.read("one/README"), lab.read("two/README")),
        ("first\n".into(), "second\n".into())
    );
}

#[test]
fn a_stash_that_saves_nothing_does_not_cover_the_pop_after_it() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; put README by-a-person; git stash -q"
    ));
    let talk = Talk::start(&lab, "wt");
    talk.shell("git fetch && git add -A && git stash && git stash pop")
        .is("ask", "(stash)");
    talk.write("wt/untracked", "x").passes();
    talk.shell("git stash && git log -1 && git stash pop")
        .is("ask", "This worktree has no entry");
    talk.shell("git stash -u && git log -1 && git stash pop")
        .passes();
    talk.write("wt/README", "x").passes();
    talk.shell("git stash && git log -1 && git stash pop")
        .passes();
    assert_eq!(lab.sh("repo", "git stash list | wc -l"), "1");
}

#[test]
fn an_entry_stays_ours_when_its_branch_goes_to_another_worktree() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let talk = Talk::start(&lab, "wt");
    talk.shell("put README x; git stash -q; git switch -qc next")
        .passes();
    lab.sh("repo", "git switch -q wt");
    talk.shell("git stash pop").passes();
    assert_eq!(lab.read("wt/README"), "x\n");
}

#[test]
fn a_conversation_may_carry_its_own_entry_to_another_worktree() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let talk = Talk::start(&lab, "repo");
    talk.shell("put README x; git stash -q").passes();
    Talk::start(&lab, "wt")
        .shell("git stash pop")
        .is("ask", "(stash)");
    talk.shell("cd ../wt && git stash pop").passes();
    assert_eq!(lab.read("wt/README"), "x\n");
}
