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
