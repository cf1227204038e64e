//! The courier and the orders, on a real log, with a scripted driver and a simulated clock.

use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::courier::Courier;
use super::orders::Orders;
use super::{Context, Delivery, Driver, Hold, Keeper, hold_reason};
use live_model::event::{Body, NewEvent};
use live_os::doorbell::Doorbell;
use live_os::home::Home;
use live_store::{Gating, Message, NewSession, Order, Page, Store};

#[derive(Default)]
struct ScriptedDriver {
    hold: Option<Hold>,
    busy: bool,
    resends: bool,
    /// The id of each message sent or resent, and `interrupt` for each interrupt.
    calls: Vec<String>,
    /// Lock the log during the next delivery or interrupt. That delivery is put off.
    locks_log: bool,
    lock: Option<(Sender<()>, JoinHandle<Result<()>>)>,
}

impl ScriptedDriver {
    fn lock_log_if_asked(&mut self, context: &Context) -> bool {
        if !std::mem::take(&mut self.locks_log) {
            return false;
        }
        let store = Store::open(context.store.home()).unwrap();
        let ((locked, is_locked), (unlock, is_unlocked)) = (mpsc::channel(), mpsc::channel());
        let writer = std::thread::spawn(move || store.write(|_| Ok(locked.send(())?).and(Ok(is_unlocked.recv()?))));
        is_locked.recv().unwrap();
        self.lock = Some((unlock, writer));
        true
    }

    fn unlock_log(&mut self) {
        let (unlock, writer) = self.lock.take().unwrap();
        unlock.send(()).unwrap();
        writer.join().unwrap().unwrap();
    }
}

impl Driver for ScriptedDriver {
    fn hold(&mut self, _context: &Context) -> Result<Option<Hold>> {
        Ok(self.hold)
    }

    fn deliver(&mut self, context: &Context, message: &Message) -> Result<Delivery> {
        if self.lock_log_if_asked(context) {
            return Ok(Delivery::Later);
        }
        self.resend(context, message).map(|()| Delivery::Sent)
    }

    fn is_busy(&mut self, _context: &Context) -> Result<bool> {
        Ok(self.busy)
    }

    fn can_resend(&self) -> bool {
        self.resends
    }

    fn resend(&mut self, _context: &Context, message: &Message) -> Result<()> {
        self.calls.push(message.id.clone());
        Ok(())
    }

    fn interrupt(&mut self, context: &Context) -> Result<()> {
        self.calls.push("interrupt".into());
        self.lock_log_if_asked(context);
        Ok(())
    }
}

struct Fixture {
    context: Context,
    driver: ScriptedDriver,
    courier: Courier,
    now: Instant,
    bell: Doorbell,
    _keeper: Keeper,
    _home: TempDir,
}

impl Fixture {
    fn new(driver: ScriptedDriver) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let store = Store::open_with_timeout(&home, Duration::from_millis(20)).unwrap();
        let keeper = Keeper::claim(&store, None).unwrap();
        let (agent, command, cwd) = ("script".into(), Vec::new(), folder.path().into());
        keeper
            .begin(&store, &NewSession { title: None, agent, command, cwd, gating: Gating::Every, takes_prompts: true })
            .unwrap();
        let bell = Doorbell::for_session(&home, keeper.session()).unwrap();
        let context = Context { store, session: keeper.session().into(), waker: bell.waker() };
        Self { context, driver, courier: Courier::default(), now: Instant::now(), bell, _keeper: keeper, _home: folder }
    }

    fn add(&self, event: serde_json::Value) {
        let event = NewEvent { content: serde_json::from_value(event).unwrap(), ..NewEvent::notice("") };
        self.context.record(vec![event.into()]).unwrap();
    }

    fn send(&self, ids: &[&str]) {
        ids.iter().for_each(|id| self.add(json!({"kind": "message", "message": id, "from": "owner", "text": "hi"})));
    }

    fn ask(&self, request: &str) {
        let question = json!({"question": "Which?", "header": "", "options": [], "multiple": false});
        self.add(json!({"kind": "question", "request": request, "call": request, "questions": [question]}));
    }

    fn pass_seconds(&mut self, seconds: u32) {
        for _ in 0..seconds {
            self.now += Duration::from_secs(1);
            self.courier.run(&self.context, &mut self.driver, self.now).unwrap();
        }
    }

    fn failed(&self) -> Vec<String> {
        let events = self.context.store.events(&self.context.session, Page::After(0)).unwrap();
        let failed = events.into_iter().filter_map(|event| match event.content.body {
            Body::MessageFailed { message, .. } => Some(message),
            _ => None,
        });
        failed.collect()
    }

    fn held(&self) -> Option<String> {
        hold_reason(&self.context.store, &self.context.session).unwrap()
    }
}

