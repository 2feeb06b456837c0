//! A remote that is a folder has moved.

use crate::lab::Lab;

fn url(lab: &Lab, dir: &str) -> String {
    lab.sh(dir, "git config remote.origin.url")
}

#[test]
fn a_renamed_remote_is_told_from_its_clones_by_its_objects() {
    let lab = Lab::with_clones(
        "cd ..; git init -q stranger; (cd stranger; commit other); (cd other; commit a; git push -q); mv origin.git hub.git",
    );
    lab.mends(
        ".",
        "--all",
        &["dead-remote other", "dead-remote repo"],
        &[],
    );
    assert_eq!(url(&lab, "repo"), lab.abs("hub.git"));
    lab.sh("repo", "git pull -q; [ -e a ]");
    lab.undo_repair_of("repo", "config");
    assert_eq!(url(&lab, "repo"), lab.abs("origin.git"));
}

#[test]
fn a_clone_that_was_mended_before_is_not_taken_for_the_remote() {
    let lab = Lab::with_repo(
        "cd ..; git clone -q repo a; git clone -q repo b; git clone -q b downstream; mv repo renamed",
    );
    lab.mends("a", "", &["dead-remote a"], &[]);
    lab.mends("b", "", &["dead-remote b"], &[]);
    assert_eq!(
        [url(&lab, "a"), url(&lab, "b")],
        [lab.abs("renamed"), lab.abs("renamed")]
    );
}

#[test]
fn a_renamed_remote_is_not_confused_with_its_own_upstream() {
    let lab = Lab::with_clones("cd ..; git clone -q repo job; mv repo renamed");
    lab.mends("job", "", &[], &["dead-remote job"]);
}

#[test]
fn a_namesake_with_other_commits_is_not_the_remote() {
    let lab = Lab::with_clones(
        "cd ..; rm -rf origin.git; git init -q x; (cd x; commit other); git clone -q --bare x attic/origin.git",
    );
    lab.mends(
        ".",
        "--all",
        &[],
        &["dead-remote other", "dead-remote repo"],
    );
}

#[test]
fn of_two_equal_places_none_is_chosen() {
    let lab = Lab::with_clones("cd ..; mkdir a b; cp -a origin.git a; mv origin.git b");
    lab.mends("repo", "", &[], &["dead-remote repo"]);
}

#[test]
fn each_form_of_a_url_is_mended_and_no_other_value_changes() {
    let lab = Lab::with_clones(
        "git config remote.origin.url file://$LAB/origin.git; git config --add remote.origin.url https://example.com/x.git
         git config remote.origin.pushurl ../origin; mkdir '../100% new'; mv ../origin.git '../100% new'",
    );
    lab.mends("repo", "", &["dead-remote repo"], &[]);
    assert_eq!(
        lab.sh(
            "repo",
            "git config --get-all remote.origin.url; git config remote.origin.pushurl"
        ),
        format!(
            "file://{0}/100%25 new/origin.git\nhttps://example.com/x.git\n{0}/100% new/origin.git",
            lab.abs(".")
        )
    );
    lab.sh("repo", "git fetch -q; commit a; git push -q");
}

#[test]
fn what_is_no_dead_folder_is_no_finding() {
    let lab = Lab::with_clones(
        "git bundle create -q ../all.bundle --all; git remote add bundle ../all.bundle; git remote add short ../origin
         git remote add host host:path; git remote add alias /alias/origin.git; git config url.$LAB/.insteadOf /alias/",
    );
    lab.finds("repo", "", &[]);
}

#[test]
fn a_url_from_an_included_file_is_only_reported() {
    let lab = Lab::with_clones(
        "git config --unset remote.origin.url; git config -f ~/shared remote.origin.url $LAB/origin.git; git config include.path ~/shared; mv ../origin.git ../hub.git",
    );
    lab.mends("repo", "", &[], &["dead-remote repo"]);
}

#[test]
fn a_remote_that_was_deleted_is_never_pointed_at_another_remote() {
    let lab = Lab::with_clones("git init -q --bare ../private.git; git remote add private $LAB/private.git; git push -q private main; rm -rf ../private.git
        git remote add planned $LAB/planned.git");
    lab.mends("repo", "", &[], &["dead-remote repo"]);
}

#[test]
fn a_neighbour_that_has_not_changed_since_the_last_fetch_was_not_renamed() {
    let lab = Lab::with_clones("cd ..; git clone -q repo job; sleep 1.1; git -C repo commit -q --allow-empty -m more
        env -u GIT_COMMITTER_DATE git -C job fetch -q; git -C other fetch -q ../repo main; rm -rf repo origin.git; git -C other remote remove origin");
    lab.mends("job", "", &[], &["dead-remote job"]);
    lab.sh(".", "mv other renamed");
    lab.mends("job", "", &["dead-remote job"], &[]);
}

/// The backup has all that the clone knows of, but it has not changed since the clone was made.
const OLD_BACKUP: &str = "cd ..; mkdir backup; cp -a origin.git backup; sleep 1.1
    env -u GIT_COMMITTER_DATE git clone -q origin.git job";

#[test]
fn a_backup_is_not_taken_for_a_remote_that_was_deleted() {
    let lab = Lab::with_clones(&format!("{OLD_BACKUP}; rm -rf origin.git"));
    lab.mends("job", "", &[], &["dead-remote job"]);
}

#[test]
fn a_renamed_remote_is_preferred_to_an_old_backup_of_its_old_name() {
    let lab = Lab::with_clones(&format!("{OLD_BACKUP}; mv origin.git hub.git"));
    lab.mends("job", "", &["dead-remote job"], &[]);
    assert_eq!(url(&lab, "job"), lab.abs("hub.git"));
}

#[test]
fn between_a_renamed_remote_and_a_new_backup_the_user_chooses() {
    let lab =
        Lab::with_clones("cd ..; mkdir backup; cp -a origin.git backup; mv origin.git hub.git");
    lab.run("repo", "git upkeep mend")
        .exits(1)
        .says("backup/origin.git, or to")
        .says("hub.git");
    assert_eq!(url(&lab, "repo"), lab.abs("origin.git"));
}

#[test]
fn a_url_that_turns_pushing_off_is_left_alone() {
    let lab = Lab::with_clones("git clone -q ../origin.git vendor/thing");
    for url in ["no_push", "/dev/null", "/no/push"] {
        lab.sh(
            "repo",
            &format!("git remote set-url --push origin {url}; git upkeep mend"),
        );
        assert_eq!(lab.sh("repo", "git config remote.origin.pushurl"), url);
    }
}
