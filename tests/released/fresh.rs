//! `git fresh`.

use crate::lab::{Running, wait_until};
use crate::transcript::Transcript;

/// `repo` is a level clone of `origin`, in whose history `src/parse_date.py` was deleted. `ghost` holds its content.
const CLONE: &str = r#"
git init -q --template= origin; cd origin; put .gitignore '*.log'; put README; put src/app.py; text date > ../ghost
cp ../ghost src/parse_date.py; put old/gone.py; git add .; git commit -qm start
git rm -rq src/parse_date.py old; git commit -qm tidy; cd ..
git clone -q --template= origin repo
echo 'Bring back `src/parse_date.py` for the importer.' > ticket.md
"#;

#[test]
fn check_passes() {
    let mut t = Transcript::of(CLONE);
    t.reads("repo", "git fresh");
    t.reads(".", "git fresh check repo/src");
    for options in [
        "-q",
        "-v",
        "-n",
        "--strict",
        "--expect HEAD",
        "--base origin/main",
        "--path src/new.py",
        "--skip head,catalog",
    ] {
        t.reads("repo", &format!("git fresh {options}"));
    }
    t.once("repo", "git fresh --color=always");
    t.compare();
}

#[test]
fn check_outside_a_worktree() {
    let mut t = Transcript::of(
        "mkdir plain; git init -q unborn; git init -q repo
        cd repo; commit README; git clone -q --bare . ../bare; git worktree add -q ghost; rm ghost/.git",
    );
    for root in ["plain", "absent", "unborn", "bare", "repo/ghost"] {
        t.reads(".", &format!("git fresh check {root}"));
    }
    t.compare();
}

#[test]
fn check_head() {
    let mut t = Transcript::of(CLONE);
    t.given("repo", "commit ours");
    t.reads("repo", "git fresh");
    t.given("origin", "commit theirs");
    t.reads("repo", "git fresh");
    t.given("repo", "git reset -q --hard HEAD~");
    t.reads("repo", "git fresh");
    t.once(".", "git fresh repo -q");
    t.once(".", "git fresh repo -v");
    t.reads("repo", "git fresh --expect HEAD~");
    t.reads("repo", "git fresh --expect origin/main");
    t.given("origin", "git branch -m renamed");
    t.reads("repo", "git fresh");
    t.compare();
}

#[test]
fn check_base() {
    let mut t = Transcript::of(CLONE);
    t.given(
        "repo",
        "git switch -qc topic; commit src/app.py edited; git push -qu origin topic",
    );
    t.given("origin", "commit README newer; drop src/app.py");
    t.reads("repo", "git fresh");
    t.reads("repo", "git fresh --path README");
    t.once("repo", "git fresh -q");
    t.reads("repo", "git fresh --strict");
    t.reads("repo", "git fresh --base origin/main");
    t.compare();
}

#[test]
fn check_dirt() {
    let mut t = Transcript::of(CLONE);
    t.given("repo", "rm README");
    t.reads("repo", "git fresh");
    t.given(
        "repo",
        "put staged; git add staged; put src/app.py edited; put new; put ignored.log",
    );
    t.reads("repo", "git fresh");
    t.once("repo", "git fresh -q");
    t.once("repo", "git fresh -v");
    t.given(
        "repo",
        "git stash -qu; git update-index --assume-unchanged README; put README hidden",
    );
    t.reads("repo", "git fresh");
    t.given("repo", "put README; git bisect start");
    t.reads("repo", "git fresh");
    t.given("repo", "git bisect reset; touch .git/index.lock");
    t.reads("repo", "git fresh");
    t.given("repo", "rm .git/index.lock; git update-index --no-assume-unchanged README; git sparse-checkout set nothing");
    t.reads("repo", "git fresh");
    t.compare();
}

#[test]
fn check_catalog() {
    let mut t = Transcript::of(CLONE);
    for content in [
        "{}",
        "not JSON",
        r#"{\"head\": \"$(git rev-parse HEAD~)\"}"#,
        r#"{\"head\": \"$(git rev-parse HEAD)\", \"files\": [\"README\", \"gone\"]}"#,
        r#"{\"sha\": \"$(git rev-parse HEAD)\"}"#,
    ] {
        t.given("repo", &format!("put .agent/index.json \"{content}\""));
        t.reads("repo", "git fresh");
    }
    t.given("repo", "commit ours; put new");
    t.reads("repo", "git fresh --path src/parse_date.py");
    t.compare();
}

