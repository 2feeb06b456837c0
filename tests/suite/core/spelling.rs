//! One folder is one folder, and one branch is one branch, however it is spelled.

use std::process::Stdio;

use super::{PRUNE, is_branch, write_call};
use crate::lab::{Lab, Outcome};

/// A lab whose volume ignores case and Unicode form, as a Mac's does. Here `Code/repo` is a repository.
struct MacLab {
    lab: Lab,
}

impl MacLab {
    fn new() -> Self {
        let mac = Self {
            lab: Lab::with_default_formats(),
        };
        mac.run(
            ".",
            "git init -q Code/repo; cd Code/repo; commit README; test -f ../../code/REPO/readme",
        )
        .exits(0);
        mac
    }

    fn run(&self, dir: &str, script: &str) -> Outcome {
        let mut command = self.lab.script(dir, script);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        command.env("LD_PRELOAD", &*PRELOAD);
        Outcome::of(script, command.output().unwrap())
    }
}

#[cfg(target_os = "linux")]
static PRELOAD: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/preload/ignore_case.rs");
    let library = concat!(env!("CARGO_TARGET_TMPDIR"), "/ignore_case.so");
    let built = std::process::Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "--crate-type=cdylib",
            source,
            "-o",
            library,
        ])
        .status();
    assert!(built.unwrap().success());
    library.into()
});

#[test]
fn a_release_finds_the_borrowers_of_a_folder_in_any_case() {
    for (lender, released) in [
        ("$PWD/Code/repo", "code/REPO"),
        ("$PWD/CODE/Repo", "Code/repo"),
    ] {
        let mac = MacLab::new();
        let script = format!(
            "git clone -q --shared Code/repo borrower; echo {lender}/.git/objects > borrower/.git/objects/info/alternates
             git alternates-fix --release {released}"
        );
        mac.run(".", &script)
            .exits(0)
            .says("can be moved or deleted");
        mac.run("borrower", "rm -rf ../Code; git fsck").exits(0);
    }
}

#[test]
fn a_branch_in_other_case_is_the_same_branch() {
    let mac = MacLab::new();
    let script = "git worktree add -q ../main Main; git worktree add -q ../pet; git worktree add -q ../twin PET; git worktree lock ../pet
                  git worktree add -q -b Keep-Me ../kept";
    mac.run("Code/repo", script).exits(0);
    mac.run("Code/repo", &format!("{PRUNE} --keep 'keep-*'"))
        .exits(0)
        .says("removed_worktrees=1, removed_branches=0");
    assert!(is_branch(&mac.lab, "Code/repo", "main") && is_branch(&mac.lab, "Code/repo", "pet"));
    assert!(!mac.lab.exists("Code/twin"));
}

#[test]
fn a_worktree_is_named_kept_and_guarded_in_any_case() {
    let mac = MacLab::new();
    mac.run(
        "Code/repo",
        "git worktree add -q ../Trees/One; git worktree add -q ../Trees/Two",
    )
    .exits(0);
    mac.run("Code/repo", &format!("{PRUNE} --keep trees/one"))
        .exits(0)
        .says("removed_worktrees=1");
    mac.run("Code/repo", "git wt-prune undo ../TREES/two")
        .exits(0);
    mac.run("Code/repo", &format!("{PRUNE} ../trees/TWO"))
        .exits(0)
        .says("removed_worktrees=1");

    let hook = write_call(&mac.lab, "PreToolUse", "code/repo", "code/trees/one/file");
    mac.run(".", &hook).is_silent();
    mac.run(".", &format!("rm -r Code/Trees; {hook}")).exits(2);
}

#[test]
fn a_planned_path_in_other_case_is_inside_the_worktree() {
    let mac = MacLab::new();
    mac.run("Code/repo", "commit old; drop old").exits(0);
    let check = |file| {
        mac.run(
            "Code/repo",
            &format!(
                "git fresh --path {}/code/REPO/{file}",
                mac.lab.root.display()
            ),
        )
    };
    check("README").exits(0);
    check("old").exits(14);
}

#[test]
fn two_spellings_of_a_folder_in_one_commit_are_no_dirt() {
    let mac = MacLab::new();
    let script = "for path in Docs/a docs/b; do git update-index --add --cacheinfo 100644,$(git rev-parse :README),$path; done
                  git commit -qm docs; git worktree add -q ../wt; test -f ../wt/Docs/b";
    mac.run("Code/repo", script).exits(0);
    mac.run("Code/repo", PRUNE)
        .exits(0)
        .says("removed_worktrees=1");
}

/// The name under which a folder is stored, and another way to write it.
const SPELLINGS: [(&str, &str); 3] = [
    ("Caf\u{e9}", "Cafe\u{301}"),
    ("Bu\u{308}ro", "B\u{fc}ro"),
    ("Caf\u{e9}", "CAFE\u{301}"),
];

/// Runs a scenario for each spelling. Its scripts have the stored name in `$STORED`, and the other in `$TYPED`.
fn in_each_spelling(scenario: impl Fn(&Lab, &dyn Fn(&str) -> Outcome, &str)) {
    for (stored, typed) in SPELLINGS {
        let mac = MacLab::new();
        let run = |script: &str| mac.run(".", &format!("STORED={stored}; TYPED={typed}; {script}"));
        run("git clone -q Code/repo $STORED/repo; test -d $TYPED/repo").exits(0);
        scenario(&mac.lab, &run, typed);
    }
}

#[test]
fn a_lender_is_released_and_moved_in_any_unicode_form() {
    for words in [
        "--release $TYPED; rm -rf $STORED",
        "--release $TYPED --to moved --relink; git -C borrower fetch -q",
    ] {
        in_each_spelling(|_, run, _| {
            run("git clone -q --shared $STORED/repo borrower").exits(0);
            run(&format!("git alternates-fix {words}; git -C borrower fsck")).exits(0);
        });
    }
}

