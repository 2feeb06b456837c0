use crate::lab::Lab;

#[test]
fn a_healthy_tree_is_one_line() {
    let lab = Lab::with_clones("");
    let line = format!(
        "✓ main {:.7} · level with origin/main (asked just now) · clean\n",
        lab.head("repo")
    );
    assert_eq!(lab.terminal("repo", "NO_COLOR=1 git fresh").exits(0), line);
}

#[test]
fn own_work_is_worded_calmly_and_no_hard_reset_is_suggested() {
    let lab = Lab::with_clones(
        "commit a; commit b; git push -q; git switch -qc topic; git push -qu origin topic; commit ours; put a x; put b x",
    );
    lab.sh("other", "git pull -q; drop a; drop b; git push -q");
    let shown = lab.terminal("repo", "git fresh --color=never").exits(10);
    for words in [
        "• 1 commit not yet pushed",
        "• 2 changed files",
        "! origin/main deleted 2 files you are editing",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
    assert!(
        !["FAIL", "✗", "reset", "clean -"]
            .iter()
            .any(|word| shown.contains(word)),
        "{shown}"
    );
}

#[test]
fn the_menu_does_nothing_by_default_and_never_changes_the_verdict() {
    let lab = Lab::with_clones("cd ../other; commit theirs; git push -q");
    for (keys, is_level) in [("\r", false), ("j\r", true)] {
        let mut terminal = lab.terminal("repo", "git fresh");
        terminal.shows("Fast-forward");
        terminal.press(keys).exits(10);
        assert_eq!(lab.head("repo") == lab.head("other"), is_level);
    }
}

#[test]
fn reset_asks_wherever_its_output_goes() {
    let lab = Lab::with_clones("put work");
    for (script, keys, exit) in [
        ("git fresh reset >/dev/null", "\r", 1),
        ("git fresh reset >/dev/null 2>&1", "n", 1),
        ("git fresh reset </dev/null", "y", 0),
    ] {
        let mut terminal = lab.terminal("repo", script);
        terminal.shows("move 1 path into a rescue?");
        terminal.press(keys).exits(exit);
        assert_eq!(lab.exists("repo/work"), exit != 0);
    }
}

#[test]
fn local_findings_show_while_the_remote_is_silent() {
    let lab = Lab::with_clones(
        r#"put work; mkfifo ~/gate; git config remote.origin.uploadpack 'cat ~/gate; git-upload-pack'"#,
    );
    let mut terminal = lab.terminal("repo", "git fresh");
    terminal.shows("asking the remote");
    terminal.shows("1 untracked file");
    lab.sh(".", ": > ~/gate");
    assert!(terminal.exits(11).contains("level with origin/main"));
}
