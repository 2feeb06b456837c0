use super::FIX;
use crate::lab::{Lab, skip};

#[test]
fn detaching_links_the_objects_and_changes_nothing_else() {
    let lab = Lab::with_borrower(
        "touch $(ls lender/.git/objects/pack/*.pack | sed s/pack$/keep/); git -C lender multi-pack-index write",
    );
    let before = (
        lab.files("lender", &[]),
        lab.files("clone", &["objects", "upkeep"]),
    );
    assert_eq!(
        lab.fix("clone").exits(0).item("repos", "clone")["action"],
        "none"
    );
    lab.fix("--detach clone").exits(0);
    assert_eq!(
        (
            lab.files("lender", &[]),
            lab.files("clone", &["objects", "upkeep"])
        ),
        before
    );
    assert_eq!(
        lab.sh(
            "clone/.git/objects/pack",
            "find . -type f -links 1 -o -name '*.keep' -o -name 'multi*'"
        ),
        ""
    );
    lab.sh(".", "rm -rf lender");
    lab.stands_alone("clone");
}

#[test]
fn keeps_what_only_an_odd_root_points_to() {
    let roots = [
        "git update-ref ORIG_HEAD $X",
        "echo $X > .git/MERGE_HEAD",
        r"printf '%s\t\tbranch\n' $X > .git/FETCH_HEAD",
        "git update-ref CHERRY_PICK_HEAD $X",
        "git update-ref REBASE_HEAD $X",
        "git update-ref MERGE_AUTOSTASH $X",
        "put .git/rebase-merge/git-rebase-todo \"pick $X x\"",
        "git -C ../wt update-ref refs/bisect/bad $X",
        "git -C ../wt update-ref refs/worktree/x $X",
        "git -C ../wt update-ref refs/rewritten/x $X",
        "git -C ../wt switch -q --detach $X; git -C ../wt switch -q wt",
        "git notes add -m note $X",
        "git commit-tree -p $X -m dangling HEAD^{tree} >&2",
        "git update-index --add --cacheinfo 100644,$(git rev-parse $X:planted),staged; X=$(git rev-parse $X:planted)",
    ];
    for option in ["", "--repack"] {
        let lab = Lab::with_borrower("git -C clone worktree add -q ../wt");
        let plant = |name: &str| {
            lab.sh(
                "lender",
                &format!(
                    "git switch -q --detach main; commit planted '{name}'; git rev-parse HEAD"
                ),
            )
        };
        let private = plant("private");
        let ids = roots.iter().enumerate().map(|(n, root)| {
            lab.sh(
                "clone",
                &format!("X={}; {root}; echo $X", plant(&n.to_string())),
            )
        });
        let ids: Vec<_> = ids.collect();

        lab.fix(&format!("--detach {option} clone")).exits(0);
        lab.sh(".", "rm -rf lender");

        for (id, root) in ids.iter().zip(roots) {
            assert_eq!(
                lab.run("clone", &format!("git show {id}")).code,
                0,
                "{option} {root}"
            );
        }
        assert_eq!(lab.objects("clone").contains(&private), option.is_empty());
    }
}

#[test]
fn every_kind_of_clone_survives_detaching() {
    let reference = "rm -rf clone; git clone -q --reference lender";
    for script in [
        format!("{reference} --filter=blob:none file://$LAB/lender clone"),
        "git clone -q --filter=blob:none file://$LAB/lender partial; rm -rf clone; git clone -q --reference partial --filter=blob:none file://$LAB/lender clone".into(),
        format!("{reference} --depth 1 file://$LAB/lender clone"),
        "git -C lender commit-graph write --reachable --split; git -C clone commit-graph write --reachable --split=no-merge".into(),
        "git -C clone repack -qd; git -C clone multi-pack-index write".into(),
        "git -C clone config extensions.preciousObjects true".into(),
"git -C lender commit-graph write --reachable --split; git -C clone commit-graph write --reachable --split=no-merge; git -C clone repack -qad; mv lender partial".into(),
        "cp lender/.git/objects/pack/* clone/.git/objects/pack".into(),
        "put lender/.git/objects/info/alternates $LAB/clone/.git/objects".into(),
    ] {
        for option in ["", "--repack"] {
            let lab = Lab::with_borrower(&script);
            let log = lab.sh("clone", "git log --raw");
            lab.run(".", &format!("{FIX} --detach {option} clone")).exits(0);
            lab.sh(".", "rm -rf lender partial");
            lab.stands_alone("clone");
            assert_eq!(lab.sh("clone", "git log --raw"), log, "{option} {script}");
        }
    }
}

#[test]
fn a_repack_keeps_what_other_owners_and_borrowers_of_the_store_need() {
    let lab = Lab::with_borrower(
        "git clone -q --shared clone outer; git clone -q --shared clone twin; rm -r twin/.git/objects; ln -s $LAB/clone/.git/objects twin/.git",
    );
    for repo in ["outer", "twin"] {
        lab.sh(".", &format!("(cd lender; git switch -qc for-{repo} main; commit {repo}); git -C {repo} branch x $(git -C lender rev-parse HEAD)"));
    }
    lab.run(
        ".",
        &format!("{FIX} --detach --repack clone; rm -rf lender"),
    )
    .exits(0);
    lab.sh(
        ".",
        "git -C outer fsck --no-dangling; git -C twin fsck --no-dangling",
    );
}

