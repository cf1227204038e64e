//! Rows, from bytes and a made-up clock.

use std::time::{Duration, Instant};

use fastrand::Rng;
use live_agents::Shown;
use live_terminal::Line;

use super::emulator::Emulator;

struct Run {
    emulator: Emulator,
    now: Instant,
}

impl Run {
    fn new(cols: usize, rows: usize) -> Self {
        let mut emulator = Emulator::new(true);
        emulator.resize(cols, rows);
        Self { emulator, now: Instant::now() }
    }

    /// Prints, then lets time pass as the recorder would. Gives the unfinished text.
    fn print(&mut self, output: impl AsRef<[u8]>, pause_ms: u64) -> String {
        self.emulator.feed(output.as_ref());
        self.emulator.settle(self.now);
        self.now += Duration::from_millis(pause_ms);
        self.emulator.settle(self.now).text
    }

    fn stored(&mut self) -> Vec<Line> {
        let line = |shown| if let Shown::Line(line) = shown { Some(line) } else { None };
        self.emulator.rows.take().into_iter().filter_map(line).collect()
    }

    fn end(mut self) -> Vec<Line> {
        self.emulator.ended = true;
        self.emulator.settle(self.now);
        self.stored()
    }
}

fn texts(lines: Vec<Line>) -> Vec<String> {
    lines.into_iter().map(|line| line.text).collect()
}

#[test]
fn a_line_is_stored_soon_after_the_cursor_leaves_it() {
    let mut run = Run::new(20, 5);
    assert_eq!(run.print("one\r\nName: ", 10), "one\nName:");
    assert_eq!(run.print("", 300), "Name:");
    assert_eq!(texts(run.stored()), ["one"]);
    assert_eq!(texts(run.end()), ["Name:"]);
}

#[test]
fn bars_on_several_lines_are_stored_as_they_end() {
    let mut run = Run::new(20, 5);
    run.print("a 0\r\nb 0\r\n", 100);
    for step in 1..=50 {
        run.print(format!("\x1b[2A\x1b[Ja {step}\r\nb {step}\r\n"), if step % 5 == 0 { 1000 } else { 100 });
    }
    assert_eq!(texts(run.end()), ["a 50", "b 50"]);
}

#[test]
fn a_status_line_below_a_scrolling_region_hides_no_line() {
    let mut run = Run::new(20, 5);
    run.print("\x1b[1;4r", 0);
    for step in 1..=20 {
        run.print(format!("step {step}\r\n\x1b7\x1b[5H{}%\x1b8", step * 5), 300);
    }
    run.print("\x1b7\x1b[r\x1b8\x1b[J", 0);
    assert!(texts(run.end()).into_iter().eq((1..=20).map(|step| format!("step {step}"))));
}

#[test]
fn every_kind_of_clear_keeps_what_it_wipes() {
    for clear in ["\x1b[H\x1b[2J\x1b[3J", "\x1b[H\x1b[J", "\x1bc"] {
        let mut run = Run::new(20, 3);
        run.print("1\r\n2\r\n", 300);
        run.print(format!("3\r\n4\r\n{clear}1\r\n"), 300);
        assert_eq!(texts(run.end()), ["1", "2", "3", "4", "1"], "{clear:?}");
    }
}

#[test]
fn programs_that_repaint_the_ordinary_screen_do_not_flood() {
    for repaint in ["\x1b[H\x1b[2J", "\x1b[H"] {
        let mut run = Run::new(20, 5);
        for frame in 0..1000 {
            run.now = if repaint.ends_with('J') { Instant::now() } else { run.now };
            run.print(format!("{repaint}frame {frame}\r\nload {frame}\r\n"), 3000);
        }
        let rows = texts(run.end());
        assert!(rows.len() < 20 && rows.ends_with(&["frame 999".into(), "load 999".into()]), "{rows:?}");
    }
}

