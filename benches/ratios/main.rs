//! Each speed target beside its baseline, at the usual size and at ten times that. See `docs/performance.md`.
//!
//! `cargo bench` runs all. Words after `--` pick groups (`history`, `clean`, `hook`, `timeline`, `prune`,
//! `alternates`, `status`) and sizes (`x1`, `x10`). The words `first-run`, `new-file`, `proofs`, `replay`, `reverts`, `writes`
//! and `shell` measure on a real repository, whose path follows. `static` is followed by the folder of a static build.

mod false_alarms;
mod fixtures;
mod history;
mod hook;
mod measure;
mod proofs;
mod prune;
mod replay;
mod reverts;
mod status;
mod timeline;

use fixtures::Yard;
use measure::{Target, median, once, report, side_by_side};

fn main() {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with("--"))
        .collect();
    match &words[..] {
        [verb, repository] if verb == "replay" => return replay::run(repository),
        [verb, repository] if verb == "new-file" => return hook::run_on_real_history(repository),
        [verb, repository] if verb == "first-run" => {
            return history::run_on_real_history(repository);
        }
        [verb, programs] if verb == "static" => return hook::run_on_static_build(programs),
        [verb, repository] if verb == "proofs" => return proofs::run(repository),
        [verb, repository] if verb == "reverts" => return reverts::run(repository),
        [verb, repository] if verb == "writes" => return false_alarms::replay_writes(repository),
        [verb, repositories @ ..] if verb == "shell" => {
            return false_alarms::judge_shell_lines(repositories);
        }
        _ => {}
    }
    let groups = [
        ("history", history::run as fn(&Yard, usize)),
        ("clean", clean),
        ("hook", hook::run),
        ("timeline", timeline::run),
        ("prune", prune::run),
        ("alternates", alternates),
        ("status", status::run),
    ];
    let wanted = |name: &str, all: &[&str]| {
        words.iter().any(|word| word == name)
            || !words.iter().any(|word| all.contains(&word.as_str()))
    };
    measure::header();
    for (_, scale) in [("x1", 1), ("x10", 10)]
        .into_iter()
        .filter(|(name, _)| wanted(name, &["x1", "x10"]))
    {
        for (_, group) in groups
            .iter()
            .filter(|(name, _)| wanted(name, &groups.map(|(name, _)| name)))
        {
            group(&Yard::new(), scale);
        }
    }
}

fn clean(yard: &Yard, scale: usize) {
    let files = 100_000 * scale;
    yard.repository("repo", files, 1);
    let [ours, status] = side_by_side(
        15,
        [&|| yard.command("git fresh repo --no-stdin"), &|| {
            yard.command("git -C repo status --porcelain")
        }],
    );
    report(
        &format!("fresh: clean check, {files} files"),
        ours,
        "`git status --porcelain`",
        status,
        Target::Within(1.3),
        (scale == 1).then_some(200),
    );
}

fn alternates(yard: &Yard, scale: usize) {
    let borrowers = 188 * scale;
    yard.repository("slots/lender", 1_000, 20_000);
    yard.sh("git clone -q --shared slots/lender template; cd template; git reset -q --hard HEAD~20; echo own > own; git add own; git commit -qm own");
    yard.sh(&format!(
        "for n in $(seq {borrowers}); do cp -al template slots/$n; done"
    ));
    let [ours, find] = side_by_side(
        7,
        [
            &|| yard.command("git alternates-fix --all -n slots"),
            &|| yard.command("find slots -path */objects/info/alternates"),
        ],
    );
    report(
        &format!("alternates-fix: audit, {borrowers} borrowers"),
        ours,
        "`find`",
        find,
        Target::Within(2.0),
        Some(200),
    );

    let commits = 20_000 * scale;
    yard.sh("rm -rf slots template");
    yard.repository("lender", 1_000, commits);
    let clone = || {
        yard.sh("rm -rf clone; git clone -q --shared lender clone; cd clone; echo own > own; git add own; git commit -qm own; sync")
    };
    let disk = || {
        yard.sh("du -skc lender/.git clone/.git | tail -1 | cut -f1")
            .parse::<u64>()
            .unwrap()
    };
    let mut grown = 0;
    let ours = median(7, || {
        clone();
        let (before, sample) = (
            disk(),
            once(yard.command("git alternates-fix --detach clone")),
        );
        grown = disk() - before;
        sample
    });
    let repack = median(3, || {
        clone();
        once(yard.script("cd clone; git repack -qad; git fsck --connectivity-only"))
    });
    let what = format!("alternates-fix: detach, {commits} commits, {grown} KiB of new disk");
    report(
        &what,
        ours,
        "`git repack -a -d`, `git fsck --connectivity-only`",
        repack,
        Target::Faster(30.0),
        None,
    );
}
