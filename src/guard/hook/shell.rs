//! The little that we read of a shell command: how it starts, and whether anything follows.

use std::path::PathBuf;

use crate::sys::paths;

#[derive(Debug, PartialEq)]
pub enum Command {
    /// A lone `cd`, or one of our own verbs: what an agent needs in order to get out of a ghost.
    Recovery,
    /// With the literal directory of a leading `cd X` or `git -C X`.
    Ordinary(Option<PathBuf>),
}

pub fn read(script: &[u8]) -> Command {
    let script = script.trim_ascii();
    let first = first_command(script);
    // A substitution may have ended the first command inside double quotes.
    let words = shlex::bytes::split(first)
        .or_else(|| shlex::bytes::split(&[first, b"\""].concat()))
        .unwrap_or_default();
    let words: Vec<&[u8]> = words.iter().map(Vec::as_slice).collect();
    let (dir, recovers) = match words.as_slice() {
        [b"cd", rest @ ..] => (rest.iter().find(|word| !word.starts_with(b"-")), true),
        [b"git", b"-C", dir, rest @ ..] => (
            Some(dir),
            matches!(rest, [b"wt-guard", verb, ..] if is_recovery(verb)),
        ),
        [b"git", b"wt-guard", verb, ..] | [b"git-wt-guard", verb, ..] => (None, is_recovery(verb)),
        _ => (None, false),
    };
    if recovers && first.len() == script.len() {
        return Command::Recovery;
    }
    // A word that the shell would expand, or that a substitution cut short, is not literal.
    let cut = matches!(script.get(first.len()), Some(b'`' | b'$')) && words.last() == dir;
    let literal = dir.filter(|dir| !cut && !dir.iter().any(|byte| b"$*?".contains(byte)));
    Command::Ordinary(literal.and_then(|dir| match dir.strip_prefix(b"~/") {
        Some(rest) => Some(paths::home()?.join(paths::from_bytes(rest))),
        None => Some(paths::from_bytes(dir)),
    }))
}

fn is_recovery(verb: &[u8]) -> bool {
    matches!(verb, b"check" | b"add" | b"restore" | b"log")
}

/// The script up to its first operator or substitution.
fn first_command(script: &[u8]) -> &[u8] {
    let (mut quote, mut at) = (None, 0);
    while let Some(&byte) = script.get(at) {
        match (quote, byte, script.get(at + 1)) {
            (Some(b'\'' | b'$'), b'\'', _) | (Some(b'"'), b'"', _) => quote = None,
            (Some(b'\''), ..) => {}
            (_, b'\\', _) => at += 1,
            (Some(b'$'), ..) => {}
            // In `$'…'` a backslash escapes the quote.
            (None, b'$', Some(b'\'')) => (quote, at) = (Some(b'$'), at + 1),
            (_, b'`', _) | (_, b'$', Some(b'(' | b'{' | b'[')) => return &script[..at],
            (None, b'\'' | b'"', _) => quote = Some(byte),
            // A quote inside a comment opens nothing, so the comment counts as the end.
            (None, b'#', _) if at == 0 || script[at - 1].is_ascii_whitespace() => {
                return &script[..at];
            }
            (None, b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')' | b'\n', _) => {
                return &script[..at];
            }
            _ => {}
        }
        at += 1;
    }
    script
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
            assert_eq!(read(script.as_bytes()), Command::Recovery, "{script}");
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
            assert_ne!(read(script.as_bytes()), Command::Recovery, "{script}");
        }
        assert_eq!(read(b"git wt-guard uninstall"), Command::Ordinary(None));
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
                Command::Ordinary(dir.map(PathBuf::from)),
                "{script}"
            );
        }
    }

    #[test]
    fn a_substitution_later_in_the_command_does_not_hide_its_directory() {
        assert_eq!(
            read(b"git -C a commit -m \"$(cat <<EOF\nx\nEOF\n)\""),
            Command::Ordinary(Some("a".into()))
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn no_operator_after_whole_words_is_recovery(words in "([a-z/]|'[a-z;\"\\\\]{0,3}'|\"[a-z;']{0,3}\"|\\\\[;'\"]| ){0,8}", operator in "[;&|<>\n]") {
            let (lone, chained) = (format!("cd {words}"), format!("cd {words}{operator}x"));
            prop_assert_eq!(read(lone.as_bytes()), Command::Recovery);
            prop_assert_ne!(read(chained.as_bytes()), Command::Recovery);
        }
    }
}
