//! What comes back is what was there.

use super::{ADD_WORKTREE, PRUNE, SUBMODULE};
use crate::lab::{Lab, skip};

/// Each of these takes the work in `wt` away, and brings it back.
const ROUND_TRIPS: [&str; 4] = [
    "git upkeep save; git reset -q --hard; git clean -qfdx; git upkeep undo",
    "git upkeep save; cd ../repo; git worktree remove -f ../wt; git wt-guard restore ../wt",
    "git fresh reset -y --ignored --expect HEAD; git fresh undo",
    "cd ../repo; git wt-prune --idle 0 --dirty; test ! -e ../wt; git wt-prune undo",
];

fn with_worktree(script: &str) -> Lab {
    Lab::with_repo(&format!(
        "commit .gitignore .env; {ADD_WORKTREE}; cd ../wt; {script}"
    ))
}

#[cfg(target_os = "linux")]
#[test]
fn modes_times_and_holes() {
    const FACTS: &str = "stat -c '%n %a %Y %s %b' README .env dir dir/deep dir/deep/tool sparse; stat -c %a .; readlink link";
    for round_trip in ROUND_TRIPS {
        let lab = with_worktree(
            "put README edited; put .env; put dir/deep/tool; ln -s nowhere link; truncate -s 8M sparse; echo end >> sparse
             chmod 600 .env; chmod 750 dir/deep/tool; chmod 710 dir; chmod 2750 dir/deep; chmod 700 .; backdate README .env dir sparse",
        );
        let before = lab.sh("wt", FACTS);
        lab.sh("wt", round_trip);
        assert_eq!(lab.sh("wt", FACTS), before, "{round_trip}");
    }
}

