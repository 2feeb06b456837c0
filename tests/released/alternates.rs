//! `git alternates-fix`.

use crate::transcript::Transcript;

/// `lender`, with packed and loose objects, and its borrower `clone` with a commit of its own.
const BORROWER: &str = "
git init -q --template= lender; cd lender; commit a; git gc -q; commit b; cd ..
git clone -q --template= --shared lender clone; (cd clone; commit own)
ALTERNATES=clone/.git/objects/info/alternates
";

fn borrower(script: &str) -> Transcript {
    Transcript::of(&format!("{BORROWER}{script}"))
}

#[test]
fn healthy() {
    let mut t = borrower("");
    t.changes("lender", "git alternates-fix");
    t.changes(".", "git alternates-fix clone");
    t.reads(".", "git alternates-fix --all");
    t.reads(".", "git alternates-fix --all --deep");
    t.once(".", "git alternates-fix --all -v");
    t.once(".", "git alternates-fix --all -q");
    t.compare();
}

#[test]
fn at_risk() {
    let mut t = borrower(
        "(cd lender; git switch -qc side; commit side; git switch -q main); git -C clone fetch -q; git -C lender branch -qD side",
    );
    t.changes(".", "git alternates-fix clone");
    t.compare();
}

#[test]
fn stale() {
    let mut t = borrower("echo $LAB/gone/objects >> $ALTERNATES");
    t.changes(".", "git alternates-fix clone");
    t.compare();
}

#[test]
fn broken() {
    let mut t = borrower("mv lender moved");
    t.once(".", "git alternates-fix --all -n -q");
    t.once(".", "git alternates-fix --all -n -v");
    t.changes(".", "git alternates-fix --all");
    t.compare();
}

#[test]
fn unknown() {
    let mut t = borrower(r"printf '\1\2' > $ALTERNATES");
    t.changes(".", "git alternates-fix clone");
    t.compare();
}

#[test]
fn detach() {
    let mut t = borrower(
        "git clone -q --shared lender second; touch clone/.git/objects/info/alternates.lock",
    );
    t.reads(".", "git alternates-fix --detach clone");
    t.given(".", "rm clone/.git/objects/info/alternates.lock");
    t.changes(".", "git alternates-fix --detach clone");
    t.once(".", "git alternates-fix --detach -q second");
    t.compare();
}

#[test]
fn relink() {
    let mut t = borrower("mv lender moved");
    t.changes(".", "git alternates-fix --relink clone");
    t.compare();
}

#[test]
fn repack() {
    let mut t = borrower("");
    t.changes(".", "git alternates-fix --detach --repack clone");
    t.compare();
}

#[test]
fn no_donor() {
    let mut t = borrower("rm -rf lender");
    t.changes(".", "git alternates-fix clone");
    t.compare();
}

#[test]
fn a_donor_far_away() {
    let mut t =
        borrower("mv lender ~/far; git -C clone remote set-url origin ~/far; cp -a clone ~/spare");
    t.changes(".", "git alternates-fix --search ~/far clone");
    t.given(".", "rm -rf clone; mv ~/spare clone");
    t.changes(".", "git alternates-fix --fetch clone");
    t.compare();
}

#[test]
fn release() {
    let mut t = borrower("");
    t.changes(".", "git alternates-fix --release lender");
    t.changes(".", "git alternates-fix --release lender");
    t.compare();
}

#[test]
fn release_with_blockers() {
    let mut t = borrower(
        "git -C lender worktree add -q ../outside; git clone -q --filter=blob:none file://$LAB/lender partial",
    );
    t.changes(".", "git alternates-fix --release lender");
    t.compare();
}

#[test]
fn usage_errors() {
    let mut t = borrower("mkdir plain");
    for arguments in [
        "--no-such-flag",
        "--relink --detach",
        "--release",
        "--release absent",
        "plain",
        "--all absent",
    ] {
        t.reads(".", &format!("git alternates-fix {arguments}"));
    }
    t.reads("clone", "git alternates-fix --release ../lender");
    t.compare();
}
