//! Serving one machine's link, from its first message to its end.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use hyper::body::Bytes;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use live_api::reply;
use live_link::protocol::{self, Down, MAX_UP_BYTES, SILENCE, Up};
use live_model::refusal::Refusal;
use live_os::program;
use tokio::sync::mpsc::Receiver;
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::hub::Hub;
use crate::links::{self, Link};
use crate::store::machines::{self, Machine};
use crate::store::{calls, mirror, watchers};
use crate::{push, topics};

// What each thing counts for against a machine's rate, beside its bytes.
const LINK_COST: usize = 2 << 20;
const MESSAGE_COST: usize = 8 << 10;
const SESSION_COST: usize = 8 << 10;
const EVENT_COST: usize = 1 << 10;
const PUSH_COST: usize = 1 << 20;

const GOODBYE_TIMEOUT: Duration = Duration::from_secs(1);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

type Socket = WebSocketStream<TokioIo<Upgraded>>;

/// The link has gone, and there is nobody to tell why.
fn lost() -> Refusal {
    Refusal::TooLate("the link was lost".into())
}

pub async fn serve(hub: Arc<Hub>, machine: String, upgraded: Upgraded) {
    let config = Some(protocol::config(MAX_UP_BYTES));
    let (mut sink, mut stream) = Socket::from_raw_socket(TokioIo::new(upgraded), Role::Server, config).await.split();
    let (link, queue) = Link::new(0);
    hub.links.add(&link);
    hub.metrics.links_opened.add(1);
    let ended = tokio::select! {
        ended = write(&mut sink, queue) => ended,
        ended = read(&hub, &link, &machine, &mut stream) => ended,
        () = link.closing.notified() => Ok(()),
        () = hub.stopped() => Ok(()),
    };
    link.end_calls();
    // Boxed, so that it adds nothing to the size of an idle link.
    Box::pin(async {
        if let Err(error) = ended {
            let _ = timeout(GOODBYE_TIMEOUT, say_goodbye(&hub, &machine, &mut sink, error)).await;
        }
        drop((sink, stream));
        // Until this succeeds the machine shows as online.
        while !*hub.stopping.borrow() {
            let (machine, link) = (machine.clone(), link.id.clone());
            match hub.in_turn(move |hub| hub.db.write_quickly(|tx| machines::unlink(tx, &machine, &link))).await {
                Ok(()) => break,
                Err(_) => sleep(RETRY_PAUSE).await,
            }
        }
    })
    .await;
    hub.links.remove(&link.id);
}

async fn say_goodbye(
    hub: &Hub,
    machine: &str,
    sink: &mut SplitSink<Socket, Message>,
    error: anyhow::Error,
) -> Result<()> {
    let reason = error.downcast_ref::<Refusal>().map(Refusal::to_string).unwrap_or_else(|| {
        hub.metrics.failures.add(1);
        program::say(format_args!("the link of machine {machine} failed: {error:#}"));
        "the hub failed; the cause is in its log".into()
    });
    send(sink, protocol::encode(&Down::Goodbye(reason), &[])?).await
}

async fn send(sink: &mut SplitSink<Socket, Message>, bytes: Vec<u8>) -> Result<()> {
    for frame in protocol::frames(bytes) {
        sink.send(frame).await.map_err(|_| lost())?;
    }
    Ok(())
}

async fn write(sink: &mut SplitSink<Socket, Message>, mut queue: Receiver<Vec<u8>>) -> Result<()> {
    while let Some(bytes) = queue.recv().await {
        send(sink, bytes).await?;
    }
    Ok(())
}

/// The next message. A ping counts as an empty one, so that a flood of them is charged for too.
async fn next(stream: &mut SplitStream<Socket>) -> Result<Bytes> {
    match timeout(SILENCE, stream.next()).await {
        Ok(Some(Ok(Message::Ping(_) | Message::Pong(_)))) => Ok(Bytes::new()),
        Ok(Some(Ok(message))) if !message.is_close() => Ok(message.into_data()),
        Ok(Some(Err(Error::Capacity(_)))) => {
            bail!(Refusal::TooLarge(format!("a message holds at most {} MiB", MAX_UP_BYTES >> 20)))
        }
        _ => bail!(lost()),
    }
}

fn decode(bytes: &[u8]) -> Result<(Up, &[u8])> {
    let unreadable = |error| {
        Refusal::Invalid(format!(
            "the hub cannot read this machine's message ({error:.200}); upgrade the older of the two"
        ))
    };
    Ok(Up::decode(bytes).map_err(|error| unreadable(error.to_string()))?)
}

/// Holds a machine back while it is over its rate. Its messages wait in its own socket.
async fn charge(hub: &Hub, machine: &str, cost: usize) {
    let pause = hub.links.charge(machine, cost);
    if !pause.is_zero() {
        hub.metrics.throttled_milliseconds.add(pause.as_millis() as u64);
        sleep(pause).await;
    }
}

