//! A repository, a worktree or a folder above both has been moved, renamed or copied.

use crate::lab::{Lab, does_not_apply, has_format};

/// The worktree `p/wt` of `p/repo` has a commit, a staged version and a later one.
const PROJECT: &str = "
    git init -q p/repo; cd p/repo; commit README; git config worktree.useRelativePaths false; git worktree add -q ../wt -b topic
    cd ../wt; commit own; put README staged; git add README; put README later; put draft; cd $LAB";

/// What has happened, and where the repository and the worktree are afterwards.
#[rustfmt::skip]
const LAYOUTS: [(&str, &str, &str); 14] = [
    ("rm p/wt/.git", "p/repo", "p/wt"),
    ("put p/wt/.git junk", "p/repo", "p/wt"),
    ("put p/wt/.git 'gitdir: /nowhere'", "p/repo", "p/wt"),
    ("git init -q p/other; put p/wt/.git \"gitdir: $LAB/p/other/.git\"", "p/repo", "p/wt"),
    ("git -C p/repo worktree add -q ../second; cp p/second/.git p/wt/.git", "p/repo", "p/wt"),
    ("rm p/repo/.git/worktrees/wt/gitdir", "p/repo", "p/wt"),
    (": > p/repo/.git/worktrees/wt/gitdir", "p/repo", "p/wt"),
    ("mv p/wt p/renamed", "p/repo", "p/renamed"),
    ("mv p/wt p/repo/inside", "p/repo", "p/repo/inside"),
    ("mv p/repo p/renamed", "p/renamed", "p/wt"),
    ("mv p/repo/.git p/bare.git; git -C p/bare.git config core.bare true", "p/bare.git", "p/wt"),
    ("mv p q", "q/repo", "q/wt"),
    ("mv p/repo p/main2; mv p/wt p/side2", "p/main2", "p/side2"),
    ("mkdir \"p/it's new\"; mv p/repo p/wt \"p/it's new\"", "p/it's new/repo", "p/it's new/wt"),
];

fn each_layout(mend: impl Fn(&Lab, &str, &str)) {
    for (change, repo, root) in LAYOUTS {
        let lab = Lab::new();
        lab.sh(".", PROJECT);
        let before = lab.state("p/wt");
        lab.sh(".", change);
        mend(&lab, repo, root);
        assert_eq!(lab.state(root), before, "{change}");
        let listed = lab.sh(repo, "git worktree list --porcelain");
        assert!(
            listed.contains(&format!("worktree {}\n", lab.abs(root))),
            "{change}\n{listed}"
        );
        assert!(!listed.contains("prunable"), "{change}\n{listed}");
        lab.run(".", "git upkeep --all").exits(0);
    }
}

#[test]
fn every_layout_is_mended_from_above() {
    each_layout(|lab, _, _| drop(lab.sh(".", "git upkeep mend --all")));
}

#[test]
fn every_layout_is_mended_from_the_repository() {
    each_layout(|lab, repo, _| drop(lab.sh(repo, "git upkeep mend")));
}

#[test]
fn every_layout_is_mended_by_restore() {
    each_layout(|lab, repo, root| {
        drop(lab.sh(repo, &format!("git wt-guard restore \"{}\"", lab.abs(root))))
    });
}

#[test]
fn a_worktree_finds_its_repository_itself() {
    for (change, _, root) in &LAYOUTS[5..] {
        let lab = Lab::new();
        lab.sh(".", PROJECT);
        let before = lab.state("p/wt");
        lab.sh(".", change);
        lab.mends(root, "", &[&format!("moved-worktree {root}")], &[]);
        assert_eq!(lab.state(root), before, "{change}");
    }
}

