//! Shell completions that work behind `git`, which clap's own output does not.

use clap::Command;
use clap_complete::Shell;

fn generate(shell: Shell, command: &Command, name: &str) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command.clone().name(name.to_owned()), name, &mut script);
    String::from_utf8_lossy(&script).into()
}

/// Git's completion calls `_git_<verb>` with no arguments, and its words start at `git`.
pub fn bash(command: &Command) -> String {
    let name = command.get_name();
    let function = name.replace('-', "_");
    // clap's script mistakes a dash in the command's name for a verb, so it gets a name with none.
    let inner = format!("upkeep{}", name.replace('-', ""));
    let script = generate(Shell::Bash, command, &inner);
    let script = script.split("\nif [[ \"${BASH_VERSINFO[0]}\" -eq 4").next().unwrap_or_default();
    format!(
        r#"{script}
_{function}() {{
    local COMP_WORDS=({inner} "${{words[@]:${{__git_cmd_idx:-1}}+1}}")
    local COMP_CWORD=$((cword - ${{__git_cmd_idx:-1}}))
    _{inner} {inner} "$cur" "$prev"
    if [[ $cur == -* ]]; then
        COMPREPLY=("${{COMPREPLY[@]/%/ }}")
    elif [[ -z $cur && ${{COMPREPLY[0]-}} == -* ]]; then
        mapfile -t COMPREPLY < <(printf '%s\n' "${{COMPREPLY[@]}}" | grep -v '^[-[<]')
    fi
}}
"#
    )
}

pub fn zsh(command: &Command) -> String {
    generate(Shell::Zsh, command, command.get_name())
}

pub fn fish(command: &Command) -> String {
    generate(Shell::Fish, command, command.get_name())
}

/// Before version 4, fish does not hand `git <verb>` on to the completions of `git-<verb>`.
pub fn fish_hookup(command: &Command) -> String {
    let name = command.get_name();
    let verb = name.trim_start_matches("git-");
    let words = "(string escape -- (commandline -opc)[(math (contains -i -- VERB (commandline -opc)) + 1)..-1]) (commandline -ct)";
    let words = words.replace("VERB", verb);
    format!(
        "function __{function}_complete\n    complete -C (string join ' ' -- {name} {words} '' | string sub -e -1)\nend\n\
         complete -c git -n '__fish_seen_subcommand_from {verb}' -a '(__{function}_complete)'\n",
        function = name.replace('-', "_")
    )
}
