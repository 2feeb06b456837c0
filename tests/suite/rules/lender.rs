use super::Talk;
use crate::lab::Lab;

#[test]
fn a_lender_may_go_only_after_its_release() {
    let lab = Lab::with_repo(
        "mkdir ../slots ../attic; git clone -q . ../slots/lender; git clone -q --shared ../slots/lender '../slots/a clone'",
    );
    let talk = Talk::start(&lab, "slots");
    for command in [
        "rm -rf lender",
        "rm -rf lender/.git",
        "rm -r lender/.git/objects",
        "mv ../slots ../attic",
    ] {
        talk.shell(command).is("ask", "1 clone");
    }
    let question = talk.shell("mv lender ../attic");
    talk.shell(question.is("ask", "a clone\"").way_out())
        .passes();
    talk.shell("mv lender ../attic").passes();
    lab.sh("slots/a clone", "[ -d ../../attic/lender ]; git fsck");
}

#[test]
fn what_breaks_no_clone_passes() {
    let lab = Lab::with_repo(
        "mkdir build; for name in one two; do git clone -q --shared . ../$name; done; git clone -q . ../plain",
    );
    let talk = Talk::start(&lab, ".");
    talk.shell("rm -rf repo/build plain two").passes();
    talk.shell("rm -rf repo one").passes();
    assert!(!lab.exists("repo"));
}

#[test]
fn a_release_in_the_same_command_counts() {
    let lab = Lab::with_repo("git clone -q --shared . ../clone");
    Talk::start(&lab, ".")
        .shell("git alternates-fix --release repo && mv repo old")
        .passes();
    lab.sh("clone", "[ -d ../old ]; git fsck");
}

#[test]
fn a_borrower_far_away_counts_once_an_audit_has_seen_it() {
    let lab = Lab::with_repo(
        "git clone -q . ../a/b/c/lender; git clone -q --shared ../a/b/c/lender ../far/clone",
    );
    let payload = serde_json::json!({"tool_name": "Bash", "tool_input": {"command": "rm -rf a"}});
    let talk = Talk::start(&lab, ".");
    let deep =
        serde_json::json!({"tool_name": "Bash", "tool_input": {"command": "rm -rf a/b/c/lender"}});
    talk.event("PreToolUse", deep.clone()).passes();
    lab.sh(".", "git alternates-fix --all far");
    talk.event("PreToolUse", payload).is("ask", "far/clone");
    lab.sh(
        ".",
        talk.event("PreToolUse", deep.clone())
            .is("ask", "far/clone")
            .way_out(),
    );
    talk.event("PreToolUse", deep).passes();
}

#[test]
fn the_way_out_works_where_only_the_objects_would_go() {
    let lab = Lab::with_repo("git clone -q --shared . ../clone");
    let talk = Talk::start(&lab, "repo");
    let question = talk.shell("rm -rf .git/objects");
    lab.sh(".", question.is("ask", "(lender)").way_out());
    talk.shell("rm -rf .git/objects").passes();
    lab.sh("clone", "git fsck");
}
