use proptest::prelude::*;

use super::DELETED;
use crate::lab::{Lab, seeded};

const CACHE: &str = "repo/.git/upkeep/cache/deleted";

#[test]
fn finds_a_deletion_wherever_history_hides_it() {
    let side = |script: &str| {
        format!("commit x; git switch -qc side; {script}; git switch -q main; commit other")
    };
    for script in [
        format!("{}; git merge -q side", side("drop x")),
        format!("{}; git merge -q --no-commit side; git rm -q x; git commit -qm merge", side("commit y")),
        "git switch -qc side; commit x; drop x; git switch -q main; commit other; git merge -q side".into(),
        "git switch -qc side; commit x; git switch -q main; commit other; git merge -q -s ours side".into(),
    ] {
        Lab::with_repo(&script).run("repo", "git fresh --path x").exits(14);
    }
    Lab::with_repo("commit x; drop x; commit x")
        .run("repo", "git fresh --path x")
        .exits(0);
}

#[test]
fn gives_the_commit_the_date_and_the_new_name() {
    let lab = Lab::with_repo("commit old.py; git mv old.py new.py; git commit -qm rename");
    let words = format!(
        "old.py was renamed to new.py in {:.7} on 2024-05-06",
        lab.head("repo")
    );
    lab.run("repo", "commit later; git fresh --path old.py")
        .exits(14)
        .says(&words);
}

#[test]
fn cut_off_history_is_never_a_silent_pass() {
    let lab = Lab::with_repo(&format!("{DELETED}; commit last"));
    let check = "git fresh --path src/helpers/parse_date.py";
    lab.sh(
        ".",
        "git clone -q --depth 1 file://$LAB/repo shallow; git clone -q --filter=tree:0 file://$LAB/repo treeless",
    );
    lab.run("shallow", check)
        .exits(0)
        .says("history is cut off");
    lab.run("shallow", &format!("{check} --strict")).exits(15);
    lab.run("shallow", &format!("git fetch -q --unshallow; {check}"))
        .exits(14);
    lab.run("treeless", &format!("{check} --strict"))
        .exits(15)
        .says("partial clone");
    lab.run(
        ".",
        &format!("git clone -q --filter=blob:none file://$LAB/repo blobless; cd blobless; {check}"),
    )
    .exits(14);
}

#[test]
fn history_is_not_read_without_something_new() {
    let lab = Lab::with_repo(&format!("{DELETED}; commit .gitignore .env; put .env"));
    lab.run(
        "repo",
        "GIT_TRACE=1 git fresh; GIT_TRACE=1 git fresh --path README",
    )
    .exits(0)
    .omits("rev-list")
    .omits("diff-tree");
    assert!(!lab.exists(CACHE));
}

#[test]
fn the_cache_is_used_and_a_damaged_one_is_not() {
    let lab = Lab::with_repo(DELETED);
    let check = "git fresh --path src/helpers/parse_date.py";
    lab.run("repo", check).exits(14);
    lab.run("repo", "GIT_TRACE=1 git fresh --path new")
        .exits(0)
        .omits("rev-list");
    let good = lab.read(CACHE);
    for damaged in [
        good.replace("parse_date", "parse_data"),
        good[..good.len() / 2].into(),
        String::new(),
    ] {
        lab.write(CACHE, damaged);
        lab.run("repo", check).exits(14);
    }
}

