//! `git fresh` against the history: a first run, a cached one, and many files at once.

use std::io::{BufWriter, Write};

use crate::fixtures::Yard;
use crate::hook::new_text;
use crate::measure::{self, ONE_SECOND, Target, median, once, report, side_by_side};

pub fn run(yard: &Yard, scale: usize) {
    let commits = 20_000 * scale;
    yard.repository_with_merges("repo", commits);
    first_and_cached(yard, &format!("{commits} commits"));
    if scale == 1 {
        many_alike_files(yard);
        files_in_the_way(yard);
    }
}

pub fn run_on_real_history(repository: &str) {
    let yard = Yard::new();
    yard.clone_of(repository, "repo");
    yard.sh("cd repo; git remote remove origin; sleep 1; git status -s; sync");
    measure::header();
    first_and_cached(
        &yard,
        &format!(
            "{} real commits",
            yard.sh("git -C repo rev-list --count HEAD")
        ),
    );
}

fn first_and_cached(yard: &Yard, history: &str) {
    const EXACT: &str = "`git log -1 --full-history`, one path";
    yard.sh("for n in $(seq 50); do echo t/never-there-$n.c; done > 50; head -1 50 > 1");
    let exact = median(3, || {
        once(yard.command("git -C repo log -1 --full-history -- t/never-there-1.c"))
    });
    let check = |list| once(yard.command(&format!("git fresh repo --paths-from {list}")));
    for (list, paths) in [("1", "1 new path"), ("50", "50 new paths")] {
        let first = median(3, || {
            yard.sh("rm -rf repo/.git/upkeep");
            check(list)
        });
        report(
            &format!("fresh: {paths}, {history}, first run"),
            first,
            EXACT,
            exact,
            Target::Within(1.2),
            None,
        );
    }
    let script =
        once(yard.script(
            "while read -r path; do git -C repo log -1 --diff-filter=D -- $path; done < 50",
        ));
    let what = format!("fresh: 50 new paths, {history}, cached");
    report(
        &what,
        median(21, || check("50")),
        "`git log` per path",
        script,
        Target::Faster(300.0),
        None,
    );

    std::fs::write(yard.path("repo/a-new-file.c"), new_text(300)).unwrap();
    yard.sh("cd repo; git diff --no-index /dev/null a-new-file.c > ../patch || rm a-new-file.c");
    let beside_status = |what: &str, line: &str, target| {
        let [ours, status] = side_by_side(
            21,
            [&|| yard.command(line), &|| {
                yard.command("git -C repo status --porcelain")
            }],
        );
        report(
            &format!("fresh: {what}, {history}"),
            ours,
            "`git status --porcelain`",
            status,
            target,
            None,
        );
    };
    beside_status(
        "a patch with a new file, cached",
        "git fresh repo --patch patch",
        Target::Within(3.0),
    );
    // A file that no recent commit has changed makes the search for a revert go all the way.
    yard.sh("cd repo; echo more >> COPYING; git add COPYING; git checkout -qb topic; git commit -qm more");
    beside_status(
        "a branch that edits an old file",
        "git fresh repo --no-stdin",
        Target::None,
    );
}

/// Each new file shares a licence header with each deleted one.
fn many_alike_files(yard: &Yard) {
    const FILES: usize = 5000;
    let header: String = (0..14)
        .map(|line| format!("# licence header line {line} of the project\n"))
        .collect();
    let mut patch = BufWriter::new(std::fs::File::create(yard.path("patch")).unwrap());
    for file in 0..FILES {
        let folder = yard.path(&format!("alike/old/{}", file / 100));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(
            folder.join(format!("{file}.py")),
            format!("{header}value = {file}\n"),
        )
        .unwrap();
        writeln!(
            patch,
            "--- /dev/null\n+++ b/new/{file}.py\n@@ -0,0 +1,26 @@"
        )
        .unwrap();
        header
            .lines()
            .for_each(|line| writeln!(patch, "+{line}").unwrap());
        (0..12).for_each(|line| {
            writeln!(patch, "+other_{file}_{line} = 'something else {line}'").unwrap()
        });
    }
    drop(patch);
    yard.sh("cd alike; git init -q; : > keep; git add .; git commit -qm add; git rm -rq old; git commit -qm drop; git repack -qad");
    let ours = median(3, || {
        yard.sh("rm -rf alike/.git/upkeep");
        once(yard.command("git fresh alike --patch patch"))
    });
    let what = format!("fresh: {FILES} new files against as many deleted, CPU");
    report(
        &what,
        ours.by_cpu(),
        "one second",
        ONE_SECOND,
        Target::Within(2.0),
        Some(150),
    );
}

fn files_in_the_way(yard: &Yard) {
    let [few, many] = [2000, 16_000].map(|files| {
        let name = format!("way-{files}");
        yard.repository(&name, files, 1);
        yard.sh(&format!("cd {name}; git switch -qc next; cp -r src gen; git add gen; git commit -qm gen; git switch -q main; git archive next gen | tar x"));
        median(3, || once(yard.command(&format!("git fresh reset -n {name} --expect next")))).by_cpu()
    });
    report(
        "fresh: `reset -n`, 16000 files in the way, CPU",
        many,
        "2000 files",
        few,
        Target::Within(10.0),
        None,
    );
}
