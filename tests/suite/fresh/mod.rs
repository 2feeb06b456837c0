mod branches;
mod catalog;
mod dirty;
mod ghosts;
mod head;
mod history;
mod inputs;
mod jobs;
mod remedies;
mod reverts;
mod runner;
mod terminal;

use crate::lab::Lab;

/// A history in which `src/helpers/parse_date.py` was deleted. `~/ghost` holds its content.
const DELETED: &str = r#"commit src/app.py; commit src/helpers/keep.py; text date > ~/ghost
    commit src/helpers/parse_date.py "$(cat ~/ghost)"; drop src/helpers/parse_date.py"#;
const GHOST_FAULT: &str = "FAIL: planned path deleted at HEAD: src/helpers/parse_date.py";

#[test]
fn stops_a_job_that_trusts_a_stale_catalog() {
    let lab = Lab::with_repo("commit src/helpers/parse_date.py 'def parse_date(): ...'");
    let old = lab.head("repo");
    lab.sh("repo", "drop src/helpers/parse_date.py");
    let head = lab.head("repo");
    let gate = |paths: &str| lab.run(".", &format!("printf '%s\\n' {paths} | git fresh repo"));
    let stdout = |paths: &str, exit: i32| gate(paths).exits(exit).stdout.clone();

    lab.write(
        "repo/.agent/index.json",
        format!(r#"{{"head":"{old}","files":["src/helpers/parse_date.py"]}}"#),
    );
    assert_eq!(
        stdout("src/helpers/parse_dt.py", 12),
        format!("head={head}\nFAIL: index head {old} != {head}\n")
    );

    lab.write("repo/.agent/index.json", format!(r#"{{"head":"{head}"}}"#));
    lab.write("repo/parse_dt.py", "def parse_date(): ...\n");
    assert_eq!(
        stdout("parse_dt.py", 11),
        format!("head={head}\nFAIL: dirty worktree\n?? parse_dt.py\n")
    );

    lab.sh("repo", "git reset -q --hard; git clean -qf parse_dt.py");
    assert_eq!(stdout("", 0), format!("head={head}\nOK\n"));
    assert_eq!(stdout("a b", 0), format!("head={head}\nOK\n"));
    assert_eq!(
        stdout("src/helpers/parse_date.py", 14),
        format!("head={head}\n{GHOST_FAULT}\n")
    );
}

#[test]
fn what_is_no_worktree_is_exit_9() {
    let lab = Lab::with_repo(
        "git worktree add -q --detach sub/gone; rm sub/gone/.git; mkdir -p .claude/worktrees/never",
    );
    lab.sh(
        ".",
        "mkdir plain; git init -q unborn; git init -q --bare bare",
    );
    for root in [
        "plain",
        "unborn",
        "bare",
        "absent",
        "repo/.git",
        "repo/README",
        "repo/sub/gone",
        "repo/.claude/worktrees/never",
    ] {
        assert_eq!(
            lab.run(".", &format!("git fresh check {root}"))
                .exits(9)
                .stdout,
            "FAIL: not a git worktree\n"
        );
    }
    lab.run("repo/sub/gone", "git fresh reset -y --expect HEAD")
        .exits(9)
        .says("git wt-guard restore");
}

#[test]
fn reports_every_fault_and_exits_with_the_lowest() {
    let lab = Lab::with_clones(&format!("{DELETED}; put new; put .agent/index.json '{{}}'"));
    let check = "git fresh --path src/helpers/parse_date.py";
    let run = lab.run("repo", check);
    run.exits(10)
        .says("FAIL: HEAD")
        .prints("FAIL: dirty worktree")
        .prints("FAIL: index missing head field")
        .prints(GHOST_FAULT);

    let json = lab
        .run("repo", &format!("{check} --json --skip head"))
        .exits(11)
        .json();
    assert_eq!(
        json["checks"],
        serde_json::json!({"head": "skipped", "dirty": "failed", "catalog": "failed", "planned": "failed"})
    );
    assert_eq!(
        (&json["ok"], &json["exit"], &json["root"]),
        (&false.into(), &11.into(), &lab.abs("repo").into())
    );
    let codes: Vec<_> = json["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["code"].clone())
        .collect();
    assert_eq!(codes, [11, 12, 14]);
    lab.run(
        "repo",
        &format!("{check} --skip head,dirty --skip catalog --skip planned"),
    )
    .exits(0);
}

#[test]
fn a_named_root_outranks_an_inherited_git_dir() {
    let lab = Lab::with_repo("put dirt; git init -q ../clean; cd ../clean; commit file");
    let inherited = "export GIT_DIR=$LAB/clean/.git GIT_WORK_TREE=$LAB/clean GIT_INDEX_FILE=$LAB/clean/.git/index";
    lab.run(".", &format!("{inherited}; git fresh repo"))
        .exits(11)
        .prints("?? dirt");
    lab.run(".", &format!("{inherited}; git fresh")).exits(0);
}

#[test]
fn a_verb_outranks_a_folder_and_options_follow_it() {
    let lab = Lab::with_repo("git init -q ../reset; cd ../reset; commit file");
    lab.run(".", "git fresh check reset").exits(0);
    lab.run("repo", "git fresh --json reset")
        .exits(2)
        .says("-y");
    lab.run("repo", "git fresh --offline fix")
        .exits(2)
        .says("after the verb");
}
