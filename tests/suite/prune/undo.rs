use super::PRUNE;
use crate::lab::Lab;

#[test]
fn undo_brings_back_all_that_a_removal_took() {
    for script in [
        "put .env secret; chmod 600 .env; put build/report",
        "put work staged; git add work; put work unstaged; put new/file; rm README; ln -s work link",
        "git update-index --skip-worktree work; put work hidden; git update-index --assume-unchanged README",
        "git config filter.cut.clean 'head -1'; commit .gitattributes 'work filter=cut'; echo output >> work; git add work",
        r"git config core.autocrlf input; printf 'work\r\n' > work; git add work",
        "git config core.ignoreCase true; put WORK",
        "commit dir/file; git sparse-checkout set nothing",
        "git init -q ../lib; (cd ../lib; commit code); git submodule -q add $LAB/lib; git commit -qm lib; put lib/code edited",
        r"put $'odd\n\xff name'",
    ] {
        let lab = Lab::with_merged_worktree(script);
        let before = lab.state("wt");
        lab.removes("--dirty --unmerged");
        lab.sh(
            "repo",
            "git gc -q --prune=now; git wt-prune undo; git wt-guard --linked ../wt",
        );
        assert_eq!(lab.state("wt"), before, "{script}");
        lab.run(
            "repo",
            "git wt-prune undo --list; git worktree list; git for-each-ref",
        )
        .says("no rescues")
        .omits("locked")
        .omits("upkeep");
    }
}

#[test]
fn each_of_many_deep_worktrees_comes_back_under_a_macs_limit_of_open_files() {
    let lab = Lab::with_repo(
        "commit .gitignore $'.env\\nnode_modules/'
         for n in $(seq 20); do
             git worktree add -q ../w$n; put ../w$n/.env secret-$n; put ../w$n/node_modules/$(seq -s / 15)/file
         done",
    );
    let states = || (1..=20).map(|n| lab.sh(&format!("w{n}"), "cat .env; git status -sb"));
    let before: Vec<_> = states().collect();

    lab.sh("repo", &format!("ulimit -n 256; {PRUNE} --dirty"));
    assert_eq!(lab.sh("repo", "ls -A ..; git branch"), "repo\n* main");

    lab.sh(
        "repo",
        "for n in $(seq 20); do git wt-prune undo $LAB/w$n; done",
    );
    assert_eq!(states().collect::<Vec<_>>(), before);
}

#[test]
fn commits_that_only_the_worktree_knew_are_pinned() {
    let lab = Lab::with_merged_worktree(
        "git config branch.wt.description mine; git switch -q --detach; commit in-reflog",
    );
    let logged = lab.head("wt");
    let private = lab.sh(
        "wt",
        "git switch -q wt; c=$(git commit-tree -m private HEAD^{tree}); git update-ref refs/worktree/x $c; echo $c",
    );
    lab.removes("");
    lab.sh("repo", &format!("git reflog expire --expire=now --all; git gc -q --prune=now; git cat-file -e {logged}; git cat-file -e {private}"));
    lab.run("repo", "git config branch.wt.description").exits(1);

    lab.sh(".", "git -C repo wt-prune undo $LAB/wt");
    assert_eq!(
        lab.sh(
            "wt",
            "git rev-parse HEAD@{1} refs/worktree/x; git config branch.wt.description"
        ),
        format!("{logged}\n{private}\nmine")
    );
}

#[test]
fn undo_overwrites_nothing_and_moves_no_branch() {
    let lab = Lab::with_merged_worktree("");
    let tip = lab.head("wt");
    lab.removes("");
    lab.run("repo", "put ../wt/new; git wt-prune undo")
        .exits(1)
        .says("is taken");
    lab.sh(
        "repo",
        "rm -r ../wt; commit later; git worktree add -q -b wt ../elsewhere/wt",
    );
    lab.run("repo", "git wt-prune undo")
        .exits(0)
        .says("detached");
    assert_eq!(
        (lab.head("wt"), lab.head("elsewhere/wt")),
        (tip, lab.head("repo"))
    );
    lab.run(
        "repo",
        "git wt-guard --linked ../wt ../elsewhere/wt; git wt-prune undo ../../etc",
    )
    .exits(1)
    .says("no rescue is known");
}

#[test]
fn rescues_are_listed_and_expire_with_a_word() {
    let lab = Lab::with_merged_worktree("put .env secret");
    let id = lab.prune("--dirty").item("worktrees", "wt")["rescue"]
        .as_str()
        .unwrap()
        .to_owned();
    lab.run("repo", "git wt-prune undo --list")
        .says(&id)
        .says("KiB")
        .says("wt at ")
        .says(".env");
    lab.run(
        "repo",
        "git cat-file -e $(echo secret | git hash-object --stdin)",
    )
    .exits(1);
    lab.run("repo", &format!("{PRUNE} -q")).is_silent();

    lab.run("repo", "expire_rescues; git wt-prune -q")
        .exits(0)
        .says(&format!("Dropped expired rescue {id}"));
    lab.run("repo", "git for-each-ref; find .git/upkeep")
        .omits(&id);
}