#[test]
fn messages_whose_carrier_dies_fail_within_20_s_even_while_the_agent_works() {
    let mut test = Fixture::new(ScriptedDriver { busy: true, resends: true, ..Default::default() });
    test.send(&["a", "b", "c"]);
    test.context.store.claim_messages(&test.context.session, 2).unwrap();
    test.pass_seconds(16);
    assert!(test.failed().is_empty() && test.driver.calls.is_empty());
    test.pass_seconds(4);
    assert_eq!(test.failed(), ["a", "b"]);
    assert_eq!(test.driver.calls, ["c"]);
}

#[test]
fn a_sent_message_waits_while_the_agent_is_busy_or_suspended_and_fails_once_it_idles() {
    let mut test = Fixture::new(ScriptedDriver { busy: true, ..Default::default() });
    test.send(&["a", "b"]);
    test.pass_seconds(60);
    test.driver.busy = false;
    test.now += Duration::from_secs(3600);
    test.pass_seconds(1);
    assert!(test.failed().is_empty());
    test.pass_seconds(19);
    assert_eq!(test.failed(), ["a"]);
    assert_eq!(test.driver.calls, ["a", "b"]);
}

#[test]
fn a_message_that_is_safe_to_repeat_is_resent_a_limited_number_of_times() {
    let mut test = Fixture::new(ScriptedDriver { resends: true, ..Default::default() });
    test.send(&["a"]);
    test.pass_seconds(20);
    assert!(test.driver.calls.len() > 1 && test.failed().is_empty());
    test.pass_seconds(180);
    assert_eq!((test.driver.calls.len(), test.failed()), (25, vec!["a".into()]));
}

#[test]
fn a_receipt_in_the_spool_saves_its_message() {
    let mut test = Fixture::new(ScriptedDriver::default());
    test.send(&["a"]);
    let claimed = test.context.store.claim_messages(&test.context.session, 1).unwrap();
    test.pass_seconds(1);
    live_store::spool(test.context.store.home(), &test.context.session, &[claimed[0].delivered().into()]).unwrap();
    test.pass_seconds(20);
    assert_eq!((test.failed(), test.held()), (Vec::new(), None));
}

#[test]
fn a_message_that_was_put_off_while_the_log_was_locked_is_still_delivered() {
    let mut test = Fixture::new(ScriptedDriver { locks_log: true, ..Default::default() });
    test.send(&["a"]);
    assert!(test.courier.run(&test.context, &mut test.driver, test.now).is_err());
    test.driver.unlock_log();
    test.pass_seconds(1);
    assert_eq!(test.driver.calls, ["a"]);
}

#[test]
fn the_reason_for_a_hold_follows_the_oldest_message() {
    let mut test = Fixture::new(ScriptedDriver { hold: Some(Hold::Working), ..Default::default() });
    test.send(&["a"]);
    test.pass_seconds(1);
    assert_eq!(test.held().as_deref(), Some(Hold::Working.reason()));
    test.driver.hold = None;
    test.pass_seconds(1);
    assert_eq!(test.held().as_deref(), Some(Hold::Unconfirmed.reason()));
    test.add(json!({"kind": "message_delivered", "message": "a"}));
    test.send(&["b"]);
    assert_eq!(test.held(), None);
}

#[test]
fn an_interrupt_whose_write_fails_is_saved_later_and_not_repeated() {
    let mut test = Fixture::new(ScriptedDriver { locks_log: true, ..Default::default() });
    let (store, session) = (&test.context.store, test.context.session.clone());
    test.ask("old");
    let (owner, id) = (Store::open(store.home()).unwrap(), session.clone());
    let ordering = std::thread::spawn(move || owner.order(&id, &Order::Interrupt));
    while store.waiting_orders(&session).unwrap().is_empty() {
        test.bell.wait(Duration::MAX);
    }
    let mut orders = Orders::default();
    assert!(orders.run(&test.context, &mut test.driver, &mut || {}).is_err());
    test.driver.unlock_log();
    test.ask("of the next turn");
    orders.run(&test.context, &mut test.driver, &mut || {}).unwrap();
    ordering.join().unwrap().unwrap();
    assert_eq!(store.open_request_ids(&session).unwrap(), ["of the next turn"]);
    assert_eq!(test.driver.calls, ["interrupt"]);
}
