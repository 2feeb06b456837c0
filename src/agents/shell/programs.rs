//! What the common programs do to files. Any other program may do anything.

use std::path::PathBuf;

use super::effect::Effect;
use super::git;
use super::options::Arguments;
use super::scope::{Scope, Word};
use crate::sys::paths;

/// These change no file, whatever their arguments.
const READERS: &[&str] = &[
    ":",
    "[",
    "basename",
    "break",
    "cat",
    "cmp",
    "column",
    "comm",
    "continue",
    "cut",
    "date",
    "df",
    "diff",
    "dirname",
    "du",
    "echo",
    "egrep",
    "exit",
    "false",
    "fgrep",
    "file",
    "fold",
    "grep",
    "head",
    "hexdump",
    "hostname",
    "id",
    "jq",
    "ls",
    "lsof",
    "md5sum",
    "nl",
    "nproc",
    "od",
    "paste",
    "pgrep",
    "printenv",
    "printf",
    "ps",
    "pwd",
    "readlink",
    "realpath",
    "return",
    "rev",
    "seq",
    "sha1sum",
    "sha256sum",
    "shasum",
    "shopt",
    "sleep",
    "stat",
    "strings",
    "tac",
    "tail",
    "test",
    "tr",
    "true",
    "type",
    "uname",
    "wait",
    "wc",
    "whereis",
    "which",
    "whoami",
];

pub fn effects(program: &str, words: &[Word], scope: &Scope) -> Vec<Effect> {
    let plain = || Arguments::read(words, &[]);
    let unknown_if = |may_write: bool| {
        if may_write {
            vec![Effect::Unknown]
        } else {
            Vec::new()
        }
    };
    match program {
        _ if READERS.contains(&program) => Vec::new(),
        "rg" => unknown_if(plain().has(&["--pre"])),
        "sort" | "tree" => unknown_if(plain().has(&["-o", "--output"])),
        "uniq" => unknown_if(plain().operands.len() > 1),
        "git" => git::effects(words, scope),
        _ if let Some(verb) = program.strip_prefix("git-") => {
            git::effects(&[&[Some(verb.into())], words].concat(), scope)
        }
        "rm" => removal(&plain(), plain().has(&["-r", "-R", "--recursive"]), scope),
        "unlink" => removal(&plain(), false, scope),
        "trash" | "trash-put" | "rimraf" => removal(&plain(), true, scope),
        "mv" => transfer(Arguments::read(words, &TRANSFER_OPTIONS), true, scope),
        "cp" | "ln" | "install" => {
            transfer(Arguments::read(words, &TRANSFER_OPTIONS), false, scope)
        }
        "rsync" => transfer(Arguments::read(words, &["-e", "--exclude"]), false, scope),
        "tee" => writes(&plain().operands, scope),
        "touch" | "truncate" => writes(
            &Arguments::read(words, &["-d", "-r", "-s", "-t"]).operands,
            scope,
        ),
        "sed" | "perl" => edit_in_place(program, words, scope),
        "find" => find(words, scope),
        _ => vec![Effect::Unknown],
    }
}

/// Gives the effect of sending output to a path. A device is no file.
pub fn write_to(word: &Word, scope: &Scope) -> Option<Effect> {
    if word
        .as_ref()
        .is_some_and(|path| path.starts_with("/dev/") && !path.starts_with("/dev/shm/"))
    {
        return None;
    }
    Some(scope.real(word).map_or(Effect::Unknown, Effect::Writes))
}

fn writes(words: &[Word], scope: &Scope) -> Vec<Effect> {
    words
        .iter()
        .filter_map(|word| write_to(word, scope))
        .collect()
}

fn removal(arguments: &Arguments, takes_folders: bool, scope: &Scope) -> Vec<Effect> {
    let effect = |word: &Word| match scope.entry(word) {
        // `rm` refuses these.
        _ if word.as_deref().is_some_and(ends_in_dots) => Effect::Unknown,
        Some(path) if !takes_folders && path.is_dir() && !path.is_symlink() => Effect::Unknown,
        Some(path) => Effect::Removes(path),
        None => Effect::EndangersUnknown,
    };
    arguments.operands.iter().map(effect).collect()
}

fn ends_in_dots(path: &str) -> bool {
    matches!(
        path.trim_end_matches('/').rsplit('/').next(),
        Some("." | "..")
    )
}

