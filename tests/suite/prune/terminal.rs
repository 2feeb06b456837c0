use super::PRUNE;
use crate::lab::Lab;

#[test]
fn the_table_says_why_and_which_flag_and_the_default_removes_nothing() {
    let lab =
        Lab::with_merged_worktree("git worktree add -q ../busy; cd ../busy; commit own; put new");
    let mut terminal = lab.terminal("repo", &format!("{PRUNE} --color=never"));
    let table = terminal.shows("Remove ");
    for words in [
        "IDLE  SIZE",
        "dirty: 1 uncommitted change (--dirty)",
        "not in main (--unmerged)",
        "remove: merged by ancestry",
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
fn forty_worktrees_fit_eighty_columns_and_take_one_question() {
    let lab = Lab::with_repo(
        "commit .gitignore $'.claude/\\nnode_modules/'
         for n in $(seq 10 49); do
             name=agent-a6f9d9b4c3bc9e7$n; git worktree add -q -b worktree-$name .claude/worktrees/$name
         done
         cd .claude/worktrees
         (cd *10; git switch -qc feature/a-branch-with-a-name-that-goes-on-and-on; commit squashed)
         git -C ../.. cherry-pick -x feature/a-branch-with-a-name-that-goes-on-and-on
         (cd *11; commit unmerged; put node_modules/cache); (cd *12; put draft); rm -r ../../.git/worktrees/*13
         git worktree lock --reason 'somebody has written a long story about why this one must not go away' *14",
    );
    let _agent = lab.sleep_in("repo/.claude/worktrees/agent-a6f9d9b4c3bc9e715");
    let mut terminal = lab.terminal("repo", &format!("stty cols 80; {PRUNE} --color=never"));
    let table = terminal.shows("Remove 35 worktrees and 35 branches?");
    terminal.shows("[y/N]");
    let ending = terminal.press("y").exits(0);
    for line in table.lines().chain(ending.lines()) {
        // A progress bar is wiped before the next line is written.
        let visible = line.rsplit("\x1b[2K").next().unwrap();
        assert!(
            visible.contains('\x1b') || visible.chars().count() <= 80,
            "{visible}"
        );
    }
    let squash = lab.sh("repo", "git rev-parse --short=7 HEAD");
    assert!(
        table.contains(&format!("remove: merged by {squash}")),
        "{table}"
    );
    for words in [
        "Removed 35 worktrees and 35 branches; kept 5. That freed ",
        "wt-prune undo",
        "More could be freed:",
        "by --caches, in 1 worktree",
        "by --orphans, in 1 worktree",
        "by --unmerged, in 1 worktree",
        "by --dirty, in 1 worktree",
    ] {
        assert!(ending.contains(words), "{ending}");
    }
    assert!(!ending.contains("Could not inspect"), "{ending}");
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
