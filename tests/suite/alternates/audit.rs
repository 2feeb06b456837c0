use proptest::prelude::*;

use super::FIX;
use crate::lab::{Lab, seeded};

const SIDE: &str =
    "(cd lender; git switch -qc side; commit s; git switch -q main); git -C clone fetch -q";
const PRUNE: &str =
    "git -C lender reflog expire --expire=now --all; git -C lender gc -q --prune=now";

#[test]
fn tells_the_six_states_apart_and_writes_nothing() {
    for (script, state) in [
        ("true".into(), "borrowing"),
        (
            "(cd lender; commit later; commit a new); cd clone; commit c other; git revert --no-edit HEAD".into(),
            "borrowing",
        ),
        (
            "(cd lender; commit a new; git tag -am v1 v1); cd clone; git pull -q --rebase; commit a a".into(),
            "borrowing",
        ),
        ("put $A ../../../lender/.git/objects/; echo '# note' >> $A; echo . >> $A".into(), "borrowing"),
        ("put lender/.git/objects/info/alternates $LAB/clone/.git/objects".into(), "borrowing"),
        ("git -C clone repack -qad; put $A '# nothing'".into(), "self-contained"),
        (format!("{SIDE}; git -C lender branch -qD side"), "at-risk"),
        ("put clone/staged; git -C lender hash-object -w $LAB/clone/staged; git -C clone add staged".into(), "at-risk"),
        ("echo $LAB/gone/objects >> $A".into(), "stale"),
        ("echo $LAB/lender/a >> $A".into(), "stale"),
        ("git -C clone repack -qad; rm -rf lender".into(), "stale"),
        (format!("{SIDE}; git -C lender branch -qD side; {PRUNE}"), "broken"),
        ("mv lender old; git clone -q --depth 1 file://$LAB/old lender".into(), "broken"),
        ("put $A $LAB/lender/.git".into(), "broken"),
        ("P=$(ls lender/.git/objects/pack/*.pack); head -c 200 $P > cut; mv -f cut $P".into(), "broken"),
        (
            "touch empty; mv -f empty lender/.git/objects/$(git -C lender rev-parse HEAD:c | sed 's,..,&/,')".into(),
            "broken",
        ),
        ("mkfifo lender/.git/objects/pack/pack-1.{idx,pack}".into(), "borrowing"),
        (r"printf '\x7fELF\x02\0\0' > $A".into(), "unknown"),
        ("yes '# long' | head -c 1100000 >> $A".into(), "unknown"),
        ("rm $A; mkfifo $A".into(), "unknown"),
        (
            "git -C clone config core.repositoryFormatVersion 1; git -C clone config extensions.future yes".into(),
            "unknown",
        ),
    ] {
        let lab = Lab::with_borrower(&script);
        let listing = || lab.sh(".", "find . -exec ls -ld {} +");
        let before = listing();
        assert_eq!((lab.state_of("clone").as_str(), listing()), (state, before), "{script}");
    }
}

#[test]
fn only_a_deep_walk_sees_a_hole_in_a_lenders_old_history() {
    let lab = Lab::with_borrower(
        "cd lender; commit c new; git -C ../clone pull -q --rebase; git -C ../clone reflog expire --expire=now --all; rm -f .git/objects/$(git rev-parse HEAD~:c | sed 's,..,&/,')",
    );
    lab.run(".", &format!("{FIX} -n clone"))
        .exits(0)
        .says("quick check");
    lab.run(".", &format!("{FIX} -n clone --deep"))
        .exits(1)
        .says("broken clone")
        .says("deep check");
}