/// The options of `mv`, `cp`, `ln` and `install` that take a value.
const TRANSFER_OPTIONS: [&str; 4] = ["-t", "--target-directory", "-m", "-S"];

/// Reads a program that takes sources and then a target, which may be a folder to put them in.
fn transfer(mut arguments: Arguments, is_move: bool, scope: &Scope) -> Vec<Effect> {
    const TARGET: [&str; 2] = ["-t", "--target-directory"];
    let Some(target) = arguments
        .value(&TARGET)
        .or_else(|| arguments.operands.pop())
    else {
        return vec![Effect::Unknown];
    };
    // These programs have more options than we read, so the list below may not be all.
    let mut effects = vec![Effect::Unknown];
    // To `rsync`, this is a path on another machine.
    let target = scope.real(&target.filter(|path| !path.contains(':')));
    for source in &arguments.operands {
        if is_move && !source.as_deref().is_some_and(ends_in_dots) {
            effects.push(
                scope
                    .entry(source)
                    .map_or(Effect::EndangersUnknown, Effect::Moves),
            );
        }
        let written: Option<PathBuf> = match (&target, source) {
            (Some(folder), Some(source)) if folder.is_dir() => {
                Some(paths::moved_into(folder, source.as_ref()))
            }
            (Some(file), _) if !file.is_dir() => Some(file.clone()),
            _ => None,
        };
        effects.extend(written.map(Effect::Writes));
    }
    effects
}

fn edit_in_place(program: &str, words: &[Word], scope: &Scope) -> Vec<Effect> {
    const SCRIPT: [&str; 4] = ["-e", "--expression", "-f", "--file"];
    let mut arguments = Arguments::read(words, &SCRIPT);
    // The `sed` of a Mac takes an empty word after `-i`.
    arguments
        .operands
        .retain(|word| word.as_deref() != Some(""));
    let mut scripts: Vec<Word> = arguments.values(&SCRIPT).cloned().collect();
    if scripts.is_empty() && !arguments.operands.is_empty() {
        scripts.push(arguments.operands.remove(0));
    }
    let edits = |word: &Word| {
        let option = word.as_deref().unwrap_or_default();
        option.starts_with("--i")
            || option.strip_prefix('-').is_some_and(|letters| {
                letters
                    .trim_start_matches(['0', 'E', 'l', 'n', 'p', 'r', 's', 'u', 'z'])
                    .starts_with('i')
            })
    };
    if words.iter().any(edits) {
        return [vec![Effect::Unknown], writes(&arguments.operands, scope)].concat();
    }
    // A script can write a file or run a command, unless it only picks lines by their numbers.
    let picks_lines = |script: &Word| {
        script.as_ref().is_some_and(|script| {
            script
                .chars()
                .all(|c| c.is_ascii_digit() || ",;$ pdq=".contains(c))
        })
    };
    if program == "sed" && scripts.iter().all(picks_lines) {
        Vec::new()
    } else {
        vec![Effect::Unknown]
    }
}

fn find(words: &[Word], scope: &Scope) -> Vec<Effect> {
    let has = |wanted: &[&str]| {
        words
            .iter()
            .flatten()
            .any(|word| wanted.contains(&word.as_str()))
    };
    let runs = |programs: &[&str]| {
        words.windows(2).any(|pair| match pair {
            [Some(action), Some(program)] => {
                action.starts_with("-exec")
                    && programs.contains(&program.trim_start_matches("/bin/"))
            }
            _ => false,
        })
    };
    if !has(&["-delete"]) && !runs(&["rm", "mv"]) {
        if runs(&["git", "sh", "bash"]) {
            return vec![Effect::EndangersUnknown];
        }
        let may_write = has(&[
            "-exec", "-execdir", "-ok", "-okdir", "-fls", "-fprint", "-fprint0", "-fprintf",
        ]);
        // A word that is not known may be any action.
        return if may_write || words.contains(&None) {
            vec![Effect::Unknown]
        } else {
            Vec::new()
        };
    }
    let is_folder = |word: &&Word| {
        !word
            .as_ref()
            .is_some_and(|word| word.starts_with(['-', '(', '!']))
    };
    let mut folders: Vec<Word> = words.iter().take_while(is_folder).cloned().collect();
    if folders.is_empty() {
        folders.push(Some(".".into()));
    }
    folders
        .iter()
        .map(|folder| {
            scope
                .real(folder)
                .map_or(Effect::EndangersUnknown, Effect::RemovesBelow)
        })
        .collect()
}
