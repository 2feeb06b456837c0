use super::{DELETED, GHOST_FAULT};
use crate::lab::Lab;

#[test]
fn a_deleted_path_is_caught_however_the_list_spells_it() {
    let lab = Lab::with_repo(&format!("{DELETED}; ln -s repo ../alias"));
    let path = "src/helpers/parse_date.py";
    let lists = [
        path.to_owned(),
        format!("README\r\n\r\n{path}\r\n"),
        format!("README\0{path}\0"),
        format!("\u{feff}{path}\n"),
        format!("  {path} \t\n"),
        format!("\"{}\"\n", path.replace('_', "\\137")),
        path.replace('/', "\\"),
        format!("./src/../src//{}", &path[4..]),
        format!("{}/{path}", lab.abs("repo")),
        format!("{}/{path}", lab.abs("alias")),
    ];
    let utf16 = format!("\u{feff}{path}\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for list in lists.map(String::into_bytes).into_iter().chain([utf16]) {
        lab.write("list", list);
        lab.run(".", "git fresh repo < list")
            .exits(14)
            .prints(GHOST_FAULT);
    }
    lab.run(
        ".",
        &format!("git fresh repo -z --paths-from <(printf '%s\\0' {path})"),
    )
    .exits(14);
    lab.run(".", "git fresh repo/src --path helpers/parse_date.py")
        .exits(14)
        .prints(GHOST_FAULT);
}

#[test]
fn paths_are_literal_and_near_misses_only_warn() {
    let lab = Lab::with_repo(&format!(
        "{DELETED}; commit pages/i.js; commit pages/k.js; drop pages/i.js; commit old/x; drop old"
    ));
    for path in [
        "'pages/[id].js'",
        "'src/helpers/*.py'",
        "':(glob)**'",
        "src",
        ".",
    ] {
        lab.run("repo", &format!("git fresh --path {path}"))
            .exits(0)
            .omits("deleted");
    }
    for path in [
        "b/src/helpers/parse_date.py",
        "SRC/helpers/Parse_Date.py",
        "old/new",
    ] {
        lab.run("repo", &format!("git fresh --path {path}"))
            .exits(0)
            .says("deleted in");
    }
    lab.run("repo", "git fresh --path old/")
        .exits(14)
        .prints("FAIL: planned path deleted at HEAD: old");
    for path in [
        "../elsewhere",
        "/etc/passwd",
        ".git/config",
        r"'C:\src\a.py'",
    ] {
        lab.run("repo", &format!("git fresh --path {path}"))
            .exits(2)
            .omits("OK");
    }
}

#[test]
fn stdin_is_read_only_when_nothing_else_gives_paths() {
    let lab = Lab::with_repo("mkfifo ../open");
    for option in ["--no-stdin", "--path a", "--paths-from /dev/null"] {
        lab.run("repo", &format!("git fresh {option} <> ../open"))
            .exits(0);
    }
    let patient = "until grep -qs 'waiting for planned paths' ../said; do sleep 0.1; done | git fresh 2> ../said";
    lab.run("repo", patient).exits(0).prints("OK");
}

#[test]
fn a_fifo_or_a_huge_file_is_refused_at_once() {
    let lab = Lab::with_repo("mkfifo ../fifo; dd if=/dev/null of=../huge bs=1048576 seek=300");
    for option in ["--paths-from", "--patch", "--ticket"] {
        lab.run("repo", &format!("git fresh {option} ../fifo"))
            .exits(1)
            .says("not a regular file");
        lab.run("repo", &format!("git fresh {option} ../huge"))
            .exits(1)
            .says("larger than 256 MiB");
    }
}

#[test]
fn a_malformed_patch_never_passes() {
    let lab = Lab::with_repo(
        "text new > new; git add new; git diff --cached > ../good; git reset -q --hard",
    );
    lab.run("repo", "git fresh --patch ../good").exits(0);
    for (patch, cause) in [
        ("head -9 ../good", "cut short at line 9"),
        ("tail -n +6 ../good", "without its header"),
        ("cat ../good; echo +more", "more lines than"),
        ("git show --color=always", "colour codes"),
        ("true", "holds no change"),
        ("echo hello", "holds no change"),
        (
            r"printf '*** Begin Patch\n*** Add File: a\n+x\n'",
            "End Patch",
        ),
    ] {
        lab.run("repo", &format!("({patch}) | git fresh --patch -"))
            .exits(1)
            .says(cause)
            .omits("OK");
    }
}
