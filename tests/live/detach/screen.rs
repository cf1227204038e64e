//! What an attached terminal shows, and the modes that it is in, as tmux reports them.

use super::*;

const MODES: &str = "alternate=#{alternate_on} cursor=#{cursor_flag} at=#{cursor_x},#{cursor_y} \
    mouse=#{mouse_button_flag}#{mouse_sgr_flag} keys=#{keypad_cursor_flag}#{keypad_flag} \
    region=#{scroll_region_upper}-#{scroll_region_lower} title=#{pane_title}";

fn modes(terminal: &Tmux) -> String {
    terminal.tmux(&["display-message", "-p", MODES]).trim().into()
}

#[test]
fn the_scrollback_screen_and_modes_come_along_and_are_undone_on_leaving() {
    let world = World::new();
    let script = r"seq -f 'row %g' 500; printf '\33[31mred 界 e\314\201\33[m\n%0200d\n' 7; stty raw -echo
        printf '\33]2;my title\7\33[?1049h\33[?1002h\33[?1006h\33[?2004h\33[?1h\33=\33[?25l\33[3;20r'
        printf '\33[5;9H\33[1;44mfull screen'; head -c 18 > typed; printf '\33[r\33[m\33[?1049lback'; exec cat";
    world.write("draw.sh", script);
    let first = Tmux::bare(&world);
    first.run("live -- bash draw.sh");
    first.wait_for_text("full screen");
    let (before, styled) = (modes(&first), first.styled_screen());
    assert_eq!(before, "alternate=1 cursor=0 at=19,4 mouse=11 keys=11 region=2-19 title=my title");

    let second = attach(&world, "", "full screen");
    wait_until("the same modes", || modes(&second) == before);
    assert_eq!(second.styled_screen(), styled);
    first.wait_for_text("took over");
    let after = modes(&first);
    assert!(
        after.starts_with("alternate=0 cursor=1") && after.ends_with("mouse=00 keys=00 region=0-39 title="),
        "{after}"
    );

    second.paste("pasted");
    second.wait_for_text("back");
    assert_eq!(world.read("typed").unwrap(), "\x1b[200~pasted\x1b[201~");
    let rows: String = (1..=500).map(|number| format!("row {number}\n")).collect();
    let history = second.history();
    assert!(history.contains(&format!("\n{rows}red 界 e\u{301}\n{:0200}\nback", 7)), "{history}");
    assert!(history.contains("live attach") && second.styled_screen().contains("\x1b[31mred"));
}

#[test]
fn vim_moves_to_a_terminal_of_another_size_with_its_unsaved_text() {
    let world = World::new();
    let first = Tmux::bare(&world);
    first.run("live vim -u NONE -N notes");
    first.wait_for_text("[New");
    first.type_text("iunsaved words");
    first.wait_for_text("unsaved words");
    first.close();
    wait_until_detached(&world, &world.session());

    let second = Tmux::bare(&world);
    second.resize(60, 15);
    second.run("live attach; echo over$?");
    second.wait_for_text("unsaved words");
    second.type_text(", \x12=&columns . 'x' . &lines\r");
    second.wait_for_text("unsaved words, 60x15");
    second.type_text("\x03");
    second.wait_until_gone("INSERT");
    second.run(":wq");
    assert!(!second.wait_for_text("over0").contains("unsaved"));
    assert_eq!(world.read("notes").unwrap(), "unsaved words, 60x15\n");
}

#[test]
fn an_alert_reaches_the_terminal_that_is_attached_now() {
    let world = World::new();
    let (first, session) = start_echo(&world);
    let socket = live_terminal::Terminal::of(world.store().home(), &session).unwrap();
    first.close();
    wait_until_detached(&world, &session);
    assert!(!socket.alert("live", "nobody").unwrap());
    let second = attach(&world, &session, "ready");
    second.tmux(&["pipe-pane", &format!("cat > {}/shown", world.project.display())]);
    assert!(socket.alert("live", "a request waits").unwrap());
    wait_until("the alert", || world.read("shown").is_some_and(|shown| shown.contains("]9;live: a request waits")));
}