#[test]
fn submodules_come_along() {
    let lab =
        Lab::with_borrower("git -C clone submodule -q add --reference $LAB/lender $LAB/lender sub");
    lab.sh("clone", &format!("{FIX} --detach; rm -rf ../lender"));
    lab.stands_alone("clone/sub");
}

#[test]
fn lfs_objects_come_along() {
    let lab = Lab::new();
    if lab.run(".", "git lfs version").code != 0 {
        return skip("it needs Git LFS");
    }
    lab.sh(".", "git lfs install --skip-repo; git init -q lender; cd lender; git lfs track '*.bin'; git add .; commit a.bin old; commit a.bin new");
    lab.sh(
        ".",
        &format!("git clone -q --shared lender clone; {FIX} --detach clone; rm -rf lender"),
    );
    assert_eq!(lab.sh("clone", "git checkout -q HEAD~; cat a.bin"), "old");

    lab.sh(".", "git -C clone switch -q main; git clone -q --shared clone stale; git -C stale repack -qad; mkdir attic; mv clone attic");
    lab.sh(".", &format!("{FIX} stale; rm -rf attic"));
    assert_eq!(lab.sh("stale", "git checkout -q HEAD~; cat a.bin"), "old");
}

#[test]
fn a_damaged_copy_of_our_own_does_not_stand_in_for_the_lenders() {
    for (content, option) in [("", ""), ("", "--repack"), ("x", "--repack")] {
        let lab = Lab::with_borrower(&format!(
            "cd clone; O=.git/objects/$(git rev-parse HEAD:a | sed 's,..,&/,'); put $O; printf '{content}' > $O"
        ));
        assert_eq!(
            lab.sh(
                "clone",
                &format!("{FIX} -q --detach {option} >&2; rm -rf ../lender; git show HEAD:a")
            ),
            "a"
        );
    }
}

#[test]
fn a_stale_entry_is_removed_and_the_rest_of_the_file_kept() {
    let lab = Lab::with_borrower(
        "printf '# why\\n/gone\\n../../../lender/.git/objects\\n' > $A; cp $A old",
    );
    lab.run(".", &format!("{FIX} clone"))
        .exits(0)
        .says("removed the dead entry");
    assert_eq!(
        lab.read("clone/.git/objects/info/alternates"),
        "# why\n../../../lender/.git/objects\n"
    );
    lab.sh(".", "cmp old clone/.git/objects/info/alternates.upkeep-*");
}

#[test]
fn a_dead_entry_stays_while_a_borrower_of_ours_needs_it() {
    let lab = Lab::with_borrower(
        "git clone -q --shared clone outer; (cd lender; commit later); git -C outer branch x $(git -C lender rev-parse HEAD)",
    );
    lab.sh(".", "git -C clone repack -qad; mv lender ~/away");
    lab.run(".", &format!("{FIX} clone"))
        .exits(1)
        .says("its own borrower outer lacks objects");
    lab.sh(".", "mv ~/away lender; git -C outer fsck --no-dangling");
}

#[test]
fn a_borrower_that_its_lenders_repair_puts_at_risk_is_detached_too() {
    let lab = Lab::with_borrower(
        "git clone -q --shared clone outer; (cd lender; git switch -qc side; commit s; git switch -q main; git branch keep main)",
    );
    lab.sh(".", "git -C outer branch x $(git -C lender rev-parse side); git -C clone branch y $(git -C lender commit-tree -m lost main^{tree})");
    lab.fix("--all").exits(0);
    assert_eq!(lab.fix("--all -n").exits(0).json()["summary"]["at_risk"], 0);
}

#[test]
fn another_users_objects_are_copied_and_the_cost_is_told() {
    let lab = Lab::with_borrower("");
    let Some(as_nobody) = lab.as_nobody() else {
        return;
    };
    lab.run(
        ".",
        &format!("chown -R 0 lender; {as_nobody} {FIX} -n --detach clone"),
    )
    .exits(0)
    .says("copying up to");
    lab.sh(
        ".",
        &format!("{as_nobody} {FIX} --detach clone; rm -rf lender; chown -R 0 ."),
    );
    lab.stands_alone("clone");
}

#[test]
fn a_repack_refuses_while_a_worktrees_registration_is_damaged() {
    let lab = Lab::with_borrower(
        "(cd lender; git switch -qc topic; commit d); git -C clone worktree add -q --detach ../wt $(git -C lender rev-parse HEAD)
         : > clone/.git/worktrees/wt/HEAD",
    );
    let tip = lab.head("lender");
    lab.run(".", "git alternates-fix -y --repack --release lender")
        .exits(1)
        .says("worktrees/wt is damaged")
        .says("without --repack");
    lab.sh(".", "git alternates-fix -y --release lender; rm -rf lender");
    lab.sh("clone", &format!("git cat-file -e {tip}"));
}