async fn read(hub: &Arc<Hub>, link: &Arc<Link>, id: &str, stream: &mut SplitStream<Socket>) -> Result<()> {
    let machine = &Box::pin(welcome(hub, link, id, stream)).await?;
    let messages = async {
        loop {
            let bytes = next(stream).await?;
            Box::pin(handle(hub, link, machine, bytes)).await?;
        }
    };
    let wake_ups = async {
        let (subscription, mut on_screen) = (hub.db.topics.subscribe(vec![topics::link(id)]), false);
        loop {
            on_screen = Box::pin(attend(hub, link, id, on_screen)).await?;
            subscription.changed().await;
        }
    };
    tokio::select! { ended = messages => ended, ended = wake_ups => ended }
}

async fn welcome(hub: &Arc<Hub>, link: &Arc<Link>, id: &str, stream: &mut SplitStream<Socket>) -> Result<Arc<Machine>> {
    let Up::Hello { allow, can_start, now } = decode(&next(stream).await?)?.0 else {
        bail!(Refusal::Invalid("a link starts with `hello`".into()))
    };
    link.note_beat(now);
    charge(hub, id, LINK_COST).await;
    let (id, link) = (id.to_owned(), Arc::clone(link));
    hub.in_turn(move |hub| {
        let machine = hub.db.write_quickly(|tx| {
            let machine = machines::link(tx, &id, &hub.id, &link.id, allow, can_start)?;
            // Before the commit, after which calls can come.
            link.send(&Down::Welcome { held: mirror::held(tx, &id)?, retention: hub.settings.retention }, &[])?;
            Ok(machine)
        })?;
        Ok(machine.into())
    })
    .await
}

async fn handle(hub: &Arc<Hub>, link: &Link, machine: &Arc<Machine>, bytes: Bytes) -> Result<()> {
    /// A larger message is parsed where it holds up no other link.
    const SMALL_BYTES: usize = 16 << 10;
    hub.metrics.received_bytes.add(bytes.len() as u64);
    charge(hub, &machine.id, MESSAGE_COST + bytes.len()).await;
    let (message, body) = match bytes.len() {
        0 => return Ok(()),
        1..SMALL_BYTES => decode(&bytes)?,
        _ => tokio::task::block_in_place(|| decode(&bytes))?,
    };
    match message {
        Up::Hello { .. } => bail!(Refusal::Invalid("a link has one `hello`".into())),
        Up::Beat { now } => {
            link.note_beat(now);
            link.send(&Down::Beat, &[])
        }
        Up::Mirror { sessions, deleted } => {
            let events: usize = sessions.iter().map(|mirrored| mirrored.events.len()).sum();
            let (cost, started) =
                ((sessions.len() + deleted.len()) * SESSION_COST + events * EVENT_COST, Instant::now());
            let from = Arc::clone(machine);
            let store = move |hub: &Hub| {
                hub.db.write_quickly(|tx| mirror::store(tx, &from, hub.settings.quota, sessions, &deleted))
            };
            link.send(&Down::Stored { refused: hub.in_turn(store).await? }, &[])?;
            hub.metrics.events.add(events as u64);
            hub.metrics.store_microseconds.add(started.elapsed().as_micros() as u64);
            charge(hub, &machine.id, cost).await;
            Ok(())
        }
        Up::Reply { call, status } => {
            let _ = link.take_caller(call).map(|caller| caller.send(links::response(status.into(), body.into())));
            Ok(())
        }
        Up::Push { payload, seconds } => {
            push::forward(hub, &machine.member, payload, seconds).await?;
            charge(hub, &machine.id, PUSH_COST).await;
            Ok(())
        }
    }
}

/// Acts on what other tasks and hubs have left in the database. Gives whether the owner has a session on screen.
async fn attend(hub: &Arc<Hub>, link: &Arc<Link>, id: &str, was_on_screen: bool) -> Result<bool> {
    let (id, link_id) = (id.to_owned(), link.id.clone());
    let look = move |hub: &Hub| {
        let sql = hub.db.read()?;
        let machine =
            machines::get(&sql, &id)?.context(Refusal::Unauthenticated("this machine has been removed".into()))?;
        ensure!(
            machine.link.as_ref() == Some(&link_id),
            Refusal::TooLate("the hub has a newer link of this machine, or took it for offline".into())
        );
        let (on_screen, any_waits) = (watchers::on_screen(&sql, &id)?, calls::any_waits(&sql, &link_id)?);
        drop(sql);
        Ok((on_screen, if any_waits { hub.db.write(|tx| calls::take(tx, &link_id))? } else { Vec::new() }))
    };
    let (on_screen, waiting) = hub.in_turn(look).await?;
    for (id, request) in waiting {
        tokio::spawn(call_for_other_hub(Arc::clone(hub), Arc::clone(link), id, request));
    }
    let is_on_screen = !on_screen.is_empty();
    if is_on_screen || was_on_screen {
        link.send(&Down::OnScreen(on_screen), &[])?;
    }
    Ok(is_on_screen)
}

async fn call_for_other_hub(hub: Arc<Hub>, link: Arc<Link>, id: String, request: Vec<u8>) -> Result<()> {
    let (call, body) = protocol::decode(&request)?;
    let response =
        link.call(call, body).await.unwrap_or_else(|error| reply::error(reply::status_of(&error), &error.to_string()));
    hub.blocking(move |hub| {
        hub.db.write_quickly(|tx| calls::reply(tx, &id, response.status().as_u16(), response.body()))
    })
    .await
}