#[test]
fn works_on_a_repository_that_it_cannot_write() {
    let lab = Lab::with_clones(&format!(
        "{DELETED}; git push -q; cd ../other; git pull -q; commit more; git push -q"
    ));
    let Some(as_nobody) = lab.as_nobody() else {
        return;
    };
    lab.run(
        "repo",
        &format!("chmod -R a-w .; {as_nobody} git fresh --path src/helpers/parse_date.py"),
    )
    .exits(10)
    .says("deleted at HEAD");
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn the_cache_follows_head_wherever_it_goes(moves in prop::collection::vec((0..5u8, 0..3u8), 12)) {
        let lab = Lab::with_repo("git branch b0; git branch b1; git branch b2");
        for (step, (action, n)) in moves.into_iter().enumerate() {
            lab.sh("repo", &match action {
                0 | 1 => format!("if [ -e f{n} ]; then drop f{n}; else commit f{n}; fi"),
                2 => format!("git switch -q b{n}; commit mark{step}"),
                3 => format!("git merge -q -s ours b{n}"),
                _ => "git reset -q --hard HEAD~ || true".into(),
            });
            let ever = "for c in $(git rev-list HEAD); do git ls-tree --name-only $c; done | grep ^f | sort -u";
            let gone = lab.sh("repo", &format!("for f in $({ever}); do [ -e $f ] || echo $f; done"));
            let found = lab.sh("repo", "git fresh --path f0 --path f1 --path f2 | sed -n 's/.*deleted at HEAD: //p'");
            prop_assert_eq!(found, gone);
        }
    }
}

#[test]
fn a_first_run_that_is_cut_off_goes_on_where_it_was() {
    let lab = Lab::with_repo("commit oldest; drop oldest");
    let commit = |changes| {
        format!(
            "commit refs/heads/main\ncommitter T <t@example.com> 1800000000 +0000\ndata 0\n{changes}\n"
        )
    };
    let mut script = commit("from refs/heads/main^0\nM 644 inline newest\ndata 0\n");
    script += &commit("").repeat(4000);
    script += &commit("D newest\n");
    lab.write("script", script);
    lab.sh("repo", "git fast-import --quiet < ../script");
    // Git dies after it has listed most of the commits. Its caller notes what it is asked for.
    let real = lab.sh(".", "command -v git");
    lab.write("wrap/git", format!("#!/bin/bash\n[[ $* == *rev-list* ]] || exec {real} \"$@\"\n{real} \"$@\" | tee -a $LAB/listed | sed -n \"1,$LAST p\"; [ $LAST = '$' ]\n"));
    let check = "chmod +x ../wrap/git; rm -f ../listed; PATH=$LAB/wrap:$PATH git-fresh --path oldest --path newest";
    lab.run("repo", &format!("export LAST=3500; {check}"))
        .exits(1);
    assert!(!lab.exists(CACHE));
    lab.run("repo", &format!("export LAST='$'; commit later; {check}"))
        .exits(14)
        .says("oldest was deleted")
        .says("newest was deleted");
    assert!(lab.read("listed").lines().count() < 2500);
}

#[test]
fn packed_trees_give_the_deletions_that_git_lists() {
    let lab = Lab::with_repo(
        r#"for n in $(seq 40); do put big/file-$n; done; put a.b; put a/c; put a-d; ln -s README link; git add .; git commit -qm all
        git switch -qc side; commit big/file-1 edited; drop big/file-2; git switch -q main
        for n in 3 4 5; do commit big/file-1$n edited; drop big/file-$n; done
        git mv big/file-6 big/file-x; git commit -qm 'the same length'
        drop a; commit a; git rm -q a.b; commit a.b/inside; rm link a-d; put link; ln -s README a-d; git add .; git commit -qm types
        git merge -q side; drop big"#,
    );
    let listed = lab.sh("repo", "git rev-list HEAD | git diff-tree --stdin -m -r --no-renames --no-commit-id --diff-filter=D | awk '{print $3, $6}' | LC_ALL=C sort -u");
    for packing in [
        "true",
        "git repack -qadf --window=50",
        "git -c repack.useDeltaBaseOffset=false repack -qadf",
    ] {
        lab.sh(
            "repo",
            &format!("{packing}; rm -rf .git/upkeep; git fresh --path new"),
        );
        let rows = format!(
            "tail -n +3 ../{CACHE} | tr '\\0' '\\n' | awk '{{print $2, $NF}}' | LC_ALL=C sort"
        );
        assert_eq!(lab.sh("repo", &rows), listed, "{packing}");
    }
}
