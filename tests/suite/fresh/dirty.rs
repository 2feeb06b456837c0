use crate::lab::Lab;

#[test]
fn sees_what_config_and_index_bits_hide() {
    for (script, exit, line) in [
        (
            "git config status.showUntrackedFiles no; put ghost",
            11,
            "?? ghost",
        ),
        (
            "git update-index --assume-unchanged README; put README edited",
            11,
            " M README",
        ),
        (
            "git update-index --skip-worktree README; put README edited",
            11,
            " M README",
        ),
        (
            "git config core.ignoreStat true; commit a; put a edited",
            11,
            " M a",
        ),
        ("rm README", 13, "README"),
        (
            "git update-index --assume-unchanged README; rm README",
            13,
            "README",
        ),
        (
            "git update-index --skip-worktree README; rm README",
            13,
            "README",
        ),
        ("rm README; put new", 11, " D README"),
        ("git rm -q README", 11, "D  README"),
        ("git update-index --skip-worktree README", 0, "OK"),
        (
            "commit a/x; commit b/x; git sparse-checkout set --sparse-index a; put b/x edited",
            11,
            " M b/x",
        ),
        (r"put $'new\nline\e'", 11, r"?? new\nline\u{1b}"),
    ] {
        Lab::with_repo(script)
            .run("repo", "git fresh")
            .exits(exit)
            .prints(line);
    }
}

#[test]
fn a_sparse_checkout_is_clean_and_is_mentioned() {
    Lab::with_repo("commit a/x; commit b/x; git sparse-checkout set a")
        .run("repo", "git fresh")
        .exits(0)
        .says("sparse checkout");
}

#[test]
fn names_an_unfinished_operation_and_a_leftover_lock() {
    let fork = "git switch -qc side; commit README side; git switch -q main; commit README main";
    for (script, words) in [
        (
            "commit a; GIT_SEQUENCE_EDITOR='sed -i.bak s/pick/edit/' git rebase -qi HEAD~"
                .to_owned(),
            "unfinished `git rebase`",
        ),
        (
            format!("{fork}; git merge -q -s ours --no-commit side"),
            "unfinished `git merge`",
        ),
        (
            format!("{fork}; git cherry-pick side || git checkout -q HEAD -- README"),
            "unfinished `git cherry-pick`",
        ),
        ("git bisect start".to_owned(), "unfinished `git bisect`"),
        ("touch .git/index.lock".to_owned(), "index.lock is there"),
    ] {
        Lab::with_repo(&script)
            .run("repo", "git fresh")
            .exits(11)
            .prints("FAIL: dirty worktree")
            .says(words);
    }
}

#[test]
fn looks_into_submodules() {
    let add = "git init -q ../lib; (cd ../lib; commit code); git submodule -q add ../lib; git commit -qm lib; git config submodule.lib.ignore all";
    for (script, exit, words) in [
        ("true", 0, "OK"),
        (
            "git -C lib config status.showUntrackedFiles no; put lib/new",
            11,
            " M lib",
        ),
        (
            "git -C lib update-index --assume-unchanged code; put lib/code edited",
            11,
            " M lib",
        ),
        ("cd lib; commit more", 11, " M lib"),
        (
            "git submodule -q deinit lib",
            0,
            "1 submodule not checked out",
        ),
        (
            "git submodule -q deinit lib; put lib/stray",
            11,
            "?? lib/stray",
        ),
    ] {
        Lab::with_repo(&format!("{add}; {script}"))
            .run("repo", "git fresh")
            .exits(exit)
            .says(words);
    }
}

#[test]
fn a_status_that_fails_is_never_clean() {
    Lab::with_repo("put .git/index garbage")
        .run("repo", "git fresh")
        .exits(1)
        .omits("OK");
    let lab = Lab::with_repo("put closed/file");
    let Some(as_nobody) = lab.as_nobody() else {
        return;
    };
    lab.run("repo", &format!("chmod 0 closed; {as_nobody} git fresh"))
        .exits(1)
        .says("could not see the whole worktree");
}
