//! The invariant over random layouts: no readable object is lost, and nothing but objects changes.

use proptest::prelude::*;

use crate::lab::{Lab, seeded};

const ACTS: [&str; 8] = [
    "commit f$N",
    "commit f$N; git gc -q",
    "git switch -qc b$N; commit g$N; git switch -q -",
    "commit h$N; git reset -q --hard HEAD~; git reflog expire --expire=now --all",
    "put staged$N; git add staged$N",
    "put README $N; git stash -q",
    "git fetch -q || true; git repack -qad",
    "git fetch -q || true",
];

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn every_object_that_was_readable_stays_so(
        lenders in prop::array::uniform3(any::<prop::sample::Index>()),
        acts in prop::collection::vec((0..4usize, 0..ACTS.len()), 2..8),
        moved in prop::option::of(0..3usize),
        option in prop::sample::select(vec!["", "--detach", "--relink", "--detach --repack"]),
    ) {
        let lab = Lab::new();
        lab.sh(".", "git init -q r0; cd r0; commit README");
        for (n, lender) in (1..).zip(lenders) {
            lab.sh(".", &format!("git clone -q --shared r{} r{n}; cd r{n}; commit own{n}", lender.index(n)));
        }
        for (step, (repo, act)) in acts.into_iter().enumerate() {
            lab.sh(&format!("r{repo}"), &format!("N={step}; {}", ACTS[act]));
        }
        let mut repos = ["r0", "r1", "r2", "r3"].map(String::from);
        let readable = |repo: &String| match option.contains("--repack") {
            true => lab.sh(repo, "git rev-list --objects --no-object-names --all --reflog --indexed-objects").lines().map(str::to_owned).collect(),
            false => lab.objects(repo),
        };
        let needed = |repo: &String| lab.sh(repo, "git rev-list --objects --all --reflog --indexed-objects");
        let needed_before = repos.each_ref().map(needed);
        let mut before = repos.each_ref().map(readable);
        if let Some(moved) = moved {
            lab.sh(".", &format!("mkdir attic; mv r{moved} attic"));
            repos[moved] = format!("attic/r{moved}");
            before = repos.each_ref().map(|repo| if option.contains("--repack") { Default::default() } else { lab.objects(repo) });
        }
        let files = lab.files(".", &["objects", "upkeep"]);

        lab.fix(&format!("--all {option}")).exits(0);

        prop_assert_eq!(lab.files(".", &["objects", "upkeep"]), files);
        prop_assert_eq!(repos.each_ref().map(needed), needed_before);
        for (repo, before) in repos.iter().zip(before) {
            prop_assert!(lab.objects(repo).is_superset(&before), "{}", repo);
        }
    }
}