#[test]
fn extended_attributes() {
    for round_trip in ROUND_TRIPS {
        let lab = with_worktree("put .env; put dir/new; put README edited");
        let places = ["wt/.env", "wt/dir", "wt/dir/new", "wt/README"].map(|place| lab.path(place));
        if places
            .iter()
            .any(|place| xattr::set(place, "user.note", b"mine").is_err())
        {
            return skip("this volume has no extended attributes");
        }
        lab.sh("wt", round_trip);
        for place in places {
            assert_eq!(
                xattr::get(&place, "user.note").unwrap().as_deref(),
                Some(&b"mine"[..]),
                "{place:?}, {round_trip}"
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn root_gives_each_file_back_to_its_owner() {
    const FACTS: &str = "stat -c '%n %u:%g %a' dir dir/tool";
    for round_trip in ROUND_TRIPS {
        let lab = with_worktree("");
        if lab.sh(".", "id -u") != "0" {
            return skip("it needs root, in order to give files away");
        }
        let before = lab.sh(
            "wt",
            &format!("put dir/tool; chown -R 999:998 dir; chmod 4755 dir/tool; {FACTS}"),
        );
        lab.sh("wt", round_trip);
        assert_eq!(lab.sh("wt", FACTS), before, "{round_trip}");
    }
}

#[test]
fn a_removal_gives_back_empty_folders_and_the_modes_of_clean_files() {
    let lab = with_worktree("mkdir empty; chmod 600 README");
    let before = lab.state("wt");
    lab.sh("wt", ROUND_TRIPS[3]);
    assert!(lab.state("wt") == before && lab.exists("wt/empty"));
}

#[test]
fn a_read_only_folder_is_reset_and_comes_back() {
    let lab = Lab::with_clones("put README edited; put modules/package/file; chmod -R a-w modules");
    let Some(nobody) = lab.as_nobody() else {
        return;
    };
    let before = lab.files("repo", &[".git"]);
    lab.sh(
        "repo",
        &format!("{nobody} git fresh reset -y; test ! -e modules; {nobody} git fresh undo"),
    );
    assert_eq!(lab.files("repo", &[".git"]), before);
    assert_eq!(lab.sh("repo", "find modules -perm -200"), "");
}

#[test]
fn the_reflog_of_a_deleted_branch_and_a_private_tag() {
    let lab = with_worktree("git tag -am note t; git update-ref refs/worktree/t t; git tag -d t");
    let old = lab.sh("repo", "c=$(git commit-tree -m old -p @ @^{tree}); git update-ref -m away refs/heads/wt $c; git update-ref -m back refs/heads/wt main; echo $c");
    lab.sh("repo", &format!("{PRUNE}; git gc -q --prune=now; git wt-prune undo; cd ../wt; git fsck; git cat-file tag refs/worktree/t"));
    lab.run("wt", "git log -g --format='%H %gs' wt")
        .prints(&format!("{old} away"));
}

#[test]
fn a_rescue_stays_while_it_alone_holds_a_reflog() {
    let lab = with_worktree("put new");
    let old = lab.sh("repo", "c=$(git commit-tree -m old -p @ @^{tree}); git update-ref refs/heads/wt $c; git update-ref refs/heads/wt main; echo $c");
    lab.run(
        "repo",
        &format!("{PRUNE}; git branch wt; git wt-prune undo"),
    )
    .exits(0)
    .says("stays");
    lab.sh("wt", &format!("echo more >> new; git reflog expire --expire=now --all; git gc -q --prune=now; git cat-file -e {old}"));
    assert_eq!(lab.sh("repo", "cat .git/upkeep/rescues/*/files/new"), "new");
}

#[test]
fn after_the_repository_is_renamed() {
    let lab = Lab::with_repo(&format!(
        "{SUBMODULE}; git worktree add -q inner/removed; git worktree add -q inner/live; put .git/info/exclude inner"
    ));
    lab.sh(
        "repo/inner/removed",
        "git submodule -q update --init; put lib/code removed",
    );
    lab.agent_puts("repo/inner/live", "new", "live");
    lab.sh("repo", &format!("{PRUNE} inner/removed; put lib/code reset; git fresh reset -y --expect HEAD; rm inner/live/new"));

    lab.sh(".", "mv repo moved; cd moved; git fresh undo; git wt-prune undo; git upkeep undo $(git upkeep log inner/live | tail -1 | cut -f1)");

    assert_eq!(
        lab.sh(
            "moved",
            "cat lib/code inner/removed/lib/code inner/live/new; git -C inner/removed/lib status -s"
        ),
        "reset\nremoved\nlive\n M code"
    );
    assert!(!lab.exists("repo"));
}

#[test]
fn an_undo_in_a_copy_touches_only_the_copy() {
    let lab = Lab::with_repo(&format!(
        "{SUBMODULE}; {ADD_WORKTREE}; git worktree add -q inner; put .git/info/exclude inner"
    ));
    let ids = ["repo", "repo/inner", "wt"].map(|dir| {
        lab.sh(
            dir,
            "put new; if [ -e lib/code ]; then put lib/code edited; fi",
        );
        let id = lab.save_by_hand(dir);
        lab.sh(dir, "rm new; git submodule -q foreach git checkout -q .");
        id
    });
    lab.sh(".", "cp -a repo copy");
    let originals = (lab.files("repo", &[]), lab.files("wt", &[]));

    lab.sh(
        "copy",
        &format!("git upkeep undo {}; git upkeep undo {}", ids[0], ids[1]),
    );
    let refusal = lab.run("copy", &format!("git upkeep undo {}", ids[2]));
    lab.sh(".", refusal.exits(1).stderr.split('`').nth(1).unwrap());

    assert_eq!(
        lab.sh(".", "cat copy/{new,lib/code,inner/new} copy-*/new"),
        "new\nedited\nnew\nnew"
    );
    assert_eq!((lab.files("repo", &[]), lab.files("wt", &[])), originals);
}

#[test]
fn a_submodules_rescue_outlives_its_worktree() {
    let lab = Lab::with_repo(&format!(
        "{SUBMODULE}; {ADD_WORKTREE}; cd ../wt; git submodule -q update --init; cd lib; commit own; put code edited"
    ));
    let before = lab.state("wt/lib");
    lab.sh(
        "wt",
        "git fresh reset -y --expect HEAD; git worktree remove -f .; cd ../repo; git upkeep undo",
    );
    assert_eq!(lab.state("wt/lib"), before);
}

#[test]
fn on_a_nearly_full_disk_files_are_linked_back() {
    const START: &str = "mkdir small; mount -t tmpfs -o size=8m none small; cd small; git init -q repo; cd repo; commit README
                         git worktree add -q ../wt; head -c 5000000 /dev/urandom > ../wt/data; sum=$(cksum < ../wt/data)";
    for round_trip in [
        format!("{PRUNE}; git wt-prune undo"),
        "cd ../wt; chmod 600 data; git fresh reset -y --expect HEAD; git fresh undo".into(),
    ] {
        let script = format!("{START}; {round_trip}; [ \"$(cksum < ../wt/data)\" = \"$sum\" ]");
        let Some(run) = Lab::new().with_own_mounts(".", &script) else {
            return;
        };
        run.exits(0).says("brought back");
    }
}

#[test]
fn an_undo_in_a_copied_worktree_never_changes_the_original() {
    let lab = Lab::with_repo("git worktree add -q inner; put inner/new");
    let id = lab.save_by_hand("repo/inner");
    lab.sh(
        ".",
        "rm repo/inner/new; cp -a repo copy; cp -a repo/inner lone; put repo/inner/live",
    );
    let original = lab.files("repo", &[]);
    lab.sh("copy/inner", &format!("git upkeep undo {id}; test -e new"));
    // From the place of the copy, a relative link leads nowhere.
    let refusal = if crate::lab::has_format("relative") {
        "is not a usable repository"
    } else {
        "it is a copy of"
    };
    lab.run("lone", &format!("git upkeep undo {id}"))
        .exits(1)
        .says(refusal);
    assert_eq!(lab.files("repo", &[]), original);
}

#[test]
fn a_reset_holds_the_reflog_of_its_branch() {
    let lab = Lab::with_repo(
        "git switch -qc topic; commit one; git commit -q --amend -m better; put new; git fresh reset -y --expect HEAD",
    );
    lab.run(
        "repo",
        "git switch -q main; git branch -qD topic; git fresh undo; git reflog topic",
    )
    .exits(0)
    .says("commit: add one");
}
