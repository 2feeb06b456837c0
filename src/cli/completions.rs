//! Shell completions that work behind `git`, which clap's own output does not.

use clap::Command;
use clap_complete::Shell;

fn generate(shell: Shell, command: &Command, name: &str) -> String {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut command.clone().name(name.to_owned()),
        name,
        &mut script,
    );
    String::from_utf8_lossy(&script).into()
}

/// Git's completion calls `_git_<verb>` with no arguments, and its words start at `git`.
pub fn bash(command: &Command) -> String {
    let name = command.get_name();
    let function = name.replace('-', "_");
    // clap's script mistakes a dash in the command's name for a verb, so it gets a name with none.
    let inner = format!("upkeep{}", name.replace('-', ""));
    let script = generate(Shell::Bash, command, &inner);
    let script = script
        .split("\nif [[ \"${BASH_VERSINFO[0]}\" -eq 4")
        .next()
        .unwrap_or_default();
    format!(
        r#"{script}
_{function}() {{
    local COMP_WORDS=({inner} "${{words[@]:${{__git_cmd_idx:-1}}+1}}")
    local COMP_CWORD=$((cword - ${{__git_cmd_idx:-1}}))
    _{inner} {inner} "$cur" "$prev"
    if [[ $cur == -* ]]; then
        COMPREPLY=("${{COMPREPLY[@]/%/ }}")
    elif [[ -z $cur && ${{COMPREPLY[0]-}} == -* ]]; then
        COMPREPLY=($(compgen -X '-*' -W "${{COMPREPLY[*]}}"))
    fi
}}
"#
    )
}

/// clap's script takes a verb for the path that may stand in its place, so there the first word is made to offer both.
pub fn zsh(command: &Command) -> String {
    let name = command.get_name();
    let script = generate(Shell::Zsh, command, name);
    let Some((before, after)) = script.split_once(&format!("\n\":: :_{name}_commands\"")) else {
        return script;
    };
    let without_path = before.rsplit_once('\n').map_or(before, |(rest, _)| rest);
    format!(
        "{without_path}\n\":: :{{_{name}_commands; _files}}\"{}",
        after.replace("$line[2]", "$line[1]")
    )
}

pub fn fish(command: &Command) -> String {
    generate(Shell::Fish, command, command.get_name())
}

/// Before version 4, fish does not hand `git <verb>` on to the completions of `git-<verb>`.
pub fn fish_hookup(command: &Command) -> String {
    let name = command.get_name();
    let verb = name.trim_start_matches("git-");
    let function = format!("__{}_complete", name.replace('-', "_"));
    format!(
        r#"function {function}
    set -l words (commandline -opc)
    set -l verb (contains -i -- {verb} $words)
    set -e words[1..$verb]
    set -l typed (string escape -- $words)
    set -l current (commandline -ct)
    complete -C "{name} $typed $current"
end
complete -c git -n '__fish_seen_subcommand_from {verb}' -a '({function})'
"#
    )
}
