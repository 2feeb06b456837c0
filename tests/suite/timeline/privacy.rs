//! Saved bytes reach nobody who could not read the original.

use super::{ADD_WORKTREE, PRUNE};
use crate::lab::Lab;

const ENCRYPTS: &str = "git config filter.crypt.clean 'tr a-z n-za-m'; git config filter.crypt.smudge 'tr a-z n-za-m'; commit .gitattributes 'vault filter=crypt'; commit vault";

#[test]
fn no_object_of_the_repository_has_plain_text_or_a_private_file() {
    for step in [
        "git upkeep save",
        "git fresh reset -y --ignored --expect HEAD",
        &format!("cd ../repo; {PRUNE}"),
    ] {
        let lab = Lab::with_repo(&format!(
            "commit .gitignore .env; {ENCRYPTS}; {ADD_WORKTREE}; cd ../wt"
        ));
        lab.sh("wt", "put vault secret-a; put .env secret-b; put token secret-c; chmod 600 token; put closed/file secret-d; chmod 700 closed; put public");
        let before = lab.state("wt");

        lab.sh("wt", step);

        lab.run("repo", "git cat-file --batch-all-objects --batch")
            .exits(0)
            .omits("secret-");
        lab.sh(
            "repo",
            "rm -f ../wt/token; git upkeep undo $(git upkeep log ../wt | tail -1 | cut -f1)",
        );
        assert_eq!(lab.state("wt"), before, "{step}");
    }
}

#[test]
fn a_member_of_a_shared_repository_cannot_read_anothers_entries() {
    let lab = Lab::with_clones("git config core.sharedRepository all");
    let Some(nobody) = lab.as_nobody() else {
        return;
    };
    lab.sh("repo", &format!("{nobody} bash -ec 'umask 077; echo secret > token; git upkeep save; git fresh reset -y'"));
    let other = nobody.replace("reuid=65534", "reuid=65533");
    lab.run(
        "repo",
        &format!("{other} find .git/upkeep -type f -readable -exec cat {{}} +"),
    )
    .says("version")
    .omits("secret")
    .omits("token");
    lab.run(
        "repo",
        &format!("git config --global safe.directory '*'; {other} git upkeep log"),
    )
    .exits(0)
    .omits("token");
}

#[test]
fn roots_checkpoint_belongs_to_the_owner_and_holds_nothing_that_is_closed_to_them() {
    let lab = Lab::with_repo("put new; git config --global safe.directory '*'");
    let Some(nobody) = lab.as_nobody() else {
        return;
    };
    lab.run("repo", "put roots secret; chmod 600 roots; git upkeep save")
        .exits(0)
        .says("skips roots");
    assert_eq!(lab.sh("repo", "find .git -user root"), "");
    lab.run("repo", &format!("rm new roots; {nobody} git upkeep undo; "))
        .says("roots could not be saved");
    assert_eq!(lab.sh("repo", "ls"), "README\nnew");
}

#[test]
fn an_undo_puts_nothing_uncommitted_among_the_objects() {
    let lab = Lab::with_repo("");
    let id = lab.save_by_hand("repo");
    lab.sh("repo", "put README secret-a; put new secret-b");
    let before = lab.state("repo");
    lab.run(
        "repo",
        &format!("git upkeep undo {id}; git cat-file --batch-all-objects --batch"),
    )
    .exits(0)
    .omits("secret-");
    lab.sh("repo", "git upkeep undo");
    assert_eq!(lab.state("repo"), before);
}

#[test]
fn an_undo_opens_no_file_or_folder_that_was_closed() {
    for paths in ["", "-- closed/file"] {
        let lab = Lab::with_repo("commit closed/file; chmod 700 closed; chmod 600 closed/file");
        let id = lab.save_by_hand("repo");
        lab.sh(
            "repo",
            &format!("echo more >> closed/file; git upkeep undo {id} {paths}"),
        );
        assert_eq!(
            lab.sh("repo", "cat closed/file; find closed -perm -004"),
            "closed/file",
            "{paths}"
        );
    }
}

#[test]
fn files_that_wait_for_an_answer_are_closed_to_others() {
    let lab = Lab::with_repo("");
    let id = lab.save_by_hand("repo");
    let mut terminal = lab.terminal(
        "repo",
        &format!("put README edited; git upkeep undo {id} -- README"),
    );
    terminal.shows("Go back to this?");
    assert_eq!(
        lab.sh(
            ".",
            "cat $TMPDIR/*/README; find $TMPDIR -mindepth 1 -maxdepth 1 ! -perm 700"
        ),
        "README"
    );
    terminal.press("n").exits(1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_does_not_inherit_an_access_list_that_it_never_had() {
    let lab = Lab::with_repo("put dir/file; chmod 640 dir/file");
    let id = lab.save_by_hand("repo");
    // These are the owner, one named user, the group, the mask and the others, each with its rights.
    let entries = [
        (1u16, 7u16, u32::MAX),
        (2, 5, 65534),
        (4, 5, u32::MAX),
        (0x10, 5, u32::MAX),
        (0x20, 0, u32::MAX),
    ];
    let mut list = 2u32.to_le_bytes().to_vec();
    for (tag, rights, user) in entries {
        list.extend(
            [
                &tag.to_le_bytes()[..],
                &rights.to_le_bytes(),
                &user.to_le_bytes(),
            ]
            .concat(),
        );
    }
    if xattr::set(lab.path("repo/dir"), "system.posix_acl_default", &list).is_err() {
        return crate::lab::skip("this volume has no access lists");
    }
    lab.sh(
        "repo",
        &format!("rm dir/file; git upkeep undo {id} -- dir/file"),
    );
    assert_eq!(
        xattr::get(lab.path("repo/dir/file"), "system.posix_acl_access").unwrap(),
        None
    );
}