#[test]
fn a_worktree_is_kept_removed_and_guarded_in_any_unicode_form() {
    in_each_spelling(|lab, run, typed| {
        let prune = "git -C Code/repo wt-prune -y --idle 0";
        run("git -C Code/repo worktree add -q $LAB/$STORED/wt").exits(0);
        run(&format!("{prune} --keep \"$LAB/$TYPED/*\"")).says("removed_worktrees=0");
        run(&format!("sh -c 'touch ~/started; sleep 600; true' $LAB/$TYPED/wt >&- 2>&- & until [ -e ~/started ]; do sleep 0.1; done; {prune}; pkill -P $!"))
            .says("skipped_active=1");
        let hook = write_call(lab, "PreToolUse", "Code/repo", &format!("{typed}/wt/file"));
        run(&hook).is_silent();
        run(&format!("{prune} $LAB/$TYPED/wt")).says("removed_worktrees=1");
        run("git -C Code/repo wt-prune undo $LAB/$TYPED/wt").exits(0);
        run(&format!("rm -r $STORED/wt; {hook}")).exits(2);
        run("git -C Code/repo wt-guard restore $LAB/$TYPED/wt; git -C $STORED/wt status").exits(0);
    });
}

#[test]
fn a_link_in_another_spelling_is_no_move_and_a_root_is_audited_once() {
    in_each_spelling(|_, run, _| {
        run("git -C $STORED/repo worktree add -q ../wt; git clone -q --shared $STORED/repo $STORED/clone
             echo \"gitdir: $LAB/$TYPED/repo/.git/worktrees/wt\" > $STORED/wt/.git
             echo $LAB/$TYPED/wt/.git > $STORED/repo/.git/worktrees/wt/gitdir
             git -C $STORED/clone remote set-url origin $LAB/$TYPED/repo")
        .exits(0);
        run("git upkeep --all $STORED $TYPED")
            .exits(0)
            .says("2 repositories (1 borrowing) and 1 worktree");
        run("mv $STORED moved; git upkeep mend --all; git -C moved/wt status; git -C moved/clone fetch -q").exits(0);
    });
}

#[test]
fn a_file_comes_back_by_its_name_in_any_unicode_form() {
    in_each_spelling(|_, run, _| {
        run("cd Code/repo; commit $STORED; put $STORED edited; id=$(git upkeep save | cut -d' ' -f2); git checkout -q .
             git upkeep undo $id -- $TYPED; grep edited $STORED")
        .exits(0);
    });
}

#[test]
fn what_finder_leaves_is_no_work_and_no_fault() {
    let lab = Lab::with_repo(
        "git gc -q; git worktree add -q ../wt; git clone -q --shared . ../clone; mkdir -p .claude/worktrees/empty ~/.local/state/git-upkeep/moves
         for file in .git/objects/pack/* ~/.local/state/git-upkeep/moves/x.json; do put $(dirname $file)/._$(basename $file); done
         for folder in $(find .git/objects .git/worktrees .claude ../wt ../clone -type d ! -path '*/refs*'); do put $folder/.DS_Store; done",
    );
    lab.run(".", "git upkeep --all")
        .exits(0)
        .says("All is well");
    lab.run("repo", PRUNE).exits(0).says("removed_worktrees=1");
    lab.run(
        "clone",
        "git alternates-fix --detach; rm -rf ../repo; git log",
    )
    .exits(0);
}

#[test]
fn a_folder_that_only_finder_has_written_to_is_empty() {
    let lab = Lab::with_repo(
        "git worktree add -q ../wt; put ../wt/work; git wt-prune --idle 0 --dirty
         for folder in wt added copy; do put ../$folder/.DS_Store; done",
    );
    lab.sh("repo", "git wt-prune undo; test -e ../wt/work");
    lab.sh("repo", "git wt-guard add ../added; test -e ../added/.git");
    lab.sh(
        "wt",
        "git upkeep undo $(git upkeep save | cut -d' ' -f2) --to ../copy; test -e ../copy/work",
    );
}

#[test]
fn a_folder_with_the_name_of_finders_file_is_not_deleted() {
    let lab = Lab::with_repo(
        "git worktree add -q ../wt; git wt-prune --idle 0; put ../wt/.DS_Store/work; put ../added/.DS_Store/work",
    );
    lab.run("repo", "git wt-prune undo").exits(1).says("taken");
    lab.run("repo", "git wt-guard add ../added")
        .exits(1)
        .says("not empty");
    assert!(lab.exists("wt/.DS_Store/work") && lab.exists("added/.DS_Store/work"));
}

#[test]
fn the_place_of_an_unmounted_volume_is_not_filled_because_finder_has_shown_it() {
    let lab = Lab::with_repo(
        "git worktree add -q --lock ../volume; rm -r ../volume; put ../volume/.DS_Store",
    );
    lab.run("repo", "git upkeep mend").exits(1);
    assert!(!lab.exists("volume/.git"));
}

#[test]
fn a_folder_behind_a_symlink_is_the_same_folder() {
    let lab = Lab::with_repo(
        "git worktree add -q ../trees/wt; ln -s trees ../link; ln -s repo ../alias; git clone -q --shared . ../borrower",
    );
    lab.run("repo", &format!("{PRUNE} --keep \"$PWD/../link/*\""))
        .exits(0)
        .says("removed_worktrees=0");
    lab.run("repo", &format!("{PRUNE} ../link/wt"))
        .exits(0)
        .says("removed_worktrees=1");
    lab.run(".", "git alternates-fix --release alias")
        .exits(0)
        .says("1 repaired");
}