#[test]
fn lines_come_back_once_and_whole_however_they_are_cut_timed_and_wrapped() {
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        // When it reflows, the emulator pads a wide character at the edge with a space.
        let resizes = seed % 2 == 0;
        let alphabet = ["a", "b", " ", "é", "→", "e\u{301}\u{323}", "界", "か\u{3099}"];
        let alphabet = &alphabet[..if resizes { 6 } else { 8 }];
        let (mut output, mut expected) = (String::new(), Vec::new());
        for _ in 0..random.usize(1..30) {
            let letters: String = (0..random.usize(0..50)).map(|_| *random.choice(alphabet).unwrap()).collect();
            let red = if random.bool() { "red" } else { "" };
            output += random
                .choice(["", "", "50%\r\x1b[K", "\x1b]0;title\x07", "\x1b[?1049hfull\r\n\x1b[2J\x1b[?1049l"])
                .unwrap();
            output += &format!("{letters}\x1b[31m{red}\x1b[m\r\n");
            let start = letters.chars().count();
            let spans = (!red.is_empty()).then(|| live_model::event::Span { start, end: start + 3, sgr: "31".into() });
            expected
                .push(Line { text: format!("{letters}{red}").trim_end().into(), spans: spans.into_iter().collect() });
        }
        let mut run = Run::new(random.usize(4..40), random.usize(2..12));
        let mut rest = output.as_bytes();
        while !rest.is_empty() {
            let chunk = rest.split_off(..random.usize(1..=rest.len().min(60))).unwrap();
            run.print(chunk, random.choice([0, 0, 300, 10_000]).unwrap());
            if resizes && chunk.ends_with(b"\x1b[m\r\n") && random.bool() {
                run.emulator.resize(random.usize(4..40), random.usize(2..12));
            }
        }
        assert_eq!(run.end(), expected, "seed {seed}");
    }
}

#[test]
fn wide_characters_and_accents_survive_wrapping() {
    let mut run = Run::new(5, 3);
    run.print("日本語のテキスト\r\ncafe\u{301} ok\r\n", 0);
    // The second line fills its row exactly, so the carriage return must find the row's start.
    run.print("abcd 日本\r\ne\u{301}e\u{301}e\u{301}10\rdone!\r\n", 0);
    assert_eq!(texts(run.end()), ["日本語のテキスト", "cafe\u{301} ok", "abcd 日本", "done!"]);
}

#[test]
fn any_bytes_give_rows_with_no_controls_and_spans_inside_their_text() {
    let pieces: Vec<_> = "\x1b[ \x1b \r \n ; ? 1049 2 99 7m 界 \u{301} x \x08 \t \x1b] \x07".split(' ').collect();
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let mut run = Run::new(random.usize(1..20), random.usize(1..6));
        for _ in 0..60 {
            let mut chunk: Vec<u8> = (0..5).flat_map(|_| random.choice(&pieces).unwrap().bytes()).collect();
            chunk.extend([random.u8(b'@'..=b'z'), random.u8(..)]);
            run.print(chunk, random.u64(..500));
            if random.u8(..20) == 0 {
                run.emulator.resize(random.usize(0..20), random.usize(0..6));
            }
        }
        let screen = run.emulator.screen();
        for Line { text, spans } in run.end().into_iter().chain(screen.lines) {
            assert!(!text.contains(char::is_control), "seed {seed}: {text:?}");
            let edges = spans.iter().flat_map(|span| [span.start, span.end]).chain([text.chars().count()]);
            assert!(edges.is_sorted(), "seed {seed}");
        }
    }
}

#[test]
fn a_flood_gives_the_same_rows_and_screen_as_its_bytes_one_by_one() {
    let modes = "\x1b[31m \x1b[m \x1b(0 \x1b(B \x1b[?7l \x1b[?7h \x1b[2;4r \x1b[1;3r \x1b[r \x1b[H \x1b[3A \x1b[99H \x1b[4h \
        \x1b[?1049h \x1b[?1049l \x1b]0;open \x07 \x1b7 \x1b8 \x1b[?6h \x1b[44m \x1bc \x1b)0\x0e \x0f tail é \n";
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let size = (random.usize(4..30), random.usize(1..7));
        let [mut whole, mut bytewise] = [(); 2].map(|()| Run::new(size.0, size.1));
        [&mut whole, &mut bytewise].into_iter().for_each(|run| run.emulator.rows.scrollback = Some(Default::default()));
        for _ in 0..6 {
            let mut output = String::new();
            for _ in 0..random.usize(1..3) {
                output.extend(random.choice(Vec::from_iter(modes.split(' '))).filter(|_| random.bool()));
                for _ in 0..random.usize(0..40) {
                    output.extend((0..random.usize(0..40)).filter_map(|_| random.choice(['q', '7', ' '])));
                    output += random.choice(["\r\n", "\x18\r\n"]).unwrap();
                }
            }
            output.bytes().for_each(|byte| bytewise.emulator.feed(&[byte]));
            let pause = random.choice([0, 300]).unwrap();
            assert_eq!(whole.print(&output, pause), bytewise.print("", pause), "seed {seed}");
            let state = |run: &Run| (run.emulator.terminal.dump(), run.emulator.rows.scrolled_off_bytes());
            assert_eq!(state(&whole), state(&bytewise), "seed {seed}");
        }
        assert_eq!(whole.end(), bytewise.end(), "seed {seed}");
    }
}
