//! What all four commands have.

use crate::transcript::Transcript;

const COMMANDS: [&str; 4] = ["fresh", "wt-guard", "wt-prune", "alternates-fix"];

#[test]
fn install_manual() {
    let mut t = Transcript::of("");
    t.changes(".", "git fresh --install-manual prefix");
    for command in COMMANDS {
        t.once(".", &format!("git {command} -q --install-manual prefix"));
    }
    // With no prefix the pages go beside the binary, so that has to lie in the lab.
    t.given(
        ".",
        "mkdir ~/bin; ours=$(command -v git-wt-guard); ln \"$ours\" ~/bin || cp \"$ours\" ~/bin",
    );
    t.once(".", "~/bin/git-wt-guard --install-manual");
    t.compare();
}

#[test]
fn failures_to_start() {
    let mut t = Transcript::of(
        "git init -q repo; cd repo; commit README; put ~/old/git $'#!/bin/sh\\necho git version 2.38.5'; chmod +x ~/old/git",
    );
    for command in COMMANDS {
        t.reads("repo", &format!("git {command} --color=purple"));
        t.reads("repo", &format!("git -c color.ui=purple {command}"));
        t.reads(
            "repo",
            &format!("ours=$(command -v git-{command}); PATH=~/old \"$ours\""),
        );
    }
    t.compare();
}
