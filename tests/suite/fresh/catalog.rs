use crate::lab::Lab;

#[test]
fn judges_every_form_of_catalog() {
    let lab = Lab::with_repo("commit src/a.py");
    let head = lab.head("repo");
    let good = format!(r#"{{"head": "{head}", "files": ["README", "src/a.py"]}}"#);
    for (content, exit, words) in [
        (good.clone(), 0, "OK"),
        (format!("\u{feff}{good}\r\n"), 0, "OK"),
        (good.replace("src/a", r".\\src\\a"), 0, "OK"),
        (
            format!(r#"{{"sha": "{}"}}"#, head[..9].to_uppercase()),
            0,
            "OK",
        ),
        (
            r#"{"head": "HEAD"}"#.into(),
            12,
            "FAIL: index head HEAD != ",
        ),
        (
            good.replace("src/a.py", "src/old.py"),
            12,
            "gone:     src/old.py\n  unlisted: src/a.py",
        ),
        (good.replace('[', "[1, "), 12, "not a list of paths"),
        ("{}".into(), 12, "FAIL: index missing head field"),
        ("[]".into(), 12, "not a JSON object"),
        (String::new(), 12, "not valid JSON"),
        (good[..30].into(), 12, "not valid JSON"),
        ("[".repeat(100_000), 12, "not valid JSON"),
    ] {
        lab.write("repo/.agent/index.json", content);
        lab.run("repo/src", "git fresh").exits(exit).says(words);
    }
    lab.write(
        "repo/.agent/index.json",
        format!("\u{feff}{good}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    lab.run(".", "git fresh repo/src").exits(0);
    lab.run("repo", "rm .agent/*; mkfifo .agent/index.json; git fresh")
        .exits(12)
        .says("not a regular file");
    lab.run("repo", "git fresh --catalog absent.json")
        .exits(12)
        .says("absent.json");
}

#[test]
fn a_written_catalog_passes_and_stays_out_of_git_status() {
    let lab = Lab::with_repo(
        r#"commit $'odd\nname'; put .agent/index.json '{"symbols": "of another tool"}'"#,
    );
    lab.run("repo", "git fresh catalog; git fresh")
        .exits(0)
        .says("2 files");
    assert_eq!(lab.sh("repo", "git status --porcelain"), "");
    assert!(
        lab.sh("repo", "cat .git/upkeep/catalogs/*")
            .contains("of another tool")
    );
    lab.run("repo", "commit more; git fresh").exits(12);
}

#[test]
fn a_committed_catalog_is_explained() {
    let lab = Lab::with_repo(r#"commit .agent/index.json "{\"head\": \"$(git rev-parse HEAD)\"}""#);
    lab.run("repo", "git fresh").exits(12).says("rm --cached");
    lab.run("repo", "git fresh catalog")
        .exits(1)
        .says("is committed");
}