#[test]
fn a_lender_in_a_temp_folder_is_a_risk_to_a_borrower_outside() {
    let lab = Lab::with_borrower("");
    let script = format!(
        "git clone -q --shared $LAB/lender outside; {FIX} outside; rm -rf $LAB/lender
        [ ! -e outside/.git/objects/info/alternates ]; git -C outside fsck --no-dangling"
    );
    let build = std::fs::canonicalize(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let temp_folders = [
        "/tmp",
        "/var/tmp",
        "/dev/shm",
        "/private/tmp",
        "/private/var",
    ];
    let run = if temp_folders.iter().any(|dir| build.starts_with(dir)) {
        // Every folder that we may write is temporary, so one of them gets another name.
        let script = format!("mkdir ~/away; mount --bind ~/away /mnt; cd /mnt; {script}");
        let Some(run) = lab.with_own_mounts(".", &script) else {
            return;
        };
        run
    } else {
        let away = tempfile::tempdir_in(build).unwrap();
        lab.run(away.path().to_str().unwrap(), &script)
    };
    run.exits(0).says("at-risk outside").says("temp folder");
}

#[test]
fn a_seventh_link_is_broken_and_can_be_mended() {
    let lab = Lab::with_borrower(
        "from=lender; for n in 1 2 3 4 5 6 7; do git clone -q --shared $from c$n || true; from=c$n; done",
    );
    lab.sh(
        ".",
        "rm -rf c7; cp -a c6 c7; put c7/.git/objects/info/alternates $LAB/c6/.git/objects",
    );
    assert_eq!(
        [lab.state_of("c6"), lab.state_of("c7")],
        ["borrowing", "broken"]
    );
    lab.run(".", &format!("{FIX} c7")).exits(0).says("6 links");
    lab.stands_alone("c7");
}

#[test]
fn finds_bare_nested_and_submodule_repositories_each_once() {
    let lab = Lab::with_borrower(
        "git clone -q --bare --shared lender bare.git; git clone -q --shared lender clone/deep/nested; ln -s clone link
        git -C clone submodule -q add --reference $LAB/lender $LAB/lender sub; git -C clone worktree add -q ../wt",
    );
    let json = lab.fix("--all -n . clone").exits(0).json();
    let paths: Vec<_> = json["repos"]
        .as_array()
        .unwrap()
        .iter()
        .map(|repo| repo["path"].as_str().unwrap())
        .collect();
    assert_eq!(
        paths,
        [
            "bare.git",
            "clone/sub",
            "clone",
            "clone/deep/nested",
            "lender"
        ]
        .map(|name| lab.abs(name))
    );
    assert_eq!(
        (
            &json["summary"]["borrowing"],
            &json["summary"]["self_contained"]
        ),
        (&4.into(), &1.into())
    );
}

#[test]
fn what_cannot_be_read_gets_a_line_and_never_counts_as_healthy() {
    let lab = Lab::with_borrower(
        "mkdir closed; git clone -q --shared lender secret; git clone -q lender hidden/lender; git clone -q --shared hidden/lender blind",
    );
    lab.run(".", &format!("{FIX} --all absent clone"))
        .exits(1)
        .says("absent does not exist")
        .says("borrowing clone");
    let Some(as_nobody) = lab.as_nobody() else {
        return;
    };
    lab.run(".", &format!("{FIX} --all"))
        .exits(1)
        .says("another user owns it");
    let run = lab.run(
        ".",
        &format!(
            "chmod 0 closed hidden secret/.git/objects/info/alternates; {as_nobody} {FIX} --all"
        ),
    );
    run.exits(1)
        .says("unknown closed")
        .says("unknown secret")
        .says("unknown blind")
        .says("borrowing clone");
}

#[test]
fn an_inherited_alternate_does_not_hide_a_break() {
    let lab = Lab::with_borrower("mv lender moved");
    lab.run(
        "clone",
        &format!("GIT_ALTERNATE_OBJECT_DIRECTORIES=$LAB/moved/.git/objects {FIX} -n"),
    )
    .exits(1)
    .says("broken .");
}

#[test]
fn reads_generated_entries_as_git_does() {
    let lab = Lab::with_repo(
        "for s in s1 s2 's3 ' '#s4' '\"s5' $'s\\n6'; do mkdir -p \".git/objects/$s/pack\"; done; ln -s s1 .git/objects/link",
    );
    let parts = [
        "s1",
        "s2",
        "s3 ",
        "#s4",
        "\"s5",
        "link",
        "\"s\\n6\"",
        "\"s\n6\"",
        "\"s\\062\"",
        "./",
        "gone/../",
        "/",
        "\"",
        "\\",
        " ",
        "\r",
        "#",
        "\n",
        "\n",
        "\n",
        "\n",
    ];
    let files = prop::collection::vec(prop::sample::select(parts.to_vec()), 1..9);
    let agree = |file: Vec<&str>| {
        lab.write("repo/.git/objects/info/alternates", file.concat());
        let is_store = |path: &String| std::path::Path::new(path).join("pack").is_dir();
        let listed = lab.sh("repo", "git count-objects -v; echo end");
        let unquote = |path: &str| serde_json::from_str(path).unwrap_or(path.to_owned());
        let gits: Vec<String> = listed
            .lines()
            .filter_map(|line| line.strip_prefix("alternate: "))
            .map(unquote)
            .filter(is_store)
            .collect();
        let (item, mut ours) = (lab.fix("-n repo").item("repos", "repo"), Vec::new());
        for entry in item["entries"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["live"] == true)
        {
            let path = entry["resolved"].as_str().unwrap().to_owned();
            if !ours.contains(&path) && path != lab.abs("repo/.git/objects") {
                ours.push(path);
            }
        }
        prop_assert_eq!(ours, gits);
        Ok(())
    };
    proptest::test_runner::TestRunner::new(seeded(150))
        .run(&files, agree)
        .unwrap();
}

#[test]
fn a_lender_whose_refs_cannot_be_read_does_not_make_a_borrower_safe() {
    if crate::lab::has_format("reftable") {
        return crate::lab::does_not_apply("it damages a ref's file");
    }
    let lab = Lab::with_borrower("git -C lender reset -q --hard HEAD~");
    assert_eq!(lab.state_of("clone"), "at-risk");
    lab.sh(".", "put lender/.git/refs/heads/junk");
    assert_eq!(lab.state_of("clone"), "at-risk");
}
