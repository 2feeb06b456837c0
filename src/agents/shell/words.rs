//! From a word as it is typed to the words that a program gets: braces, quotes, `~`, variables and globs.

use std::path::Path;

use brush_parser::ParserOptions;
use brush_parser::word::{
    self, BraceExpressionMember, BraceExpressionOrText, Parameter, ParameterExpr, TildeExpr,
    WordPiece, WordPieceWithSource,
};
use glob::{MatchOptions, Pattern};

use super::scope::{Scope, Word};

/// Braces or a glob that give more words than this leave the rest unknown.
const MOST_WORDS: usize = 1000;
/// A variable that doubles itself in a loop must not fill the memory.
const LONGEST_WORD: usize = 1 << 20;

#[derive(Default)]
pub struct Expansion {
    pub words: Vec<Word>,
    /// The commands that run while the word is expanded, or `None` for one that we cannot pick out.
    pub commands: Vec<Word>,
}

/// One word in the making.
#[derive(Default)]
struct Field {
    text: String,
    /// The same as a glob, in which all that was quoted matches only itself.
    pattern: String,
    is_glob: bool,
    is_unknown: bool,
    /// A pair of quotes makes a word even if there is nothing between them.
    has_begun: bool,
}

struct Expander<'a> {
    scope: &'a Scope,
    source: &'a str,
    fields: Vec<Field>,
    current: Field,
    commands: Vec<Word>,
}

/// Expands an argument of a command.
pub fn expand(typed: &str, scope: &Scope) -> Expansion {
    let mut expansion = Expansion::default();
    let Some(variants) = without_braces(typed) else {
        return Expansion {
            words: vec![None],
            commands: expand_whole(typed, scope).commands,
        };
    };
    for variant in variants {
        let mut expander = Expander::new(&variant, scope);
        expander.add_parsed(word::parse(&variant, &ParserOptions::default()).ok(), false);
        expander.end_field();
        expansion.commands.extend(expander.commands);
        for field in expander.fields {
            expansion.words.extend(field.into_words(scope));
        }
    }
    expansion
}

/// Expands the value of an assignment, which stays one word whatever is in it.
pub fn expand_whole(typed: &str, scope: &Scope) -> Expansion {
    Expander::new(typed, scope).into_one_word(word::parse(typed, &ParserOptions::default()).ok())
}

pub fn expand_here_document(text: &str, scope: &Scope) -> Expansion {
    Expander::new(text, scope)
        .into_one_word(word::parse_heredoc(text, &ParserOptions::default()).ok())
}

/// Whether some text that we do not take apart may run a command.
pub fn may_run_a_command(text: &str) -> bool {
    text.replace("$((", "").contains("$(") || text.contains('`')
}

impl<'a> Expander<'a> {
    fn new(source: &'a str, scope: &'a Scope) -> Self {
        Self {
            scope,
            source,
            fields: Vec::new(),
            current: Field::default(),
            commands: Vec::new(),
        }
    }

    fn into_one_word(mut self, pieces: Option<Vec<WordPieceWithSource>>) -> Expansion {
        self.add_parsed(pieces, true);
        let word = (!self.current.is_unknown).then_some(self.current.text);
        Expansion {
            words: vec![word],
            commands: self.commands,
        }
    }

    fn add_parsed(&mut self, pieces: Option<Vec<WordPieceWithSource>>, is_quoted: bool) {
        match pieces {
            Some(pieces) => pieces
                .into_iter()
                .for_each(|piece| self.add_piece(piece, is_quoted)),
            None => self.add_unknown(self.source),
        }
    }

    fn add_piece(&mut self, piece: WordPieceWithSource, is_quoted: bool) {
        let typed = self
            .source
            .get(piece.start_index..piece.end_index)
            .unwrap_or(self.source);
        match piece.piece {
            WordPiece::Text(text) => self.current.push(&text, is_quoted),
            WordPiece::SingleQuotedText(text) => self.current.push(&text, true),
            WordPiece::AnsiCQuotedText(text) if !text.contains('\\') => {
                self.current.push(&text, true)
            }
            WordPiece::EscapeSequence(escape) => {
                self.current.push(escape.get(1..).unwrap_or_default(), true)
            }
            WordPiece::DoubleQuotedSequence(pieces)
            | WordPiece::GettextDoubleQuotedSequence(pieces) => {
                self.current.push("", true);
                self.add_parsed(Some(pieces), true);
            }
            WordPiece::TildeExpansion(TildeExpr::Home) => {
                self.add_value(self.scope.get("HOME"), true)
            }
            WordPiece::ParameterExpansion(expression) => match self.value_of(&expression) {
                Some(value) => self.add_value(Some(value), is_quoted),
                None => self.add_unknown(typed),
            },
            WordPiece::CommandSubstitution(command)
            | WordPiece::BackquotedCommandSubstitution(command) => {
                let output = if command.trim() == "pwd" {
                    self.scope.get("PWD")
                } else {
                    None
                };
                self.add_value(output, is_quoted);
                self.commands.push(Some(command));
            }
            _ => self.add_unknown(typed),
        }
    }

    fn value_of(&self, expression: &ParameterExpr) -> Word {
        let (parameter, may_be_empty) = match expression {
            ParameterExpr::Parameter {
                parameter,
                indirect: false,
            } => (parameter, true),
            ParameterExpr::UseDefaultValues {
                parameter,
                indirect: false,
                ..
            }
            | ParameterExpr::IndicateErrorIfNullOrUnset {
                parameter,
                indirect: false,
                ..
            } => (parameter, false),
            _ => return None,
        };
        let value = match parameter {
            Parameter::Named(name) => self.scope.get(name),
            Parameter::Positional(number) => self.scope.get(&number.to_string()),
            _ => None,
        };
        value.filter(|value| may_be_empty || !value.is_empty())
    }

