//! Whether the author of a commit knows that it reverts.

/// The verb has to start a clause of the subject, so "Add a revert button" does not count.
pub fn says_it_reverts(message: &str) -> bool {
    let subject = message.lines().next().unwrap_or_default().to_lowercase();
    let mut clauses = subject
        .split([':', ',', ';', '(', '[', ']', '+'])
        .flat_map(|part| part.split(" and "));
    clauses.any(starts_with_the_verb) || message.contains("This reverts ")
}

fn starts_with_the_verb(clause: &str) -> bool {
    // An adverb or a ticket's number may come first.
    let is_preamble =
        |word: &&str| word.ends_with("ly") || word.contains(|c: char| c.is_ascii_digit());
    let words: Vec<_> = clause
        .split_whitespace()
        .skip_while(is_preamble)
        .flat_map(|word| word.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
        .collect();
    match words[..] {
        ["roll" | "rolls" | "rolled", "back", ..] | ["back" | "backs" | "backed", "out", ..] => {
            true
        }
        [first, ..] => {
            first == "undo"
                || ["revert", "rollback", "backout"]
                    .iter()
                    .any(|verb| first.starts_with(verb))
        }
        [] => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verb_counts_only_where_it_says_what_the_commit_does() {
        for meant in [
            "Revert \"Fix it\"",
            "fix(ci): roll back the pin",
            "[PATCH] Partially revert the cache",
            "PROJ-12 backed out the retry",
            "Pin the tool and revert the workaround",
            "Tidy\n\nThis reverts commit 1234567.",
        ] {
            assert!(says_it_reverts(meant), "{meant}");
        }
        for other in [
            "Implement rollback for migrations",
            "Add a revert button",
            "",
        ] {
            assert!(!says_it_reverts(other), "{other}");
        }
    }
}