#[test]
fn after_a_move_of_the_whole_project_borrowers_keep_borrowing_and_all_is_linked_again() {
    let lab = Lab::new();
    lab.sh(".", &format!("{PROJECT}; cd p; git clone -q --shared repo b; git clone -q --shared b c; git -C c -c worktree.useRelativePaths=false worktree add -q .claude/worktrees/x; cd ..; mv p q"));
    let cured = [
        "broken-alternates q/b",
        "broken-alternates q/c",
        "dead-remote q/b",
        "dead-remote q/c",
        "moved-worktree q/wt",
        "moved-worktree q/c/.claude/worktrees/x",
    ];
    lab.mends(".", "--all q", &cured, &[]);
    assert_eq!(
        lab.read("q/c/.git/objects/info/alternates").trim(),
        lab.abs("q/b/.git/objects")
    );
    lab.sh(
        "q/c/.claude/worktrees/x",
        "git fsck; git fetch -q; git -C $LAB/q/b fetch -q",
    );
}

#[test]
fn the_old_links_are_on_the_timeline() {
    let lab = Lab::new();
    lab.sh(".", &format!("{PROJECT}; mv p q"));
    let links = || {
        [
            lab.read("q/wt/.git"),
            lab.read("q/repo/.git/worktrees/wt/gitdir"),
        ]
    };
    let before = links();
    lab.sh(".", "git upkeep mend --all");
    lab.undo_repair_of("q/repo", ".git");
    assert_eq!(links()[0], before[0]);
    lab.undo_repair_of("q/repo", "worktrees/wt/gitdir");
    assert_eq!(links(), before);
}

#[test]
fn the_submodules_of_a_moved_worktree_come_along() {
    let lab = Lab::with_clones(
        "git submodule -q add ../other deep/sub; git commit -qm sub; git worktree add -q ../wt; cd ../wt; git submodule -q update --init; put deep/sub/draft; mkdir ../far; mv ../wt ../far",
    );
    lab.mends(".", "--all", &["moved-worktree far/wt"], &[]);
    assert_eq!(lab.sh("far/wt/deep/sub", "git status -s"), "?? draft");
}

#[test]
fn two_worktrees_that_have_swapped_places_keep_their_branches() {
    let lab = Lab::with_repo(
        "git worktree add -q ../a; git worktree add -q ../b; cd ..; mv a c; mv b a; mv c b",
    );
    lab.mends("repo", "", &["moved-worktree a", "moved-worktree b"], &[]);
    assert_eq!(
        lab.sh(
            ".",
            "git -C a branch --show-current; git -C b branch --show-current"
        ),
        "b\na"
    );
}

#[test]
fn clones_with_worktrees_of_one_name_each_get_their_own() {
    let lab = Lab::new();
    lab.sh(".", "for n in 1 2 3; do git init -q p/$n/repo; (cd p/$n/repo; commit own $n; git -c worktree.useRelativePaths=false worktree add -q ../wt); done; mv p q");
    lab.mends(
        ".",
        "--all",
        &[
            "moved-worktree q/1/wt",
            "moved-worktree q/2/wt",
            "moved-worktree q/3/wt",
        ],
        &[],
    );
    assert_eq!(
        lab.sh("q", "for n in 1 2 3; do git -C $n/wt show HEAD:own; done"),
        "1\n2\n3"
    );
}

#[test]
fn a_copy_is_mended_without_a_change_to_its_original() {
    for (dir, words) in [
        (".", "--all"),
        (".", "--all q"),
        ("q/repo", ""),
        ("q/wt", ""),
    ] {
        let lab = Lab::new();
        lab.sh(".", &format!("{PROJECT}; cp -a p q; : > p/repo/.git/keep"));
        let (original, state) = (lab.files("p", &[]), lab.state("p/wt"));
        lab.mends(dir, words, &["moved-worktree q/wt"], &[]);
        assert_eq!(lab.files("p", &[]), original);
        lab.sh(".", "rm -rf p");
        assert_eq!(lab.state("q/wt"), state);
    }
}