#[test]
fn check_planned_paths() {
    let mut t = Transcript::of(CLONE);
    t.given(
        ".",
        r"put list src/parse_date.py; printf 'README\0old/gone.py\0' > nul-list",
    );
    t.reads("repo", "git fresh --path src/parse_date.py");
    t.reads("repo", "git fresh < ../list");
    t.once("repo", "git fresh -z < ../nul-list");
    t.once("repo", "git fresh --paths-from ../list");
    t.once("repo", "git fresh --no-stdin < ../list");
    t.reads("repo", "git fresh --path src/Parse_Date.py");
    t.reads("repo", "git fresh --path old/new.py");
    t.reads("repo", "git fresh --ticket ../ticket.md");
    t.compare();
}

#[test]
fn check_content() {
    let mut t = Transcript::of(CLONE);
    t.given(
        "repo",
        "cp ../ghost copy.py; git add copy.py; git diff --cached > ../copy.patch
        (text date 15; text other 5) > copy.py; git add copy.py; git diff --cached > ../like.patch; git reset -q --hard
        (echo '*** Begin Patch'; echo '*** Add File: old/gone.py'; echo +new; echo '*** End Patch') > ../codex.patch",
    );
    t.reads("repo", "git fresh --patch ../copy.patch");
    t.reads("repo", "git fresh --patch ../like.patch");
    t.reads("repo", "git fresh --patch - < ../codex.patch");
    t.given("repo", "cp ../ghost copy.py");
    t.reads("repo", "git fresh --skip dirty");
    t.given("repo", "git add copy.py; git commit -qm copy");
    t.reads("repo", "git fresh --expect HEAD");
    t.reads("repo", "git fresh --expect HEAD --base origin/main");
    t.compare();
}

#[test]
fn check_cannot_verify() {
    let mut t = Transcript::of(CLONE);
    t.given(
        ".",
        "git clone -q --depth 1 file://$LAB/origin shallow; git -C repo fetch -q",
    );
    t.reads("shallow", "git fresh --path new");
    t.reads("shallow", "git fresh --path new --strict");
    t.given(".", "mv origin away");
    t.reads("repo", "git fresh");
    t.reads("repo", "git fresh --offline");
    t.reads("repo", "git fresh --offline --strict");
    t.reads("away", "git fresh");
    t.reads("away", "git fresh --strict");
    t.given("repo", "git switch -q --detach");
    t.reads("repo", "git fresh --offline");
    t.compare();
}

#[test]
fn a_locked_worktree() {
    let mut t = Transcript::of(CLONE);
    t.given(".", "put job 'touch ../started; exec sleep 600'");
    let mut job = t.lab.script("repo", "exec git-fresh run -- sh ../job");
    let _job = Running(job.spawn().unwrap());
    wait_until("the job has started", || t.lab.exists("started"));
    for verb in ["check", "fix", "reset -y", "undo", "run -- true"] {
        t.reads("repo", &format!("git fresh {verb}"));
    }
    t.compare();
}

#[test]
fn usage_errors() {
    let mut t = Transcript::of(CLONE);
    for arguments in [
        "--no-such-flag",
        "--timeout 30",
        "--skip everything",
        "--expect nowhere",
        "--base nowhere",
        "--path ../outside",
        "--paths-from - --patch -",
        "--offline fix",
        "--ticket absent",
        "--patch ../ticket.md",
        "reset",
        "undo id --list",
        "allow README",
        "run",
        "run --patch - -- true",
        "test",
    ] {
        t.reads("repo", &format!("git fresh {arguments}"));
    }
    t.reads("repo", "git -c fresh.timeout=soon fresh");
    t.compare();
}

