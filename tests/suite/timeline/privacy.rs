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
