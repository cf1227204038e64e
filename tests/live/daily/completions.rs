//! Completions, in the real shells.

use crate::support::*;

/// Starts `shell`, has it run `load`, and presses Tab.
fn offers_ids_and_titles(shell: &str, load: &str) {
    let world = World::new();
    let (_running, asking) = world.idle_session();
    let _gate = world.gated(&asking, &["touch", "wanted"]);
    let request = world.wait_for_request();
    let (cart, _other) = (world.scene("Fix the cart"), world.scene("Read $(touch made) `touch made` *"));
    world.write("notes.txt", "");
    let terminal = Tmux::bare(&world);
    terminal.run(&format!("{shell} {}", shlex::try_quote(&format!("{load}; echo loaded-$LANG")).unwrap()));
    terminal.wait_for_text("loaded-C");
    let completes = |typed: &str, shown: &str| {
        terminal.type_text(typed);
        let screen = terminal.wait_for_text(shown);
        terminal.keys(&["C-u", "C-l"]);
        terminal.wait_until_gone(shown);
        screen
    };
    completes("live pend\t--fol\t", "live pending --follow");
    completes("live log cart\t", &format!("live log {}", &cart.id[..8]));
    completes("live allow \t", &format!("live allow {}", &field(&request, "request")[..8]));
    completes("live export --format ht\t", "--format html");
    completes("live export -o note\t", "-o notes.txt");
    completes("live cat note\t", "cat notes.txt");
    let listed = completes(if shell.starts_with("fish") { "live stop \t" } else { "live stop \t\t" }, "Fix the cart");
    assert!(listed.contains(&cart.id[..8]) && listed.contains("$(touch made)") && !world.exists("made"), "{listed}");
}

#[test]
fn bash_offers_ids_and_titles() {
    offers_ids_and_titles("eval", r#"eval "$(live completions bash)""#);
}

#[test]
fn zsh_offers_ids_and_titles_from_its_function_folder() {
    let load = "fpath=(~/f $fpath); bindkey -e; autoload compinit; compinit -u";
    offers_ids_and_titles(
        "mkdir ~/f; live completions zsh >~/f/_live; z() { echo \"$1\" >~/.zshrc; zsh -d; }; z",
        load,
    );
}

#[test]
fn hidden_commands_are_not_offered() {
    let offered = World::new().live(&["complete-words", "--", ""]);
    assert!(offered.contains("wait\t") && offered.contains("claude\t") && !offered.contains("write-man"), "{offered}");
}
