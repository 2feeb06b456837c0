//! The timeline as a person meets it.

use super::{ADD_WORKTREE, PRUNE, WIPE};
use crate::lab::Lab;

const PLAIN: &str = "stty cols 80; export GIT_PAGER=cat NO_COLOR=1";

#[test]
fn log_folds_ordinary_edits_marks_the_loss_and_fits_the_screen() {
    let lab = Lab::with_repo("");
    for number in 0..6 {
        lab.agent_puts(
            "repo",
            &format!("src/a-file-with-a-long-name-{}.rs", number % 4),
            &number.to_string(),
        );
    }
    lab.agent_runs("repo", &format!("{WIPE}; echo {}", "and so on ".repeat(20)));

    let screen = lab
        .terminal("repo", &format!("{PLAIN}; git upkeep log"))
        .exits(0);

    assert!(
        screen.lines().all(|line| line.chars().count() <= 80),
        "{screen}"
    );
    assert!(
        screen.contains("claude  5 steps from") && screen.contains("✗ 4 files lost to `git reset"),
        "{screen}"
    );
    let undo = screen
        .lines()
        .find(|line| line.trim().starts_with("git upkeep undo"))
        .unwrap();
    assert_eq!(lab.sh("repo", &format!("{undo} >&2; ls src | wc -l")), "4");
    let unfolded = lab
        .terminal("repo", &format!("{PLAIN}; git upkeep log -v"))
        .exits(0);
    assert_eq!(unfolded.matches("wrote src/").count(), 6);
}

#[test]
fn log_and_show_go_through_gits_pager() {
    let lab = Lab::with_repo("put new; git config core.pager 'sed s/^/paged:/'");
    let id = lab.save_by_hand("repo");
    let screen = lab.terminal("repo", &format!("rm new; git upkeep log; git upkeep show {id} --color never; git --no-pager upkeep log")).exits(0);
    assert!(
        screen.contains("paged:+new") && screen.matches("paged:").count() < screen.lines().count(),
        "{screen}"
    );
}

#[test]
fn undo_offers_the_losses_with_a_preview_and_asks() {
    let lab = Lab::with_repo("put first");
    lab.agent_runs("repo", "rm first; put second");
    lab.agent_runs("repo", "rm second");
    for (answer, exit) in [("n", 1), ("y", 0)] {
        let mut terminal = lab.terminal("repo", &format!("{PLAIN}; git upkeep undo"));
        terminal.shows("1 file lost to `rm second`");
        terminal.shows("1 file lost to `rm first");
        terminal.press("j\n").shows("bring back  first");
        terminal.shows("The present is saved first.");
        terminal.press(answer).exits(exit);
        assert_eq!(lab.exists("repo/first"), exit == 0);
    }
}

#[test]
fn drop_says_what_is_at_stake() {
    let lab = Lab::with_clones("put new; git fresh reset -y");
    let mut terminal = lab.terminal("repo", "git upkeep drop --older-than 0");
    terminal.shows("Delete 1 entry for good, 1 with work that a step took away?");
    terminal.press("\n").exits(1);
    assert_eq!(lab.entries("repo").len(), 1);
}

#[test]
fn a_no_to_wt_prune_also_spares_the_entries_that_have_expired() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; {PRUNE}; expire_rescues; git worktree add -q ../second"
    ));
    lab.days_pass(100);
    let mut terminal = lab.terminal("repo", "git wt-prune --idle 0");
    terminal.shows("Remove 1 worktree");
    terminal.press("n").exits(0);
    assert_eq!(lab.sh("repo", "ls .git/upkeep/rescues").lines().count(), 1);
}

#[test]
fn drop_warns_of_a_loss_that_no_hook_has_seen() {
    let lab = Lab::with_repo("put draft");
    let id = lab.save_by_hand("repo");
    let mut terminal = lab.terminal("repo", &format!("rm draft; git upkeep drop {id}"));
    terminal.shows("1 with work that a step took away");
    terminal.press("n").exits(1);
}
