//! `git alternates-fix --release DIR --to NEW`.

use crate::lab::Lab;

/// The folder `slot` has a lender, a borrower of that, and a worktree of a repository outside. Outside it are a
/// borrower, and a worktree of the lender.
const SLOT: &str = "
    git init -q slot/lender; (cd slot/lender; commit README; git worktree add -q ../../beside)
    git clone -q --shared slot/lender slot/inner; git clone -q --shared slot/lender outer
    git -C outer worktree add -q ../slot/guest
    put beside/staged; git -C beside add staged; put slot/guest/draft";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.sh(".", SLOT);
    lab
}

fn borrows(lab: &Lab, repo: &str) -> bool {
    lab.exists(&format!("{repo}/.git/objects/info/alternates"))
}

#[track_caller]
fn assert_all_works(lab: &Lab, slot: &str) {
    let check = format!(
        "for repo in outer {slot}/inner; do git -C $repo fsck --no-dangling; git -C $repo fetch -q; done; git -C beside status -sb; git -C {slot}/guest status -sb"
    );
    assert_eq!(
        lab.sh(".", &check),
        "## beside\nA  staged\n## guest\n?? draft"
    );
    lab.finds(".", "--all", &[]);
}

#[test]
fn one_command_moves_the_folder_and_mends_all_that_names_it() {
    let lab = lab();
    let before = lab.files("..", &[]);
    let dry = lab.run(".", "git alternates-fix -n --release slot --to attic/2030/");
    dry.exits(0).prints(
        "would move slot to attic/2030/slot, and relink 1 borrower, 2 worktrees and 2 remotes",
    );
    assert_eq!(lab.files("..", &[]), before);

    let real = lab.run(".", "git alternates-fix --release slot --to attic/2030/");
    real.exits(0).prints(
        "moved slot to attic/2030/slot, and relinked 1 borrower, 2 worktrees and 2 remotes",
    );
    assert_all_works(&lab, "attic/2030/slot");
    assert!(
        !lab.exists("slot") && !borrows(&lab, "outer") && borrows(&lab, "attic/2030/slot/inner")
    );
    lab.run(".", "git upkeep log --all")
        .says("replaced config")
        .says("replaced .git")
        .says("replaced objects/info/alternates");
}

#[test]
fn the_borrowers_can_all_be_relinked_or_all_be_detached() {
    for (flag, keeps_borrowing) in [("--relink", true), ("--detach", false)] {
        let lab = lab();
        let run = lab.run(
            ".",
            &format!("git alternates-fix --release slot --to new {flag} --json"),
        );
        assert_eq!(run.exits(0).json()["release"]["move"]["moved"], true);
        assert_all_works(&lab, "new");
        assert_eq!(
            [borrows(&lab, "outer"), borrows(&lab, "new/inner")],
            [keeps_borrowing; 2]
        );
    }
}

#[test]
fn a_partial_clone_follows_its_remote() {
    let lab = Lab::with_repo(
        "commit a; cd ..; git clone -q --no-checkout --filter=blob:none file://$LAB/repo partial",
    );
    lab.run(".", "git alternates-fix --release repo").exits(1);
    lab.sh(".", "git alternates-fix --release repo --to moved; git -C partial checkout -q main; [ -e partial/a ]");
}

#[test]
fn a_submodule_is_cloned_from_the_new_place() {
    let lab = Lab::with_clones("git submodule -q add $LAB/other sub; git commit -qm sub");
    lab.sh(
        ".",
        "git alternates-fix --release other --to moved; git -C repo/sub fetch -q",
    );
    lab.sh(
        "repo",
        "git worktree add -q ../wt; git -C ../wt submodule -q update --init",
    );
}