#[test]
fn fix() {
    let mut t = Transcript::of(CLONE);
    t.changes("repo", "git fresh fix");
    t.given("repo", "git fresh catalog; cd ../origin; commit theirs");
    t.reads("repo", "git fresh fix -n");
    t.given("repo", "git fetch -q");
    t.changes(".", "git fresh fix repo");
    t.given("origin", "commit more");
    t.once("repo", "git fresh fix -q");
    t.compare();
}

#[test]
fn fix_refuses() {
    let mut t = Transcript::of(CLONE);
    t.given(
        "repo",
        "(cd ../origin; commit theirs); git fetch -q; put theirs mine",
    );
    t.changes("repo", "git fresh fix");
    t.given("repo", "commit theirs mine");
    t.changes("repo", "git fresh fix");
    t.compare();
}

#[test]
fn reset_and_undo() {
    let mut t = Transcript::of(CLONE);
    t.reads("repo", "git fresh undo --list");
    t.reads("repo", "git fresh undo");
    t.given(
        "repo",
        "(cd ../origin; commit theirs); git fetch -q; commit ours
        put staged; git add staged; put README edited; put new; rm src/app.py; put ignored.log",
    );
    t.changes("repo", "git fresh reset -y");
    t.reads("repo", "git fresh undo --list");
    t.changes("repo", "git fresh undo");
    t.reads("repo", "git -c upkeep.rescueExpire=never fresh undo --list");
    t.reads("repo", "git fresh undo no-such-rescue");
    t.compare();
}

#[test]
fn reset_options() {
    let mut t = Transcript::of(CLONE);
    t.changes("repo", "git fresh reset -y");
    t.given(
        "repo",
        "put ignored.log; git fresh catalog; git bisect start",
    );
    t.changes(".", "git fresh reset repo -y --ignored --expect HEAD~");
    t.reads("repo", "git fresh reset -y");
    t.given("repo", "git switch -q main; put new");
    t.once("repo", "git fresh reset -y -q");
    t.given("repo", "put new; mv ../origin ../away");
    t.reads("repo", "git fresh reset -y");
    t.compare();
}

#[test]
fn reset_drops_an_expired_rescue() {
    let mut t = Transcript::of(CLONE);
    t.given(
        "repo",
        "put first; git fresh reset -y; expire_rescues; put second",
    );
    t.changes("repo", "git -c upkeep.rescueExpire=0 fresh reset -y");
    t.compare();
}

#[test]
fn catalog() {
    let mut t = Transcript::of(CLONE);
    t.changes("repo", "git fresh catalog");
    t.given("repo", "commit more");
    t.changes(".", "git fresh catalog repo");
    t.once("repo", "git fresh catalog -q");
    t.reads(".", "git fresh catalog");
    t.compare();
}

#[test]
fn allow() {
    let mut t = Transcript::of(CLONE);
    let allow = "git fresh allow --ticket ../ticket.md";
    t.reads("repo", &format!("{allow} --reason '' src/parse_date.py"));
    t.changes(
        "repo",
        &format!("{allow} --reason 'it is needed' src/parse_date.py"),
    );
    t.reads("repo", "git fresh --ticket ../ticket.md");
    t.reads("repo", "git fresh --ticket ../ticket.md --path old/gone.py");
    t.compare();
}

#[test]
fn run() {
    let mut t = Transcript::of(CLONE);
    t.changes("repo", "git fresh run -- cat README");
    t.reads(".", "git fresh run repo -- sh -c 'exit 7'");
    t.once("repo", "git fresh run -q -- sh -c 'echo out; echo err >&2'");
    t.reads("repo", "git fresh run -- sh -c 'kill $$'");
    t.reads("repo", "git fresh run -- no-such-program");
    t.writes("repo", "git fresh run -- cp ../ghost copy.py");
    t.reads("repo", "git fresh run -- echo never");
    t.compare();
}

#[test]
fn test() {
    let mut t = Transcript::of(CLONE);
    t.given("repo", "put README edited; put new");
    t.changes("repo", "git fresh test -- cat README");
    t.reads(".", "git fresh test repo --head -- cat README");
    t.reads("repo", "git fresh test -- sh -c 'exit 3'");
    t.once("repo", "git fresh test -q -- ls");
    t.reads("repo", "git fresh test -- no-such-program");
    t.compare();
}