#[test]
fn a_copy_of_one_end_alone_takes_nothing_from_the_original() {
    let lab = Lab::new();
    lab.sh(".", &format!("{PROJECT}; mkdir backup; cp -a p/repo backup; cp -a p/wt backup/lone; mv backup/lone .; : > p/repo/.git/HEAD.lock; backdate p/repo/.git/HEAD.lock"));
    let original = lab.files("p", &[]);
    lab.mends("backup/repo", "", &[], &["missing-worktree p/wt"]);
    lab.run("lone", "git upkeep mend").says("lone");
    assert_eq!(lab.files("p", &[]), original);
}

#[test]
fn the_ghost_of_an_original_is_not_restored_into_its_copy() {
    let lab = Lab::new();
    lab.sh(
        ".",
        &format!("{PROJECT}; mkdir backup; cp -a p/repo backup; rm p/wt/.git"),
    );
    lab.mends("backup/repo", "", &[], &["missing-worktree p/wt"]);
    lab.run(".", "git upkeep mend --all").exits(0);
    assert_eq!(
        lab.sh(
            "p/wt",
            "git rev-parse --path-format=absolute --git-common-dir"
        ),
        lab.abs("p/repo/.git")
    );
}

#[test]
fn of_a_moved_folder_and_its_copy_the_original_gets_the_registration() {
    let lab = Lab::new();
    lab.sh(
        ".",
        &format!("{PROJECT}; cp -a p/wt p/a-copy; mv p/wt p/moved"),
    );
    lab.mends(
        ".",
        "--all",
        &["moved-worktree p/moved"],
        &["orphaned-worktree p/a-copy"],
    );
}

#[test]
fn where_two_repositories_could_be_meant_the_person_chooses() {
    let lab = Lab::new();
    lab.sh(
        ".",
        &format!("{PROJECT}; cp -a p/repo p/one; mv p/repo p/two"),
    );
    lab.mends(".", "--all", &[], &["moved-worktree p/wt"]);
    lab.sh(
        ".",
        &lab.run(".", "git upkeep --all").hint_after("p/two, but"),
    );
    assert_eq!(
        lab.sh(
            "p/wt",
            "git rev-parse --path-format=absolute --git-common-dir"
        ),
        lab.abs("p/two/.git")
    );
}

#[test]
fn relative_links_stay_relative() {
    if !has_format("relative") {
        return does_not_apply("only a git that makes relative links has any");
    }
    let lab = Lab::with_repo("git worktree add -q ../wt; mkdir ../far; mv ../wt ../far");
    lab.mends(".", "--all", &["moved-worktree far/wt"], &[]);
    assert_eq!(
        lab.read("far/wt/.git"),
        "gitdir: ../../repo/.git/worktrees/wt\n"
    );
}

#[test]
fn a_checkout_whose_git_directory_lies_apart_follows_it() {
    for (dir, words) in [(".", "--all"), ("q/work", "")] {
        let lab = Lab::with_repo(
            "mkdir ../p; git clone -q --separate-git-dir ../p/apart.git . ../p/work; put ../p/work/draft; mv ../p ../q",
        );
        lab.mends(dir, words, &["moved-worktree q/work"], &[]);
        assert_eq!(lab.sh("q/work", "git status -s"), "?? draft");
        lab.undo_repair_of("q/work", ".git");
        assert!(lab.read("q/work/.git").contains("/p/"));
    }
}

#[test]
fn a_copy_whose_core_worktree_names_the_original_gets_its_own_files() {
    for command in ["cp -a", "mv"] {
        let lab = Lab::with_repo(&format!(
            "git config core.worktree $PWD; put README edited; cd ..; {command} repo new"
        ));
        lab.mends(".", "--all", &["moved-worktree new"], &[]);
        assert_eq!(
            lab.sh("new", "git rev-parse --show-toplevel"),
            lab.abs("new")
        );
    }
}

#[test]
fn a_submodule_that_was_moved_by_hand_is_explained() {
    let lab = Lab::with_clones("git submodule -q add ../other sub; mv sub renamed");
    lab.run(".", "git upkeep mend --all")
        .exits(1)
        .says("core.worktree names");
}
