//! What the ghost rule reads of a shell command: how it starts, and whether anything follows.
//!
//! That rule must hold for any command, so it does not depend on the parser, which may give up.

use std::path::PathBuf;

use crate::sys::paths;

#[derive(Debug, PartialEq)]
pub enum ShellCommand {
    /// A lone `cd`, or one of our own verbs: what an agent needs in order to get out of a worktree that has vanished.
    Recovery,
    /// Any other command, with the literal directory of a leading `cd X` or `git -C X`.
    Ordinary(Option<PathBuf>),
}

pub fn read(script: &[u8]) -> ShellCommand {
    let script = script.trim_ascii();
    let (first, rest) = script.split_at(length_of_first_command(script));
    // A substitution may have ended the first command inside double quotes.
    let words =
        shlex::bytes::split(first).or_else(|| shlex::bytes::split(&[first, b"\""].concat()));
    let words = words.unwrap_or_default();
    let words: Vec<&[u8]> = words.iter().map(Vec::as_slice).collect();
    if rest.is_empty() && is_recovery(&words) {
        return ShellCommand::Recovery;
    }
    let folder = match words.as_slice() {
        [b"cd", arguments @ ..] => arguments.iter().find(|word| !word.starts_with(b"-")),
        [b"git", b"-C", folder, ..] => Some(folder),
        _ => None,
    };
    let Some(folder) = folder else {
        return ShellCommand::Ordinary(None);
    };
    let is_cut_by_substitution =
        matches!(rest.first(), Some(b'`' | b'$')) && words.last() == Some(folder);
    let is_expanded = folder.iter().any(|byte| b"$*?".contains(byte));
    if is_cut_by_substitution || is_expanded {
        return ShellCommand::Ordinary(None);
    }
    ShellCommand::Ordinary(paths::expand_home(folder))
}

fn is_recovery(words: &[&[u8]]) -> bool {
    match words {
        [b"cd", ..] => true,
        [b"git", b"-C", _, b"wt-guard", verb, ..]
        | [b"git", b"wt-guard", verb, ..]
        | [b"git-wt-guard", verb, ..] => {
            matches!(*verb, b"check" | b"add" | b"restore" | b"log")
        }
        [b"git", b"-C", _, b"upkeep", verb, ..]
        | [b"git", b"upkeep", verb, ..]
        | [b"git-upkeep", verb, ..] => {
            matches!(*verb, b"log" | b"show" | b"undo")
        }
        _ => false,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Single,
    Double,
    /// In `$'…'` a backslash escapes the quote.
    Dollar,
}

/// Measures the script up to its first operator or substitution.
fn length_of_first_command(script: &[u8]) -> usize {
    let mut quoting = Quoting::None;
    let mut at = 0;
    while at < script.len() {
        let starts_word = at == 0 || script[at - 1].is_ascii_whitespace();
        match (quoting, &script[at..]) {
            (Quoting::Single | Quoting::Dollar, [b'\'', ..]) | (Quoting::Double, [b'"', ..]) => {
                quoting = Quoting::None
            }
            (Quoting::Single, _) => {}
            (_, [b'\\', ..]) => at += 1,
            (Quoting::Dollar, _) => {}
            (_, [b'`', ..] | [b'$', b'(' | b'{' | b'[', ..]) => return at,
            (Quoting::Double, _) => {}
            (Quoting::None, [b'$', b'\'', ..]) => {
                quoting = Quoting::Dollar;
                at += 1;
            }
            (Quoting::None, [b'\'', ..]) => quoting = Quoting::Single,
            (Quoting::None, [b'"', ..]) => quoting = Quoting::Double,
            // A quote inside a comment opens nothing, so the comment counts as the end.
            (Quoting::None, [b'#', ..]) if starts_word => return at,
            (Quoting::None, [b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')' | b'\n', ..]) => {
                return at;
            }
            (Quoting::None, _) => {}
        }
        at += 1;
    }
    script.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_lone_cd_or_one_of_our_verbs_is_recovery() {
        for script in [
            "cd",
            "cd /a",
            "cd 'a;b'\n",
            "git wt-guard restore $'a\\x0ab'",
            "git -C /r wt-guard add x -b y",
        ] {
            assert_eq!(read(script.as_bytes()), ShellCommand::Recovery, "{script}");
        }
        let tails = [
            "&& rm x",
            "; rm x",
            "| sh",
            "> x",
            "\nrm x",
            "$(rm x)",
            "\"$(rm x)\"",
            "`rm x`",
            "# '\nrm x # '",
            "$'\\'' ; rm x #'",
        ];
        for script in tails
            .iter()
            .flat_map(|tail| [format!("cd /a {tail}"), format!("git wt-guard log {tail}")])
        {
            assert_ne!(read(script.as_bytes()), ShellCommand::Recovery, "{script}");
        }
        assert_eq!(
            read(b"git wt-guard uninstall"),
            ShellCommand::Ordinary(None)
        );
    }

    #[test]
    fn reads_a_literal_leading_directory() {
        let cases = [
            ("cd 'a b' && x", Some("a b")),
            ("cd -- a;x", Some("a")),
            ("git -C \"a\" commit -m \"x\"", Some("a")),
        ];
        for (script, dir) in cases.into_iter().chain([
            ("cd $X && y", None),
            ("cd a$(b) && y", None),
            ("x && cd a", None),
        ]) {
            assert_eq!(
                read(script.as_bytes()),
                ShellCommand::Ordinary(dir.map(PathBuf::from)),
                "{script}"
            );
        }
    }

    #[test]
    fn a_substitution_later_in_the_command_does_not_hide_its_directory() {
        assert_eq!(
            read(b"git -C a commit -m \"$(cat <<EOF\nx\nEOF\n)\""),
            ShellCommand::Ordinary(Some("a".into()))
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn no_operator_after_whole_words_is_recovery(words in "([a-z/]|'[a-z;\"\\\\]{0,3}'|\"[a-z;']{0,3}\"|\\\\[;'\"]| ){0,8}", operator in "[;&|<>\n]") {
            let (lone, chained) = (format!("cd {words}"), format!("cd {words}{operator}x"));
            prop_assert_eq!(read(lone.as_bytes()), ShellCommand::Recovery);
            prop_assert_ne!(read(chained.as_bytes()), ShellCommand::Recovery);
        }
    }
}