    fn add_unknown(&mut self, typed: &str) {
        self.add_value(None, true);
        if may_run_a_command(typed) {
            self.commands.push(None);
        }
    }

    /// Outside quotes, a value is split at its blanks.
    fn add_value(&mut self, value: Word, is_quoted: bool) {
        match value {
            None => {
                self.current.is_unknown = true;
                self.current.has_begun = true;
            }
            Some(value) if is_quoted => self.current.push(&value, true),
            Some(value) => {
                for (position, part) in value.split([' ', '\t', '\n']).enumerate() {
                    if position > 0 {
                        self.end_field();
                    }
                    self.current.push(part, false);
                }
            }
        }
    }

    fn end_field(&mut self) {
        if self.fields.len() >= MOST_WORDS {
            self.current.is_unknown = true;
            self.fields.pop();
        }
        let field = std::mem::take(&mut self.current);
        if field.has_begun {
            self.fields.push(field);
        }
    }
}

impl Field {
    fn push(&mut self, text: &str, is_quoted: bool) {
        self.has_begun |= is_quoted || !text.is_empty();
        if self.text.len() > LONGEST_WORD {
            self.is_unknown = true;
            return;
        }
        self.text += text;
        if is_quoted {
            self.pattern += &Pattern::escape(text);
        } else {
            self.pattern += text;
            self.is_glob |= text.contains(['*', '?', '[']);
        }
    }

    /// A glob that matches nothing stays as it is.
    fn into_words(self, scope: &Scope) -> Vec<Word> {
        if self.is_unknown {
            return vec![None];
        }
        if !self.is_glob {
            return vec![Some(self.text)];
        }
        let start = if self.text.starts_with('/') {
            Some("")
        } else {
            scope.cwd.as_deref().and_then(Path::to_str)
        };
        let Some(start) = start else {
            return vec![None];
        };
        let matches = matches_of(&self.pattern, start);
        if matches.is_empty() {
            vec![Some(self.text)]
        } else {
            matches
        }
    }
}

/// `start` is the folder at which a relative pattern starts, and empty for an absolute one.
fn matches_of(pattern: &str, start: &str) -> Vec<Word> {
    // Unless a shell is told otherwise, two stars mean no more than one.
    let mut pattern = pattern.to_owned();
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    let whole = Path::new(&Pattern::escape(start)).join(&pattern);
    let Ok(found) = glob::glob(&whole.to_string_lossy()) else {
        return Vec::new();
    };
    // The crate's own option for names with a leading dot also hides them from `.*`, so they are sorted out here.
    let as_a_shell = MatchOptions {
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    let parts: Vec<_> = whole
        .iter()
        .rev()
        .map(|part| Pattern::new(&part.to_string_lossy()))
        .collect();
    let is_shown = |path: &Path| {
        let hides = |(name, part): (&std::ffi::OsStr, &Result<Pattern, _>)| {
            part.as_ref().is_ok_and(|part| {
                let is_wild = part.as_str().contains(['*', '?', '[']);
                is_wild && (name == ".." || !part.matches_with(&name.to_string_lossy(), as_a_shell))
            })
        };
        !path.iter().rev().zip(&parts).any(hides) && !path.to_string_lossy().ends_with("/.")
    };
    let slash = if pattern.ends_with('/') { "/" } else { "" };
    let mut words = Vec::new();
    for path in found.flatten().filter(|path| is_shown(path)) {
        if words.len() == MOST_WORDS {
            words.push(None);
            break;
        }
        words.push(
            path.strip_prefix(start)
                .unwrap_or(&path)
                .to_str()
                .map(|name| format!("{name}{slash}")),
        );
    }
    words
}

/// Gives `a/x` and `a/y` for `a/{x,y}`, or `None` if there would be too many.
fn without_braces(typed: &str) -> Option<Vec<String>> {
    if !typed.contains('{') {
        return Some(vec![typed.into()]);
    }
    match word::parse_brace_expansions(typed, &ParserOptions::default()) {
        Ok(Some(parts)) => combinations(&parts),
        _ => Some(vec![typed.into()]),
    }
}

fn combinations(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let mut choices = Vec::new();
        match part {
            BraceExpressionOrText::Text(text) => choices.push(text.clone()),
            BraceExpressionOrText::Expr(members) => {
                for member in members {
                    choices.extend(choices_of(member)?);
                }
            }
        }
        let longest = |texts: &[String]| texts.iter().map(String::len).max().unwrap_or(0);
        let number = words.len() * choices.len();
        if number > MOST_WORDS || number * (longest(&words) + longest(&choices)) > LONGEST_WORD {
            return None;
        }
        words = words
            .iter()
            .flat_map(|start| choices.iter().map(move |choice| format!("{start}{choice}")))
            .collect();
    }
    Some(words)
}

fn choices_of(member: &BraceExpressionMember) -> Option<Vec<String>> {
    match member {
        BraceExpressionMember::Child(parts) => combinations(parts),
        BraceExpressionMember::NumberSequence {
            start,
            end,
            increment: 1,
        } if start <= end && start.abs_diff(*end) < MOST_WORDS as u64 => {
            Some((*start..=*end).map(|number| number.to_string()).collect())
        }
        _ => None,
    }
}
