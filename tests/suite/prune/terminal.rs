use super::PRUNE;
use crate::lab::Lab;

#[test]
fn the_table_says_why_and_which_flag_and_the_default_removes_nothing() {
    let lab =
        Lab::with_merged_worktree("git worktree add -q ../busy; cd ../busy; commit own; put new");
    let mut terminal = lab.terminal("repo", &format!("{PRUNE} --color=never"));
    let table = terminal.shows("Remove ");
    for words in [
        "WORKTREE  BRANCH  IDLE  SIZE",
        "dirty: 1 uncommitted change (--dirty)",
        "not in main (--unmerged)",
        "remove, with its branch",
    ] {
        assert!(table.contains(words), "{table}");
    }
    terminal.shows("[y/N]");
    assert!(
        terminal
            .press("\r")
            .exits(0)
            .contains("Nothing removed; kept 2 worktrees")
            && lab.exists("wt")
    );
}

#[test]
fn the_checklist_strikes_a_worktree_and_the_space_freed_is_told() {
    let lab = Lab::with_merged_worktree("git worktree add -q ../spared");
    let mut terminal = lab.terminal("repo", PRUNE);
    terminal.shows("space toggles");
    terminal.shows("/wt");
    terminal.press(" \r").shows("[y/N]");
    let shown = terminal.press("y").exits(0);
    assert!(
        shown.contains("Removed 1 worktree and 1 branch, freed ")
            && shown.contains("git wt-prune undo"),
        "{shown}"
    );
    assert!(lab.exists("spared") && !lab.exists("wt"));
}

#[test]
fn slow_work_shows_progress() {
    let lab = Lab::with_merged_worktree(
        "mkfifo ~/gate; git config filter.slow.clean 'cat ~/gate -'; put ../repo/.git/info/attributes 'work filter=slow'; backdate work",
    );
    let mut terminal = lab.terminal("repo", &format!("{PRUNE} -n"));
    terminal.shows("examining worktrees [");
    lab.sh("repo", "git config filter.slow.clean cat; : > ~/gate");
    terminal.exits(0);
}
