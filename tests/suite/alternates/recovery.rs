use super::FIX;
use crate::lab::{Lab, strings};

#[test]
fn mends_the_spelling_of_an_entry() {
    for (entry, words) in [
        (r"$LAB/lender/.git/objects\r\n", "carriage return"),
        (r"\xef\xbb\xbf$LAB/lender/.git/objects\n", "byte order mark"),
        (r"$LAB/lender/.git/objects \n", "blank"),
        (r"$LAB/lender/.git\n", "not a folder of objects"),
        (r"../lender/.git/objects\n", "gone"),
        (r"~/../lab/lender/.git/objects", "gone"),
    ] {
        let lab = Lab::with_borrower(&format!("printf \"{entry}\" > $A"));
        lab.run(".", &format!("{FIX} --relink clone"))
            .exits(0)
            .says(words);
        assert_eq!(
            lab.read("clone/.git/objects/info/alternates").trim_end(),
            lab.abs("lender/.git/objects")
        );
    }
}

#[test]
fn finds_a_donor_by_its_objects_and_not_by_its_name() {
    for (script, options) in [
        ("mkdir attic; mv lender attic", ""),
        (
            "mv lender renamed; git init -q attic/lender; cd attic/lender; commit secret",
            "",
        ),
        ("git clone -q --no-local lender sibling; rm -rf lender", ""),
        (
            "mv lender old; git clone -q --depth 1 file://$LAB/old lender",
            "",
        ),
        ("mv lender ~/backup", "--search ~"),
        (
            "git clone -q --bare lender ~/remote; git -C clone remote add up file://$HOME/remote; rm -rf lender",
            "--fetch",
        ),
        (
            "git clone -q --bare lender ~/remote; git -C ~/remote update-ref refs/heads/main main~2; git -C clone remote add up ~/remote; rm -rf lender",
            "--fetch",
        ),
    ] {
        let lab = Lab::with_borrower(script);
        let before = lab.files("clone", &["objects", "upkeep"]);
        lab.run(".", &format!("{FIX} clone {options}"))
            .exits(0)
            .says("found objects at");
        lab.stands_alone("clone");
        assert_eq!(
            lab.files("clone", &["objects", "upkeep"]),
            before,
            "{script}"
        );
        lab.run(
            "clone",
            "git cat-file -e $(echo secret | git hash-object --stdin)",
        )
        .exits(1);
    }
}

#[test]
fn a_remote_is_fetched_once_for_all_the_borrowers() {
    let lab = Lab::with_borrower(
        "git clone -q --bare lender ~/remote; for n in 1 2 3; do git clone -q --shared lender c$n; git -C c$n remote set-url origin ~/remote; done",
    );
    let run = lab.run(
        ".",
        &format!("rm -rf lender clone; GIT_TRACE=~/trace {FIX} --all --fetch; grep -c 'built-in: git fetch' ~/trace"),
    );
    run.exits(0).says("3 repaired").prints("1");
    ["c1", "c2", "c3"]
        .into_iter()
        .for_each(|clone| lab.stands_alone(clone));
}

#[test]
fn relink_mends_a_chain_at_its_root_and_keeps_borrowing() {
    let lab = Lab::with_borrower("git clone -q --shared clone outer; mv lender moved");
    lab.fix("--all --relink").exits(0);
    assert_eq!(
        [lab.state_of("clone"), lab.state_of("outer")],
        ["borrowing", "borrowing"]
    );
}

#[test]
fn with_no_donor_it_adds_what_can_be_had_and_reports_each_branch() {
    let lab = Lab::with_borrower(
        "cd clone; git switch -q --orphan alone; commit x; git switch -q main; put c edited; mv ../lender ~/away",
    );
    let before = (
        lab.files("clone", &["objects", "upkeep"]),
        lab.read("clone/.git/objects/info/alternates"),
    );

    let item = lab.fix("clone").exits(1).item("repos", "clone");

    assert_eq!(
        (&item["action"], strings(&item["whole_branches"])),
        (&"failed".into(), vec!["alone"])
    );
    assert!(strings(&item["not_whole"]).contains(&"refs/heads/main"));
    assert_eq!(
        (
            lab.files("clone", &["objects", "upkeep"]),
            lab.read("clone/.git/objects/info/alternates")
        ),
        before
    );
    assert_eq!(lab.sh("clone", "git show HEAD:a HEAD:dir/b"), "a\ndir/b");
    lab.run(".", &format!("{FIX} clone"))
        .exits(1)
        .says("whole: alone")
        .says("--search DIR");
    lab.sh(".", "mv ~/away lender; git -C clone fsck --no-dangling");
}

#[test]
fn two_donors_can_make_one_whole() {
    let lab = Lab::with_borrower(
        "git clone -q --no-local lender early; cd lender; git switch -q --orphan side; commit s; cd ..; git -C clone fetch -q",
    );
    lab.sh(
        ".",
        "git clone -q --no-local --single-branch lender late; rm -rf lender",
    );
    lab.run(".", &format!("{FIX} clone"))
        .exits(0)
        .says("found objects at early")
        .says("found objects at late");
    lab.stands_alone("clone");
}

#[test]
fn a_deep_check_finds_and_mends_a_clone_whose_file_was_deleted() {
    let lab = Lab::with_borrower("git -C clone repack -qadl; rm $A");
    lab.run(".", &format!("{FIX} --deep clone"))
        .exits(0)
        .says("borrows nothing, yet")
        .says("found objects at lender");
    lab.stands_alone("clone");
}