#[test]
fn nothing_moves_while_something_is_in_the_way() {
    let refusals = [
        ("put taken", "slot --to taken", "is taken"),
        ("put file", "slot --to file/below", "is not a folder"),
        ("true", "slot --to slot/lender", "into itself"),
        ("ln -s slot link", "link/ --to new", "is a symlink"),
        (
            "git -C slot/inner config core.worktree $LAB/slot/inner",
            "slot --to new",
            "would lose its git directory",
        ),
        ("rm slot/guest/.git", "slot --to new", "is not really there"),
        (
            "git init -q --separate-git-dir slot/apart.git apart",
            "slot --to new",
            "would lose its git directory",
        ),
        (
            "git -C outer submodule -q add $LAB/slot/lender sub",
            "outer/sub --to new",
            "would lose its git directory",
        ),
        (
            "mkdir -p wreck/.git/objects",
            "slot --to new",
            "has not been moved",
        ),
    ];
    for (setup, words, why) in refusals {
        let lab = lab();
        lab.sh(".", setup);
        let dry = lab.run(".", &format!("git alternates-fix -n --release {words}"));
        let run = lab.run(".", &format!("git alternates-fix --release {words}"));
        assert!(
            run.says(why).code != 0 && dry.code == run.code,
            "{dry}{run}"
        );
        assert!(
            lab.exists("slot/lender") && !lab.exists("new") && borrows(&lab, "outer"),
            "{run}"
        );
        lab.run(".", "git upkeep").exits(0).omits("unfinished-move");
    }
    lab()
        .run(".", "git alternates-fix --release slot --relink")
        .exits(2);
    lab().run(".", "git alternates-fix --to new").exits(2);
}

#[test]
fn a_folder_or_worktree_in_use_is_not_moved_also_if_the_process_came_after_the_plan() {
    let lab = lab();
    for dir in ["slot/inner", "beside"] {
        let mut terminal = lab.terminal(".", "git alternates-fix --release slot --to new");
        terminal.shows("it to new?");
        let _user = lab.sleep_in(dir);
        assert!(terminal.press("y").exits(1).contains("is in use"));
        lab.run(".", "git alternates-fix -n --release slot --to new")
            .exits(1)
            .says("would not be moved");
        assert_all_works(&lab, "slot");
    }
}

#[test]
fn another_volume_is_refused() {
    let script =
        "mkdir volume; mount -t tmpfs none volume; git alternates-fix --release slot --to volume";
    if let Some(run) = lab().with_own_mounts(".", script) {
        run.exits(1).says("not on one volume");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn killed_at_any_step_the_move_is_finished_by_mend() {
    let lab = lab();
    let words = ["git-alternates-fix", "--release", "slot", "--to", "new"];
    let journals = "ls ~/.local/state/git-upkeep/moves/*.json";
    let is_halfway = || lab.exists("new") && lab.read("outer/.git/config").contains("/slot/");
    lab.kill_at_every_step(".", &words, is_halfway, |step| {
        let has_begun = lab.run(".", journals).code == 0;
        if has_begun {
            lab.run(".", "git upkeep").exits(1).says("unfinished-move");
            lab.run(".", "git upkeep mend").exits(0);
        }
        // Before the journal is written and after it is closed, there is nothing to finish.
        assert!(lab.exists("new") || !has_begun, "step {step}");
        assert_all_works(&lab, if lab.exists("new") { "new" } else { "slot" });
    });
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupted_move_is_given_up_if_its_target_has_been_taken_since() {
    let lab = lab();
    let words = ["git-alternates-fix", "--release", "slot", "--to", "new"];
    lab.step_through(".", &words, |_| borrows(&lab, "outer"));
    lab.sh(".", "put new/precious");
    lab.run(".", "git upkeep mend --all")
        .exits(1)
        .says("stays where it is");
    assert_eq!(lab.sh("new", "ls"), "precious");
    assert_all_works(&lab, "slot");
}

#[cfg(target_os = "linux")]
#[test]
fn the_same_command_after_a_kill_names_the_way_on() {
    let lab = lab();
    let words = ["git-alternates-fix", "--release", "slot", "--to", "new"];
    lab.step_through(".", &words, |_| lab.exists("slot"));
    lab.sh(
        ".",
        &lab.run(".", &words.join(" "))
            .exits(1)
            .hint_after("did not finish"),
    );
    assert_all_works(&lab, "new");
}
