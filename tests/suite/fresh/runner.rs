//! A runner that one job after another uses, and that some leave in a bad state.

use crate::lab::Lab;

const SUBMODULE: &str = "git init -q ../lib; (cd ../lib; commit code); git submodule -q add ../lib; git commit -qm lib; git push -q";
const LOCKS: &str = "HEAD.lock refs/heads/main.lock refs/remotes/origin/main.lock packed-refs.lock shallow.lock config.lock modules/lib/index.lock";

fn leave(locks: &str) -> String {
    format!(
        "(cd .git; for lock in {locks}; do mkdir -p $(dirname $lock) || continue; : > $lock; backdate $lock; done)"
    )
}

#[test]
fn each_leftover_lock_is_named_and_the_hint_clears_them() {
    let lab = Lab::with_clones(&format!(
        "{SUBMODULE}; {}",
        leave(&format!("{LOCKS} deploy.lock"))
    ));
    let run = lab.run("repo", "git fresh");
    for lock in lab.sh("repo/.git", &format!("ls {LOCKS} || true")).lines() {
        run.exits(11).says(lock);
    }
    lab.sh("repo", &run.omits("deploy").hint_after("behind"));
    lab.run("repo", "git fresh --strict; commit more; git push -q")
        .exits(0);
}

#[test]
fn a_reset_clears_them_before_it_fetches_and_leaves_other_tools_locks() {
    let lab = Lab::with_clones(&format!(
        "{SUBMODULE}; {}",
        leave(&format!("{LOCKS} deploy.lock"))
    ));
    lab.sh("other", "git pull -q; commit theirs; git push -q");
    lab.run("repo", "git fresh reset -n")
        .exits(0)
        .says("would remove the leftover lock");
    assert!(lab.exists("repo/.git/HEAD.lock"));
    lab.run("repo", "git fresh reset -y")
        .exits(0)
        .says("removed the leftover lock");
    assert_eq!(lab.head("repo"), lab.head("other"));
    assert_eq!(
        lab.sh("repo/.git", "find . -name '*.lock'"),
        "./deploy.lock"
    );
}

#[test]
fn a_lock_that_a_git_in_another_worktree_may_hold_stops_a_reset_before_it_starts() {
    let lock = if crate::lab::has_format("reftable") {
        "reftable/tables.list.lock"
    } else {
        "refs/heads/main.lock"
    };
    let lab = Lab::with_clones(&format!(
        "git worktree add -q ../wt; mkfifo ~/pipe; put work; {}",
        leave(lock)
    ));
    lab.sh("other", "commit theirs; git push -q");
    let _git = lab.start("wt", "exec git update-ref --stdin <> ~/pipe");
    let before = lab.state("repo");
    lab.run("repo", "git fresh").omits("behind\n");
    lab.run("repo", "git fresh reset -y")
        .exits(1)
        .says("may be in use");
    assert_eq!(lab.state("repo"), before);
    assert!(lab.exists(&format!("repo/.git/{lock}")));
}

#[test]
fn where_core_bare_stops_git_it_is_named_and_can_be_mended() {
    let own_config = "git config extensions.worktreeConfig true";
    for (script, dir) in [
        ("git config core.bare true".to_owned(), "repo"),
        (
            format!("git worktree add -q ../wt; {own_config}; git config core.bare true"),
            "wt",
        ),
        (
            format!(
                "git clone -q --bare . ../bare; cd ../bare; git worktree add -q ../wt; {own_config}"
            ),
            "wt",
        ),
    ] {
        let lab = Lab::with_repo(&script);
        lab.run(dir, "git status").exits(128);
        lab.sh(
            dir,
            &lab.run(dir, "git fresh")
                .exits(9)
                .hint_after("core.bare is true"),
        );
        lab.run(dir, "git status; git fresh").exits(0);
    }
    let works = Lab::with_repo("git worktree add -q ../wt; git config core.bare true");
    works.run("wt", "git status; git fresh").exits(0);
}

#[test]
fn an_edit_that_a_sparse_index_hides_is_found_reset_and_brought_back() {
    let lab = Lab::with_clones(
        "commit in/file; commit out/deep/file; commit out/same; git push -q; git sparse-checkout set --sparse-index in
         git config sparse.expectFilesOutsideOfPatterns true; put out/same; put out/deep/file edited",
    );
    lab.run("repo", "git fresh")
        .exits(11)
        .prints(" M out/deep/file")
        .omits("out/same");
    lab.run("repo", "git fresh reset -y").exits(0);
    lab.run("repo", "git fresh undo -y").exits(0);
    assert_eq!(lab.read("repo/out/deep/file"), "edited\n");
}

#[test]
fn a_reset_deletes_caches_and_saves_all_else_that_is_ignored() {
    let lab = Lab::with_clones(
        "commit .gitignore $'node_modules\\n.env'; git push -q; put .env; put node_modules/a/index.js
         git init -q web/node_modules/linked; put web/node_modules/linked/work",
    );
    lab.run("repo", "git fresh reset -y")
        .exits(0)
        .omits("cache");
    lab.run("repo", "git fresh reset -n --ignored")
        .says("delete 1 build cache for good (node_modules");
    assert!(lab.exists("repo/node_modules"));
    lab.run("repo", "git fresh reset -y --ignored")
        .exits(0)
        .says("deleted 1 build cache for good");
    assert_eq!(lab.sh("repo", "find . -name index.js; ls"), "README");
    lab.run("repo", "git fresh undo -y").exits(0);
    assert!(lab.exists("repo/.env") && lab.exists("repo/web/node_modules/linked/work"));
}

#[test]
fn run_with_reset_locks_resets_checks_and_runs() {
    let lab = Lab::with_clones(
        "commit old; drop old; git push -q; put left-over; : > .git/index.lock; backdate .git/index.lock",
    );
    lab.sh("other", "git pull -q; commit theirs; git push -q");
    let job = "-- sh -c 'ls; exit 3'";
    lab.run("repo", &format!("git fresh run --reset {job}"))
        .exits(2)
        .says("-y");
    lab.run("repo", &format!("git fresh run --ignored {job}"))
        .exits(2)
        .says("--reset");
    lab.run("repo", &format!("git fresh run -n --reset {job}"))
        .exits(0)
        .says("would reset main")
        .omits("README");
    assert!(lab.exists("repo/left-over"));

    let run = lab.run("repo", &format!("git fresh run --reset -y --json {job}"));
    assert_eq!(run.exits(3).stdout, "README\ntheirs\n");
    let report: serde_json::Value = serde_json::from_str(&run.stderr).unwrap();
    lab.sh(
        "repo",
        &format!("git fresh undo -y {}; [ -e left-over ]", report["rescue"]),
    );

    lab.run(
        "repo",
        &format!("git fresh run --reset -y --path old {job}"),
    )
    .exits(14)
    .omits("README");
}

#[test]
fn run_with_reset_touches_nothing_while_another_job_runs() {
    let lab = Lab::with_clones("");
    let _job = lab.start(
        "repo",
        "exec git-fresh run -- sh -c 'touch work; exec sleep 600'",
    );
    crate::lab::wait_until("the job has started", || lab.exists("repo/work"));
    lab.run("repo", "git fresh run --reset -y -- true")
        .exits(16);
    assert!(lab.exists("repo/work"));
}
