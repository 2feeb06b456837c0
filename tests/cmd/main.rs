//! Runs the transcripts in this folder, in the README and in the manual. Each file starts from the same scene.

#[allow(dead_code, unused_imports, reason = "the suite uses the rest")]
#[path = "../suite/lab/mod.rs"]
mod lab;

use lab::Lab;

/// `app` is a clone that has fallen behind a deletion, `shop` has agents' worktrees, `slots` has shared clones, and in
/// `wiped` an agent has discarded an edit.
const SCENE: &str = r#"
git init -q upstream; cd upstream; commit src/app.py; commit src/parse_date.py "$(text date)"
git clone -q . ../app; drop src/parse_date.py; git clone -q . ../job; cd ..
(echo '*** Begin Patch'; echo '*** Add File: src/parse_dt.py'; text date | sed 's/^/+/'; echo '*** End Patch') > plan.patch
echo 'Bring back `src/parse_date.py` for the importer.' > ticket.md

git init -q shop; cd shop; commit .gitignore .claude
for name in done draft lost; do git worktree add -q -b worktree-$name .claude/worktrees/$name; (cd .claude/worktrees/$name; commit $name); done
git merge -q --squash worktree-done; git commit -qm squashed; git worktree remove .claude/worktrees/lost
put .claude/worktrees/draft/notes; backdate .claude .git/worktrees; cd ..

git clone -q upstream slots/115/work; git clone -q --shared slots/115/work slots/130/work
git clone -q upstream slots/120/work; git clone -q --shared slots/120/work slots/140/work
(cd slots/115/work; commit own; git -C ../../130/work pull -q); mkdir slots/attic; mv slots/115 slots/attic

git init -q wiped; cd wiped; commit README.md; put README.md edited
hook() { echo '{"hook_event_name": "'$1'", "tool_name": "Bash", "tool_input": {"command": "git reset --hard"}}' | git wt-guard hook --checkpoints; }
hook PreToolUse; git reset -q --hard; hook PostToolUse; cd ..
"#;

#[test]
fn transcripts_match_real_output() {
    if lab::has_format("sha256") {
        return lab::does_not_apply("the transcripts show SHA-1 ids");
    }
    let project = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = ["tests/cmd", "docs"]
        .iter()
        .flat_map(|dir| std::fs::read_dir(project.join(dir)).unwrap())
        .map(|entry| entry.unwrap().path());
    let has_transcript = |page: &std::path::PathBuf| {
        page.extension().is_some_and(|end| end == "md")
            && std::fs::read_to_string(page)
                .unwrap()
                .contains("```console")
    };
    for page in pages
        .chain([project.join("README.md")])
        .filter(has_transcript)
    {
        let lab = Lab::new();
        lab.sh(".", SCENE);
        // trycmd passes on our own environment, so each program starts through a script that has only the lab's.
        let variables: Vec<_> = lab
            .environment()
            .iter()
            .map(|(name, value)| format!("{name}='{value}'"))
            .collect();
        let cases = trycmd::TestCases::new();
        for program in ["git", "mv"] {
            lab.write(
                &format!("../home/{program}"),
                format!(
                    "#!/bin/sh\ncd '{}' && exec env -i {} {program} \"$@\"\n",
                    lab.abs("."),
                    variables.join(" ")
                ),
            );
            lab.sh(".", &format!("chmod +x ~/{program}"));
            cases.register_bin(program, lab.home.join(program));
        }
        cases
            .insert_var("[DIR]", lab.abs("."))
            .unwrap()
            .case(page)
            .run();
    }
}
